//! Variants that do not compile, and sweeps that are malformed.

use std::time::Duration;

use rtc_compiler::{Cuda, ErrorKind, Sweep};

use super::{DIGITS, digits, stored_by};
use crate::support::*;

fn over_n(source: &str, values: impl IntoIterator<Item = impl ToString>) -> Sweep {
    Sweep::new(Cuda::new("k.cu", source).arch(ARCH))
        .instantiate("k<{N}>")
        .parameter("N", values)
}

#[test]
fn each_variant_to_blame_has_its_own_error_and_the_others_compile() {
    let source = r#"
        template <int N> struct Even { static_assert(N % 2 == 0, "odd"); };
        __device__ int undefined();
        template <int N> __global__ void k(int* v) {
            Even<N % 10> even;
            __shared__ int table[N];
            table[*v] = N;
            __syncthreads();
            *v = N == 6 ? undefined() : table[1];
        }"#;
    let values = [
        "2", "3", "4", "13", "100000", "6", "8", "nothing", "10", "12",
    ];
    let variants = uncached().sweep(&over_n(source, values)).unwrap();
    for variant in &variants {
        let error = variant.output().err().map(|error| error.to_string());
        let error = error.unwrap_or_default();
        let own = match variant.parameter("N").unwrap() {
            "3" | "13" => "odd",
            "100000" => "too much shared data",
            "6" => "Unresolved extern",
            "nothing" => "\"nothing\" is undefined",
            _ => "",
        };
        assert_eq!(error.is_empty(), own.is_empty(), "{variant:?}");
        for cause in [
            "odd",
            "too much shared data",
            "Unresolved extern",
            "\"nothing\" is undefined",
        ] {
            assert_eq!(error.contains(cause), cause == own, "{variant:?}");
        }
    }
}

#[test]
fn a_variant_that_the_error_quotes_is_set_apart_at_once() {
    let source = "template <int N> __global__ void k() { static_assert(N != 20, \"no\"); }";
    let compiler = with_workers().no_cache().jobs(1).build().unwrap();
    let variants = compiler.sweep(&over_n(source, 0..64)).unwrap();
    let failed = variants.iter().filter(|variant| variant.output().is_err());
    assert_eq!(
        Vec::from_iter(failed.map(|variant| variant.position())),
        [20]
    );
    assert_eq!(compiler.stats().compiles, 4);
}

#[test]
fn a_mistake_outside_the_templates_is_not_compiled_for_each_variant() {
    let compiler = with_workers().no_cache().jobs(1).build().unwrap();
    let source = "template <int N> __global__ void k() {}\n__device__ int x = oops;";
    for variant in compiler.sweep(&over_n(source, 0..64)).unwrap() {
        fails_with(variant.output(), &["\"oops\" is undefined"]);
    }
    assert_eq!(compiler.stats().compiles, 2);
}

#[test]
fn a_variant_that_never_ends_is_the_only_one_to_time_out() {
    // On the way to the limit of recursion, each level instantiates two templates.
    let source = "
        template <int N, long long Path> struct Tree {
            static const int size = Tree<N - 1, 2 * Path>::size | Tree<N - 1, 2 * Path + 1>::size;
        };
        template <long long Path> struct Tree<0, Path> { static const int size = 1; };
        template <int N> __global__ void k(int* v) { *v = Tree<N, 0>::size; }";
    let request = Cuda::new("k.cu", source).arch(PTX_ARCH);
    let sweep = Sweep::new(request.timeout(Duration::from_secs(3)))
        .instantiate("k<{N}>")
        .parameter("N", [1, 50, 2, 3]);
    let variants = uncached().sweep(&sweep).unwrap();
    let kinds = variants
        .iter()
        .map(|each| each.output().err().map(|error| error.kind()));
    assert_eq!(
        Vec::from_iter(kinds),
        [None, Some(ErrorKind::Timeout), None, None]
    );
}

#[test]
fn a_value_stays_text_within_its_expression_or_line() {
    let hostile = [
        "1, 9>//",
        "1 /*",
        "1\n#define C 9",
        "1\\",
        "",
        "{B}",
        "1> -DC=9 <",
    ];
    let sweep = Sweep::new(Cuda::new("k.cu", DIGITS).arch(PTX_ARCH))
        .instantiate("digits<{A}, {B}>")
        .parameter("A", hostile.into_iter().chain(["(2 > 1) + 1"]))
        .parameter("B", [3]);
    let mut variants = uncached().sweep(&sweep).unwrap();
    assert_eq!(stored_by(&variants.pop().unwrap()), 230);
    for variant in variants {
        assert!(variant.output().is_err(), "{variant:?}");
    }

    let as_macro = digits(&[1], &[2]).parameter("C", ["1\n#error", "3"]);
    let variants = uncached().sweep(&as_macro).unwrap();
    fails_with(variants[0].output(), &["would not stay on its line"]);
    assert_eq!(stored_by(&variants[1]), 123);
}

#[test]
fn a_malformed_sweep_is_refused_whole() {
    let valid = || digits(&[1], &[2]);
    let huge = valid().parameter("C", 0..2000).parameter("D", 0..2000);
    for (sweep, message) in [
        (digits(&[], &[2]), "A has no value"),
        (valid().parameter("B", [3]), "B is given twice"),
        (valid().variant([("A", 3)]), "A is given twice"),
        (valid().parameter("C=1 -D", [3]), "not a parameter's name"),
        (valid().instantiate("digits<{A}, {Z}>"), "no parameter Z"),
        (huge, "past the limit of 1000000 variants"),
    ] {
        fails_with(in_process().sweep(&sweep), &[message]);
    }
}
