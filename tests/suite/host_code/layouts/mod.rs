//! In nvcc's mode, classes and enums have the layouts that nvcc with GCC gives them.

#![cfg(target_os = "linux")]

mod against_nvcc;
pub mod cases;
pub mod generator;
mod gpu;

use rtc_compiler::{Cuda, Dialect};

use crate::support::*;

const HEADERS: &str = "#include <cuda_fp16.h>\n#include <stdint.h>\n#include <type_traits>\n\
                       #define PACKED __attribute__((packed))";

/// The definition of a type `X`, and the size and the alignment that nvcc 13.5 gives it.
const LAYOUTS: [(&str, u32, u32); 44] = [
    ("struct X { char c; int i; } PACKED;", 5, 1),
    ("typedef struct { float x, y, z; } __align__(16) X;", 16, 16),
    (
        "struct X { char a; struct { char k; int s; } PACKED in; };",
        6,
        1,
    ),
    (
        "template <class T> struct Y { char c; T t; } PACKED; typedef Y<float> X;",
        5,
        1,
    ),
    (
        "__device__ auto f() { struct L { char c; int i; } PACKED l{}; return l; } typedef decltype(f()) X;",
        5,
        1,
    ),
    ("enum X { a, b } PACKED;", 1, 1),
    ("enum X { a, b } __attribute__((mode(HI)));", 2, 2),
    ("struct X { double d; } __align__(4);", 8, 8),
    ("struct X { char c; int i; } [[gnu::packed]];", 8, 4),
    (
        "typedef struct { char c; int i; } [[gnu::aligned(16)]] X;",
        8,
        16,
    ),
    (
        "struct __align__(8) X { float4 position; float mass; };",
        32,
        16,
    ),
    (
        "template <class T> struct __align__(sizeof(T)) Y { T t; double d; }; typedef Y<char> X;",
        16,
        8,
    ),
    (
        "template <class T> struct __align__(4) Y { T t; }; typedef Y<float4&> X;",
        8,
        8,
    ),
    ("struct __align__(16) X { char c; } __align__(8);", 8, 8),
    (
        "struct __align__(2) X; struct __align__(2) X { int i; };",
        4,
        4,
    ),
    ("struct X { char c; int i __align__(2); };", 8, 4),
    ("struct X { char c; __align__(2) int a, *b; };", 16, 8),
    (
        "struct X { char c; int i __align__(16) __align__(8); };",
        32,
        16,
    ),
    ("struct X { char c; [[gnu::aligned(2)]] int i; };", 8, 4),
    ("struct PACKED X { char c; alignas(short) int i; };", 6, 2),
    (
        "#pragma pack(1)\nstruct X { char c; float f[3] __align__(16); };",
        32,
        16,
    ),
    (
        "#pragma pack(1)\nstruct X { char c; alignas(2) int i; };",
        8,
        4,
    ),
    (
        "#pragma pack(4)\nstruct X { uint32_t x : 21, y : 21, z : 21; };",
        8,
        4,
    ),
    ("#pragma pack(2)\nstruct X { char c; int : 3; };", 2, 2),
    (
        "#pragma pack(push, a, 8)\n#pragma pack(push, 1)\n#pragma pack(pop)\nstruct X { char a; int b : 30; char c; };",
        8,
        4,
    ),
    (
        "#pragma pack(push, a, 8)\n#pragma pack(push, 2)\n#pragma pack(pop, a)\nstruct X { char a; int b : 30; char c; };",
        12,
        4,
    ),
    (
        "#pragma pack(1)\nstruct Y { uint8_t r : 5, g : 6, b : 5; }; struct X { Y y; int i; };",
        6,
        1,
    ),
    (
        "template <class T> struct PACKED Y { T r : 5, g : 6, b : 5; }; typedef Y<char> X;",
        2,
        1,
    ),
    (
        "#pragma pack(1)\ntemplate <class T> struct Y { T r : 5, g : 6, b : 5; };\nstruct X { Y<char> y; struct { char c; int i; } z; };",
        7,
        1,
    ),
    (
        "template <class T> struct PACKED Y { char c; T t __align__(4); }; typedef Y<int> X;",
        8,
        4,
    ),
    (
        "template <class T> struct PACKED Y { char c; T t; }; typedef Y<__half> X;",
        4,
        2,
    ),
    (
        "struct PACKED X { char c; int i __align__(8); char d; } __align__(2);",
        14,
        2,
    ),
    (
        "#pragma pack(1)\nstruct X { char a : 6; int b : 28, c : 6; };",
        5,
        1,
    ),
    (
        "#pragma pack(push, 1)\nstruct Y { uint8_t r : 5, g : 6, b : 5; };\n#pragma pack(pop)\nstruct X { Y y; int i; };",
        8,
        4,
    ),
    ("struct PACKED X { char c; __half h; };", 4, 2),
    ("struct PACKED X { char c; __half h[2]; };", 6, 2),
    ("struct PACKED X { char c; __half h PACKED; };", 3, 1),
    (
        "struct PACKED X { char c; union { __half h; short s; }; };",
        3,
        1,
    ),
    ("struct PACKED X { char c; class { int i; } m; };", 8, 4),
    (
        "struct C { int& i; }; struct PACKED X { char c; C m; };",
        16,
        8,
    ),
    (
        "struct B { int j; }; struct C : B { int i; }; struct PACKED X { char c; C m; };",
        12,
        4,
    ),
    (
        "struct PACKED __align__(4) C { int i; C() {} }; struct PACKED X { char c; C m; };",
        5,
        1,
    ),
    (
        "typedef struct PACKED { char c; __half h; } C; struct PACKED X { char c; C m; };",
        5,
        1,
    ),
    ("struct [[gnu::packed]] X { char c; int i; };", 5, 1),
];

