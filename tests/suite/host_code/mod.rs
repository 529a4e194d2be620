//! Files that hold host code give their kernels.

mod assertions;
mod gpu;
mod host_variables;
pub mod launches;
pub mod layouts;
mod literals;
mod samples;
mod scopes;
pub mod traps;

use std::time::Duration;

use rtc_compiler::{Cuda, ErrorKind, Link, Output, Severity};

use crate::support::*;

const MAIN: &str = "#include <vector>\nint main() { return std::vector<int>(1)[0]; }";

#[track_caller]
fn assert_was_set_aside(output: &Output) {
    let mut diagnostics = output.diagnostics().iter();
    let note = diagnostics
        .find(|each| !each.message.contains("gives no kernel"))
        .unwrap();
    assert_eq!(note.severity, Severity::Note);
    assert_has(note, &["host code was set aside"]);
}

/// A program with a `main` on its first two lines, whose kernel stores `value`.
fn program(before: &str, value: &str) -> Cuda {
    storing(&format!("{MAIN}\n{before}"), value)
}

#[test]
fn code_that_nvrtc_compiles_is_never_sliced() {
    let before = "#ifndef __CUDACC_RTC__\nint main() {}\n#endif";
    let output = uncached().compile(storing(before, 2)).unwrap();
    assert_eq!(output.mode(), Some(rtc_compiler::Mode::Nvrtc));
    assert!(output.diagnostics().is_empty());
}

#[test]
fn a_mistake_in_device_code_alone_is_not_set_aside() {
    for (before, name) in [
        ("", "typo"),
        ("", "CUTOFF"),
        ("__device__ __const__ int c = 1;", "domain"),
    ] {
        let before = format!("{before} __device__ int unused() {{ return {name}; }}");
        for default_device in [false, true] {
            let result = uncached().compile(storing(&before, 1).default_device(default_device));
            fails_with(result, &[name, "is undefined"]);
        }
    }
}

#[test]
fn a_kernel_may_be_for_only_one_arch_of_a_fatbin() {
    let source = "#if __CUDA_ARCH__ > 800\n__global__ void k() {}\n#endif\nint main() {}";
    let result = uncached().compile(Cuda::new("k.cu", source).arch("sm_80").arch("sm_86"));
    if since(12, 4) {
        assert_eq!(result.unwrap().kernels(), ["_Z1kv"]);
    } else {
        fails_with(result, &["nvFatbin"]);
    }
}

#[test]
fn nvccs_macros_are_defined_unless_the_request_undefines_them() {
    let request = program(
        "#ifdef __NVCC__\n#define V 1\n#else\n#define V 2\n#endif",
        "V",
    );
    assert_eq!(value_of(&uncached(), request.clone()), 1);
    assert_eq!(value_of(&uncached(), request.option("-U__NVCC__")), 2);
}

#[test]
#[cfg(windows)]
fn calling_conventions_are_ignored_on_windows() {
    for convention in ["__cdecl", "__fastcall", "__stdcall"] {
        let before = format!("typedef void ({convention} *Callback)();");
        let request = program(&before, "sizeof(Callback)");
        assert_eq!(value_of(&uncached(), request), 8, "{convention}");
    }
}

#[test]
fn a_calling_convention_in_an_untaken_branch_is_not_host_code() {
    let request = storing("#if 0\n#define API __stdcall\n#endif", "typo");
    let sliceable = uncached().compile(request.clone()).unwrap_err();
    let unsliced = uncached().compile(request.deny_host_code(true));
    assert_eq!(sliceable.to_string(), unsliced.unwrap_err().to_string());
}

#[test]
fn a_file_may_declare_the_integer_types_for_nvrtc() {
    let before = "#ifdef __CUDACC_RTC__\ntypedef long long int64_t;\n\
                  typedef unsigned long long uint64_t;\n#endif";
    let request = program(
        before,
        "sizeof(int64_t) + std::is_same<uint64_t, size_t>::value",
    );
    assert_eq!(value_of(&uncached(), request), 9);
}

