//! Many requests at once. Our times start with an empty cache and no worker.

use std::fs;
use std::process::Command;
use std::time::Duration;

use gpu_rtc_tests::{rtc_program, source};
use rtc_compiler::{Compiler, CompilerBuilder, Cuda, Output};

use crate::processes::{Program, side_by_side};
use crate::{
    ARCH, assert_same_code, cold, machine_code, median_time, print_gain, timed, worker_peaks,
};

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
    let mut programs = Vec::new();
    for items in 1..=12 {
        let path = folder.path().join(format!("k{items}.cu"));
        let text = format!(
            "{template}template __global__ void block_sum<128, {items}>(const float*, float*);\n"
        );
        fs::write(&path, &text).unwrap();
        paths.push(path);
        programs.push(Program::new(&text));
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

    let jobs = Compiler::new().unwrap().jobs();
    let (peer, cubins) = side_by_side(&programs, jobs);
    for path in &paths {
        let ours = fs::read(path.with_extension("cubin")).unwrap();
        let is_same = |theirs: &Vec<u8>| machine_code(theirs) == machine_code(&ours);
        assert!(cubins.iter().any(is_same), "the outputs differ");
    }
    let case = format!("rtc compile of 12 CUB files against bare NVRTC in {jobs} processes");
    print_gain(&format!("{case}, cold"), cold, peer);
    print_gain(&format!("{case}, warm"), warm, peer);
}
