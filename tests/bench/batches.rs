//! Many requests at once. Our times start with an empty cache and no worker.

use std::process::Command;

use gpu_rtc_tests::{children_of, process_status, rtc_program, source};
use rtc_compiler::{Compiler, CompilerBuilder, Cuda, Output};

use crate::{ARCH, assert_same_code, cold, median, peers, print_gain, timed};

const VARIANTS: usize = 256;

fn batch(builder: CompilerBuilder, requests: &[Cuda]) -> (std::time::Duration, Vec<Output>) {
    let (compiler, _cache) = cold(builder);
    let (time, results) = timed(|| compiler.compile_all(requests));
    let peaks = children_of(std::process::id())
        .into_iter()
        .filter_map(|worker| Some(process_status(worker, "VmHWM")? >> 10));
    println!(
        "  {} precompiled headers reused; workers' peaks in MiB: {:?}",
        compiler.stats().pch_reuses,
        Vec::from_iter(peaks)
    );
    (time, results.into_iter().map(Result::unwrap).collect())
}

pub fn dfdx() {
    let (files, headers) = gpu_rtc_tests::dfdx();
    let requests: Vec<_> = files
        .iter()
        .map(|file| Cuda::file(file).include_dir(&headers).arch(ARCH))
        .collect();
    let (peer, expected) = batch(
        Compiler::builder()
            .no_workers()
            .jobs(1)
            .no_precompiled_headers(),
        &requests,
    );
    let (ours, outputs) = batch(Compiler::builder(), &requests);
    outputs
        .iter()
        .zip(&expected)
        .for_each(|(output, expected)| assert_same_code(output.image(), expected.image()));
    print_gain("the 49 dfdx files against one thread", ours, peer);
}

pub fn command() {
    let folder = tempfile::tempdir().unwrap();
    let text = |items| {
        format!(
            "{}template __global__ void block_sum<128, {items}>(const float*, float*);\n",
            source("block_sum.cu")
        )
    };
    let files: Vec<_> = (1..=12)
        .map(|items| (folder.path().join(format!("k{items}.cu")), text(items)))
        .collect();
    files
        .iter()
        .for_each(|(path, text)| std::fs::write(path, text).unwrap());
    let mut rtc = Command::new(rtc_program());
    rtc.args(["compile", "--arch", ARCH])
        .args(files.iter().map(|(path, _)| path));
    rtc.current_dir(&folder)
        .env("RTC_CACHE_DIR", folder.path().join("cache"));
    let mut run = || timed(|| assert!(rtc.output().unwrap().status.success())).0;
    let (cold, warm) = (run(), median((0..11).map(|_| run()).collect()));
    let (peer, cubins) = timed(|| Vec::from_iter(files.iter().map(|(_, text)| peers::bare(text))));
    files.iter().zip(cubins).for_each(|((path, _), cubin)| {
        assert_same_code(
            &std::fs::read(path.with_extension("cubin")).unwrap(),
            &cubin,
        )
    });
    print_gain(
        "rtc compile of 12 CUB files against bare NVRTC, cold",
        cold,
        peer,
    );
    print_gain(
        "rtc compile of 12 CUB files against bare NVRTC, warm",
        warm,
        peer,
    );
}

/// cudarc gets as many threads as we have workers, and is timed on `peer_count` of the variants.
fn sweep(
    case: &str,
    peer_count: usize,
    request: impl Fn(usize) -> Cuda,
    peer: impl Fn(usize) -> Vec<u8> + Sync,
) {
    let (ours, outputs) = batch(
        Compiler::builder(),
        &Vec::from_iter((0..VARIANTS).map(|number| request(number).arch(ARCH))),
    );
    let (threads, stride) = (Compiler::new().unwrap().jobs(), VARIANTS / peer_count);
    peer(0);
    let (time, cubins) =
        timed(|| peers::on_threads(threads, peer_count, |number| peer(number * stride)));
    cubins
        .iter()
        .for_each(|(number, cubin)| assert_same_code(outputs[number * stride].image(), cubin));
    print_gain(
        &format!("{VARIANTS} {case} against cudarc on {threads} threads"),
        ours,
        time * stride as u32,
    );
}

pub fn half_scale() {
    let text = source("half_scale.cu");
    let peer = |factor| peers::cudarc(&text, None, Some(format!("-DFACTOR={factor}")));
    sweep(
        "variants of half_scale.cu",
        VARIANTS,
        |factor| Cuda::new("k.cu", &text).define("FACTOR", factor),
        peer,
    );
}

pub fn block_sum() {
    let text = source("block_sum.cu");
    let expression =
        |number: usize| format!("block_sum<{}, {}>", 32 * (1 + number % 32), 1 + number / 32);
    let peer = |number| peers::cudarc(&text, Some(&expression(number)), None);
    sweep(
        "instantiations of block_sum.cu",
        32,
        |number| Cuda::new("k.cu", &text).instantiate(expression(number)),
        peer,
    );
}
