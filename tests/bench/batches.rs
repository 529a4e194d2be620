//! Many requests at once. Our times start with an empty cache and no worker.

use std::fs;
use std::process::Command;
use std::time::Duration;

use gpu_rtc_tests::{rtc_program, source};
use rtc_compiler::{Compiler, CompilerBuilder, Cuda, Output};

use crate::{ARCH, assert_same_code, cold, median_time, peers, print_gain, timed, worker_peaks};

const VARIANTS: usize = 256;

fn batch(builder: CompilerBuilder, requests: &[Cuda]) -> (Duration, Vec<Output>) {
    let (compiler, _cache) = cold(builder);
    let (time, results) = timed(|| compiler.compile_all(requests));
    println!(
        "  {} precompiled headers reused; workers' peaks in MiB: {:?}",
        compiler.stats().pch_reuses,
        worker_peaks()
    );
    let outputs = results.into_iter().map(Result::unwrap).collect();
    (time, outputs)
}

pub fn dfdx() {
    let (files, headers) = gpu_rtc_tests::dfdx();
    let requests: Vec<_> = files
        .iter()
        .map(|file| Cuda::file(file).include_dir(&headers).arch(ARCH))
        .collect();
    let one_thread = Compiler::builder()
        .no_workers()
        .jobs(1)
        .no_precompiled_headers();
    let (peer, expected) = batch(one_thread, &requests);
    let (ours, outputs) = batch(Compiler::builder(), &requests);
    for (output, expected) in outputs.iter().zip(&expected) {
        assert_same_code(output.image(), expected.image());
    }
    print_gain("the 49 dfdx files against one thread", ours, peer);
}

pub fn command() {
    let folder = tempfile::tempdir().unwrap();
    let template = source("block_sum.cu");
    let mut paths = Vec::new();
    let mut texts = Vec::new();
    for items in 1..=12 {
        let path = folder.path().join(format!("k{items}.cu"));
        let text = format!(
            "{template}template __global__ void block_sum<128, {items}>(const float*, float*);\n"
        );
        fs::write(&path, &text).unwrap();
        paths.push(path);
        texts.push(text);
    }

    let mut rtc = Command::new(rtc_program());
    rtc.args(["compile", "--arch", ARCH])
        .args(&paths)
        .current_dir(&folder)
        .env("RTC_CACHE_DIR", folder.path().join("cache"));
    let mut run = || {
        let output = rtc.output().unwrap();
        assert!(output.status.success(), "{output:?}");
    };
    let (cold, ()) = timed(&mut run);
    let warm = median_time(11, run);

    let (peer, cubins) = timed(|| {
        texts
            .iter()
            .map(|text| peers::bare(text))
            .collect::<Vec<_>>()
    });
    for (path, theirs) in paths.iter().zip(cubins) {
        let ours = fs::read(path.with_extension("cubin")).unwrap();
        assert_same_code(&ours, &theirs);
    }
    let case = "rtc compile of 12 CUB files against bare NVRTC";
    print_gain(&format!("{case}, cold"), cold, peer);
    print_gain(&format!("{case}, warm"), warm, peer);
}

/// cudarc gets as many threads as we have workers, and is timed on `peer_count` of the variants.
fn sweep(
    case: &str,
    peer_count: usize,
    request: impl Fn(usize) -> Cuda,
    peer: impl Fn(usize) -> Vec<u8> + Sync,
) {
    let requests: Vec<_> = (0..VARIANTS)
        .map(|number| request(number).arch(ARCH))
        .collect();
    let (ours, outputs) = batch(Compiler::builder(), &requests);

    let threads = Compiler::new().unwrap().jobs();
    let stride = VARIANTS / peer_count;
    // cudarc loads NVRTC in its first call, which must not be timed.
    peer(0);
    let (time, cubins) =
        timed(|| peers::on_threads(threads, peer_count, |number| peer(number * stride)));
    for (number, cubin) in cubins {
        assert_same_code(outputs[number * stride].image(), &cubin);
    }
    let time_for_all_variants = time * stride as u32;
    print_gain(
        &format!("{VARIANTS} {case} against cudarc on {threads} threads"),
        ours,
        time_for_all_variants,
    );
}

pub fn half_scale() {
    let text = source("half_scale.cu");
    let request = |factor| Cuda::new("k.cu", &text).define("FACTOR", factor);
    let peer = |factor| peers::cudarc(&text, None, &[format!("-DFACTOR={factor}")]);
    sweep("variants of half_scale.cu", VARIANTS, request, peer);
}

pub fn block_sum() {
    let text = source("block_sum.cu");
    let expression = |number: usize| {
        let threads = 32 * (1 + number % 32);
        let items = 1 + number / 32;
        format!("block_sum<{threads}, {items}>")
    };
    let request = |number| Cuda::new("k.cu", &text).instantiate(expression(number));
    let peer = |number| peers::cudarc(&text, Some(&expression(number)), &[]);
    sweep("instantiations of block_sum.cu", 32, request, peer);
}
