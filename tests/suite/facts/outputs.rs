//! Asking an `Output` for its facts, and checking arguments with them.

use std::panic::{RefUnwindSafe, UnwindSafe};

use rtc_compiler::{Cuda, Emit, ErrorKind, Output, inspect};

use super::*;

#[test]
fn a_kernel_is_found_by_its_expression_its_name_and_its_symbol() {
    let source = "template <typename T, int N = 2> __global__ void fill(T* v, T x) { v[N] = x; }";
    let output = compile(
        Cuda::new("k.cu", source)
            .arch(ARCH)
            .instantiate("fill<short>"),
    );
    let symbol = output.symbol("fill<short>").unwrap();
    for spelling in ["fill< short >", "fill<short, 2>", symbol] {
        let facts = output.facts_of(spelling).unwrap();
        assert_eq!(facts.symbol, symbol);
        assert_eq!(facts.name, "fill<short, 2>");
        assert_eq!(sizes(facts), [8, 2]);
    }
}

#[test]
fn a_name_that_is_not_one_kernels_is_an_error() {
    let source = "__device__ int total; __global__ void k(int) {} __global__ void k(double) {}";
    let output = compile(Cuda::new("k.cu", source).arch(ARCH).instantiate("&total"));
    fails_with(output.facts_of("k"), &["overloaded"]);
    fails_with(output.facts_of("other"), &["has no `other`"]);
    fails_with(output.facts_of("&total"), &["`&total` is not one of"]);
}

#[test]
fn there_are_facts_for_exactly_the_outputs_kernels() {
    for output in [&CUBIN, &PTX] {
        let facts = output.facts().unwrap();
        let symbols: Vec<_> = facts.iter().map(|kernel| kernel.symbol.clone()).collect();
        assert_eq!(symbols, output.kernels());
    }
}

#[test]
fn clones_share_the_facts() {
    fn is_shareable(_: &(impl Send + Sync + UnwindSafe + RefUnwindSafe)) {}

    let output: Output = compile(sample("saxpy.cu"));
    is_shareable(&output);
    let clone = output.clone();
    assert!(std::ptr::eq(
        output.facts().unwrap(),
        clone.facts().unwrap()
    ));
}

#[test]
fn a_cached_output_still_knows_its_spills() {
    let folder = Folder::new();
    let fresh = folder.cached().compile(reporting(ARCH)).unwrap();
    let hit = folder.cached().compile(reporting(ARCH)).unwrap();
    assert!(hit.is_cached());
    assert!(hit.facts_of("spilling").unwrap().spill_load_bytes > Some(0));
    assert_eq!(hit.facts().unwrap(), fresh.facts().unwrap());
}

#[test]
fn an_f64_for_a_float_is_refused() {
    let output = compile(sample("saxpy.cu"));
    let saxpy = output.facts_of("saxpy").unwrap();
    saxpy.check_arguments(&[4, 8, 8, 4]).unwrap();
    let error = saxpy.check_arguments(&[8, 8, 8, 4]).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Input);
    assert_eq!(
        error.message(),
        "the kernel `saxpy` takes 4 bytes for parameter 1 of 4, but was given 8 bytes"
    );
}

#[test]
fn too_few_or_too_many_arguments_are_refused() {
    let bounded = CUBIN.facts_of("bounded").unwrap();
    let takes = "`bounded` takes 1 argument, but";
    fails_with(bounded.check_arguments(&[]), &[takes, "given 0"]);
    fails_with(bounded.check_arguments(&[8, 4]), &[takes, "[8]", "[8, 4]"]);
}

#[test]
fn ir_says_that_it_tells_nothing() {
    let mut outputs = vec![("LTO-IR", compile(sample("saxpy.cu").emit(Emit::LtoIr)))];
    if since(12, 0) {
        outputs.push(("OptiX IR", compile(sample("saxpy.cu").emit(Emit::OptixIr))));
    }
    if since(13, 3) {
        let tile_kernel = Cuda::new("k.cu", "__tile_global__ void k(int* v) { *v = 1; }");
        outputs.push((
            "Tile IR",
            compile(tile_kernel.arch(ARCH).emit(Emit::TileIr)),
        ));
    }
    for (kind, output) in outputs {
        let error = fails_with(output.facts(), &[kind, "no facts"]);
        assert_eq!(error.kind(), ErrorKind::Input);
        fails_with(inspect(output.image()), &[kind, "no facts"]);
    }
}
