//! The benchmark: this project beside cudarc and the bare C calls, in one run.
//!
//! `cargo bench --bench bench` runs every case, and `-- NAME…` those whose names contain one of the
//! words. Each case checks that both sides made the same machine code. The case `fleet` takes
//! `--features remote`, and MinIO's server in `RTC_TEST_MINIO`.

mod batches;
mod first_hit;
#[cfg(feature = "remote")]
mod fleet;
mod front_end;
mod host_code;
mod peers;
mod processes;
mod scale;
mod single;
mod sweeps;
mod urgent;

use std::time::{Duration, Instant};

use gpu_rtc_tests::{children_of, process_status};
use object::{Object, ObjectSection};
use rtc_compiler::{Compiler, CompilerBuilder};

const ARCH: &str = "sm_90";

const CASES: &[(&str, fn())] = &[
    ("thin", single::thin_layer),
    ("miss-saxpy", single::miss_saxpy),
    ("miss-cub", single::miss_block_sum),
    ("front-end-heavy", front_end::heavy_headers),
    ("front-end-small", front_end::small_kernel),
    ("hit", single::hit),
    ("new-process-cub", first_hit::cub),
    ("new-process-cutlass", first_hit::cutlass),
    ("dfdx", batches::dfdx),
    ("command", batches::command),
    ("sweep-cub", sweeps::block_sum),
    ("sweep-cutlass", sweeps::tile_gemm),
    ("sweep-macro-cub", sweeps::macro_over_cub),
    ("sweep-macro-fp16", sweeps::macro_over_fp16),
    ("urgent", urgent::behind_a_queue),
    ("host-code", host_code::ggml_files),
    #[cfg(feature = "remote")]
    ("fleet", fleet::tile_gemm),
    ("scale-requests", scale::of_requests),
    ("scale-variants", scale::of_variants),
];

fn main() {
    rtc_compiler::init_workers();
    let words: Vec<_> = std::env::args()
        .skip(1)
        .filter(|word| !word.starts_with('-'))
        .collect();
    if let [first, sample] = &words[..]
        && first == first_hit::CHILD
    {
        first_hit::report(sample);
        return;
    }
    if let [first, plan] = &words[..]
        && first == processes::CHILD
    {
        processes::compile(plan.as_ref());
        return;
    }
    if let Some(status) = peers::rerun_with_our_toolkit() {
        std::process::exit(status);
    }
    let compiler = Compiler::builder().no_cache().build().unwrap();
    let nvrtc = compiler.nvrtc().unwrap();
    println!(
        "CUDA {} ({}), {} cores, cubins for {ARCH}",
        nvrtc.version().unwrap(),
        nvrtc.linkage(),
        compiler.jobs()
    );
    for (name, case) in CASES {
        if words.is_empty() || words.iter().any(|word| name.contains(word)) {
            case();
        }
    }
}

/// A compiler with an empty cache, which lasts as long as the folder does.
fn cold(builder: CompilerBuilder) -> (Compiler, tempfile::TempDir) {
    let cache = tempfile::tempdir().unwrap();
    (builder.cache_dir(cache.path()).build().unwrap(), cache)
}

fn timed<T>(work: impl FnOnce() -> T) -> (Duration, T) {
    let start = Instant::now();
    let result = work();
    (start.elapsed(), result)
}

fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}

fn median_time<T>(rounds: usize, mut work: impl FnMut() -> T) -> Duration {
    let mut times = Vec::new();
    for _ in 0..rounds {
        let (time, _) = timed(&mut work);
        times.push(time);
    }
    median(times)
}

/// Symbols hold file names and random numbers, so only the machine code is compared.
#[track_caller]
fn assert_same_code(ours: &[u8], theirs: &[u8]) {
    let our_code = machine_code(ours);
    let their_code = machine_code(theirs);
    assert!(!our_code.is_empty(), "the output has no code");
    // `assert_eq!` would print every byte of both.
    assert!(our_code == their_code, "the outputs differ");
}

/// The code of each of a cubin's functions, sorted.
fn machine_code(cubin: &[u8]) -> Vec<&[u8]> {
    let file = object::File::parse(cubin).unwrap();
    let mut code = Vec::new();
    for section in file.sections() {
        if section.name().unwrap().starts_with(".text.") {
            code.push(section.data().unwrap());
        }
    }
    code.sort();
    code
}

/// The most memory that each of this process's workers has used, in MiB.
fn worker_peaks() -> Vec<u64> {
    let mut peaks = Vec::new();
    for worker in children_of(std::process::id()) {
        if let Some(kibibytes) = process_status(worker, "VmHWM") {
            peaks.push(kibibytes >> 10);
        }
    }
    peaks
}

fn print_cost(case: &str, ours: Duration, peer: Duration) {
    println!(
        "{case}: {ours:.2?} against {peer:.2?}, {:.3}x the time",
        ours.div_duration_f64(peer)
    );
}

fn print_gain(case: &str, ours: Duration, peer: Duration) {
    println!(
        "{case}: {ours:.2?} against {peer:.2?}, {:.2}x faster",
        peer.div_duration_f64(ours)
    );
}
