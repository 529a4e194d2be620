//! A variant is what it would be alone, and its parameters mean what they say.

use rtc_compiler::{Cuda, Sweep, Variant};

use super::{DIGITS, digits, values};
use crate::support::*;

fn in_one_program(sweep: &Sweep) -> Vec<Variant> {
    in_process().sweep(sweep).unwrap()
}

/// A sweep over `A`, of a kernel that has four bytes of static shared memory and then `body`.
fn with_shared(before: &str, body: &str) -> Sweep {
    let source = format!(
        "{before}
        template <int A> __global__ void k(int* v) {{
            __shared__ int first; first = v[0]; __syncthreads(); v[1] = first;
            {body}
        }}"
    );
    Sweep::new(Cuda::new("k.cu", source).arch(ARCH)).instantiate("k<{A}>")
}

#[test]
fn dynamic_shared_memory_keeps_its_own_alignment() {
    let dependent = "extern __shared__ __align__(A) char tile[]; tile[v[2]] = 1;";
    let through_macro = "extern __shared__ ALIGNED char tile[]; tile[v[2]] = 1;";
    let two_arrays = "
        if constexpr (A == 16) { extern __shared__ char small[]; small[v[2]] = 1; }
        else { extern __shared__ __align__(1024) char large[]; large[v[2]] = 1; }";
    let only_one =
        "if constexpr (A > 16) { extern __shared__ __align__(1024) char tile[]; tile[v[2]] = 1; }";
    for sweep in [
        with_shared("", dependent),
        with_shared("#include <cstdint>", dependent),
        with_shared("#define ALIGNED __align__(A)", through_macro),
        with_shared("", two_arrays),
        with_shared("", only_one),
    ] {
        for variant in in_one_program(&sweep.clone().parameter("A", [16, 1024])) {
            let value = variant.parameter("A").unwrap();
            let alone = in_one_program(&sweep.clone().parameter("A", [value]));
            assert_eq!(
                variant.facts().unwrap().shared_bytes,
                alone[0].facts().unwrap().shared_bytes,
                "{value} in {sweep:?}"
            );
        }
    }
}

#[test]
fn variants_with_one_alignment_still_share_a_compile() {
    let body = "extern __shared__ __align__(128) char tile[]; tile[v[2]] = A;";
    let compiler = in_process();
    let variants = compiler.sweep(&with_shared("", body).parameter("A", [1, 2, 3]));
    assert!(
        variants
            .unwrap()
            .iter()
            .all(|variant| variant.output().is_ok())
    );
    assert_eq!(compiler.stats().compiles, 1);
}

/// How many kernels the image of each of two variants holds.
fn kernels_in_each_image(before: &str, body: &str) -> Vec<usize> {
    let variants = in_one_program(&with_shared(before, body).parameter("A", [1, 2]));
    let count = |variant: &Variant| variant.output().unwrap().kernels().len();
    variants.iter().map(count).collect()
}

#[test]
fn variants_that_may_write_one_variable_get_an_image_each() {
    let in_callee = "__device__ __noinline__ int next() { static int n; return ++n; }";
    for (before, body) in [
        ("__device__ int n;", "v[2] = n++;"),
        ("__managed__ int n;", "atomicAdd(&n, A);"),
        (
            "__device__ int n[9];",
            "if (A == 1) n[v[2]] = 1; else v[2] = n[3];",
        ),
        ("__device__ int n;", "*(int**)(v + 2) = &n;"),
        ("__device__ int n; __device__ int* to = &n;", "*to += A;"),
        (in_callee, "v[2] = next();"),
    ] {
        assert_eq!(kernels_in_each_image(before, body), [1, 1], "{body}");
    }
}

#[test]
fn variables_that_are_constant_or_not_shared_leave_variants_together() {
    for (before, body) in [
        ("__device__ const int t[3] = {4, 9, 2};", "v[2] = t[v[2]];"),
        ("__constant__ int t[3];", "*(const int**)(v + 2) = t;"),
        ("__device__ int unused;", "static int own; v[2] = own++;"),
        ("", r#"printf("%f", sin((double)v[2])); assert(v[3]);"#),
        ("", "const int t[40] = {5, 3, 8, 1, 9, 7}; v[2] = t[v[2]];"),
    ] {
        assert_eq!(kernels_in_each_image(before, body), [2, 2], "{body}");
    }
}

#[test]
fn a_variant_that_cannot_be_assembled_stays_out_of_the_others_ptx() {
    let source = "template <int N> __global__ void k(float* v) {
        __shared__ float tile[N]; tile[threadIdx.x] = *v; __syncthreads(); *v = tile[(int)v[1]];
    }";
    let request = Cuda::new("k.cu", source).arch(PTX_ARCH);
    let sweep = Sweep::new(request.clone())
        .instantiate("k<{N}>")
        .parameter("N", [256, 100000]);
    let folder = Folder::new();
    let compiler = with_workers()
        .jobs(1)
        .cache_dir(folder.path("cache"))
        .build()
        .unwrap();
    // The cache's copy of the same program, which nobody assembled, must not stand in for the sweep's.
    compiler
        .compile(request.instantiate("k<256>").instantiate("k<100000>"))
        .unwrap();
    for compiler in [in_process(), compiler] {
        for variant in compiler.sweep(&sweep).unwrap() {
            assert_eq!(
                variant.output().unwrap().kernels(),
                [variant.symbol().unwrap()]
            );
        }
    }
}

#[test]
fn a_parameter_that_no_file_mentions_is_an_error() {
    let misspelt = digits(&[1], &[2]).parameter("CC", [3, 4]);
    fails_with(
        uncached().sweep(&misspelt),
        &["no file mentions the parameter CC"],
    );

    let with = |source: &str, name: &str| {
        let request = Cuda::new("k.cu", source).header("value.h", "#define VALUE IN_HEADER");
        values(
            &uncached(),
            &Sweep::new(request.arch(PTX_ARCH)).parameter(name, [5]),
        )
    };
    assert_eq!(
        with(
            &storing_source("#include \"value.h\"", "VALUE"),
            "IN_HEADER"
        ),
        [5]
    );
    assert_eq!(
        with(
            &storing_source("#define TILE(n) TILE_##n", "TILE(2)"),
            "TILE_2"
        ),
        [5]
    );
    assert_eq!(with(&storing_source("", 1), "NDEBUG"), [1]);
}

#[test]
fn arithmetic_that_is_pasted_beside_an_operator_is_an_error() {
    let sweep = |expression| {
        let sweep = Sweep::new(Cuda::new("k.cu", DIGITS).arch(PTX_ARCH));
        sweep.instantiate(expression).parameter("N", ["1 + 1"])
    };
    let variants = uncached().sweep(&sweep("digits<0, {N} * 2>")).unwrap();
    fails_with(
        variants[0].output(),
        &["\"1 + 1\"", "Add parentheses, as in ({N})"],
    );
    assert_eq!(values(&uncached(), &sweep("digits<{N}, ({N}) * 2>")), [240]);
}
