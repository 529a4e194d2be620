//! What nvcc takes only because GCC does.

use rtc_compiler::{Cuda, Dialect, Error, Mode, Severity};

use crate::support::*;

/// Each is what comes before the kernel, the value that it stores, and nvcc's number for that.
type Case = (&'static str, &'static str, i64);

const IN_EVERY_RELEASE: [Case; 18] = [
    (
        "struct P { int x; __device__ P(int a, int) : x(a) {} };\n\
         __device__ P make(unsigned u) { return {u, u}; }",
        "make(3).x",
        3,
    ),
    (
        "#include <utility>\nstruct Box { int value[1]; };\ntemplate <class T, class = void> struct Takes { enum { v = 1 }; };\n\
         template <class T> struct Takes<T, decltype(void(Box{{std::declval<T>()}}))> { enum { v = 2 }; };\n\
         template <class T> __device__ auto takes(T t, int) -> decltype(int{t}) { return 2; }\n\
         template <class T> __device__ int takes(T, long) { return 1; }\n\
         __device__ int2 both(unsigned u) { return {u, 0}; }",
        "both(1).x * 10000 + Takes<unsigned>::v * 1000 + Takes<short>::v * 100 + takes(1u, 0) * 10 + takes('a', 0)",
        11212,
    ),
    (
        "template <bool> struct If {}; template <> struct If<true> { typedef int type; };\n\
         template <int N> struct Size { int held;\n\
           template <int M = N> __device__ static constexpr typename If<(M > 0)>::type get() { return M; }\n\
           template <int M = N> __device__ typename If<(M == 0)>::type get() const { return held; } };",
        "Size<0>{3}.get() * 10 + Size<4>::get()",
        34,
    ),
    (
        "template <int N> struct Row { static const int n = N;\n\
           __device__ static int count(int n = n + 1) { return n; } };",
        "Row<4>::count() * 10 + Row<4>::count(2)",
        52,
    ),
    (
        "constexpr int width = 7;\n__device__ int area(int width = width) { return width; }",
        "area()",
        7,
    ),
    (
        "template <int N> struct Big { int digits[N];\n\
           struct Two { Big halves[2]; const Big<N> third; }; };",
        "sizeof(Big<4>::Two)",
        48,
    ),
    (
        "#define LEAST(a, b) ({ auto x = (a); auto y = (b); x < y ? x : y; })",
        "LEAST(5, ({ int z = 2; z + 1; }))",
        3,
    ),
    (
        "__device__ int sum() { return ({ int s = 0;\n\
           for (int i = 0;; i++) { if (i == 1) continue; if (i > 3) break; s += i; }\n\
           if (s) { s++; } s; }); }",
        "sum()",
        6,
    ),
    (
        "__device__ int set() { int s = 0; ({ if (s) s = 1; else s = 2; }); ({ s++; (void)0; }); return s; }",
        "set()",
        3,
    ),
    (
        "struct Kept { int n; __device__ Kept() : n(1) {}\n\
           __device__ Kept(const Kept&) : n(2) {} __device__ Kept(Kept&&) : n(3) {} };",
        "({ Kept kept; kept; }).n * 100 + ({ Kept a, b; true ? a : b; }).n * 10 + ({ Kept(); }).n",
        331,
    ),
    (
        "struct A { int x, y; __device__ void operator=(int) {} __device__ void operator+=(int) {} };\n\
         __device__ A make() { return (struct A){1, 2}; }",
        "make().y * 10 + ((int2){3, 4}).x",
        23,
    ),
    ("extern \"C\"__device__ int one() { return 1; }", "one()", 1),
    (
        "#define UNIT \"cm\"\n__device__ constexpr int operator\"\"_n(const char*, size_t n) { return n; }",
        "sizeof(\"1\"UNIT) * 10 + \"ab\"_n",
        42,
    ),
    (
        "extern \"C\" {\n#include <math.h>\n#include <stdint.h>\n}",
        "sizeof(uint64_t)",
        8,
    ),
    ("#include <bits/stdc++.h>", "std::gcd(4, 6)", 2),
    (
        "",
        "(__builtin_inff() > __FLT_MAX__) + (__INT_MAX__ > 0)",
        2,
    ),
    (
        "#include <sys/prctl.h>\nint main() { return prctl(PR_GET_DUMPABLE); }",
        "1",
        1,
    ),
    (
        "#include <cstdint>\n#ifdef __GLIBC__\n#include <endian.h>\n#endif",
        "__BYTE_ORDER",
        1234,
    ),
];

