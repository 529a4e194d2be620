//! A hit is what a fresh compile would give.

use std::fs::{self, File};

use rtc_compiler::{Cuda, Output};

use crate::support::*;

/// What a request stores, and whether a new process would find it in the cache.
fn check(folder: &Folder, request: &Cuda) -> (i64, bool) {
    let output = folder.cached().compile(request).unwrap();
    (stored(&output), output.is_cached())
}

#[test]
fn an_edit_that_keeps_the_size_and_the_time_is_a_miss() {
    let folder = Folder::new();
    let header = folder.write("h.h", "#define N 1");
    let (request, time) = (
        storing("#include <h.h>", "N").include_dir(folder.root()),
        header.metadata().unwrap().modified().unwrap(),
    );
    assert_eq!(
        [check(&folder, &request), check(&folder, &request)],
        [(1, false), (1, true)]
    );
    File::options()
        .write(true)
        .open(folder.write("h.h", "#define N 2"))
        .unwrap()
        .set_modified(time)
        .unwrap();
    assert_eq!(check(&folder, &request), (2, false));
    folder.write("h.h", "#define N 1");
    folder.write("unused.h", "#define N 3");
    assert_eq!(check(&folder, &request), (1, true));
}

#[test]
fn a_file_that_was_sought_and_missing_counts() {
    let folder = Folder::new();
    folder.write("late/h.h", "#define N 1");
    let text = "#include <h.h>\n#if __has_include(<extra.h>)\n#define EXTRA 10\n#else\n#define EXTRA 0\n#endif\n#include <cuda_fp16.h>";
    let request = storing(text, "N + EXTRA")
        .include_dir(folder.path("early"))
        .include_dir(folder.path("late"));
    // Without the hit, a request that is never cached would pass too.
    let misses_and_then_hits = |value| {
        assert_eq!(check(&folder, &request), (value, false));
        assert_eq!(check(&folder, &request), (value, true));
    };
    misses_and_then_hits(1);
    folder.write("early/h.h", "#define N 2");
    misses_and_then_hits(2);
    folder.write("late/extra.h", "");
    misses_and_then_hits(12);
    folder.write("late/cuda_fp16.h", "#undef N\n#define N 3");
    misses_and_then_hits(13);
}

#[test]
fn kernels_that_use_the_toolkits_headers_are_cached() {
    let folder = Folder::new();
    let mut requests = vec![sample("std/toolkit_headers.cu")];
    requests.extend(since(12, 0).then(|| sample("std/with_libcudacxx_last.cu")));
    assert!(
        folder
            .cached()
            .compile_all(&requests)
            .iter()
            .all(Result::is_ok)
    );
    assert_eq!(folder.entries().len(), requests.len());
}

#[test]
fn every_option_and_variable_counts() {
    let folder = Folder::with_samples(&["saxpy.cu"]);
    let base = || storing("template <int> __global__ void t() {}", 1);
    let variants = [
        base(),
        base().fast_math(true),
        base().define("X", 1),
        base().define("X", 2),
        base().option("-w"),
        base().instantiate("t<1>"),
        base().relocatable(true),
    ];
    assert!(
        folder
            .cached()
            .compile_all(&variants)
            .into_iter()
            .all(|result| !result.unwrap().is_cached())
    );
    assert_eq!(folder.entries().len(), variants.len());

    let is_hit = |command: &mut std::process::Command| run(command, 0).stderr.contains("cached");
    let with_lines = || {
        folder.command(&format!(
            "compile {} --arch 80 --line-info",
            folder.path("saxpy.cu").display()
        ))
    };
    assert!(!is_hit(&mut with_lines()) && is_hit(&mut with_lines()));
    assert!(
        !is_hit(with_lines().current_dir(folder.path("cache")))
            && !is_hit(with_lines().env("NVRTC_DISABLE_PCH", "1"))
    );
}

