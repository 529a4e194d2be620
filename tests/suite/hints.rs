//! The hints that name a missing include, or the edit that nvcc's mode needs.

use rtc_compiler::{Cuda, Error};

use crate::support::*;

fn hints(error: &Error) -> String {
    let diagnostics = error.diagnostics().iter();
    let hints: Vec<_> = diagnostics.filter_map(|each| each.hint.clone()).collect();
    hints.join("\n")
}

fn kernel(before: &str, body: &str) -> Cuda {
    let source = format!("{before}\n__global__ void k(float* v) {{\n{body}\n}}\n");
    Cuda::new("k.cu", source).arch(PTX_ARCH)
}

/// A kernel's body, and the header that it needs.
const NEEDS_HEADER: [(&str, &str); 18] = [
    ("__nv_bfloat16 x;", "cuda_bf16.h"),
    ("__float2bfloat16(*v);", "cuda_bf16.h"),
    ("__half x;", "cuda_fp16.h"),
    ("half2 x;", "cuda_fp16.h"),
    ("__float2half(*v);", "cuda_fp16.h"),
    ("__nv_fp8_e4m3 x;", "cuda_fp8.h"),
    ("using namespace nvcuda;", "mma.h"),
    ("*v = nvcuda::wmma::mem_row_major;", "mma.h"),
    ("namespace cg = cooperative_groups;", "cooperative_groups.h"),
    ("cooperative_groups::this_grid();", "cooperative_groups.h"),
    ("using R = cub::WarpScan<int>;", "cub/warp/warp_scan.cuh"),
    ("cuda::std::array<int, 2> x;", "cuda/std/array"),
    ("cuda::atomic<int> x;", "cuda/atomic"),
    ("curandState x;", "curand_kernel.h"),
    ("cuComplex x;", "cuComplex.h"),
    ("make_cuDoubleComplex(1, 2);", "cuComplex.h"),
    ("*v = CUDART_INF_F;", "math_constants.h"),
    ("__pipeline_commit();", "cuda_pipeline.h"),
];

#[test]
fn a_name_whose_header_is_missing_gets_that_header_as_its_hint() {
    let compiler = uncached();
    for (body, header) in NEEDS_HEADER {
        let include = format!("#include <{header}>");
        for like_nvcc in [false, true] {
            let result = compiler.compile(kernel("", body).like_nvcc(like_nvcc));
            assert_has(hints(&result.unwrap_err()), &[&include]);
        }
        if let Err(error) = compiler.compile(kernel(&include, body)) {
            // A toolkit may be installed without some of its headers.
            assert_has(error, &["cannot open source file"]);
        }
    }
}

#[test]
fn another_header_of_a_library_that_is_in_use_is_named() {
    if toolkit().header("cub/cub.cuh").is_err() {
        return;
    }
    for (include, body, header) in [
        (
            "cuda/std/utility",
            "cuda::std::complex<float> x;",
            "<cuda/std/complex>",
        ),
        ("cuda/std/utility", "cuda::atomic<int> x;", "<cuda/atomic>"),
        (
            "cooperative_groups.h",
            "cooperative_groups::reduce(1);",
            "<cooperative_groups/reduce.h>",
        ),
    ] {
        let request = kernel(&format!("#include <{include}>"), body);
        assert_has(hints(&uncached().compile(request).unwrap_err()), &[header]);
    }
}

#[test]
fn no_header_is_named_if_it_would_not_help() {
    for (before, body) in [
        ("#include <cuda_fp16.h>", "__half3 x;"),
        ("", "*v = halfway;"),
        ("", "*v = mine::value; // not cub::Sum"),
        (
            "namespace own { struct cub { enum { n }; }; }",
            "*v = own::cub::n + mine::n;",
        ),
    ] {
        let error = uncached().compile(kernel(before, body)).unwrap_err();
        assert_eq!(hints(&error), "", "{body}");
    }
}

/// On Windows `int64_t` is `long long` in both modes.
#[cfg(target_os = "linux")]
mod int64 {
    use rtc_compiler::{Emit, Link};

    use super::*;

