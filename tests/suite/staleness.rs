//! A hit is what a fresh compile would give, and what cannot be cached says why.

use std::fs::{self, File};
use std::path::Path;

use rtc_compiler::{Cuda, Link};

use crate::support::*;

/// Changes a file's contents, but not its size or its time of modification.
fn edit_unnoticeably(path: &Path, contents: &str) {
    let before = path.metadata().unwrap();
    assert_eq!(before.len(), contents.len() as u64);
    fs::write(path, contents).unwrap();
    let file = File::options().write(true).open(path).unwrap();
    file.set_modified(before.modified().unwrap()).unwrap();
}

#[test]
fn an_edit_that_keeps_the_size_and_the_time_is_a_miss() {
    let folder = Folder::new();
    let header = folder.write("h.h", "#define N 1");
    let request = storing("#include <h.h>", "N").include_dir(folder.root());
    folder.assert_misses_then_hits(&request, 1);
    edit_unnoticeably(&header, "#define N 2");
    folder.assert_misses_then_hits(&request, 2);

    folder.write("h.h", "#define N 1");
    folder.write("unused.h", "#define N 3");
    let restored = folder.cached().compile(&request).unwrap();
    assert!(restored.is_cached());
    assert_eq!(stored(&restored), 1);
}

#[test]
fn a_file_that_was_searched_for_and_missing_counts() {
    let folder = Folder::new();
    folder.write("late/h.h", "#define N 1");
    let text = "#include <h.h>\n\
                #if __has_include(<extra.h>)\n\
                #define EXTRA 10\n\
                #else\n\
                #define EXTRA 0\n\
                #endif\n\
                #include <cuda_fp16.h>";
    let request = storing(text, "N + EXTRA")
        .include_dir(folder.path("early"))
        .include_dir(folder.path("late"));
    folder.assert_misses_then_hits(&request, 1);
    folder.write("early/h.h", "#define N 2");
    folder.assert_misses_then_hits(&request, 2);
    folder.write("late/extra.h", "");
    folder.assert_misses_then_hits(&request, 12);
    folder.write("late/cuda_fp16.h", "#undef N\n#define N 3");
    folder.assert_misses_then_hits(&request, 13);
}

#[test]
fn a_header_that_a_macro_names_counts() {
    let folder = Folder::new();
    folder.write("late/h.h", "#define N 1");
    let source = folder.write(
        "k.cu",
        storing_source("#define TEXT(x) #x\n#include TEXT(h.h)", "N"),
    );
    let request = Cuda::file(source)
        .include_dir(folder.path("late"))
        .arch(PTX_ARCH);
    folder.assert_misses_then_hits(&request, 1);
    folder.write("late/h.h", "#define N 2");
    folder.assert_misses_then_hits(&request, 2);
    folder.write("h.h", "#define N 3");
    folder.assert_misses_then_hits(&request, 3);
}

#[test]
fn a_header_that_was_not_read_does_not_count() {
    let folder = Folder::new();
    folder.write("unread.h", "#define N 1");
    let request =
        storing("#ifdef NEVER\n#include <unread.h>\n#endif", 5).include_dir(folder.root());
    folder.assert_misses_then_hits(&request, 5);
    folder.write("unread.h", "#define N 2");
    let output = folder.cached().compile(&request).unwrap();
    assert!(output.is_cached());
    assert!(output.dependencies().is_empty());
}

#[cfg(unix)]
#[test]
fn a_link_and_a_copy_differ_under_pragma_once() {
    let folder = Folder::new();
    let text = "#pragma once\n#ifdef N\n#undef N\n#define N 2\n#else\n#define N 1\n#endif\n";
    folder.write("a.h", text);
    fs::hard_link(folder.path("a.h"), folder.path("b.h")).unwrap();
    let request = storing("#include <a.h>\n#include <b.h>", "N").include_dir(folder.root());
    folder.assert_misses_then_hits(&request, 1);
    fs::remove_file(folder.path("b.h")).unwrap();
    folder.write("b.h", text);
    folder.assert_misses_then_hits(&request, 2);
}

#[test]
fn kernels_that_use_the_toolkits_headers_are_cached() {
    let folder = Folder::new();
    let mut requests = vec![sample("std/toolkit_headers.cu")];
    if since(12, 0) {
        requests.push(sample("std/with_libcudacxx_last.cu"));
    }
    for result in folder.cached().compile_all(&requests) {
        assert_eq!(result.unwrap().not_cached(), None);
    }
    assert_eq!(folder.entries().len(), requests.len());
}

