//! Bare NVRTC, reading the same files by itself, is the reference.

use std::fs;

use rtc_compiler::{Cuda, Output};

use crate::support::*;

const NAMES: [&str; 6] = ["a.h", "b.h", "sub/a.h", "sub/c.h", "d.h", "limits.h"];
const FOLDERS: [&str; 3] = ["src", "one", "two"];

/// A header that adds its own number to the kernel's sum, and includes others in varied ways.
fn random_header(random: &mut fastrand::Rng, id: usize) -> String {
    let mut text = format!("#ifndef GUARD_{id}\n#define GUARD_{id}\n");
    for _ in 0..random.usize(0..3) {
        let name = NAMES[random.usize(..NAMES.len())];
        let spelled = if random.bool() {
            format!("\"{name}\"")
        } else {
            format!("<{name}>")
        };
        text += &match random.u8(..8) {
            0 => format!("#ifdef NEVER\n#include {spelled}\n#endif\n"),
            1 => format!("// #include {spelled}\n"),
            2 => format!("#if __has_include({spelled})\n#undef SEEN\n#define SEEN {id}\n#endif\n"),
            _ => format!("#if __has_include({spelled})\n#inc\\\nlude {spelled}\n#endif\n"),
        };
    }
    if random.u8(..12) == 0 {
        text += &format!("#warning from header {id}\n");
    }
    text + &format!("__device__ int value_{id} = {};\n#endif\n", random.u16(..))
}

/// Bare NVRTC, reading the tree from disk by itself, is the reference.
fn reference(request_file: &std::path::Path, folder: &Folder) -> (Vec<String>, usize) {
    let mut options = vec![format!("-arch={PTX_ARCH}"), "-std=c++17".to_owned()];
    options.extend(
        ["one", "two", "last"]
            .iter()
            .map(|name| format!("-I{}", folder.path(name).display())),
    );
    let program = rtc::nvrtc::Program::new(
        &nvrtc(),
        fs::read(request_file).unwrap(),
        request_file.to_str(),
        &[],
    )
    .unwrap();
    let compiled = program
        .compile(&options.iter().map(String::as_str).collect::<Vec<_>>())
        .unwrap();
    (
        code_lines(&compiled.ptx().unwrap()),
        compiled.log().unwrap().matches("): warning").count(),
    )
}

fn code_lines(ptx: &str) -> Vec<String> {
    ptx.lines()
        .filter(|line| !line.starts_with("//"))
        .map(str::to_owned)
        .collect()
}

fn change_trees_at_random(seeds: std::ops::Range<u64>, steps: usize) {
    let (mut compared, mut hits, mut reuses) = (0, 0, 0);
    for seed in seeds {
        let (mut random, folder) = (fastrand::Rng::with_seed(seed), Folder::new());
        // Enough bytes for a precompiled header to be thought worth making, yet quick to compile.
        folder.write(
            "last/heavy.h",
            format!("/*{}*/\n#define SEEN 0\n", " padding\n".repeat(240_000)),
        );
        folder.write("last/limits.h", "");
        let includes: String = NAMES
            .iter()
            .map(|name| format!("#if __has_include(\"{name}\")\n#include \"{name}\"\n#endif\n"))
            .collect();
        let files: Vec<_> = (0..3)
            .map(|number| {
                let text = format!(
                    "// File {number}.\n#include <heavy.h>\n{includes}#define OWN {number}"
                );
                folder.write(
                    &format!("src/k{number}.cu"),
                    storing_source(&text, "SEEN + OWN + __LINE__"),
                )
            })
            .collect();
        let requests: Vec<_> = files
            .iter()
            .map(|file| {
                ["one", "two", "last"]
                    .iter()
                    .fold(Cuda::file(file).arch(PTX_ARCH), |request, name| {
                        request.include_dir(folder.path(name))
                    })
            })
            .collect();
        let compiler = with_workers()
            .jobs(1)
            .cache_dir(folder.path("cache"))
            .build()
            .unwrap();
        let plain = with_workers()
            .no_cache()
            .no_precompiled_headers()
            .build()
            .unwrap();
        for step in 0..steps {
            let mut place = || {
                format!(
                    "{}/{}",
                    FOLDERS[random.usize(..FOLDERS.len())],
                    NAMES[random.usize(..NAMES.len())]
                )
            };
            let (path, other) = (place(), place());
            match random.u8(..8) {
                0 => _ = fs::remove_file(folder.path(&path)),
                1 => _ = fs::rename(folder.path(&path), folder.path(&other)),
                _ => _ = folder.write(&path, random_header(&mut random, step + 1)),
            }
            let outputs: Vec<Output> = compiler
                .compile_all(&requests)
                .into_iter()
                .map(Result::unwrap)
                .collect();
            let pick = random.usize(..files.len());
            let (output, fresh) = (&outputs[pick], plain.compile(&requests[pick]).unwrap());
            assert_eq!(
                (output.ptx(), output.log()),
                (fresh.ptx(), fresh.log()),
                "seed {seed}, step {step}"
            );
            assert_eq!(
                (
                    code_lines(output.ptx().unwrap()),
                    output.log().matches("): warning").count()
                ),
                reference(&files[pick], &folder),
                "seed {seed}, step {step}"
            );
            compared += 1;
        }
        (hits, reuses) = (
            hits + compiler.stats().hits,
            reuses + compiler.stats().pch_reuses,
        );
    }
    println!(
        "counts: {compared} changes to trees compared, with {hits} hits and {reuses} precompiled headers reused"
    );
    assert!(hits > 0 && (reuses > 0) == since(12, 8));
}

#[test]
fn cached_and_precompiled_results_equal_fresh_ones() {
    change_trees_at_random(0..1, 20);
}

#[test]
#[ignore = "long"]
fn long_run_of_random_trees() {
    change_trees_at_random(1..6, 30);
}