#[test]
fn a_users_header_may_have_the_name_of_a_stand_in() {
    let request = Cuda::new(
        "k.cu",
        "#include \"memory.h\"\nint main() { t<1><<<1, 1>>>(); }",
    )
    .header("memory.h", "template <int> __global__ void t() {}");
    let output = uncached().compile(request.arch(ARCH)).unwrap();
    assert_eq!(output.kernels(), ["_Z1tILi1EEvv"]);
}

#[test]
fn an_undefined_device_function_is_not_taken_for_its_host_namesake() {
    let request = program("int f() { return 1; }\n__device__ int f(int);", "f(1)");
    fails_with(uncached().compile(request), &["Unresolved extern function"]);
}

#[test]
fn denied_host_code_is_an_error_whose_hint_cures_it() {
    let folder = Folder::new();
    let compiler = folder.cached();
    for request in [program("", "1"), storing("int main() {}", 1)] {
        assert_eq!(value_of(&compiler, request.clone()), 1);
        let result = compiler.compile(request.deny_host_code(true));
        fails_with(result, &["turn `deny_host_code` (`--deny-host-code`) off"]);
    }
    folder.write("k.cu", storing_source(MAIN, 1));
    let ran = folder.rtc("compile k.cu --arch sm_80", 0);
    assert_has(ran.stderr, &["note: host code was set aside"]);
    folder.rtc("compile k.cu --arch sm_80 --deny-host-code", 1);
}

#[test]
fn the_result_is_cached_with_its_note_and_is_never_stale() {
    let folder = Folder::new();
    folder.write("late/value.h", "#define VALUE 1");
    let before = format!("{MAIN}\n#include <value.h>");
    let request = Cuda::file(folder.write("k.cu", storing_source(&before, "VALUE")))
        .include_dir(folder.path("early"))
        .include_dir(folder.path("late"))
        .arch(PTX_ARCH);
    folder.assert_misses_then_hits(&request, 1);
    let hit = folder.cached().compile(&request).unwrap();
    assert_was_set_aside(&hit);
    assert!(hit.dependencies().contains(&folder.path("late/value.h")));

    folder.write("late/value.h", "#define VALUE 2");
    folder.assert_misses_then_hits(&request, 2);
    folder.write("early/value.h", "#define VALUE 3");
    folder.assert_misses_then_hits(&request, 3);
    // This hides the stand-in that was read.
    folder.write(
        "early/vector",
        "#define k(v) k(int* v_) { *v_ = 4; } __device__ void f(v)",
    );
    folder.assert_misses_then_hits(&request, 4);
}

#[test]
fn diagnostics_keep_the_users_files_and_lines() {
    let folder = Folder::new();
    // The byte order mark makes NVRTC read copies of the headers.
    for (header, mark) in [("plain.h", ""), ("marked.h", "\u{feff}")] {
        let text =
            "void launch() {\n}\n#define CALL(f) f()\n__device__ int g() { return CALL(typo); }";
        let path = folder.write(&format!("größe/{header}"), format!("{mark}{text}"));
        let source = storing_source(&format!("{MAIN}\n#include \"{header}\""), "g()");
        let request = Cuda::file(folder.write("größe/k.cu", source)).arch(ARCH);
        let error = uncached().compile(request).unwrap_err();
        let [diagnostic] = error.diagnostics() else {
            panic!("{error}");
        };
        assert_eq!(
            diagnostic.file.as_deref().map(std::path::Path::new),
            Some(&*path)
        );
        assert_eq!(diagnostic.line, Some(4));
        assert_has(diagnostic.source_line.as_ref().unwrap(), &["CALL(typo)"]);
    }
}

#[test]
fn a_mistake_that_looks_like_host_code_is_named() {
    for (source, parts) in [
        ("\n__globl__ void k(int* v) {}", ["__globl__", "k.cu:2"]),
        ("__global__ void k() {}\nint x; }", ["no match", "k.cu:2"]),
    ] {
        let result = uncached().compile(Cuda::new("k.cu", source).arch(ARCH));
        assert_eq!(fails_with(result, &parts).kind(), ErrorKind::Compile);
    }
}

