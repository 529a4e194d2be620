//! Which mode a source gets, and what nvcc's mode adds to NVRTC's preprocessor.

use rtc_compiler::{Cuda, Mode, Output, Severity, Sweep};

use crate::support::*;

#[track_caller]
fn compile_in(mode: Mode, request: Cuda) -> Output {
    let output = in_process().compile(request).unwrap();
    assert_eq!(output.mode(), Some(mode));
    output
}

#[track_caller]
fn assert_stores(mode: Mode, before: &str, value: &str, expected: i64) {
    let output = compile_in(mode, storing(before, value));
    assert_eq!(stored(&output), expected, "{before}");
    assert_eq!(output.diagnostics(), [], "{before}");
}

#[test]
fn code_that_is_written_for_nvrtc_stays_in_its_mode() {
    for before in [
        "typedef unsigned long long uint64_t;",
        "#ifndef M_PI\n#define M_PI 3.14f\n#endif",
        "#if defined(__GNUC__) && !defined(__CUDACC_RTC__)\n#include <stdint.h>\n#endif",
        "#ifdef NULL\n#endif",
        "#define HOST(...)\nHOST(k<<<1, 1>>>();)",
        "#define ONE(EOF) 1\n#if ONE(2)\n#endif",
        "#if __CUDA_ARCH__ < 500\n#include <stdint.h>\n#endif",
    ] {
        assert_stores(Mode::Nvrtc, before, "sizeof(pow(2.f, 2))", 4);
    }
    let own = storing("#include <stdint.h>", "sizeof(uint8_t)")
        .header("stdint.h", "typedef short uint8_t;");
    assert_eq!(stored(&compile_in(Mode::Nvrtc, own)), 2);
}

#[test]
fn what_only_nvcc_takes_gets_its_mode() {
    for (before, value) in [
        ("#include <stdint.h>", "sizeof(uint64_t)"),
        ("#if 1\n#include <cstdint>\n#endif", "sizeof(std::uint64_t)"),
        ("#include <cuda.h>", "sizeof(CUdeviceptr)"),
        ("", "sizeof(M_PI)"),
        ("", "sizeof(std::size_t)"),
        ("", "sizeof(sqrt(2))"),
        ("using namespace std;", "is_same<int, int>::value * 8"),
        ("", "sizeof(__int128) / 2"),
    ] {
        if cfg!(unix) || !value.contains("__int128") {
            assert_stores(Mode::Nvcc, before, value, 8);
        }
    }
}

#[test]
fn a_condition_on_what_only_nvcc_has_takes_its_branch() {
    for condition in [
        "#ifdef __NVCC__",
        "#if INT_MAX > 32767",
        "#define LIMIT INT_MAX\n#if LIMIT > 32767",
        "#if __has_include(<cstdint>)",
    ] {
        let before = format!("{condition}\n#define V 1\n#else\n#define V 2\n#endif");
        assert_stores(Mode::Nvcc, &before, "V", 1);
    }
    assert_stores(Mode::Nvcc, "#ifndef __NVCC__\n#error\n#endif", "1", 1);
}

#[test]
fn if_nvccs_branch_fails_then_nvrtcs_stands_with_a_warning() {
    let before = "#ifdef __NVCC__\n#include <absent.h>\n#endif";
    let output = compile_in(Mode::Nvrtc, storing(before, 2));
    let [warning] = output.diagnostics() else {
        panic!("expected one diagnostic: {:?}", output.diagnostics());
    };
    assert_eq!(
        (warning.severity, warning.line),
        (Severity::Warning, Some(1))
    );
    assert_has(warning, &["__NVCC__", "absent.h", "--like-nvcc"]);
}

