//! Cutting the toolkit's headers leaves each kernel as bare NVRTC compiles it.

use gpu_rtc_tests::nvcc::kernels;
use rtc_compiler::{Cuda, Mode};

use super::compile_bare;
use crate::bare_nvrtc::Outcome;
use crate::support::*;

/// Each sample in `inputs/cut`, and a header that the toolkit must have for it.
const SAMPLES: [(&str, &str); 5] = [
    ("cub.cu", "cub/block/block_scan.cuh"),
    ("groups.cu", "cuda/std/type_traits"),
    ("libcudacxx.cu", "cuda/std/atomic"),
    ("thrust.cu", "thrust/functional.h"),
    ("curand.cu", "curand_kernel.h"),
];

/// Bare NVRTC refuses the sample in any earlier release.
fn is_for_nvrtc(name: &str) -> bool {
    match name {
        "cub.cu" => since(12, 8),
        "thrust.cu" => since(12, 9),
        _ => true,
    }
}

#[test]
fn each_librarys_kernels_are_bare_nvrtcs() {
    let toolkit = toolkit();
    for (name, header) in SAMPLES {
        let path = input(&format!("cut/{name}"));
        let text = source(&format!("cut/{name}"));
        let reference = compile_bare(&path, &text, toolkit.include_dirs(), &[]);
        let Outcome::Compiled { ptx, .. } = reference else {
            assert!(
                toolkit.header(header).is_err() || !is_for_nvrtc(name),
                "{name}: {reference:?}"
            );
            continue;
        };
        let expected = kernels(&ptx);
        assert!(expected.len() >= 2, "{name}");
        let compiler = in_process();
        for reuses in [0, 1] {
            let output = compiler.compile(Cuda::file(&path).arch(PTX_ARCH)).unwrap();
            assert_eq!(output.mode(), Some(Mode::Nvrtc), "{name}");
            // The libcu++ of CUDA 11 is too small to be cut.
            if since(12, 0) || name == "curand.cu" {
                assert_eq!(compiler.stats().pch_reuses, reuses, "{name} must be cut");
            }
            assert_eq!(kernels(output.ptx().unwrap()), expected, "{name}");
        }
    }
}
