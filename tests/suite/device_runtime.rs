//! Kernels that launch kernels, and so need the toolkit's `libcudadevrt.a`.

use std::fs;

use rtc::loader::Component;
use rtc_compiler::{Compiler, Cuda, ErrorKind, Link};

use crate::support::*;

const SAMPLE: &str = "libraries/launch_from_a_kernel.cu";
const ARCHIVE: &str = if cfg!(windows) {
    "cudadevrt.lib"
} else {
    "libcudadevrt.a"
};

fn link() -> Link {
    Link::new().source(sample(SAMPLE)).arch(ARCH)
}

/// Whether the toolkit has the archive. If not, checks that a link says so.
fn has_archive() -> bool {
    if toolkit().link_file(ARCHIVE).is_ok() {
        return true;
    }
    fails_with(in_process().compile(link()), &[ARCHIVE, "cuda-cudart"]);
    false
}

#[test]
fn a_launch_from_a_kernel_gets_a_hint_to_link() {
    let result = in_process().compile(sample(SAMPLE));
    let error = fails_with(result, &["`relocatable`", "libcudadevrt.a"]);
    assert_lacks(error, "host code");
}

#[test]
fn a_link_adds_the_archive_and_lists_none_of_its_kernels() {
    if has_archive() && crate::samples::can_link(&uncached()) {
        let output = uncached().compile(link()).unwrap();
        assert_eq!(output.kernels(), ["_Z4leafPi", "root"]);
        assert_eq!(output.facts().unwrap().len(), 2);
        assert_eq!(output.dependencies(), [input(SAMPLE)]);
    }
}

#[test]
fn the_archive_is_added_for_inputs_that_do_not_show_their_need() {
    if has_archive() && since(12, 0) {
        let source = "extern \"C\" __global__ void root(int* v) { cudaGetDevice(v); }";
        let no_launch = Link::new().source(Cuda::new("k.cu", source)).arch(ARCH);
        for link in [link().lto(true), no_launch] {
            let folder = Folder::new();
            let output = folder.cached().compile(&link).unwrap();
            assert!(output.kernels().contains(&"root".to_owned()));
            assert!(folder.cached().compile(&link).unwrap().is_cached());
        }
    }
}

#[test]
fn an_archive_that_the_caller_gives_is_not_added_again() {
    if has_archive() && since(12, 0) {
        let archive = fs::read(toolkit().link_file(ARCHIVE).unwrap()).unwrap();
        let output = uncached().compile(link().image("own.a", archive)).unwrap();
        assert_eq!(output.diagnostics(), []);
    }
}

#[test]
fn the_archive_cannot_go_into_the_ptx_of_a_fatbin() {
    if has_archive() && since(12, 4) {
        let result = uncached().compile(link().arch(PTX_ARCH));
        fails_with(result, &["Name only real archs"]);
    }
}

#[test]
fn a_missing_archive_is_named_and_a_changed_one_is_a_miss() {
    if has_archive() && since(12, 0) {
        let folder = Folder::new();
        let copied = folder.copy_toolkit("cuda");
        let libraries = copied.nvrtc.parent().unwrap();
        let real = toolkit();
        let nvjitlink = real.library(Component::NvJitLink).unwrap();
        fs::copy(nvjitlink, libraries.join(nvjitlink.file_name().unwrap())).unwrap();
        // With no workers, the link is cached only if the archive does not count as unchecked.
        let compile = || {
            let builder = Compiler::builder()
                .no_workers()
                .toolkit(folder.path("cuda"));
            let compiler = builder.cache_dir(folder.path("cache")).build().unwrap();
            compiler.compile(link())
        };
        let error = fails_with(compile(), &[ARCHIVE, "nvidia-cuda-runtime"]);
        assert_eq!(error.kind(), ErrorKind::Unavailable);

        let mut archive = fs::read(real.link_file(ARCHIVE).unwrap()).unwrap();
        fs::write(libraries.join(ARCHIVE), &archive).unwrap();
        assert!(!compile().unwrap().is_cached());
        assert!(compile().unwrap().is_cached());
        // This is the first digit of the first member's date, which no linker reads.
        archive[24] ^= 1;
        fs::write(libraries.join(ARCHIVE), &archive).unwrap();
        assert!(!compile().unwrap().is_cached());
    }
}

mod gpu {
    use cudarc::driver::{CudaContext, LaunchConfig, PushKernelArg};
    use cudarc::nvrtc::Ptx;

    use super::*;

    #[test]
    #[ignore = "needs a GPU"]
    fn a_kernel_launches_another() {
        let context = CudaContext::new(0).unwrap();
        let stream = context.default_stream();
        for lto in [false, true] {
            let link = Link::new().source(Cuda::file(input(SAMPLE))).lto(lto);
            let image = uncached().compile(link).unwrap().image().to_vec();
            let module = context.load_module(Ptx::from_binary(image)).unwrap();
            let root = module.load_function("root").unwrap();
            let mut values = stream.clone_htod(&[4i32; 32]).unwrap();
            let one_thread = LaunchConfig {
                grid_dim: (1, 1, 1),
                block_dim: (1, 1, 1),
                shared_mem_bytes: 0,
            };
            // SAFETY: the kernel takes one pointer, and its child writes 32 values there.
            unsafe {
                stream
                    .launch_builder(&root)
                    .arg(&mut values)
                    .launch(one_thread)
            }
            .unwrap();
            assert_eq!(stream.clone_dtoh(&values).unwrap(), [5; 32]);
        }
    }
}
