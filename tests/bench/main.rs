//! The benchmark: this project beside cudarc and the bare C calls, in one run.
//!
//! `cargo bench --bench bench` runs every case, and `-- NAME…` those whose names contain one of the
//! words. A word such as `big-files/cast` runs one file or set of a case. Each case checks that both
//! sides made the same machine code.
//!
//! | Variable | Meaning |
//! | --- | --- |
//! | `RTC_BENCH_ROUNDS` | how often a slow case is measured; 3 by default |
//! | `RTC_BENCH_PLAIN_PEERS` | if set, bare NVRTC gets neither ptxas's threads nor libcu++'s lower limit for unrolling |
//! | `RTC_TEST_NVCC` | nvcc, for `build-script` and `host-code` |
//! | `RTC_TEST_MINIO` | MinIO's server, for `fleet`, which also takes `--features remote` |

mod archs;
mod batches;
mod big_files;
mod build_script;
mod code;
mod figures;
mod first_hit;
#[cfg(feature = "remote")]
mod fleet;
mod front_end;
mod host_code;
mod interface;
mod peers;
mod ports;
mod processes;
mod scale;
mod signatures;
mod single;
mod sweeps;
mod urgent;

use gpu_rtc_tests::{children_of, process_status};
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
    (big_files::NAME, big_files::of_candle),
    (archs::NAME, archs::of_candle),
    (build_script::NAME, build_script::of_candle),
    (batches::NAME, batches::busy),
    ("sweep-command", sweeps::block_sum_through_command),
    ("sweep-cub", sweeps::block_sum),
    ("sweep-cutlass", sweeps::tile_gemm),
    ("sweep-macro-cub", sweeps::macro_over_cub),
    ("sweep-macro-fp16", sweeps::macro_over_fp16),
    ("signatures", signatures::small_and_large),
    ("urgent", urgent::behind_a_queue),
    ("host-code", host_code::ggml_files),
    #[cfg(feature = "remote")]
    ("fleet", fleet::tile_gemm),
    ("scale-requests", scale::of_requests),
    ("scale-variants", scale::of_variants),
];

fn main() {
    #[cfg(not(target_os = "linux"))]
    rtc_compiler::init_workers();
    let words = words();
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
    if let [first, files @ ..] = &words[..]
        && first == build_script::CHILD
    {
        build_script::script(files);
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
        let is_named = words.iter().any(|word| name.contains(word));
        if words.is_empty() || is_named || !words_after(name).is_empty() {
            case();
        }
    }
    assert!(!code::has_failed(), "a check failed: see above");
}

fn words() -> Vec<String> {
    let arguments = std::env::args().skip(1);
    arguments.filter(|word| !word.starts_with('-')).collect()
}

/// The parts that the command line names as `case/part`.
fn words_after(case: &str) -> Vec<String> {
    let mut parts = Vec::new();
    for word in words() {
        if let Some((name, part)) = word.split_once('/')
            && name == case
        {
            parts.push(part.to_owned());
        }
    }
    parts
}

fn is_chosen(case: &str, part: &str) -> bool {
    let chosen = words_after(case);
    chosen.is_empty() || chosen.iter().any(|word| word == part)
}

fn cores() -> usize {
    Compiler::new().unwrap().jobs()
}

/// A compiler with an empty cache, which lasts as long as the folder does.
fn cold(builder: CompilerBuilder) -> (Compiler, tempfile::TempDir) {
    let cache = tempfile::tempdir().unwrap();
    (builder.cache_dir(cache.path()).build().unwrap(), cache)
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
