//! The bundles that the released command saved answer the same requests, with no toolkit.

use std::fs;

use super::released;
use crate::support::*;

/// Each writes its images into the folder `out`.
const REQUESTS: [&str; 12] = [
    "compile saxpy.cu --arch 80 -o out/a",
    "compile saxpy.cu --arch 8.0;8.6+PTX --fast-math --max-registers 32 --std c++20 -o out/a",
    "compile saxpy.cu -o out/a -- -O3 -gencode arch=compute_90,code=sm_90 -DRAW=1 -Xptxas=-v --fmad=false",
    "compile saxpy.cu --arch 80 --keep-ptx --line-info --rdc -o out/a.cubin",
    "compile templates.cu --arch compute_80 --instantiate geo::scale<float,3> -o out/a",
    "compile project/k.cu --arch 80 -I include -D BLOCK=256 -o out/a",
    "compile sine.ll --arch 80 -o out/a",
    "link caller.cu callee.cu --arch 80 --lto -o out/a",
    "link caller.cu callee.ptx --arch 80 -o out/a",
    "sweep templates.cu --arch 80 --instantiate geo::scale<float,{N}> --param N=1,2,3 --out-dir out",
    "sweep project/k.cu --arch 80 -I include --param BLOCK=32,64 --out-dir out",
    "compile host_code.cu --arch 80 -o out/a",
];

fn project() -> Folder {
    let folder = Folder::with_samples(&[
        "saxpy.cu",
        "templates.cu",
        "caller.cu",
        "callee.cu",
        "host_code.cu",
    ]);
    folder.write("sine.ll", sine());
    let includes = "#include <cuda_fp16.h>\n#include \"beside.h\"\n#include <lib/far.h>";
    folder.write(
        "project/k.cu",
        storing_source(includes, "BESIDE + FAR + BLOCK"),
    );
    folder.write("project/beside.h", "#define BESIDE 1");
    folder.write("include/lib/far.h", "#define FAR 2");
    folder
}

/// The names and the contents of the files in `out`, which is left empty.
fn take_images(folder: &Folder) -> Vec<(String, Vec<u8>)> {
    let mut images = Vec::new();
    for path in files_under(&folder.path("out"), "") {
        let name = path.file_name().unwrap().display().to_string();
        images.push((name, fs::read(&path).unwrap()));
        fs::remove_file(path).unwrap();
    }
    images
}

/// `request` with further options, which have to go before any `--`.
fn with_options(request: &str, options: &str) -> String {
    let (subcommand, rest) = request.split_once(' ').unwrap();
    format!("{subcommand} {options} {rest}")
}

#[test]
#[ignore = "needs the last release"]
fn a_bundle_answers_with_its_sources_or_without_them() {
    let builder = project();
    let shipped = project();
    let bare = Folder::new();
    builder.rtc("compile callee.cu --arch compute_80 --rdc", 0);
    shipped.write("callee.ptx", builder.read("callee.ptx"));
    for folder in [&builder, &shipped, &bare] {
        fs::create_dir(folder.path("out")).unwrap();
    }

    let mut expected = Vec::new();
    for request in REQUESTS {
        let command = builder.command(&with_options(request, "--save-bundle k.rtcb"));
        run(&mut released(&command), 0);
        expected.push(take_images(&builder));
    }
    for node in [&builder, &shipped, &bare] {
        node.write("k.rtcb", fs::read(builder.path("k.rtcb")).unwrap());
        for (request, images) in REQUESTS.iter().zip(&expected) {
            let arguments = with_options(request, "--bundle k.rtcb --no-compile --no-cache");
            run(&mut node.command_without_toolkit(&arguments), 0);
            assert!(!images.is_empty(), "{request}");
            assert!(take_images(node) == *images, "{request}");
        }
    }
}

#[test]
#[ignore = "needs the last release"]
fn a_bundle_misses_an_edited_header_and_keeps_its_entries_when_it_is_added_to() {
    let folder = project();
    let request = "compile project/k.cu --arch compute_80 -I include -D BLOCK=4";
    run(
        &mut released(&folder.command(&format!("{request} --save-bundle k.rtcb"))),
        0,
    );
    folder.rtc("compile saxpy.cu --arch 80 --save-bundle k.rtcb", 0);

    let from_bundle = format!("{request} --bundle k.rtcb --no-compile -o -");
    let ran = run(&mut folder.command_without_toolkit(&from_bundle), 0);
    assert_eq!(stored_in(&ran.stdout), 7);
    folder.write("include/lib/far.h", "#define FAR 3");
    let ran = run(&mut folder.command_without_toolkit(&from_bundle), 1);
    assert_has(ran.stderr, &["far.h"]);
}

#[test]
#[ignore = "needs the last release"]
fn a_bundle_misses_a_header_in_a_new_folder_and_loses_its_quotes_when_it_is_added_to() {
    let folder = project();
    let warned = "#define FAR 2\n__device__ void f() { int unused; /* secret */ }";
    folder.write("include/lib/far.h", warned);
    let request = "compile project/k.cu --arch compute_80 -I first -I include -D BLOCK=4";
    let saving = folder.command(&format!("{request} --save-bundle k.rtcb"));
    run(&mut released(&saving), 0);
    let stored = || String::from_utf8_lossy(&fs::read(folder.path("k.rtcb")).unwrap()).into_owned();
    assert_has(stored(), &["secret"]);
    folder.rtc("compile saxpy.cu --arch 80 --save-bundle k.rtcb", 0);
    assert_lacks(stored(), "secret");

    let from_bundle = format!("{request} --bundle k.rtcb --no-compile -o -");
    let ran = run(&mut folder.command_without_toolkit(&from_bundle), 0);
    assert_has(ran.stderr, &["secret"]);
    folder.write("first/lib/far.h", "#define FAR 3");
    let ran = run(&mut folder.command_without_toolkit(&from_bundle), 1);
    assert_has(ran.stderr, &["lib is here, and was not when"]);
}