#[test]
fn every_option_counts() {
    let folder = Folder::new();
    let base = || storing("template <int> __global__ void t() {}", 1);
    let variants = [
        base(),
        base().fast_math(true),
        base().define("X", 1),
        base().define("X", 2),
        base().option("-DX=2"),
        base().option("-w"),
        base().option("-Xptxas=-O1,--register-usage-level=3"),
        base().header("h.h", ""),
        base().instantiate("t<1>"),
        base().relocatable(true),
    ];
    for result in folder.cached().compile_all(&variants) {
        assert!(!result.unwrap().is_cached());
    }
    assert_eq!(folder.entries().len(), variants.len());
}

#[test]
fn every_variable_that_the_compilers_read_counts() {
    let folder = Folder::with_samples(&["saxpy.cu"]);
    let compile = || folder.command("compile saxpy.cu --arch 80");
    assert_eq!(output_record(compile())["cached"], false);
    assert_eq!(output_record(compile())["cached"], true);
    for name in [
        "NVRTC_DISABLE_PCH",
        "NV_NVVM_VERSION",
        "LLVM_OVERRIDE_PRODUCER",
        "FINALIZER_X",
    ] {
        let mut command = compile();
        command.env(name, "nvvm70");
        assert_eq!(output_record(command)["cached"], false, "{name}");
    }
}

#[test]
fn relocatable_codes_seed_covers_defines_and_headers() {
    let request = |value: i32, header: &str| {
        let request = Cuda::new("k.cu", seeded_source("#include <h.h>")).arch(PTX_ARCH);
        request
            .relocatable(true)
            .define("A", value)
            .header("h.h", header)
    };
    let mut symbols = Vec::new();
    for request in [
        request(1, "#define B 1"),
        request(2, "#define B 1"),
        request(1, "#define B 2"),
    ] {
        // Before 12.9 the number is random, and each process draws its own.
        let output = uncached().compile(request).unwrap();
        let mut words = output.ptx().unwrap().split_whitespace();
        let symbol = words.find(|word| word.contains("own")).unwrap().to_owned();
        assert!(!symbols.contains(&symbol), "{symbol}");
        symbols.push(symbol);
    }
}

#[test]
fn what_cannot_be_known_is_compiled_every_time_and_says_why() {
    let folder = Folder::new();
    let computed_probe = "#define TEXT(x) #x\n#if __has_include(TEXT(h.h))\n#endif";
    for (request, reason) in [
        (storing("", "sizeof(__TIME__) - 8"), "k.cu uses __DATE__"),
        (
            storing("", "T").define("T", "(sizeof(__DATE__) > 0)"),
            "a macro or an expression",
        ),
        (storing(computed_probe, 1), "k.cu gives __has_include"),
        (
            storing("", 1).option("-Xcudafe=--no_wrap_diagnostics"),
            "the option -Xcudafe",
        ),
    ] {
        for _ in 0..2 {
            let output = folder.cached().compile(&request).unwrap();
            assert_eq!(stored(&output), 1);
            assert!(!output.is_cached());
            assert_has(output.not_cached().unwrap(), &[reason]);
        }
        assert_eq!(uncached().compile(&request).unwrap().not_cached(), None);
        if since(12, 0) {
            let linked = folder
                .cached()
                .compile(Link::new().source(request).arch(ARCH))
                .unwrap();
            assert_has(linked.not_cached().unwrap(), &[reason]);
        }
    }
}

#[test]
fn the_command_shows_why_a_result_is_not_cached() {
    let folder = Folder::new();
    folder.write("k.cu", storing_source("", "sizeof(__TIME__)"));
    let record = output_record(folder.command("compile k.cu --arch 80"));
    assert_has(&record["not_cached"], &["k.cu uses", "__TIME__"]);
    let ran = folder.rtc("compile k.cu --arch 80", 0);
    assert_has(ran.stderr, &["compiled again next time: k.cu uses"]);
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
            let request = slow_kernel("#include <h.h>", "N").include_dir(folder.root());
            std::thread::scope(|scope| {
                let compiling = scope.spawn(|| folder.cached().compile(&request).unwrap());
                let worker = busy_worker(std::process::id());
                assert!(signal(worker, Signal::STOP));
                folder.write("h.h", "#define N 2");
                signal(worker, Signal::CONT);
                let output = compiling.join().unwrap();
                assert_has(
                    output.not_cached().unwrap(),
                    &["h.h changed during the compile"],
                );
            });
            assert!(folder.entries().is_empty());
            folder.assert_misses_then_hits(&request, 2);
        },
    );
}