    /// What comes before a kernel, the kernel's body, and a part of the hint. nvcc refuses each.
    const REFUSED: [(&str, &str, &str); 26] = [
        ("", "atomicAdd(u, 1);", "(unsigned long long*)"),
        ("", "atomicCAS(u, *u, 1ull);", "(unsigned long long*)"),
        ("", "atomicExch_block(u, *u);", "(unsigned long long*)"),
        ("", "atomicAdd(i, 1);", "(unsigned long long*)"),
        ("", "atomicMax(i, *i);", "(long long*)"),
        ("", "*i = std::min(*i, 1LL);", "(int64_t)"),
        ("", "*u = max(*u, 1ULL);", "(uint64_t)"),
        (
            "template <class T> __device__ T add(T a, T b) { return a + b; }",
            "*i = add(*i, 1LL);",
            "(int64_t)",
        ),
        (
            "__device__ int f(int) { return 1; }\n__device__ int f(long long) { return 2; }",
            "*i = f(*i);",
            "(long long)",
        ),
        (
            "__device__ int f(int32_t) { return 1; }\n__device__ int f(int64_t) { return 2; }",
            "*i = f(1LL);",
            "(int64_t)",
        ),
        ("", "long long* p = i;", "reinterpret_cast"),
        ("", "longlong2 pair; i = &pair.x;", "reinterpret_cast"),
        (
            "__device__ void f(const unsigned long long*) {}",
            "f(u);",
            "reinterpret_cast",
        ),
        (
            "__device__ void f(long long&) {}",
            "f(*i);",
            "reinterpret_cast",
        ),
        ("", "*static_cast<long long*>(i) = 1;", "reinterpret_cast"),
        (
            "__device__ int f(int64_t) { return 1; }\n__device__ int f(long) { return 2; }",
            "*i = f(*i);",
            "Remove one",
        ),
        (
            "struct S {\n__device__ S(uint64_t) {}\n__device__ S(size_t) {}\n};",
            "S s(*u);",
            "Remove one",
        ),
        (
            "template <class> struct S;\ntemplate <> struct S<uint64_t> {};\ntemplate <> struct S<size_t> {};",
            "S<size_t> s;",
            "Remove one",
        ),
        (
            "template <class T> __global__ void t(T*) {}\ntemplate __global__ void t(int64_t*);\ntemplate __global__ void t(long*);",
            "",
            "Remove one",
        ),
        (
            "template <class> struct S;\ntemplate <> struct S<long long> {};",
            "S<int64_t> s;",
            "Specialise",
        ),
        (
            "",
            "static_assert(std::is_same<int64_t, long long>::value, \"\");",
            "sizeof",
        ),
        ("", "const float M_PI = 3.14f;", "`M_PI` is a macro"),
        ("", "const float INFINITY = 1e30f;", "`INFINITY` is a macro"),
        ("", "enum Class {\nFP_NAN,\nOTHER };", "`FP_NAN` is a macro"),
        (
            "namespace std { template <class A, class B> struct pair { A a; }; }",
            "std::pair<int, int> p;",
            "own `std::pair`",
        ),
        (
            "namespace std { template <class T> __device__ void swap(T&, T&) {} }",
            "std::swap(*i, *i);",
            "own `std::swap`",
        ),
    ];

    fn source(before: &str, body: &str) -> String {
        format!(
            "#include <stdint.h>\n{before}\n__global__ void k(int64_t* i, uint64_t* u) {{\n{body}\n}}\n"
        )
    }

    fn request(before: &str, body: &str) -> Cuda {
        Cuda::new("k.cu", source(before, body)).arch(PTX_ARCH)
    }

    #[test]
    fn what_nvcc_refuses_gets_the_edit_as_its_hint() {
        let compiler = uncached();
        let mut without_hint = Vec::new();
        for (before, body, part) in REFUSED {
            let result = compiler.compile(request(before, body).like_nvcc(true));
            let error = result.expect_err(body);
            if !hints(&error).contains(part) {
                without_hint.push(format!("{part}: {error}"));
            }
        }
        assert!(without_hint.is_empty(), "{}", without_hint.join("\n\n"));
    }

    #[test]
    fn the_edits_compile() {
        let body = "\
            atomicAdd((unsigned long long*)u, 1);
            atomicAdd((unsigned long long*)i, 1);
            atomicMax((long long*)i, *i);
            *i = std::min(*i, (int64_t)1LL);
            *u = max(*u, (uint64_t)1ULL);
            *reinterpret_cast<long long*>(i) = 1;";
        let output = uncached().compile(request("", body).like_nvcc(true));
        assert_eq!(output.unwrap().kernels().len(), 1);
    }

    #[test]
    fn a_mistake_with_another_cause_gets_no_such_hint() {
        let compiler = uncached();
        for (before, body) in [
            ("", "atomicAdd(u);"),
            ("", "atomicInc(u, 1);"),
            ("", "atomicAdd((short*)u, 1);"),
            ("", "*i = std::min(*i, 1);"),
            ("", "float* p = i;"),
            ("", "unsigned long long* p = i;"),
            ("", "long long* p = (const int64_t*)i;"),
            ("", "float x = M_PI; int 3;"),
            (
                "__device__ int f(int64_t) { return 1; }\n__device__ int f(int64_t) { return 2; }",
                "*i = f(*i);",
            ),
            (
                "namespace std {\nstruct mine {};\nstruct mine {};\n}",
                "std::mine m;",
            ),
        ] {
            let result = compiler.compile(request(before, body).like_nvcc(true));
            assert_eq!(hints(&result.unwrap_err()), "", "{before} {body}");
        }
    }

