//! Sweeps, through the library and through the command.

mod alone;
mod command;
mod failures;

use std::collections::HashSet;

use rtc_compiler::{Compiler, Cuda, Sweep, Variant};

use crate::support::*;

/// Each variant stores `100 * A + 10 * B + C`, where `C` is a macro.
const DIGITS: &str = "
#ifndef C
#define C 0
#endif
template <int A, int B> __global__ void digits(int* v) { *v = 100 * A + 10 * B + C; }
";

fn digits(a: &[u32], b: &[u32]) -> Sweep {
    Sweep::new(Cuda::new("k.cu", DIGITS).arch(PTX_ARCH))
        .instantiate("digits<{A}, {B}>")
        .parameter("A", a)
        .parameter("B", b)
}

/// The number that the variant's own kernel stores.
#[track_caller]
fn stored_by(variant: &Variant) -> i64 {
    let ptx = variant.output().unwrap().ptx().unwrap();
    let entry = format!(".entry {}(", variant.symbol().unwrap());
    let (_, body) = ptx.split_once(&entry).unwrap();
    stored_in(body)
}

#[track_caller]
fn values(compiler: &Compiler, sweep: &Sweep) -> Vec<i64> {
    let variants = compiler.sweep(sweep).unwrap();
    variants.iter().map(stored_by).collect()
}

fn hits(variants: &[Variant]) -> Vec<bool> {
    let is_hit = |variant: &Variant| variant.output().unwrap().is_cached();
    variants.iter().map(is_hit).collect()
}

#[test]
fn a_grid_takes_one_compile_for_each_worker() {
    let compiler = uncached();
    let variants = compiler.sweep(&digits(&[1, 2, 3], &[4, 5])).unwrap();
    let stored: Vec<_> = variants.iter().map(stored_by).collect();
    assert_eq!(stored, [140, 150, 240, 250, 340, 350]);
    assert_eq!(compiler.stats().compiles, 2);
    assert_eq!(
        Vec::from_iter(variants[3].parameters()),
        [("A", "2"), ("B", "5")]
    );
    assert_eq!(variants[3].parameter("B"), Some("5"));

    let in_process = in_process();
    assert_eq!(values(&in_process, &digits(&[1, 2], &[3])), [130, 230]);
    assert_eq!(in_process.stats().compiles, 1);
}

#[test]
fn a_parameter_outside_the_expression_is_a_macro_and_a_list_is_crossed_with_the_grid() {
    let sweep = Sweep::new(Cuda::new("k.cu", DIGITS).arch(PTX_ARCH).define("C", 9))
        .instantiate("digits<{A}, {B}>")
        .variant([("A", 1), ("B", 2)])
        .variant([("B", 4), ("A", 3)])
        .parameter("C", [5, 6]);
    assert_eq!(sweep.variant_count(), 4);
    assert_eq!(values(&uncached(), &sweep), [125, 126, 345, 346]);
}

#[test]
fn a_source_with_one_plain_kernel_needs_no_expression() {
    let folder = Folder::new();
    let sweep = Sweep::new(storing("", "N")).parameter("N", [7, 8]);
    assert_eq!(values(&folder.cached(), &sweep), [7, 8]);
    assert_eq!(hits(&folder.cached().sweep(&sweep).unwrap()), [true; 2]);

    let two_kernels = Sweep::new(storing("__global__ void other() {}", "N")).parameter("N", [7]);
    let variants = uncached().sweep(&two_kernels).unwrap();
    fails_with(variants[0].symbol(), &["2 kernels", "instantiate"]);
    assert_eq!(values(&uncached(), &two_kernels.instantiate("k")), [7]);
}

#[test]
fn a_wider_sweep_compiles_only_what_is_new() {
    let folder = Folder::new();
    folder.cached().sweep(&digits(&[1, 2], &[1, 2])).unwrap();
    let compiler = folder.cached();
    let variants = compiler.sweep(&digits(&[2, 3], &[1, 2])).unwrap();
    assert_eq!(hits(&variants), [true, true, false, false]);
    let stored: Vec<_> = variants.iter().map(stored_by).collect();
    assert_eq!(stored, [210, 220, 310, 320]);
    assert_eq!(variants[2].output().unwrap().kernels().len(), 1);

    let compiler = folder.cached();
    assert_eq!(values(&compiler, &digits(&[3, 1], &[2])), [320, 120]);
    assert_eq!(compiler.stats().hits, 2);
    assert_eq!(compiler.stats().workers_started, 0);
}

