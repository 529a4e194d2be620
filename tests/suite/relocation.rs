//! The same files in another folder are a hit, unless the result holds their paths.

use std::path::Path;

use rtc_compiler::{Cuda, Link, Nvvm, Output, Request};

use crate::support::*;

const SOURCE: &str = "#include \"beside.h\"\n#include <lib/h.h>\n#include <cuda_fp16.h>";

/// Writes a project whose header has `header`, and gives its request.
fn checkout(folder: &Folder, name: &str, header: &[u8], value: &str) -> Cuda {
    folder.write(&format!("{name}/src/beside.h"), "");
    folder.write(&format!("{name}/include/lib/h.h"), header);
    let source = folder.write(&format!("{name}/src/k.cu"), storing_source(SOURCE, value));
    Cuda::file(source)
        .include_dir(folder.path(&format!("{name}/include")))
        .arch(PTX_ARCH)
}

/// Compiles `first` and then `second` through one cache, and checks the latter against a fresh compile.
#[track_caller]
fn after(folder: &Folder, first: impl Into<Request>, second: impl Into<Request>) -> Output {
    let second = second.into();
    assert_eq!(folder.cached().compile(first).unwrap().not_cached(), None);
    let output = folder.cached().compile(&second).unwrap();
    let fresh = uncached().compile(&second).unwrap();
    assert_eq!(output.log(), fresh.log());
    assert_eq!(output.diagnostics(), fresh.diagnostics());
    assert_eq!(output.dependencies(), fresh.dependencies());
    // Before 12.9, internal symbols hold a random number.
    if since(12, 9) {
        assert_eq!(output.ptx(), fresh.ptx());
        assert!(output.image() == fresh.image());
    }
    output
}

#[test]
fn another_checkout_hits_with_its_own_paths() {
    let warns = b"namespace { __device__ int own; }\n__device__ void spare() { int unused; }\n";
    let needs_decoding = [warns, &b"// \xb5 in Latin-1"[..]].concat();
    for header in [warns, &needs_decoding[..]] {
        let folder = Folder::new();
        let first = checkout(&folder, "first", header, "own++");
        let second = checkout(&folder, "a second", header, "own++");
        let output = after(&folder, first, second);
        assert!(output.is_cached());
        assert!(!output.diagnostics().is_empty());
        for warning in output.diagnostics() {
            let file = Path::new(warning.file.as_ref().unwrap());
            assert_eq!(file, folder.path("a second/include/lib/h.h"));
        }
    }
}

#[test]
fn a_result_that_holds_its_paths_is_tied_to_them() {
    let prints = b"__device__ int f() { return printf(\"%s\", __FILE__); }";
    let asserts = b"#include <assert.h>\n__device__ int f(int x) { assert(x); return x; }";
    let measures = b"__device__ int f() { return sizeof(__FILE__); }";
    let wraps = b"template <int N> __device__ int my_printf(const char (&)[N]) { return N; }\n\
                  __device__ int f() { return my_printf(__FILE__); }";
    for (header, value) in [
        (&prints[..], "f()"),
        (asserts, "f(*v)"),
        (measures, "f()"),
        (wraps, "f()"),
    ] {
        for arch in [PTX_ARCH, ARCH] {
            let folder = Folder::new();
            let [first, second] = ["first", "a second"].map(|name| {
                let request = checkout(&folder, name, header, value);
                if arch == ARCH {
                    request.emit(rtc_compiler::Emit::Fatbin).arch(arch)
                } else {
                    request
                }
            });
            if arch == PTX_ARCH || since(12, 4) {
                assert!(
                    !after(&folder, first, second).is_cached(),
                    "{value} for {arch}"
                );
            }
        }
    }
}

#[test]
fn line_information_is_tied_to_the_paths_and_the_working_directory() {
    let folder = Folder::new();
    let first = checkout(&folder, "first", b"", "1").line_info(true);
    let second = checkout(&folder, "second", b"", "1").line_info(true);
    assert!(!after(&folder, first, second).is_cached());

    let compile = || folder.command("compile src/k.cu -I include --arch compute_80 --line-info");
    for (name, is_cached) in [("first", false), ("first", true), ("second", false)] {
        let mut command = compile();
        command.current_dir(folder.path(name));
        assert_eq!(output_record(command)["cached"], is_cached, "in {name}");
        let ptx = folder.read(&format!("{name}/k.ptx"));
        assert_has(ptx.replace("\\\\", "/"), &[&format!("{name}/src/k.cu")]);
    }
}