#[cfg(target_os = "linux")]
#[test]
fn the_toolkits_own_files_count() {
    use std::io::Write;

    let folder = Folder::new();
    let kit = folder.copy_toolkit("kit");
    folder.write(
        "kit/include/lib/outer.h",
        "#include \"inner.h\"\n#define PICKED <lib/picked.h>\n#include PICKED",
    );
    let inner = folder.write("kit/include/lib/inner.h", "#define A 1");
    folder.write("kit/include/lib/picked.h", "#define B 10");
    folder.write("k.cu", storing_source("#include <lib/outer.h>", "A + B"));
    folder.write("sine.ll", sine());
    // Only a file that has been still for two seconds is remembered by its metadata.
    std::thread::sleep(std::time::Duration::from_millis(2200));
    let is_hit = |file: &str| {
        let command = folder.command(&format!("compile {file} --arch compute_80 --toolkit kit"));
        output_record(command)["cached"].as_bool().unwrap()
    };
    for file in ["k.cu", "sine.ll"] {
        assert!(!is_hit(file));
        assert!(is_hit(file));
    }

    edit_unnoticeably(&inner, "#define A 2");
    assert!(!is_hit("k.cu"));
    assert_has(folder.read("k.ptx"), &[" 12;"]);
    folder.write("kit/include/lib/picked.h", "#define B 20");
    assert!(!is_hit("k.cu"));
    assert_has(folder.read("k.ptx"), &[" 22;"]);

    let pad = |path: &Path| {
        File::options()
            .append(true)
            .open(path)
            .unwrap()
            .write_all(&[0; 4])
            .unwrap()
    };
    pad(&kit.nvrtc);
    let is_linked = rtc::nvrtc::Nvrtc::BUILD_INFO.linkage == rtc::Linkage::Static;
    assert_eq!(is_hit("k.cu"), is_linked);
    assert!(is_hit("sine.ll"), "libdevice has not changed yet");
    pad(&kit.libdevice);
    assert!(!is_hit("sine.ll"), "a changed libdevice must be a miss");
}

const PASTE: &str = "#define PASTE(a, b) a##b\n";

#[test]
fn a_probe_that_macros_paste_together_is_never_stale() {
    let folder = Folder::new();
    let probe = "#if PASTE(__has_, include)(<a.h>)\n#define N 2\n#else\n#define N 1\n#endif";
    let request = storing(&format!("{PASTE}{probe}"), "N").include_dir(folder.root());
    assert_eq!(value_of(&folder.cached(), request.clone()), 1);
    folder.write("a.h", "");
    assert_eq!(value_of(&folder.cached(), request), 2);
}

#[test]
fn a_date_that_macros_paste_together_is_not_cached() {
    let folder = Folder::new();
    let request = storing(PASTE, "sizeof(PASTE(__DA, TE__))");
    let output = folder.cached().compile(request).unwrap();
    assert_has(output.not_cached().unwrap(), &["__DATE__"]);

    let spell = "#define SPELL(a, b, c, d, e, f) a##b##c##d##e##f";
    let request = storing(spell, "sizeof(SPELL(__, T, I, M, E, __))");
    let output = folder.cached().compile(request).unwrap();
    assert_has(output.not_cached().unwrap(), &["__TIME__"]);

    let letters = "enum { _, __D, A, T, E, has, include };";
    let request = storing(&format!("{PASTE}{letters}"), "PASTE(1, 2)");
    folder.assert_misses_then_hits(&request, 12);
}

#[test]
fn a_path_that_macros_paste_together_is_a_miss_in_another_folder() {
    let folder = Folder::new();
    let source = storing_source(PASTE, "sizeof(PASTE(__FI, LE__))");
    let [short, long] = ["a/k.cu", "abc/k.cu"].map(|name| {
        let request = Cuda::file(folder.write(name, &source)).arch(PTX_ARCH);
        value_of(&folder.cached(), request)
    });
    assert_eq!(long, short + 2);
}

#[test]
fn headers_in_memory_count_towards_the_limits_although_nothing_includes_them() {
    let mut request = storing("", 1);
    for number in 0..=rtc_compiler::limits::HEADERS {
        request = request.header(format!("{number}.h"), "");
    }
    fails_with(uncached().compile(request), &["limit of 10000 headers"]);

    let half = vec![b' '; rtc_compiler::limits::SOURCE_BYTES as usize / 2];
    let request = storing("", 1).header("a.h", &half).header("b.h", &half);
    fails_with(uncached().compile(request), &["b.h", "limit of 256 MiB"]);
}