#[test]
fn a_variant_is_a_miss_once_its_header_source_or_options_change_or_its_program_is_gone() {
    let folder = Folder::new();
    let header = |digit| folder.write("c.h", format!("#define C {digit}"));
    let source = |text: &str| folder.write("k.cu", format!("#include \"c.h\"\n{text}"));
    let request = Cuda::file(source(DIGITS)).arch(PTX_ARCH);
    let assert_misses_then_hits = |request: &Cuda, expected: [i64; 2]| {
        let sweep = Sweep::new(request.clone())
            .instantiate("digits<{A}, 0>")
            .parameter("A", [1, 2]);
        for is_hit in [false, true] {
            let variants = folder.cached().sweep(&sweep).unwrap();
            assert_eq!(hits(&variants), [is_hit; 2]);
            assert_eq!(Vec::from_iter(variants.iter().map(stored_by)), expected);
        }
    };
    header(1);
    assert_misses_then_hits(&request, [101, 201]);
    header(2);
    assert_misses_then_hits(&request, [102, 202]);
    source(&DIGITS.replace("100", "1000"));
    assert_misses_then_hits(&request, [1002, 2002]);
    assert_misses_then_hits(&request.clone().fast_math(true), [1002, 2002]);
    for entry in folder.entries() {
        std::fs::remove_file(entry).unwrap();
    }
    assert_misses_then_hits(&request, [1002, 2002]);

    folder.cached().clear_cache().unwrap();
    assert!(files_under(&folder.path("cache"), "").is_empty());
}

#[test]
fn results_come_as_they_finish() {
    let macros = endless_macros() + "#define VALUE(n) M##n(1)\n#define EXPAND(n) VALUE(n)";
    let sweep = Sweep::new(storing(&macros, "EXPAND(DEPTH)")).parameter("DEPTH", [39, 1]);
    let compiler = uncached();
    let mut outcomes = Vec::new();
    let finished = |variant: Variant| {
        outcomes.push((variant.position(), variant.output().is_ok()));
        compiler.cancel();
    };
    compiler.sweep_each(&sweep, finished).unwrap();
    assert_eq!(outcomes, [(1, true), (0, false)]);
}

#[test]
fn a_kernel_has_the_same_machine_code_in_company_as_alone() {
    let source = "
        template <int Block, int Items> __global__ void block_sum(const float* in, float* out) {
            __shared__ float sums[Block];
            sums[threadIdx.x] = 0;
            for (int k = 0; k < Items; ++k) sums[threadIdx.x] += sinf(in[k * Block + threadIdx.x]);
            __syncthreads();
            atomicAdd(out, sums[Block - 1 - threadIdx.x]);
        }";
    let request = Cuda::new("k.cu", source).arch(ARCH);
    let sweep = Sweep::new(request.clone())
        .instantiate("block_sum<{B}, {I}>")
        .parameter("B", [32, 96])
        .parameter("I", [1, 4]);
    let compiler = uncached();
    let variants = compiler.sweep(&sweep).unwrap();
    let alone = compiler.compile(request.instantiate("block_sum<96, 4>"));
    let symbol = variants[3].symbol().unwrap();
    let code = machine_code_of(variants[3].output().unwrap().image(), symbol);
    assert!(code == machine_code_of(alone.unwrap().image(), symbol));
    let symbols: HashSet<_> = variants.iter().map(|each| each.symbol().unwrap()).collect();
    assert_eq!(symbols.len(), 4);
}

#[test]
fn a_call_through_a_pointer_gets_no_memory_of_another_variants() {
    let source = "
        template <int N> __device__ float rotate(float value) {
            __shared__ float values[N];
            values[threadIdx.x] = value;
            __syncthreads();
            return values[(threadIdx.x + 1) % N];
        }
        template <int N> __global__ void k(float* v) {
            float (*volatile function)(float) = rotate<N>;
            *v = function(*v);
        }";
    let sweep = Sweep::new(Cuda::new("k.cu", source).arch(ARCH))
        .instantiate("k<{N}>")
        .parameter("N", [8, 4000, 16, 32]);
    let folder = Folder::new();
    for _ in 0..2 {
        let variants = folder.cached().sweep(&sweep).unwrap();
        let sizes = variants
            .iter()
            .map(|each| each.facts().unwrap().shared_bytes.unwrap());
        assert_eq!(Vec::from_iter(sizes), [32, 16_000, 64, 128]);
    }
}

#[test]
fn a_file_with_a_launcher_is_swept() {
    let source = format!("#include <vector>\n{DIGITS}int main() {{ digits<1, 1><<<1, 1>>>(0); }}");
    let sweep = Sweep::new(Cuda::new("k.cu", source).arch(PTX_ARCH))
        .instantiate("digits<{A}, 7>")
        .parameter("A", 1..=4);
    assert_eq!(values(&uncached(), &sweep), [170, 270, 370, 470]);
}
