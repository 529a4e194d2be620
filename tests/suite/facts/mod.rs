//! The facts about kernels, from `Output`, `inspect` and `rtc inspect`.

mod against_cuobjdump;
mod against_nvcc;
mod command;
mod compression;
mod cubins;
mod damage;
mod fatbins;
mod gpu;
mod growth;
mod outputs;
mod ptx;
mod variables;

use std::sync::LazyLock;

use rtc::nvfatbin::{Fatbin, NvFatbin};
use rtc_compiler::{Cuda, KernelFacts, Output};

use crate::support::*;

/// `facts.cu` as a cubin, with ptxas's report in its log.
static CUBIN: LazyLock<Output> = LazyLock::new(|| compile(reporting(ARCH)));
static PTX: LazyLock<Output> = LazyLock::new(|| compile(kernels_for(PTX_ARCH)));

fn kernels_for(arch: &str) -> Cuda {
    Cuda::file(input("facts.cu")).arch(arch)
}

fn reporting(arch: &str) -> Cuda {
    let request = kernels_for(arch).option("-Xptxas=-v");
    // With a driver present, NVRTC may answer from a cache of its own, and then ptxas says nothing.
    if since(12, 9) {
        return request.option("-no-cache");
    }
    request
}

#[track_caller]
fn compile(request: impl Into<rtc_compiler::Request>) -> Output {
    in_process().compile(request).unwrap()
}

/// An arch for each layout of cubin that the toolkit writes.
fn arch_of_each_layout() -> Vec<&'static str> {
    let mut archs = vec![ARCH, "sm_90"];
    if since(12, 8) {
        archs.push("sm_100");
    }
    archs
}

#[track_caller]
fn named<'a>(kernels: &'a [KernelFacts], name: &str) -> &'a KernelFacts {
    let kernel = kernels.iter().find(|kernel| kernel.name == name);
    kernel.unwrap_or_else(|| panic!("{name} is not among {kernels:#?}"))
}

fn sizes(kernel: &KernelFacts) -> Vec<usize> {
    kernel.parameters.iter().map(|each| each.size).collect()
}

fn offsets(kernel: &KernelFacts) -> Vec<Option<usize>> {
    kernel.parameters.iter().map(|each| each.offset).collect()
}

/// A fatbin of `cubin` and `ptx`, which are for `ARCH`.
fn pack(library: &NvFatbin, options: &[&str], cubin: &Output, ptx: &Output) -> Vec<u8> {
    let mut fatbin = Fatbin::new(library, options).unwrap();
    fatbin.add_cubin(cubin.image(), "80", "cubin").unwrap();
    fatbin.add_ptx(ptx.image(), "80", "ptx", "-O2").unwrap();
    fatbin.finish().unwrap()
}

/// nvFatbin's options for each way in which it can store an image.
fn packings() -> Vec<&'static [&'static str]> {
    let mut packings: Vec<&[&str]> = vec![&[], &["-compress=false"], &["-compress-all"]];
    if since(12, 8) {
        packings.push(&["-compress-all", "-compress-mode=speed"]);
        packings.push(&["-compress-all", "-compress-mode=size"]);
    }
    packings
}