#[test]
fn an_absolute_include_stays_with_its_own_file() {
    let folder = Folder::new();
    folder.write("first/h.h", "#define N 1");
    folder.write("second/h.h", "#define N 1");
    let absolute = format!("\"{}\"", folder.path("first/h.h").display());
    let request = |name| {
        storing("#include NAME", "N")
            .define("NAME", &absolute)
            .include_dir(folder.path(name))
    };
    folder.assert_misses_then_hits(&request("first"), 1);
    folder.write("first/h.h", "#define N 2");
    folder.assert_misses_then_hits(&request("second"), 2);
}

#[test]
fn plain_sources_ir_and_links_hit_from_another_folder() {
    let folder = Folder::new();
    let both = |name: &str, contents: &[u8]| {
        ["first", "second"].map(|checkout| folder.write(&format!("{checkout}/{name}"), contents))
    };

    let [first, second] =
        both("k.cu", source("saxpy.cu").as_bytes()).map(|file| Cuda::file(file).arch(PTX_ARCH));
    let ptx = after(&folder, first, second);
    assert!(ptx.is_cached());

    let [first, second] =
        both("sine.ll", sine().as_bytes()).map(|file| Nvvm::file(file).arch(PTX_ARCH));
    assert!(after(&folder, first, second).is_cached());

    if since(12, 0) {
        let [first, second] =
            both("k.ptx", ptx.file_contents()).map(|file| Link::new().file(file).arch(ARCH));
        assert!(after(&folder, first, second).is_cached());
    }

    // The seed in the symbols is made from no path.
    for (name, before) in [("with_include.cu", "#include <cstdint>"), ("own.cu", "")] {
        let source = seeded_source(before);
        let [first, second] =
            both(name, source.as_bytes()).map(|file| Cuda::file(file).arch(PTX_ARCH));
        assert!(after(&folder, first, second).is_cached());
    }
}

#[cfg(target_os = "linux")]
#[test]
fn the_same_toolkit_in_another_folder_hits() {
    let folder = Folder::new();
    folder.write("k.cu", storing_source("#include <own.h>", 1));
    for (name, is_cached) in [("first", false), ("second", true)] {
        folder.copy_toolkit(name);
        folder.write(
            &format!("{name}/include/own.h"),
            "#warning from the toolkit",
        );
        let arguments = format!("compile k.cu --arch 80 --toolkit {name} --message-format json");
        let records = folder.rtc(&arguments, 0).json_lines();
        assert_has(&records[0]["notes"], &[&format!("{name}/include/own.h")]);
        assert_eq!(records[1]["cached"], is_cached);
    }
}

#[test]
fn a_copy_of_a_header_is_tied_to_the_name_that_it_was_given() {
    let folder = Folder::new();
    // The copy is named by the first include of it, which here is not the one that NVRTC follows.
    let includes = "#ifdef NEVER\n#include \"../include/h.h\"\n#endif\n#include <h.h>";
    let [first, second] = ["first", "second"].map(|name| {
        let header = "\u{feff}#include <assert.h>\n__device__ int f(int x) { int unused; assert(x); return x; }";
        folder.write(&format!("{name}/include/h.h"), header);
        let source = folder.write(&format!("{name}/src/k.cu"), storing_source(includes, "f(*v)"));
        Cuda::file(source).include_dir(folder.path(&format!("{name}/include"))).arch(PTX_ARCH)
    });
    let without_path = |request: &Cuda| request.clone().define("NDEBUG", 1);
    assert!(after(&folder, without_path(&first), without_path(&second)).is_cached());
    assert!(!after(&folder, first, second).is_cached());
}

#[test]
fn a_report_on_inlining_has_the_right_paths() {
    let folder = Folder::new();
    let header = b"__device__ int f(int x) { return x + 1; }";
    let [first, second] = ["first", "second"]
        .map(|name| checkout(&folder, name, header, "f(*v)").option("-opt-info=inline"));
    assert_lacks(after(&folder, first, second).log(), "first");
}
