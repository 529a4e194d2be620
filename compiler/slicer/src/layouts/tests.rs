//! Which tokens are edited for each reference. The suite compares the layouts themselves with nvcc's.

use crate::{Cause, Reference, Refusal, Settings, may_ignore_attribute, slice};

/// The sliced text, with no `#line` and no white space.
fn sliced(text: &str, reference: Reference) -> Result<String, Refusal> {
    let settings = Settings {
        reference,
        expressions: &[],
        is_relocatable: false,
        default_device: true,
        knows_nvrtc: false,
        cut: crate::Cut::EverywhereIfHostCode,
        verbatim_from: None,
        has_cpp20: false,
        is_system_file: &|file| file == "system.h",
    };
    Ok(squeezed(&slice(&expanded(text), &settings)?.text))
}

fn expanded(text: &str) -> String {
    let text = text.replace("PACKED", "__attribute__((packed))");
    text.replace("ALIGN8", "__attribute__((aligned(8)))")
}

fn squeezed(text: &str) -> String {
    let lines = text.lines().filter(|line| !line.starts_with("#line"));
    lines.flat_map(str::split_whitespace).collect()
}

#[track_caller]
fn assert_gives(text: &str, reference: Reference, expected: &str) {
    assert_eq!(
        sliced(text, reference).unwrap(),
        squeezed(&expanded(expected))
    );
}

#[test]
fn a_class_that_nvrtc_gets_right_is_not_edited() {
    for text in [
        "struct ALIGN8 A { float x, y; uint32_t z; char* p; };",
        "struct PACKED A { char c; unsigned long long i; float4 v; };",
        "template <class T, int N> struct alignas(N) A { alignas(16) T t; };",
        "struct A { char c; int i ALIGN8; char bytes[4] __attribute__((aligned(sizeof(B)))); };",
        "#pragma pack(1)\nstruct A { B b; int i : 3; };",
        "#pragma pack(2)\nstruct A { B b; int i; };",
        "struct A { int i; } __attribute__((device)) a;",
        "#line 1 \"system.h\"\nstruct A { int i; } PACKED;\n#line 1 \"k.cu\"\nA a;",
    ] {
        assert_gives(text, Reference::Nvcc, text);
    }
}

#[test]
fn only_gcc_changes_what_nvrtc_heeds() {
    for text in [
        "struct ALIGN8 A { float4 v; };",
        "struct PACKED A { char c; B b; };",
        "#pragma pack(4)\nstruct A { int i : 21, j : 21; char c ALIGN8; };",
        "const wchar_t* s = L\"µ\"; __underlying_type(E) e;",
    ] {
        assert_gives(text, Reference::Nvrtc, text);
        assert_gives(text, Reference::NvccOnWindows, text);
        assert_ne!(
            sliced(text, Reference::Nvcc),
            sliced(text, Reference::Nvrtc)
        );
    }
    let annotated = "__attribute__((host, device)) void f() { register int i; }";
    assert_gives(annotated, Reference::Nvrtc, annotated);
}

#[test]
fn every_reference_heeds_what_nvrtc_would_ignore() {
    for reference in [Reference::Nvrtc, Reference::Nvcc, Reference::NvccOnWindows] {
        for (text, expected) in [
            (
                "struct A { int i; } PACKED;",
                "struct PACKED A { int i; } __attribute__(());",
            ),
            (
                "struct [[gnu::packed]] A { int i; };",
                "struct [[]] PACKED [[]] A { int i; };",
            ),
            (
                "struct A { float4 v; } ALIGN8;",
                "struct A { float4 v __attribute__((aligned(16))); } __attribute__(());",
            ),
            (
                "struct A { [[gnu::aligned(2)]] double d; };",
                "struct A { [[]] double d ALIGN8; };",
            ),
        ] {
            assert_gives(text, reference, expected);
        }
        let refusal = sliced("typedef int V __attribute__((vector_size(8)));", reference);
        assert_eq!(
            refusal.unwrap_err().cause,
            Cause::LackingAttribute("vector_size")
        );
    }
}

/// A pass whose time grew as a square would take minutes on one of these.
#[test]
fn large_classes_are_cured() {
    let repeated = |text: &str| text.repeat(30_000);
    for text in [
        format!("struct A {{ {} }} PACKED;", repeated("B b;")),
        format!("#pragma pack(2)\nstruct A {{ {} }};", repeated("B b : 1;")),
        format!("struct A {{ B b; }} {};", repeated("ALIGN8")),
        format!(
            "void f() {{ {} {} }}",
            repeated("struct A { B b; "),
            repeated("} PACKED a;")
        ),
    ] {
        assert!(
            sliced(&text, Reference::Nvcc)
                .unwrap()
                .contains("__rtc_largest")
        );
    }
}

#[test]
fn a_text_that_may_give_an_ignored_attribute_is_found() {
    for text in [
        "struct A { int i; } __align__(16);",
        "struct A { int i; }\n__device__ __attribute__((unused)) __attribute__((__packed__)) a;",
        "struct A { int i; }\n#define B ;\n__align__(16);",
        "END_OF_STRUCT __align__(16);",
        "__align__(16);",
        "#define ALIGN __align__(16)",
        "PACKED=__attribute__((packed))",
        "#define ATTRIBUTE(x) int __attribute__((x))",
        "#define ATTRIBUTE __attribute__",
        "#define ATTRIBUTE(x) [[x]]",
        "DEFINE(A, __align__(16))",
        "struct A {} __ali\\\ngn__(16);",
        "struct [[gnu::packed]] A;",
        "struct A { [[no_unique_address]] B b; };",
        "typedef int __attribute__((vector_size(16))) V;",
    ] {
        assert!(may_ignore_attribute(text), "{text}");
    }
}

#[test]
fn common_harmless_texts_are_not() {
    for text in [
        "extern __shared__ __align__(16) char a[];",
        "struct __align__(16) P { float x; };",
        "typedef struct __attribute__((packed, aligned(2))) { char c; } P;",
        "void f() { __shared__ __align__(16) float a[4]; float b[4] __attribute__((aligned(16))); }",
        "#define INLINE __attribute__((always_inline))\n[[nodiscard]] int f(int packed, int vector_size);",
        "struct alignas(16) P {}; // } __align__(16)",
    ] {
        assert!(!may_ignore_attribute(text), "{text}");
    }
}
