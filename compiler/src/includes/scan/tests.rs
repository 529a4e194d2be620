use std::collections::BTreeSet;

use super::directives::Directives;
use super::shape::Shape;
use super::{Include, Scan, UncacheableUse, words};

fn names(includes: &[Include]) -> Vec<&str> {
    includes.iter().map(|each| &*each.header.name).collect()
}

#[test]
fn includes_are_found_however_they_are_written() {
    let text = "#include <a//b>\n /* c */ # /*\n*/ include\"b\"\n#inc\\\nlude \"c\"\n%:include <d>\n\
                #if __has_include ( <e> )\n#include_next <f>\n#endif\nint n = 1'0; /*'*/\n#include <g>";
    let scan = Scan::new(text);
    assert_eq!(names(&scan.includes), ["a//b", "b", "c", "d", "f", "g"]);
    assert_eq!(&text[scan.includes[2].span.clone()], "inc\\\nlude \"c\"");
    assert_eq!(&text[scan.probes[0].span.clone()], "__has_include ( <e> )");
    assert!(!scan.has_computed_include);
}

#[test]
fn what_only_looks_like_an_include_is_not() {
    let text = "// x \\\n#include <a>\n/*\n#include <b>\n*/ auto s = R\"x(\n#include <c>\n)\")x\";\n\
                #if 0\n#if X\n#else\n#include <d>\n#endif\n#else\nchar q = '\"', *t = \"/*\";\n\
                #include <e>\n#endif\n#if 0 || X\n#include <f>\n#endif\n";
    assert_eq!(names(&Scan::new(text).includes), ["e", "f"]);
}

#[test]
fn an_include_that_cannot_be_read_is_reported() {
    for text in ["#include NAME", "??=include <a>", "#error don't /*"] {
        assert!(Scan::new(text).has_computed_include, "{text}");
    }
    assert!(!Scan::new("#error don't").has_computed_include);
}

#[test]
fn a_probe_whose_name_is_put_together_is_uncacheable() {
    for text in [
        "#if __has_include(TEXT(a.h))",
        "#define HAS(x) __has_include(<x>)",
        "#define HAS(x) __has_include(#x)",
        "#if APPLY(__has_include, <a>)",
    ] {
        let uncacheable = Scan::new(text).uncacheable;
        assert_eq!(uncacheable, Some(UncacheableUse::ComputedProbe), "{text}");
    }
    for text in [
        "#ifdef __has_include",
        "#if defined(__has_include) && HAS_INCLUDES",
        "#define __has_include(x) 0",
        "#define MY_HAS_INCLUDE(x) __has_include(x)",
    ] {
        assert!(!Scan::new(text).names_files(), "{text}");
    }
}

#[test]
fn a_wrapper_of_the_probe_is_found_and_then_followed() {
    let text =
        "#define HAS(x) __has_include(x)\n#define ASK __has_include\n#if HAS(<a>) && ASK(NAME)";
    let wrappers = BTreeSet::from_iter(Scan::new(text).probe_wrappers);
    let scan = Scan::with_wrappers(text, &wrappers);
    assert_eq!(names(&scan.probes), ["a"]);
    assert_eq!(scan.probed_macros, ["NAME"]);
    assert_eq!(scan.uncacheable, None);
}

#[test]
fn a_test_of_a_macro_is_told_from_a_use() {
    let directives = Directives::of(
        "#ifndef M_PI\n#define M_PI 3\n#endif\n#define BIG INT_MAX\n\
         #if CHAR_BIT == 8 // LONG_BIT\nfloat x = NAN;\n#endif",
    );
    let tested: Vec<_> = directives.tested.iter().map(|(word, _)| word).collect();
    assert_eq!(tested, ["M_PI", "CHAR_BIT"]);
    assert!(directives.defines("M_PI"));
    assert!(directives.words().any(|word| word == "INT_MAX"));
    assert!(!directives.words().any(|word| word == "NAN"));
}

#[test]
fn the_prefix_ends_after_the_last_include_and_its_conditional() {
    let start = "// c\n#include <a>\n#ifdef X\n#include <b>\n#endif\n";
    let shape = Shape::of(&format!("{start}#define N 4\nint x;\n"));
    assert_eq!(shape.prefix_end, start.len());
    assert!(!shape.has_code_in_prefix && !shape.is_indivisible);
    assert_eq!(shape.unconditional_includes.len(), 1);
    assert!(Shape::of("int x;\n#include <c>").has_code_in_prefix);
    assert!(Shape::of("#include <a>\n#line 7\n").is_indivisible);
}

#[test]
fn only_a_launch_that_is_certain_to_be_compiled_counts() {
    assert!(Shape::of("void f() { k<<<1, 1>>>(); }").has_unconditional_launch);
    for text in [
        "#ifndef __CUDACC_RTC__\nk<<<1, 1>>>();\n#endif",
        "#define LAUNCH k<<<1, 1>>>()",
        "// k<<<1, 1>>>()",
        "HOST(k<<<1, 1>>>();)",
        "friend A operator<<<T>(A, int);",
    ] {
        assert!(!Shape::of(text).has_unconditional_launch, "{text}");
    }
}

#[test]
fn printing_a_path_is_told_from_computing_with_it() {
    for text in [
        "sizeof(__FILE__)",
        "printf(\"%d\", hash(__FILE__))",
        "#define HERE __FILE__",
    ] {
        assert!(words::may_compute_with_path(text), "{text}");
    }
    for text in [
        "printf(\"%s %d\", __FILE__, f(1))",
        "out << __FILE__ << 1",
        "// __FILE__",
    ] {
        assert!(!words::may_compute_with_path(text), "{text}");
    }
}