fn like_nvcc(before: &str, value: &str) -> Cuda {
    storing(&format!("{HEADERS}\n{before}"), value).like_nvcc(true)
}

/// Code that compiles only if each of the [`LAYOUTS`] is right.
fn checks_of_layouts() -> String {
    let mut source = String::new();
    for (number, (definition, size, alignment)) in LAYOUTS.iter().enumerate() {
        source += &format!(
            "namespace n{number} {{\n{definition}\n#pragma pack()\n\
             __device__ void check() {{ static_assert(sizeof(X) == {size} && alignof(X) == {alignment}, \"case {number}\"); }}\n\
             __global__ void k() {{ check(); }} }}\n"
        );
    }
    source
}

#[test]
fn each_type_has_nvccs_size_and_alignment() {
    assert_eq!(value_of_last(like_nvcc(&checks_of_layouts(), "7")), 7);
}

/// What the kernel `k` stores, which comes after others.
fn value_of_last(request: Cuda) -> i64 {
    let output = uncached().compile(request).unwrap();
    let (_, kernel) = output.ptx().unwrap().split_once(".entry k(").unwrap();
    stored_in(kernel)
}

#[test]
fn the_cures_work_in_each_dialect_and_cause_no_warning() {
    let before = "typedef struct PACKED { char c; __half h; } Block;\n\
                  struct __align__(1) Outer { Block block; } PACKED;\nenum Kind { a, b = 2000000000 };";
    let value = "sizeof(Outer) + std::is_signed<std::underlying_type<Kind>::type>::value";
    let mut dialects = vec![Dialect::Cpp11, Dialect::Cpp14, Dialect::Cpp17];
    if since(12, 0) {
        dialects.push(Dialect::Cpp20);
    }
    for dialect in dialects {
        let request = like_nvcc(before, value).dialect(dialect);
        let output = uncached().compile(request).unwrap();
        assert_eq!(stored(&output), 4, "{dialect:?}");
        assert_lacks(format!("{:?}", output.diagnostics()), "Warning");
    }
}

#[test]
fn a_layout_that_cannot_be_had_is_an_error_with_its_way_out() {
    for (definition, parts) in [
        (
            "#pragma pack(2)\nstruct X { char c; int i : 3 __align__(8); };",
            ["bit-field", "no alignment"],
        ),
        (
            "#pragma pack(1 + 1)\nstruct X { int i : 3; };",
            ["`#pragma pack`", "plain number"],
        ),
        (
            "typedef int X __align__(16) __align__(8);",
            ["two alignments", "Keep one"],
        ),
        (
            "template <class> struct PACKED Y { struct { int i : 3; } z; }; typedef Y<int> X;",
            ["packed template", "Define it outside"],
        ),
        (
            "struct PACKED X; struct X { char c; __half h; };",
            ["earlier declaration", "Repeat"],
        ),
        (
            "struct C { int& i; }; struct PACKED X { char c; union { C m; }; };",
            ["anonymous member", "Give"],
        ),
    ] {
        fails_with(
            uncached().compile(like_nvcc(definition, "sizeof(X)")),
            &parts,
        );
    }
}

