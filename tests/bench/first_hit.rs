//! The first hit in a new process, which has to check every file that the compile read.

use std::process::Command;
use std::time::Duration;

use gpu_rtc_tests::source;
use rtc_compiler::{Compiler, Cuda};

use crate::figures::{print_gain, timed};
use crate::single::{BLOCK_SUM, peer_times};
use crate::{ARCH, cold, peers};

pub const CHILD: &str = "first-hit-child";
const CUB_SAMPLE: &str = "block_sum.cu";
const CUTLASS_SAMPLE: &str = "libraries/tile_gemm.cu";
const TILE_GEMM: &str = "tile_gemm<64, 64, 32>";

pub fn cub() {
    let text = source(CUB_SAMPLE);
    compare(CUB_SAMPLE, || {
        peers::cudarc(&text, &[BLOCK_SUM.to_owned()], &[])
    });
}

pub fn cutlass() {
    let text = source(CUTLASS_SAMPLE);
    let include = format!("-I{}", gpu_rtc_tests::cutlass().display());
    let options = [include, "-default-device".to_owned()];
    compare(CUTLASS_SAMPLE, || {
        peers::cudarc(&text, &[TILE_GEMM.to_owned()], &options)
    });
}

/// Runs in the new process, and prints its time in microseconds.
pub fn report(sample: &str) {
    let request = request(sample);
    let (time, output) = timed(|| Compiler::new().unwrap().compile(request).unwrap());
    assert!(output.is_cached());
    print!("{}", time.as_micros());
}

fn request(sample: &str) -> Cuda {
    let request = Cuda::new("k.cu", source(sample)).arch(ARCH);
    if sample == CUB_SAMPLE {
        return request.instantiate(BLOCK_SUM);
    }
    request
        .include_dir(gpu_rtc_tests::cutlass())
        .default_device(true)
        .instantiate(TILE_GEMM)
}

fn compare(sample: &str, peer: impl Fn() -> Vec<u8>) {
    let (compiler, cache) = cold(Compiler::builder());
    let output = compiler.compile(request(sample)).unwrap();
    let peer = peer_times(5, output.image(), peer);
    let mut times = Vec::new();
    for _ in 0..31 {
        let child = Command::new(std::env::current_exe().unwrap())
            .args([CHILD, sample])
            .env("RTC_CACHE_DIR", cache.path())
            .output()
            .unwrap();
        assert!(child.status.success(), "{child:?}");
        let microseconds = String::from_utf8(child.stdout).unwrap();
        times.push(Duration::from_micros(microseconds.parse().unwrap()));
    }
    let case = format!("the first hit in a new process, {sample}");
    print_gain(&case, &times, &peer);
}
