//! Which requests a bundle answers, and with what.

use rtc_compiler::{Cuda, Dialect, Emit, ErrorKind, Link, Nvvm, OpenCl, Output, Request, Sweep};

use super::{assert_misses, deployed, record, recording, saved};
use crate::support::*;

#[track_caller]
fn assert_same(served: &Output, compiled: &Output) {
    assert!(served.is_cached());
    assert_eq!(served.image(), compiled.image());
    assert_eq!(served.ptx(), compiled.ptx());
    assert_eq!(served.archs(), compiled.archs());
    assert_eq!(served.kernels(), compiled.kernels());
    assert!(served.symbols().eq(compiled.symbols()));
    assert_eq!(served.diagnostics(), compiled.diagnostics());
    assert_eq!(served.dependencies(), compiled.dependencies());
}

fn fill_sweep(values: std::ops::RangeInclusive<i32>) -> Sweep {
    let source = "template <int N> __global__ void fill(int* v) { *v = N * SCALE; }";
    Sweep::new(Cuda::new("fill.cu", source).arch(ARCH))
        .instantiate("fill<{N}>")
        .parameter("N", values)
        .parameter("SCALE", [1, 10])
}

#[test]
fn each_kind_of_request_gives_its_recorded_output_by_each_route() {
    let template = "template <int N> __global__ void t(int* v) { int unused; *v = N; }";
    let mut requests: Vec<Request> = vec![
        sample("half_scale.cu").keep_ptx(true).into(),
        Cuda::new("t.cu", template)
            .instantiate("t<3>")
            .arch(ARCH)
            .into(),
        Nvvm::new("sine.ll", sine()).arch(PTX_ARCH).into(),
    ];
    if since(12, 0) {
        let link = Link::new()
            .source(sample("caller.cu"))
            .source(sample("callee.cu"));
        requests.push(link.arch(ARCH).into());
    }
    let folder = Folder::new();
    let compiler = recording();
    let compiled: Vec<_> = compiler
        .compile_all(&requests)
        .into_iter()
        .map(Result::unwrap)
        .collect();
    assert!(!compiled[1].diagnostics().is_empty());
    let bundle = saved(&folder, &compiler);
    assert_eq!(bundle.entries().count(), requests.len());

    let node = deployed(&bundle);
    let batch = node.compile_all(&requests);
    for (position, request) in requests.iter().enumerate() {
        assert_same(&node.compile(request).unwrap(), &compiled[position]);
        assert_same(&node.submit(request).wait().unwrap(), &compiled[position]);
        assert_same(batch[position].as_ref().unwrap(), &compiled[position]);
    }
    assert_eq!(node.stats().workers_started, 0);
}

#[test]
fn hits_in_the_cache_and_in_another_bundle_are_recorded() {
    let folder = Folder::new();
    let requests = [storing("", 1), storing("", 2), storing("", 3)];
    let other = record(&Folder::new(), &requests[0]);
    for request in &requests[1..] {
        folder.cached().compile(request).unwrap();
    }
    let builder = with_workers().cache_dir(folder.path("cache")).bundle(other);
    let compiler = builder.record_bundle().build().unwrap();
    compiler.compile_all(&requests[..2]);
    compiler.compile(&requests[2]).unwrap();
    assert_eq!(compiler.stats().hits, 3);

    let node = deployed(&saved(&folder, &compiler));
    assert_eq!(requests.map(|request| value_of(&node, request)), [1, 2, 3]);
}

#[test]
fn a_miss_tells_what_differs() {
    let base = || storing("", "N").define("N", 1);
    let bundle = record(&Folder::new(), base());
    assert_eq!(value_of(&deployed(&bundle), base()), 1);
    for (request, difference) in [
        (
            base().define("N", 2),
            "macro N: -DN=2 here, but -DN=1 in the bundle",
        ),
        (base().fast_math(true), "fast math: on here, but unset"),
        (base().line_info(true), "line info: on here"),
        (base().debug(true), "debug: on here"),
        (base().max_registers(32), "max registers: 32 here"),
        (base().relocatable(true), "relocatable: on here"),
        (base().default_device(true), "default device: on here"),
        (base().deny_host_code(true), "deny host code: on here"),
        (
            base().dialect(Dialect::Cpp14),
            "dialect: C++14 here, but C++17",
        ),
        (base().option("--ftz=true"), "options: --ftz=true here"),
        (base().option("-include=a.h"), "pre-include 1: a.h here"),
        (base().include_dir("include"), "include folders: 1 here"),
        (base().header("a.h", ""), "header a.h: BLAKE3"),
        (base().instantiate("&k"), "instantiations: &k here"),
        (
            base().emit(Emit::LtoIr),
            "target: ltoir for compute_80 here, but ptx for compute_80",
        ),
        (base().arch("sm_86"), "fatbin for compute_80, sm_86 here"),
        (
            storing("// edited", "N").define("N", 1),
            "source in memory: BLAKE3",
        ),
        (sample("saxpy.cu"), "No bundle has an entry for saxpy.cu"),
    ] {
        assert_misses(&bundle, request, &["compiling is turned off", difference]);
    }
}