#[test]
fn an_error_of_the_preprocessor_is_reported() {
    for (before, message) in [("#error old", "old"), ("#if 1 +\n#endif", "expected an")] {
        fails_with(
            uncached().compile(program(before, "1")),
            &[message, "k.cu:3"],
        );
    }
}

#[test]
fn a_use_of_host_code_from_a_kernel_is_an_error_whose_hint_cures_it() {
    for (declaration, value, message) in [
        ("int f() { return 4; }", "f()", "calls `f`, which is a host"),
        ("static int f() { return 4; }", "f()", "calls `f`, which"),
        (
            "template <int> int f() { return 4; }",
            "f<1>()",
            "calls `f`",
        ),
        ("int n = 4;", "n", "names a host variable"),
    ] {
        for arch in [ARCH, PTX_ARCH] {
            let request = Cuda::new("k.cu", storing_source(declaration, value)).arch(arch);
            for request in [request.clone(), request.relocatable(true)] {
                fails_with(uncached().compile(request), &[message, "`__device__`"]);
            }
        }
        let as_hinted = declaration.replacen("int f", "__device__ int f", 1);
        let as_hinted = as_hinted.replacen("int n", "constexpr int n", 1);
        assert_eq!(value_of(&uncached(), program(&as_hinted, value)), 4);
    }
}

#[test]
fn default_device_still_makes_unmarked_functions_device_code() {
    for host_code in [
        "int main() {}",
        "__global__ void e() {}\nvoid go() { e<<<1, 1>>>(); }",
    ] {
        let request = storing(&format!("int f() {{ return 4; }}\n{host_code}"), "f()");
        assert_eq!(value_of(&uncached(), request.default_device(true)), 4);
    }
}

#[test]
fn macros_act_once_and_expressions_may_use_them() {
    let before =
        "#define SIZE (N + 1)\ntemplate <int I, class T> __global__ void t(T* v) { *v = I; }";
    let request = program(before, "N").define("N", 2).define("REAL", "float");
    let output = uncached().compile(request.instantiate("t<SIZE, REAL>"));
    let output = output.unwrap();
    assert_eq!(output.symbol("t<SIZE, REAL>").unwrap(), "_Z1tILi3EfEvPT0_");
}

#[test]
fn the_note_lists_the_templates_that_were_not_instantiated() {
    let before = "template <int> __global__ void a() {}\ntemplate <int> __global__ void b() {}\n\
                  template <class T> __constant__ T c;";
    let output = uncached().compile(program(before, "1").instantiate("a<1>"));
    let output = output.unwrap();
    assert_has(
        &output.diagnostics()[0],
        &["(`--instantiate`) names: `b`, `c`"],
    );
}

#[test]
fn device_variables_and_explicit_instantiations_are_in_the_image() {
    let before = "__constant__ float table[4];\n__device__ int counter(static_cast<unsigned int>(1));\n\
                  namespace n { extern __constant__ int late; }\nint n::late = 9;\n\
                  template <int> __global__ void t() {}\ntemplate __global__ void t<7>();";
    let output = uncached().compile(program(before, "1")).unwrap();
    assert_has(
        output.ptx().unwrap(),
        &["table[16]", "counter = 1", "lateE = 9", "_Z1tILi7EEvv"],
    );
}

#[test]
fn a_specialisation_of_a_kernel_needs_no_global() {
    let kernel =
        "template <class T> __global__ void run(T*) {}\ntemplate <> void run<int>(int*) {}";
    for launcher in ["", "template <class T> void run(T, T) {}"] {
        let output = uncached().compile(program(&format!("{launcher}{kernel}"), "1"));
        assert_eq!(output.unwrap().kernels(), ["_Z3runIiEvPT_", "k"]);
    }
}

