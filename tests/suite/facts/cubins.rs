//! What a cubin tells, against what its source and ptxas's log say.

use rtc_compiler::{Cuda, KernelFacts, Link, inspect};

use super::*;
use crate::linkers::nvjitlink;

#[test]
fn parameters_have_the_offsets_and_sizes_of_their_types() {
    let mixed = CUBIN.facts_of("mixed").unwrap();
    assert_eq!(sizes(mixed), [1, 8, 2, 3, 16, 1, 8]);
    assert_eq!(offsets(mixed), [0, 8, 16, 18, 32, 48, 56].map(Some));
    assert_eq!(CUBIN.facts_of("no_parameters").unwrap().parameters, []);
}

#[test]
fn parameters_of_more_than_4_kib_are_read_where_the_toolkit_has_them() {
    let large = CUBIN.facts_of("large");
    if since(12, 1) {
        let large = large.unwrap();
        assert_eq!(sizes(large), [1, 20_000, 8]);
        assert_eq!(offsets(large), [0, 1, 20_008].map(Some));
    } else {
        fails_with(large, &["the image has no `large`"]);
    }
}

#[test]
fn a_cubin_has_only_the_first_launch_bound() {
    let bounded = CUBIN.facts_of("bounded").unwrap();
    assert_eq!(bounded.max_threads_per_block, Some(128));
    assert_eq!(bounded.min_blocks_per_sm, None);
    assert_eq!(CUBIN.facts_of("mixed").unwrap().max_threads_per_block, None);
}

#[test]
fn local_memory_holds_the_stacks_of_callees() {
    let local_bytes = |name| CUBIN.facts_of(name).unwrap().local_bytes;
    assert_eq!(local_bytes("no_parameters"), Some(0));
    assert_eq!(local_bytes("local_array"), Some(2000));
    assert!(local_bytes("calls") >= Some(1200));
}

const CALLS: &str = r#"
#define FUNCTION __device__ __noinline__ int
#define KERNEL extern "C" __global__ void
FUNCTION leaf(int n) { volatile int held[10]; held[n % 10] = n; return held[2]; }
FUNCTION middle(int n) { return leaf(n) * leaf(n + 1); }
FUNCTION itself(int n) { return n < 2 ? n : itself(n - 1) * itself(n - 2) + 1; }
FUNCTION odd(int n);
FUNCTION even(int n) { return n ? odd(n - 1) * n + odd(n - 2) : 1; }
FUNCTION odd(int n) { return n ? even(n - 1) * n + leaf(n) : 0; }
KERNEL direct(int* p) { volatile int held[100]; held[*p] = 1; *p = itself(*p) + held[3]; }
KERNEL mutual(int* p) { *p = even(*p) + middle(*p); }
KERNEL chain(int* p) { *p = middle(*p) + leaf(*p); }
KERNEL divides(double* p) { *p = sin(*p) / p[1]; }
"#;

const CALLS_THROUGH_A_TABLE: &str = r#"
__device__ int step(int n);
__device__ int stop(int n) { return 1; }
__device__ int (*table[2])(int) = {stop, step};
__device__ int step(int n) { return table[n > 1](n - 1) * n; }
extern "C" __global__ void indirect(int* p) { *p = table[*p > 0](*p); }
"#;

#[test]
fn the_stack_of_a_recursion_is_unknown() {
    let mut archs = arch_of_each_layout();
    archs.push("sm_75");
    if since(12, 8) {
        archs.push("sm_120");
    }
    for arch in archs {
        let request = Cuda::new("k.cu", CALLS).arch(arch);
        for request in [request.clone(), request.debug(true)] {
            let output = compile(request);
            let local_bytes = |name| output.facts_of(name).unwrap().local_bytes;
            assert_eq!(local_bytes("direct"), None, "{arch}");
            assert_eq!(local_bytes("mutual"), None, "{arch}");
            assert!(local_bytes("chain") >= Some(40), "{arch}");
            assert!(local_bytes("divides").is_some(), "{arch}");
            assert!(output.facts_of("direct").unwrap().registers.is_some());
        }
        let output = compile(Cuda::new("k.cu", CALLS_THROUGH_A_TABLE).arch(arch));
        let indirect = output.facts_of("indirect").unwrap();
        assert_eq!(indirect.local_bytes, None, "{arch}");
    }
}

#[test]
fn the_stack_of_a_call_through_a_pointer_is_unknown() {
    let source = r#"
        __device__ __noinline__ int apply(int (*f)(int), int n) { return f(n) + 1; }
        extern "C" __global__ void direct(int (*f)(int), int* p) { *p = f(*p); }
        extern "C" __global__ void nested(int (*f)(int), int* p) { *p = apply(f, *p); }
        extern "C" __global__ void prints(double* p) { printf("%f", *p / p[1]); }"#;
    let mut archs = arch_of_each_layout();
    if since(12, 8) {
        archs.push("sm_120");
    }
    for arch in archs {
        let request = Cuda::new("k.cu", source).arch(arch);
        for request in [request.clone(), request.debug(true)] {
            let output = compile(request);
            let local_bytes = |name| output.facts_of(name).unwrap().local_bytes;
            assert_eq!(local_bytes("direct"), None, "{arch}");
            assert_eq!(local_bytes("nested"), None, "{arch}");
            assert!(local_bytes("prints").is_some(), "{arch}");
        }
    }
}