#[test]
fn what_cannot_be_known_is_compiled_every_time() {
    let folder = Folder::new();
    folder.write("h.h", "#define N 1");
    let computed =
        storing("#define TEXT(x) #x\n#include TEXT(h.h)", "N").include_dir(folder.root());
    for request in [
        computed,
        storing("", "sizeof(__TIME__) - 8"),
        storing("", "T").define("T", "(sizeof(__DATE__) > 0)"),
        storing("", 1).option("-Xcudafe=--diag_suppress=177"),
    ] {
        assert_eq!(
            [check(&folder, &request), check(&folder, &request)],
            [(1, false); 2]
        );
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_result_whose_files_changed_during_the_compile_is_not_stored() {
    use rustix::process::Signal;
    alone(
        |_| (),
        || {
            let folder = Folder::new();
            folder.write("h.h", "#define N 1");
            let slow: String = (0..300)
                .map(|index| format!("__global__ void f{index}(float* v) {{ *v = sinf(*v); }}\n"))
                .collect();
            let request = Cuda::new("k.cu", storing_source("#include <h.h>", "N") + &slow)
                .include_dir(folder.root())
                .arch(PTX_ARCH);
            std::thread::scope(|scope| {
                let compiling = scope.spawn(|| folder.cached().compile(&request).unwrap());
                let worker = busy_worker(std::process::id());
                assert!(signal(worker, Signal::STOP));
                folder.write("h.h", "#define N 2");
                signal(worker, Signal::CONT);
                assert_eq!(stored(&compiling.join().unwrap()), 1);
            });
            assert!(folder.entries().is_empty());

            assert_eq!(check(&folder, &request), (2, false));
            assert_eq!(
                folder.entries().len(),
                1,
                "it is stored when no file changes"
            );
        },
    );
}

#[cfg(target_os = "linux")]
#[test]
fn the_toolkits_own_files_count() {
    use rtc::loader::Component;
    let (folder, real) = (Folder::new(), toolkit());
    let copy = |from: &std::path::Path, to: &str| {
        let to = folder.write(
            &format!("kit/{to}/{}", from.file_name().unwrap().display()),
            "",
        );
        fs::copy(from, &to).map(|_| to).unwrap()
    };
    let [nvrtc, _, _] = [Component::Nvrtc, Component::NvrtcBuiltins, Component::Nvvm]
        .map(|part| copy(real.library(part).unwrap(), "lib"));
    let libdevice = copy(real.libdevice().unwrap(), "nvvm/libdevice");
    copy(&real.header("cuda.h").unwrap(), "include");
    folder.write(
        "kit/include/lib/outer.h",
        "#include \"inner.h\"\n#include <lib/picked.h>",
    );
    let inner = folder.write("kit/include/lib/inner.h", "#define A 1");
    folder.write("kit/include/lib/picked.h", "#define B 10");
    folder.write("k.cu", storing_source("#include <lib/outer.h>", "A + B"));
    folder.write("kit/include/plugs.h", "#include PLUG");
    folder.write(
        "plugged.cu",
        storing_source("#define PLUG <lib/inner.h>\n#include <plugs.h>", "A"),
    );
    folder.write("sine.ll", sine());
    // Only a file that has been still for two seconds is remembered by its stamp.
    std::thread::sleep(std::time::Duration::from_millis(2200));
    let is_hit = |file: &str| {
        folder
            .rtc(
                &format!("compile {file} --arch compute_80 --toolkit kit"),
                0,
            )
            .stderr
            .contains("cached")
    };
    assert_eq!(
        [
            is_hit("k.cu"),
            is_hit("k.cu"),
            is_hit("sine.ll"),
            is_hit("sine.ll")
        ],
        [false, true, false, true]
    );

    assert!(!is_hit("plugged.cu") && !is_hit("plugged.cu"));

    let time = inner.metadata().unwrap().modified().unwrap();
    File::options()
        .write(true)
        .open(folder.write("kit/include/lib/inner.h", "#define A 2"))
        .unwrap()
        .set_modified(time)
        .unwrap();
    assert!(!is_hit("k.cu") && folder.read("k.ptx").contains(" 12;"));
    folder.write("kit/include/lib/picked.h", "#define B 20");
    assert!(!is_hit("k.cu") && folder.read("k.ptx").contains(" 22;"));
    let pad = |path| {
        std::io::Write::write_all(
            &mut File::options().append(true).open(path).unwrap(),
            &[0; 4],
        )
        .unwrap()
    };
    pad(nvrtc);
    assert_eq!(
        is_hit("k.cu"),
        rtc::nvrtc::Nvrtc::BUILD_INFO.linkage == rtc::Linkage::Static
    );
    assert!(is_hit("sine.ll"), "libdevice has not changed yet");
    pad(libdevice);
    assert!(!is_hit("sine.ll"), "a changed libdevice must be a miss");
}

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