#[test]
fn the_mode_is_asked_for_and_reported_through_the_command_and_survives_the_cache() {
    let folder = Folder::new();
    folder.write("k.cu", storing_source("", 1));
    for (flag, mode) in [("", "nvrtc"), ("--like-nvcc", "nvcc")] {
        for is_cached in [false, true] {
            let arguments = format!("compile k.cu --arch 80 --message-format json {flag}");
            let printed = folder.rtc(&arguments, 0).stdout;
            assert_has(
                printed,
                &[
                    &format!(r#""mode":"{mode}""#),
                    &format!(r#""cached":{is_cached}"#),
                ],
            );
        }
    }
    let ir = rtc_compiler::Nvvm::new("sine.ll", sine()).arch(PTX_ARCH);
    assert_eq!(in_process().compile(ir).unwrap().mode(), None);
}

#[test]
fn a_programs_own_typedef_or_macro_replaces_the_preludes() {
    let own = "#include <cstdint>\ntypedef unsigned long long uint64_t;\ntypedef short uint;\n#define M_PI 3.0f\n\
               __device__ void add(uint64_t* sum) { atomicAdd(sum, 1); }";
    let value = "sizeof(uint) + sizeof(M_PI) + sizeof(std::uint64_t)";
    assert_stores(Mode::Nvcc, own, value, 14);
    let with_launcher = storing(&format!("{own}\nint main() {{}}"), value);
    assert_eq!(stored(&compile_in(Mode::Nvcc, with_launcher)), 14);
}

#[test]
fn a_header_of_the_programs_may_have_the_name_of_a_standard_one() {
    let request = storing(
        "#include <stdint.h>\n#include \"math.h\"",
        "twice(uint8_t(4))",
    )
    .header(
        "math.h",
        "__device__ int twice(uint8_t x) { return 2 * x; }",
    );
    assert_eq!(stored(&compile_in(Mode::Nvcc, request)), 8);
}

#[test]
fn a_file_with_no_host_code_has_all_its_mistakes_reported_with_their_columns() {
    let header = "__host__ __device__ int unused() { return in_header; }";
    let before = "#include <stdint.h>\n#include <own.h>\n#define ONE 1\n\
                  __host__ __device__ int spare() { return ONE + in_source + ONE; }";
    let error = in_process()
        .compile(storing(before, 1).header("own.h", header))
        .unwrap_err();
    let places: Vec<_> = error
        .diagnostics()
        .iter()
        .map(|each| (each.line, each.column))
        .collect();
    if since(12, 1) {
        assert_eq!(places, [(Some(1), Some(43)), (Some(4), Some(48))]);
        assert_eq!(error.diagnostics()[0].source_line.as_deref(), Some(header));
    } else {
        assert_eq!(places, [(Some(1), None), (Some(4), None)]);
    }
}

#[test]
fn denying_host_code_leaves_the_standard_headers() {
    let plain = storing("#include <stdint.h>", "sizeof(uint16_t)");
    assert_eq!(
        stored(&compile_in(Mode::Nvcc, plain.deny_host_code(true))),
        2
    );
    for host_code in ["int main() {}", "int counter;", "#include <vector>"] {
        let request = storing(&format!("#include <stdint.h>\n{host_code}"), 1);
        let result = in_process().compile(request.deny_host_code(true));
        fails_with(result, &["k.cu:2", "--deny-host-code"]);
    }
}

#[test]
fn every_arch_of_a_fatbin_has_one_mode_and_the_same_list_of_archs() {
    let source = "template <int...> struct List {};\n\
                  __global__ void k(List<__CUDA_ARCH_LIST__>) {}\n";
    let for_one_arch = format!("{source}#if __CUDA_ARCH__ > 800\n#include <stdint.h>\n#endif");
    for (mode, source) in [(Mode::Nvrtc, source), (Mode::Nvcc, &for_one_arch)] {
        let request = Cuda::new("k.cu", source).arch("sm_86").arch("sm_80");
        if since(12, 4) {
            let output = compile_in(mode, request);
            assert_eq!(output.kernels(), ["_Z1k4ListIJLi800ELi860EEE"]);
        } else {
            fails_with(in_process().compile(request), &["nvFatbin"]);
        }
    }
}

#[test]
fn a_variant_has_the_mode_that_it_would_have_alone() {
    let source = "template <class T> __global__ void k(int* v) { *v = sizeof(T); }";
    let modes_after = |before: &str| {
        let request = Cuda::new("k.cu", format!("{before}\n{source}")).arch(PTX_ARCH);
        let sweep = Sweep::new(request)
            .instantiate("k<{T}>")
            .parameter("T", ["int", "uint8_t"]);
        let compiler = in_process();
        let mut modes = Vec::new();
        for variant in compiler.sweep(&sweep).unwrap() {
            modes.extend(variant.output().unwrap().mode());
        }
        (modes, compiler.stats().compiles)
    };
    assert_eq!(modes_after("").0, [Mode::Nvrtc, Mode::Nvcc]);
    assert_eq!(
        modes_after("typedef uint16_t Half;"),
        (vec![Mode::Nvcc; 2], 1)
    );
}

#[test]
#[cfg(unix)]
fn nvccs_mode_preprocesses_as_gcc_does() {
    let has = |test: &str| format!("#if {test}\n#define V 1\n#else\n#define V 2\n#endif");
    for before in [
        "enum { A = __COUNTER__, B = __COUNTER__, V = B - A };",
        "#define V 1\n#pragma push_macro(\"V\")\n#undef V\n#define V 2\n#pragma pop_macro(\"V\")",
        "#define SUM(a, ...) a __VA_OPT__(+) __VA_ARGS__\n#define V SUM(1)",
        "#define V 1\n// C:\\ \n#undef V",
        &has("__has_builtin(__builtin_clz) && !__has_builtin(__builtin_absent)"),
        &has("__has_cpp_attribute(gnu::packed)"),
        &has(
            "__has_attribute(vector_size) && __has_attribute(__const__) && !__has_attribute(device)",
        ),
    ] {
        let mut includes = vec!["stdint.h"];
        if since(12, 0) {
            includes.push("cub/block/block_reduce.cuh");
        }
        for include in includes {
            let request = storing(&format!("#include <{include}>\n{before}"), "V");
            let output = compile_in(Mode::Nvcc, request.like_nvcc(true));
            assert_eq!(stored(&output), 1, "{before}");
        }
    }
}

#[test]
fn a_macro_in_a_pragma_of_the_sources_is_expanded_in_both_modes() {
    let source = "#define TWICE 2\n__global__ void k(int* v, int n) {\n\
                  _Pragma(\"unroll TWICE\") for (int i = 0; i < n; i++) v[i] = i; }";
    let request = Cuda::new("k.cu", source).arch(PTX_ARCH);
    for mode in [Mode::Nvrtc, Mode::Nvcc] {
        let output = compile_in(mode, request.clone().like_nvcc(mode == Mode::Nvcc));
        assert_eq!(output.ptx().unwrap().matches("st.global").count(), 3);
    }
}

#[test]
fn an_own_typedef_leaves_the_same_name_in_other_scopes_alone() {
    let before = "#include <stdint.h>\nstruct B { typedef unsigned short uint; };\n\
                  typedef unsigned int uint;\nstruct D : B { uint x; };";
    assert_stores(Mode::Nvcc, before, "sizeof(D)", 2);
    let for_nvrtc = "#include <math.h>\n#ifdef __CUDACC_RTC__\ntypedef short int_fast16_t;\n#endif";
    assert_stores(Mode::Nvcc, for_nvrtc, "sizeof(int_fast16_t)", 2);
}

#[test]
fn a_header_that_is_never_opened_decides_nothing() {
    let before = "#include <math.h>\n#ifdef NEVER\n#include <x.h>\n#endif\n\
                  #ifdef FP_ZERO\n#define V 1\n#else\n#define V 2\n#endif";
    let request =
        storing(before, "V").header("x.h", "#ifdef __CUDACC_RTC__\nenum { FP_NAN };\n#endif");
    assert_eq!(stored(&compile_in(Mode::Nvcc, request)), 1);
}

#[test]
fn an_attribute_that_no_kernel_reaches_neither_fails_a_file_nor_hides_a_mistake() {
    let unused = "typedef char Bytes __attribute__((vector_size(4)));";
    assert_eq!(stored(&compile_in(Mode::Nvrtc, storing(unused, 1))), 1);
    let mistaken = storing(
        &format!("{unused}\n__device__ int f() {{ return nope; }}"),
        1,
    );
    fails_with(in_process().compile(mistaken), &["nope"]);
}

#[test]
fn an_attribute_after_a_types_brace_is_honoured_in_nvrtcs_mode() {
    let point =
        "typedef struct { float x, y, z; } __align__(16) P;\nstatic_assert(sizeof(P) == 16, \"\");";
    assert_stores(Mode::Nvrtc, point, "sizeof(P)", 16);
    if since(12, 0) {
        let with_library = format!("#include <cuda/std/type_traits>\n{point}");
        assert_stores(Mode::Nvrtc, &with_library, "sizeof(P)", 16);
    }
}

#[test]
fn narrowing_fails_a_trait_and_is_otherwise_only_a_warning() {
    let converts = "#include <utility>\ntemplate <class T> struct Box { T value[1]; };\n\
                    template <class T, class = void> struct Takes { enum { v = 1 }; };\n\
                    template <class T> struct Takes<T, decltype(void(Box<T>{{std::declval<int>()}}))> { enum { v = 2 }; };";
    assert_stores(
        Mode::Nvcc,
        converts,
        "Takes<float>::v * 10 + Takes<long>::v",
        12,
    );
    let narrows = storing(
        "#include <utility>\n__device__ float2 both(int i) { return {i, 0}; }",
        1,
    );
    let output = compile_in(Mode::Nvcc, narrows);
    assert_eq!(output.diagnostics()[0].severity, Severity::Warning);
}

#[test]
fn a_hosts_constant_that_no_kernel_uses_is_set_aside() {
    let request = storing(
        "#include <cmath>\nstatic const float scale = 1 / std::sqrt(128.f);",
        1,
    );
    assert_eq!(stored(&compile_in(Mode::Nvcc, request)), 1);
}