#[test]
fn the_stack_of_a_recursion_is_unknown_before_volta_too() {
    if !since(13, 0) {
        let output = compile(Cuda::new("k.cu", CALLS).arch("sm_61"));
        assert_eq!(output.facts_of("direct").unwrap().local_bytes, None);
        assert!(output.facts_of("divides").unwrap().local_bytes.is_some());
    }
}

#[test]
fn an_extensible_whole_program_has_the_shared_memory_of_its_source() {
    // Only a program that calls something outside itself is left open for a link.
    let source = r#"template <int N> __global__ void k(int* p) {
        __shared__ int tile[N];
        tile[*p] = 1;
        __syncthreads();
        printf("%d", tile[3]);
    }"#;
    for arch in arch_of_each_layout() {
        let request = Cuda::new("k.cu", source).arch(arch).option("-Xptxas=-ewp");
        let output = compile(request.instantiate("k<100>").instantiate("k<300>"));
        let shared_bytes = |name| output.facts_of(name).unwrap().shared_bytes;
        assert_eq!(shared_bytes("k<100>"), Some(400), "{arch}");
        assert_eq!(shared_bytes("k<300>"), Some(1200), "{arch}");
    }
}

/// The number before `label` in the report on one kernel, which leaves out what is 0.
fn reported(log: &str, kernel: &KernelFacts, label: &str) -> u64 {
    let start = format!("Compiling entry function '{}'", kernel.symbol);
    let (_, rest) = log.split_once(&start).unwrap();
    let report = rest.split("Compiling entry function").next().unwrap();
    match report.split_once(label) {
        Some((before, _)) => before.rsplit(' ').next().unwrap().parse().unwrap(),
        None => 0,
    }
}

#[test]
fn registers_shared_memory_and_spills_are_what_ptxas_reports() {
    for arch in arch_of_each_layout() {
        let output = compile(reporting(arch));
        let static_shared = output.facts_of("static_shared").unwrap();
        assert_eq!(static_shared.shared_bytes, Some(1200), "{arch}");
        assert!(output.facts_of("spilling").unwrap().spill_store_bytes > Some(0));
        for kernel in output.facts().unwrap() {
            let in_log = |label| Some(reported(output.log(), kernel, label));
            let registers = kernel.registers.map(u64::from);
            assert_eq!(registers, in_log(" registers"), "{kernel:?}");
            assert_eq!(kernel.shared_bytes, in_log(" bytes smem"), "{kernel:?}");
            let stores = in_log(" bytes spill stores");
            assert_eq!(kernel.spill_store_bytes, stores, "{kernel:?}");
            let loads = in_log(" bytes spill loads");
            assert_eq!(kernel.spill_load_bytes, loads, "{kernel:?}");
        }
    }
}

#[test]
fn without_the_log_spills_are_known_only_for_a_kernel_with_no_local_memory() {
    let kernels = inspect(CUBIN.image()).unwrap();
    assert_eq!(named(&kernels, "bounded").spill_store_bytes, Some(0));
    assert_eq!(named(&kernels, "spilling").spill_store_bytes, None);
    assert_eq!(named(&kernels, "spilling").spill_load_bytes, None);
}

#[test]
fn an_arch_keeps_its_suffix() {
    let mut archs = vec!["sm_75", "sm_90", "compute_90"];
    if since(12, 0) {
        archs.extend(["sm_90a", "compute_90a"]);
    }
    if since(12, 8) {
        archs.extend(["sm_100", "sm_120a"]);
    }
    if since(12, 9) {
        archs.extend(["sm_100f", "sm_103a", "compute_120f"]);
    }
    for arch in archs {
        let output = compile(Cuda::file(input("saxpy.cu")).arch(arch));
        assert_eq!(output.facts_of("saxpy").unwrap().arch.to_string(), arch);
    }
}

#[test]
fn a_cubin_with_no_kernel_has_no_facts() {
    let output = compile(sample("callee.cu").relocatable(true));
    assert_eq!(inspect(output.image()).unwrap(), []);
}

#[test]
fn relocatable_code_leaves_out_what_a_link_may_change() {
    for arch in arch_of_each_layout() {
        let output = compile(kernels_for(arch).relocatable(true));
        for name in ["calls", "calls_a_pointer", "recursive"] {
            let caller = output.facts_of(name).unwrap();
            assert_eq!(caller.registers, None, "{caller:?}");
            assert_eq!(caller.local_bytes, None, "{caller:?}");
            assert_eq!(sizes(caller), [8]);
        }
        assert_eq!(output.facts_of("static_shared").unwrap().shared_bytes, None);

        if nvjitlink().is_some() {
            let link = Link::new().output("facts", &output).arch(arch);
            let linked = uncached().compile(link).unwrap();
            assert!(linked.facts_of("calls").unwrap().local_bytes >= Some(1200));
            let static_shared = linked.facts_of("static_shared").unwrap();
            assert_eq!(static_shared.shared_bytes, Some(1200));
            for name in ["mixed", "local_array", "spilling", "static_shared"] {
                let before = output.facts_of(name).unwrap();
                let after = linked.facts_of(name).unwrap();
                assert_eq!(before.registers, after.registers, "{name} on {arch}");
                assert_eq!(before.local_bytes, after.local_bytes, "{name} on {arch}");
            }
        }
    }
}

#[test]
fn a_link_that_assembles_its_code_reports_spills_too() {
    if nvjitlink().is_some() {
        let link = Link::new().output("facts", &PTX).arch(ARCH);
        let output = uncached().compile(link.option("-Xptxas=-v")).unwrap();
        let spilling = output.facts_of("spilling").unwrap();
        assert!(spilling.spill_store_bytes > Some(0), "{}", output.log());
    }
}
