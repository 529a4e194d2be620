//! Each arch of a fatbin is a job of its own.

use rtc_compiler::{Cuda, Mode};

use super::{long_comment, traced};
use crate::support::*;

fn for_archs(text: &str, archs: &str) -> Cuda {
    Cuda::new("k.cu", long_comment() + text).arch(archs)
}

#[test]
#[ignore = "needs nvFatbin"]
fn since_12_4_they_take_several_workers_and_give_the_same_image() {
    let request = for_archs(&slow_source("", 1), "compute_75,compute_80,compute_86")
        .option("-split-compile=1");
    let mut images = Vec::new();
    for jobs in [1, 3] {
        let compiler = with_workers().jobs(jobs).no_cache().build().unwrap();
        images.push(compiler.compile(&request).unwrap().image().to_vec());
        assert_eq!(compiler.stats().workers_started, jobs as u64);
    }
    assert!(images[0] == images[1]);
}

#[test]
#[ignore = "needs nvFatbin"]
fn since_12_4_adding_one_compiles_only_that_one_unless_the_code_lists_them() {
    alone(
        |_| (),
        || {
            for (value, reused) in [("__CUDA_ARCH__", 2), ("(__CUDA_ARCH_LIST__)", 0)] {
                let folder = Folder::new();
                let text = storing_source("", value);
                folder
                    .cached()
                    .compile(for_archs(&text, "sm_75,sm_80"))
                    .unwrap();
                let (output, uses) =
                    traced(&folder.cached(), &for_archs(&text, "sm_75,sm_80,sm_86"));
                assert_eq!(output.facts().unwrap().len(), 3);
                assert_eq!(
                    uses.iter()
                        .filter(|each| each.starts_with("reused"))
                        .count(),
                    reused,
                    "{uses:?}"
                );
            }
        },
    );
}

#[test]
#[ignore = "needs nvFatbin"]
fn since_12_4_a_header_that_only_one_reads_counts_for_all() {
    let folder = Folder::new();
    let text = storing_source("#if __CUDA_ARCH__ == 860\n#include <late.h>\n#endif", 1);
    let request = for_archs(&text, "sm_80,sm_86").include_dir(folder.root());
    for (header, is_cached) in [("", false), ("", true), ("//", false)] {
        let path = folder.write("late.h", header);
        let output = folder.cached().compile(&request).unwrap();
        assert_eq!(output.is_cached(), is_cached);
        assert_eq!(output.dependencies(), [path]);
    }
}

#[test]
#[ignore = "needs nvFatbin"]
fn since_12_4_what_one_needs_decides_for_all() {
    let only_one_has_a_kernel = "template <int> __global__ void t() {}
        int main() {
        #if __CUDA_ARCH__ == 860
            t<1><<<1, 1>>>();
        #endif
        }";
    let output = uncached()
        .compile(for_archs(only_one_has_a_kernel, "sm_80,sm_86"))
        .unwrap();
    assert_eq!(output.kernels(), ["_Z1tILi1EEvv"]);
    let none_has = uncached().compile(for_archs(only_one_has_a_kernel, "sm_75,sm_80"));
    fails_with(none_has, &["no kernel is left"]);

    let only_one_needs_nvcc =
        storing_source("#if __CUDA_ARCH__ == 800\n#include <stdint.h>\n#endif", 1);
    let output = uncached()
        .compile(for_archs(&only_one_needs_nvcc, "sm_80,sm_86"))
        .unwrap();
    assert_eq!(output.mode(), Some(Mode::Nvcc));
}

#[test]
#[ignore = "needs nvFatbin"]
fn since_12_4_they_share_one_time_limit() {
    let compiler = with_workers().jobs(1).no_cache().build().unwrap();
    let archs = "sm_75,sm_80,sm_86,sm_87,sm_89,sm_90,sm_90a";
    let request = for_archs(&slow_source("", 1), archs).option("-split-compile=1");
    let for_one = for_archs(&slow_source("", 1), "sm_80").option("-split-compile=1");
    let time_of_one = || compiler.compile(&for_one).unwrap().timings().compile;
    let limit = 2 * time_of_one().min(time_of_one());
    let error = compiler.compile(request.timeout(limit)).unwrap_err();
    assert_eq!(error.kind(), rtc_compiler::ErrorKind::Timeout);
}