#[test]
#[cfg(unix)]
fn int64_t_is_nvccs() {
    let source = format!("{MAIN}\n#include <cstdint>\n__global__ void k(int64_t*, uint64_t) {{}}");
    let output = uncached().compile(Cuda::new("k.cu", source).arch(ARCH));
    assert_eq!(output.unwrap().kernels(), ["_Z1kPlm"]);
}

#[test]
fn a_raw_string_keeps_its_line_breaks() {
    let request = program(
        "constexpr char s[] = R\"(a\n\\n\")\";",
        "sizeof(s) * 100 + __LINE__",
    );
    assert_eq!(value_of(&uncached(), request), 605);
    let alike = program(
        "constexpr char s[] = R\"(\n)\", t[] = R\"(\\n)\";",
        "sizeof(s)",
    );
    fails_with(uncached().compile(alike), &["raw_string_with_uncertain"]);
}

#[test]
fn relocatable_code_keeps_its_device_functions_for_a_link() {
    let with_main = |name: &str| Cuda::new(name, format!("{MAIN}\n{}", source(name)));
    let link = Link::new()
        .source(with_main("caller.cu"))
        .source(with_main("callee.cu"));
    let result = uncached().compile(link.arch(ARCH));
    if since(12, 0) {
        assert_eq!(result.unwrap().kernels(), ["apply"]);
    } else {
        fails_with(result, &["nvJitLink"]);
    }
}

#[test]
fn every_arch_of_a_fatbin_is_compiled_the_same_way() {
    let before = "#include <stdint.h>\n#if __CUDA_ARCH__ > 800\nint main() {}\n#endif\n\
                  template <class T> __global__ void t() {}";
    let request = Cuda::new("k.cu", before).instantiate("t<int64_t>");
    let result = uncached().compile(request.arch("sm_80").arch("sm_86"));
    if since(12, 4) {
        assert_was_set_aside(&result.unwrap());
    } else {
        fails_with(result, &["nvFatbin"]);
    }
}

#[test]
fn nesting_past_the_limit_is_refused() {
    let nested = "namespace n {".repeat(300) + &"}".repeat(300);
    let error = fails_with(uncached().compile(program(&nested, "1")), &["limit of 200"]);
    assert_eq!(error.kind(), ErrorKind::Limit);
}

#[test]
fn the_preprocessor_is_stopped_once_its_text_is_past_the_limit() {
    let folder = Folder::new();
    folder.write("h0.h", format!("int {};\n", "v".repeat(10_000)));
    for level in 1..=8 {
        let include = format!("#include \"h{}.h\"\n", level - 1);
        folder.write(&format!("h{level}.h"), include.repeat(10));
    }
    // These expand to 100 MB and to 1 TB. Wine has no way to stop a writer.
    let header = if cfg!(windows) { "h4.h" } else { "h8.h" };
    let source = storing_source(&format!("{MAIN}\n#include \"{header}\""), 1);
    let request = Cuda::file(folder.write("k.cu", source)).arch(PTX_ARCH);
    // The time limit keeps a preprocessor that runs on from taking all of the machine's memory.
    let with_time_limit = request.clone().timeout(Duration::from_secs(60));
    for (compiler, request) in [(uncached(), with_time_limit), (in_process(), request)] {
        let result = compiler.compile(request);
        let error = fails_with(result, &["limit of 64 MiB", "a file of their own"]);
        assert_eq!(error.kind(), ErrorKind::Limit);
        assert_eq!(value_of(&compiler, program("", "1")), 1);
    }
}

#[test]
fn pragmas_around_host_code_keep_their_effect_and_cause_no_warning() {
    let before = "#pragma pack(push,2)\nvoid f() {}\n#pragma pack(push,1)\nvoid g() {}\n#pragma pack(pop)\n\
                  struct A { char c;\n#pragma nv_diag_suppress 177\nvoid h() {}\nint i; };";
    let output = uncached().compile(program(before, "sizeof(A)")).unwrap();
    assert_eq!(stored(&output), 6);
    assert_eq!(output.diagnostics().len(), 1, "{:?}", output.diagnostics());
}