    mod against_nvcc {
        use super::*;

        #[test]
        #[ignore = "needs nvcc"]
        fn nvcc_refuses_each_too() {
            let folder = Folder::new();
            for (before, body, _) in REFUSED {
                let file = folder.write("k.cu", source(before, body));
                let result = nvcc::compile(&file, &["-ptx".to_owned()]);
                assert_has(result.expect_err(body), &["k.cu(", "error"]);
            }
        }
    }

    fn caller() -> Cuda {
        let source = "\
            typedef long long int64_t;
            typedef unsigned long long uint64_t;
            __device__ int64_t twice(int64_t, uint64_t*, size_t*);
            __global__ void k(int64_t* v) { *v = twice(*v, 0, 0); }";
        Cuda::new("caller.cu", source)
    }

    fn callee(first_parameter: &str) -> Cuda {
        let source = format!(
            "#include <stdint.h>
            __device__ int64_t twice({first_parameter} n, uint64_t*, size_t*) {{ return 2 * n; }}"
        );
        Cuda::new("callee.cu", source).like_nvcc(true)
    }

    #[test]
    fn a_link_between_the_modes_names_the_cause() {
        if !since(12, 4) {
            return;
        }
        let link = Link::new().source(caller()).source(callee("int64_t"));
        let ir = callee("int64_t").arch(ARCH).emit(Emit::LtoIr);
        let ir = uncached().compile(ir.relocatable(true)).unwrap();
        let mixed = Link::new().source(caller()).output("callee.cu", &ir);
        let links = [
            link.clone().arch(ARCH),
            link.clone().arch(ARCH).lto(true),
            link.clone().arch(PTX_ARCH),
            link.clone().arch("sm_80,sm_90"),
            link.arch("sm_80,sm_90").lto(true),
            mixed.arch(ARCH),
        ];
        for compiler in [uncached(), in_process()] {
            for link in &links {
                let parts = [
                    "twice(long long",
                    "twice(long,",
                    "like_nvcc",
                    "extern \"C\"",
                ];
                let error = fails_with(compiler.compile(link), &parts);
                assert_eq!(hints(&error).lines().count(), 1, "{error}");
            }
        }
    }

    #[test]
    fn a_link_with_another_difference_does_not_blame_the_modes() {
        if !since(12, 0) {
            return;
        }
        for lto in [false, true] {
            let link = Link::new().source(caller()).source(callee("int"));
            let error = fails_with(uncached().compile(link.arch(ARCH).lto(lto)), &["twice"]);
            assert_lacks(error, "like_nvcc");
        }
    }
}

#[track_caller]
fn hints_in_nvccs_mode(before: &str, body: &str) -> String {
    let request = kernel(before, body).like_nvcc(true);
    hints(&uncached().compile(request).unwrap_err())
}

#[test]
fn a_host_type_in_device_code_gets_the_ways_out() {
    let wide = kernel(
        "#include <atomic>\nstruct Wide { int i[4]; };",
        "std::atomic<Wide> x;",
    );
    fails_with(uncached().compile(wide), &["use cuda::std::atomic"]);
    let hint = hints_in_nvccs_mode("#include <map>", "*v = sizeof(std::map<int, int>);");
    assert_has(hint, &["#ifndef __CUDACC_RTC__", "with nvcc"]);
    let model =
        "#include <string>\ntemplate <class> struct Model { std::string s; struct P { int i; }; };";
    let hint = hints_in_nvccs_mode(model, "*v = sizeof(Model<int>::P);");
    assert_has(hint, &["nested", "move that out"]);
}

#[test]
fn a_name_that_std_lacks_gets_the_ways_out() {
    for (before, body) in [
        ("", "std::mdspan<int, int> x;"),
        ("struct A { std::mdspan<int, int> x; };", "A a;"),
        ("struct A : std::mdspan<int, int> {};", "A a;"),
    ] {
        let hint = hints_in_nvccs_mode(before, body);
        assert_has(hint, &["`cuda::std::mdspan`", "<cuda/std/mdspan>"]);
    }
    for body in ["std::stoi(\"1\");", "std::this_thread::yield();"] {
        let hint = hints_in_nvccs_mode("#include <string>", body);
        assert_has(hint, &["#ifndef __CUDACC_RTC__", "with nvcc"]);
    }
    let hint = hints_in_nvccs_mode("", "std::array<int, 2> x;");
    assert_has(hint, &["#include <array>"]);
}

#[test]
fn an_array_member_with_no_elements_gets_the_edit() {
    for member in ["char d[0];", "double d[ ];"] {
        let hint = hints_in_nvccs_mode(&format!("struct A {{ int n; {member} }};"), "A a;");
        assert_has(hint, &["remove the member", "offset"]);
    }
}