#[test]
fn other_spellings_of_a_request_hit() {
    let source = Cuda::new("k.cu", storing_source("", "A + B"));
    let bundle = record(
        &Folder::new(),
        source.clone().define("A", 1).define("B", 2).arch(PTX_ARCH),
    );
    let respelled = source
        .option("-DB=2")
        .option("-DA=1")
        .arch("80-virtual")
        .emit(Emit::Ptx);
    assert_eq!(value_of(&deployed(&bundle), respelled.priority(5)), 3);
}

#[test]
fn a_miss_is_compiled_unless_that_is_turned_off() {
    let bundle = record(&Folder::new(), storing("", 1));
    let compiler = with_workers().no_cache().bundle(bundle).build().unwrap();
    assert_eq!(value_of(&compiler, storing("", 2)), 2);
    assert_eq!(value_of(&compiler, storing("", 1)), 1);
    assert_eq!(compiler.stats().compiles, 1);
}

#[test]
fn with_compiling_turned_off_the_cache_still_answers() {
    let folder = Folder::new();
    folder.cached().compile(storing("", 1)).unwrap();
    let builder = with_workers().cache_dir(folder.path("cache"));
    let compiler = builder.no_compile().build().unwrap();
    assert_eq!(value_of(&compiler, storing("", 1)), 1);
    let error = fails_with(compiler.compile(storing("", 2)), &["turned off"]);
    assert_eq!(error.kind(), ErrorKind::Miss);
}

#[test]
fn a_sweep_is_answered_variant_by_variant() {
    let folder = Folder::new();
    folder.cached().sweep(&fill_sweep(1..=2)).unwrap();
    let builder = with_workers().cache_dir(folder.path("cache"));
    let compiler = builder.record_bundle().build().unwrap();
    let compiled = compiler.sweep(&fill_sweep(1..=4)).unwrap();
    assert_eq!(compiler.stats().hits, 4);

    let served = deployed(&saved(&folder, &compiler))
        .sweep(&fill_sweep(1..=5))
        .unwrap();
    assert_eq!((compiled.len(), served.len()), (8, 10));
    for (served, compiled) in served.iter().zip(&compiled) {
        assert_eq!(served.symbol().unwrap(), compiled.symbol().unwrap());
        assert_same(served.output().unwrap(), compiled.output().unwrap());
    }
    for missing in &served[8..] {
        let error = fails_with(missing.output(), &["instantiations: fill<5> here"]);
        assert_eq!(error.kind(), ErrorKind::Miss);
    }
}

#[test]
fn a_sweep_of_macros_alone_is_answered() {
    let sweep = Sweep::new(storing("", "N")).parameter("N", [7, 8]);
    let compiler = recording();
    compiler.sweep(&sweep).unwrap();
    let served = deployed(&saved(&Folder::new(), &compiler))
        .sweep(&sweep)
        .unwrap();
    let values: Vec<_> = served
        .iter()
        .map(|each| stored(each.output().unwrap()))
        .collect();
    assert_eq!(values, [7, 8]);
}

#[test]
#[ignore = "needs OpenCL"]
fn opencl_is_answered_for_the_recorded_device() {
    let request = OpenCl::file(input("scale.cl"));
    let compiler = recording();
    let compiled = compiler.compile(&request).unwrap();
    let bundle = saved(&Folder::new(), &compiler);
    assert_same(&deployed(&bundle).compile(&request).unwrap(), &compiled);
    let entry = bundle.entries().next().unwrap();
    assert!(entry.settings().any(|(name, _)| name == "device"));
    assert_misses(&bundle, request.fast_math(true), &["fast math: on here"]);
}

#[test]
fn a_fatbin_answers_only_its_own_compression() {
    if !since(12, 4) {
        return;
    }
    let folder = Folder::new();
    let packed = Cuda::new("k.cu", "__global__ void k() {}").arch("8.0+PTX");
    let plain = packed.clone().option("--no-compress");
    let bundle = record(&folder, &packed);
    assert_misses(&bundle, &plain, &["compression: -compress=false here"]);
    let compiler = deployed(&record(&folder, &plain));
    let image_of = |request| compiler.compile(request).unwrap().image().to_vec();
    assert_ne!(image_of(&packed), image_of(&plain));
}

#[test]
fn a_system_folder_is_not_taken_for_an_include_folder() {
    let folder = Folder::new();
    folder.write("inc/cuda_fp16.h", "#define OWN");
    let before = "#include <cuda_fp16.h>";
    let with = |flag| storing(before, 1).option(format!("{flag}{}", folder.path("inc").display()));
    let bundle = record(&folder, with("-I"));
    assert_misses(&bundle, with("-isystem="), &["system folders"]);
}