#[test]
fn an_attribute_that_nvrtc_lacks_is_an_error_even_without_warnings() {
    let empty_member = "struct E {}; struct X { [[no_unique_address]] E e; int i; };";
    for (definition, name) in [
        (
            "typedef char X __attribute__((vector_size(4)));",
            "vector_size",
        ),
        ("typedef char X [[gnu::vector_size(4)]];", "vector_size"),
        (
            "struct X { int i; } __attribute__((ms_struct));",
            "ms_struct",
        ),
        (empty_member, "no_unique_address"),
    ] {
        let request = like_nvcc(definition, "sizeof(X)").option("-w");
        fails_with(uncached().compile(request), &[name, "k.cu:5"]);
        assert_eq!(value_of(&uncached(), like_nvcc(definition, "1")), 1);
    }
    if since(12, 0) {
        let reserved = empty_member.replace("no_unique_address", "__no_unique_address__");
        for definition in [empty_member, &reserved] {
            let request = like_nvcc(definition, "sizeof(X)");
            assert_eq!(value_of(&uncached(), request.option("--std=c++20")), 4);
        }
    }
}

#[test]
fn an_enum_has_gccs_underlying_type() {
    // The wheels of CUDA 11 have no libcu++.
    let mut before = "#if __has_include(<cuda/std/type_traits>)\n#include <cuda/std/type_traits>\n\
                      #else\nnamespace cuda { namespace std = ::std; }\n#endif\n"
        .to_owned();
    let mut conditions = Vec::new();
    for (definition, underlying) in [
        ("enum E { a, b }", "unsigned"),
        ("enum E {}", "unsigned"),
        ("enum E { a = -1 }", "int"),
        ("enum E { a = 1ll << 40 }", "unsigned long"),
        ("enum E { a = -(1ll << 40) }", "long"),
        ("enum PACKED E { a }", "unsigned char"),
        ("enum PACKED E { a = 300 }", "unsigned short"),
        ("enum E : int { a }", "int"),
        ("enum E : char { a }", "char"),
        ("enum E : bool { a }", "bool"),
        ("enum class E { a }", "int"),
    ] {
        let space = format!("n{}", conditions.len());
        before += &format!("namespace {space} {{ {definition}; }}\n");
        conditions.push(format!(
            "std::is_same<std::underlying_type_t<{space}::E>, {underlying}>::value \
             * std::is_same<cuda::std::underlying_type<{space}::E>::type, {underlying}>::value"
        ));
    }
    let request = like_nvcc(&before, &conditions.join(" + "));
    assert_eq!(value_of(&uncached(), request), conditions.len() as i64);
}

#[test]
fn before_cpp17_an_underlying_type_is_gccs_or_an_error() {
    let value = "std::is_signed<std::underlying_type<const E>::type>::value + 1";
    let request = |before| like_nvcc(before, value).dialect(Dialect::Cpp14);
    for (before, expected) in [
        ("enum E { a };", 1),
        ("enum E : int { a };", 2),
        ("enum class E { a };", 2),
    ] {
        assert_eq!(value_of(&uncached(), request(before)), expected, "{before}");
    }
    let both = request("enum F : int { a }; enum E { b = a };");
    fails_with(uncached().compile(both), &["Compile as C++17"]);
}

#[test]
fn a_standard_class_whose_header_is_included_under_a_packing_is_refused() {
    let packed = |header| format!("#pragma pack(push, 2)\n#include <{header}>\n#pragma pack(pop)");
    for (earlier, header, class) in [
        ("", "array", "std::array<double, 2>"),
        ("", "complex", "std::complex<double>"),
        ("#include <vector>", "tuple", "std::tuple<double>"),
    ] {
        let before = format!("{earlier}\n{}", packed(header));
        let request = like_nvcc(&before, &format!("alignof({class})"));
        let include = format!("<{header}>");
        fails_with(uncached().compile(request), &[&include, "#pragma pack"]);
        assert_eq!(value_of(&uncached(), like_nvcc(&before, "1")), 1);
    }
    let request = like_nvcc(&packed("stdint.h"), "alignof(int64_t)");
    assert_eq!(value_of(&uncached(), request), 8);
}