const CELL: &str = "struct Cell { int row, skipped = 5, column; };\n";

const FROM_CPP20: [Case; 4] = [
    (CELL, "Cell{.row = 1, .column = 2}.skipped", 5),
    (
        "__device__ int three() { auto f = []<int N>() { return N; }; return f.template operator()<3>(); }",
        "three()",
        3,
    ),
    (
        "__device__ int sum() { auto [a, b] = int2{1, 2}; return [=] { return a + b; }(); }",
        "sum()",
        3,
    ),
    (
        "__device__ int kind(char) { return 1; }\ntemplate <class T> __device__ int kind(T) { return 2; }\n\
         constexpr int concept = 0;\n#ifdef __cpp_designated_initializers\n#error\n#endif",
        "int2{.x = __cplusplus * 10 + kind(u8\"a\"[0]) + concept}.x",
        2017031,
    ),
];

#[track_caller]
fn assert_all_store(cases: &[Case]) {
    let mut wrong = Vec::new();
    for &(before, value, expected) in cases {
        match in_process().compile(storing(before, value)) {
            Ok(output) if stored(&output) == expected && output.mode() == Some(Mode::Nvcc) => {}
            Ok(output) => wrong.push(format!(
                "{value}: {} in {:?}",
                stored(&output),
                output.mode()
            )),
            Err(error) => wrong.push(format!("{value}: {error}")),
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[track_caller]
fn one_error(request: Cuda, parts: &[&str]) -> Error {
    let error = fails_with(in_process().compile(request), parts);
    let errors = error
        .diagnostics()
        .iter()
        .filter(|each| each.severity == Severity::Error);
    assert_eq!(errors.count(), 1, "{error}");
    error
}

#[test]
#[cfg(target_os = "linux")]
fn gccs_forms_get_nvccs_values() {
    assert_all_store(&IN_EVERY_RELEASE);
}

#[test]
fn forms_of_cpp20_are_taken_in_cpp17_and_change_nothing_else() {
    if since(12, 0) {
        return assert_all_store(&FROM_CPP20);
    }
    for (before, value, _) in FROM_CPP20 {
        one_error(storing(before, value), &["only in C++20", "CUDA 12"]);
    }
}

#[test]
fn a_form_of_cpp20_is_refused_if_that_dialect_may_change_the_program() {
    if !since(12, 0) {
        return;
    }
    for (other, named) in [
        (
            "struct A { __device__ bool operator==(int) const; };",
            "`operator==`",
        ),
        ("struct A { A() = default; int x; };", "constructor"),
        ("struct A { __device__ A(Cell&&); };", "rvalue reference"),
        ("constexpr bool b = __is_constructible(Cell, int);", "trait"),
        (
            "template <class T> __device__ auto f(T) -> decltype(T(1));",
            "signature",
        ),
        (
            "__device__ void f() { struct A { A() = delete; }; }",
            "deleted",
        ),
    ] {
        let request = storing(&format!("{CELL}{other}"), "Cell{.row = 4}.row");
        let parts = ["designated initialiser", named, "k.cu:2", "--std c++20"];
        one_error(request.clone(), &parts);
        assert_eq!(value_of(&in_process(), request.dialect(Dialect::Cpp20)), 4);
    }
    let older = storing(CELL, "Cell{.row = 4}.row").dialect(Dialect::Cpp14);
    one_error(older, &["designated initialiser", "--std c++20"]);
}

#[test]
fn a_form_that_cannot_be_had_is_one_error_that_names_it() {
    for jump in ["return 1", "break", "continue", "goto end"] {
        let before = format!(
            "#define CHECKED(x) ({{ if (!x) {jump}; x; }})\n\
             __device__ int f(int x) {{ for (;;) x = CHECKED(x); end: return x; }}"
        );
        one_error(
            storing(&before, "f(*v)"),
            &["statement expression", "k.cu:2"],
        );
    }
    let range = "__device__ int f(int x) { switch (x) { case 1 ... 3: return 1; } return 0; }";
    one_error(
        storing(range, "f(*v)").like_nvcc(true),
        &["ranges in a `case`"],
    );
}

#[test]
fn a_managed_variable_has_a_symbol_and_stays_managed() {
    let before = "namespace cfg { __managed__ int n; __device__ int plain; __managed__ int unused; }\n\
                  template <int> __global__ void t() {}";
    let request = storing(before, "cfg::n")
        .instantiate("&cfg::n")
        .instantiate("t<2>")
        .instantiate("&cfg::unused")
        .instantiate("&cfg::plain");
    let output = in_process().compile(request).unwrap();
    assert_eq!(output.symbol("&cfg::n").unwrap(), "_ZN3cfg1nE");
    assert_eq!(output.symbol("t<2>").unwrap(), "_Z1tILi2EEvv");
    assert_eq!(output.symbol("&cfg::plain").unwrap(), "_ZN3cfg5plainE");
    assert_has(
        output.ptx().unwrap(),
        &[".attribute(.managed) .align 4 .u32 _ZN3cfg1nE"],
    );
}

#[test]
#[cfg(target_os = "linux")]
fn float128_needs_no_option() {
    if !since(12, 8) {
        return;
    }
    let source = "extern \"C\" __global__ void k(__float128* v) { v[0] = v[1] + v[2]; }";
    let output = in_process().compile(Cuda::new("k.cu", source).arch("compute_100"));
    assert_has(output.unwrap().ptx().unwrap(), &[".entry k"]);
    let older = in_process().compile(Cuda::new("k.cu", source).arch(PTX_ARCH));
    fails_with(older, &["sm_100"]);
}

#[test]
fn the_limits_of_libcudacxx_are_constants() {
    if toolkit().header("cuda/std/limits").is_err() {
        return;
    }
    let before = "#include <cuda/std/limits>\n\
                  constexpr float top = cuda::std::numeric_limits<float>::infinity();\n\
                  constexpr double none = cuda::std::numeric_limits<double>::quiet_NaN();";
    let request = storing(before, "(top > 3e38f) + (none != none)");
    let output = in_process().compile(request).unwrap();
    assert_eq!(stored(&output), 2);
    assert_eq!(output.diagnostics(), []);
}

#[test]
fn device_code_has_thrusts_min_and_max() {
    if toolkit().header("thrust/version.h").is_err() {
        return;
    }
    let request = storing(
        "#include <thrust/extrema.h>",
        "thrust::max(3, 4) * 10 + thrust::min(1, 2)",
    );
    assert_eq!(value_of(&in_process(), request), 41);
}

mod against_nvcc {
    use super::*;

    #[test]
    #[ignore = "needs nvcc"]
    fn the_expected_numbers_are_nvccs() {
        let folder = Folder::new();
        for (before, value, expected) in IN_EVERY_RELEASE.into_iter().chain(FROM_CPP20) {
            let file = folder.write("k.cu", storing_source(before, value));
            let ptx = nvcc::compile(&file, &["-ptx".to_owned()]).unwrap();
            let ptx = String::from_utf8(ptx).unwrap();
            let (_, kernel) = ptx.split_once(".entry k").unwrap();
            assert_eq!(stored_in(kernel), expected, "{value}");
        }
    }
}
