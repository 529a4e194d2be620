//! Each thing that a request says must make a miss, in the cache and in a bundle alike.

use std::time::{Duration, Instant};

use rtc_compiler::{Bundle, Cuda, Dialect, Emit, ErrorKind, Link, Nvvm, OpenCl, Request};

use crate::samples::can_link;
use crate::support::*;

const KERNEL: &str = "template <int N> __global__ void t() {}\n__global__ void k() {}";

/// Compiles `base`, and asks for each of `changed` with compiling turned off.
fn assert_each_misses<R: Into<Request>>(folder: &Folder, base: R, changed: Vec<(&str, R)>) {
    let base: Request = base.into();
    let with_cache = || with_workers().cache_dir(folder.path("cache"));
    let recording = with_cache().record_bundle().build().unwrap();
    recording.compile(&base).unwrap();
    recording.save_bundle(folder.path("k.rtcb")).unwrap();
    let bundle = Bundle::open(folder.path("k.rtcb")).unwrap();
    let from_bundle = with_workers().no_cache().bundle(bundle).no_compile();
    let from_bundle = from_bundle.build().unwrap();
    let from_cache = with_cache().no_compile().build().unwrap();
    assert!(from_bundle.compile(&base).unwrap().is_cached());
    assert!(from_cache.compile(&base).unwrap().is_cached());

    // A link has no key until its sources are compiled, so the cache is asked by compiling.
    let compiling = with_cache().build().unwrap();
    for (field, request) in changed {
        let request: Request = request.into();
        let error = from_bundle.compile(&request).expect_err(field);
        assert_eq!(error.kind(), ErrorKind::Miss, "{field}: {error}");
        if let Request::Link(_) = request {
            let output = compiling.compile(&request).expect(field);
            assert!(!output.is_cached(), "{field}");
        } else {
            let error = from_cache.compile(&request).expect_err(field);
            assert_eq!(error.kind(), ErrorKind::Miss, "{field}: {error}");
        }
    }
}

/// The changes that every request for an NVIDIA GPU can have.
macro_rules! codegen_changes {
    ($base:ident) => {
        vec![
            ("arch", $base().arch("sm_86")),
            ("emit", $base().emit(Emit::Fatbin)),
            ("fast math", $base().fast_math(true)),
            ("line info", $base().line_info(true)),
            ("debug", $base().debug(true)),
            ("max registers", $base().max_registers(32)),
            ("LTO", $base().lto(true)),
        ]
    };
}

#[test]
fn every_field_of_a_cuda_request_counts() {
    let folder = Folder::new();
    let named = |name: &str, text: &str| Cuda::new(name, text).arch(ARCH).header("a.h", "");
    let base = || named("k.cu", KERNEL);
    let mut changed = codegen_changes!(base);
    changed.extend([
        ("name", named("other.cu", KERNEL)),
        ("folder of the name", named("lib/k.cu", KERNEL)),
        ("text", named("k.cu", "__global__ void k() {}")),
        ("header's text", base().header("a.h", "int a;")),
        ("header", base().header("b.h", "")),
        ("include folder", base().include_dir(folder.root())),
        ("macro", base().define("N", 1)),
        ("raw macro", base().option("-DN")),
        ("undefined macro", base().option("-UN")),
        ("pre-include", base().option("-include=a.h")),
        ("option", base().option("--fmad=false")),
        ("instantiation", base().instantiate("t<1>")),
        ("dialect", base().dialect(Dialect::Cpp14)),
        ("default device", base().default_device(true)),
        ("deny host code", base().deny_host_code(true)),
        ("like nvcc", base().like_nvcc(true)),
        ("keep PTX", base().keep_ptx(true)),
        ("relocatable", base().relocatable(true)),
    ]);
    // NVRTC 11.8 comes with no library for fatbins.
    changed.retain(|(field, _)| since(12, 4) || !["arch", "emit"].contains(field));
    assert_each_misses(&folder, base(), changed);
}

#[test]
fn every_field_of_an_ir_request_counts() {
    let folder = Folder::new();
    let base = || Nvvm::new("sine.ll", sine()).arch(PTX_ARCH);
    let mut changed = codegen_changes!(base);
    changed.extend([
        ("name", Nvvm::new("other.ll", sine()).arch(PTX_ARCH)),
        ("text", Nvvm::new("sine.ll", sine() + ";").arch(PTX_ARCH)),
        ("module", base().module("more.ll", sine())),
        ("libdevice", base().libdevice(false)),
        ("option", base().option("-fma=0")),
        ("relocatable", base().relocatable(true)),
    ]);
    changed.retain(|(field, _)| since(12, 4) || !["arch", "emit"].contains(field));
    assert_each_misses(&folder, base(), changed);
}

#[test]
fn every_field_of_a_link_counts() {
    let folder = Folder::new();
    let linking = |source: Cuda| Link::new().source(source).arch(ARCH);
    let base = || linking(Cuda::new("k.cu", KERNEL));
    if !since(12, 4) {
        return assert_eq!(uncached().compile(base()).is_ok(), can_link(&uncached()));
    }
    let helper = Cuda::new("helper.cu", "__device__ int helper() { return 1; }");
    let compiled = uncached().compile(helper.clone().arch(PTX_ARCH).relocatable(true));
    let compiled = compiled.unwrap();
    let file = folder.write("helper.ptx", compiled.file_contents());
    let mut changed = codegen_changes!(base);
    changed.extend([
        ("source", base().source(helper)),
        ("output", base().output("helper.ptx", &compiled)),
        ("image", base().image("other.ptx", compiled.image())),
        ("file", base().file(file)),
        ("option", base().option("-O0")),
        (
            "source's instantiation",
            linking(Cuda::new("k.cu", KERNEL).instantiate("t<1>")),
        ),
    ]);
    assert_each_misses(&folder, base(), changed);
}

#[test]
#[ignore = "needs OpenCL"]
fn every_field_of_an_opencl_request_counts() {
    let folder = Folder::new();
    let base = || OpenCl::new("k.cl", "kernel void k() {}");
    let changed = vec![
        ("name", OpenCl::new("other.cl", "kernel void k() {}")),
        ("text", OpenCl::new("k.cl", "kernel void j() {}")),
        ("header", base().header("a.h", "")),
        ("include folder", base().include_dir(folder.root())),
        ("macro", base().define("N", 1)),
        ("option", base().option("-cl-mad-enable")),
        ("fast math", base().fast_math(true)),
    ];
    assert_each_misses(&folder, base(), changed);
}

#[test]
fn scheduling_and_the_order_of_macros_do_not_count() {
    let folder = Folder::new();
    let source = Cuda::new("k.cu", seeded_source("")).arch(PTX_ARCH);
    let source = source.relocatable(true);
    let first = source.clone().define("A", 1).define("B", 2);
    let second = source.define("B", 2).define("A", 1).priority(3);
    let hour = Duration::from_secs(3600);
    let second = second.timeout(hour).deadline(Instant::now() + hour);
    folder.cached().compile(first).unwrap();
    let hit = folder.cached().compile(&second).unwrap();
    assert!(hit.is_cached());
    if since(12, 9) {
        assert_eq!(hit.image(), uncached().compile(second).unwrap().image());
    }
}
