//! Whether time and memory stay flat as the work grows, or grow no faster than the input.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use gpu_rtc_tests::{files_under, process_status};
use rtc_compiler::{Compiler, Cuda, Sweep};

use crate::figures::{print_cost, timed, times_of};
use crate::{cold, worker_peaks};

pub fn of_requests() {
    many_requests();
    many_entries();
    large_inputs();
}

fn kernel(before: &str, number: usize) -> Cuda {
    let text = format!("{before}__global__ void k(int* v) {{ *v = {number}; }}");
    Cuda::new("k.cu", text).arch("compute_80")
}

/// A field of this process's `/proc` status in MiB, or 0 on a system without `/proc`.
fn mebibytes(field: &str) -> u64 {
    process_status(std::process::id(), field).unwrap_or(0) >> 10
}

/// The time and the memory in use, in MiB, after a thousand more requests.
struct Checkpoint {
    time: Instant,
    memory: u64,
    worker_peaks: Vec<u64>,
}

/// Takes a checkpoint after each thousand of 10,000 results.
#[derive(Default)]
struct Progress {
    count: usize,
    checkpoints: Vec<Checkpoint>,
}

impl Progress {
    fn advance(&mut self) {
        self.count += 1;
        if self.count.is_multiple_of(1000) {
            self.checkpoints.push(Checkpoint {
                time: Instant::now(),
                memory: mebibytes("VmRSS"),
                worker_peaks: worker_peaks(),
            });
        }
    }

    /// Results come in bursts, so this compares long stretches.
    fn print(&self, what: &str) {
        let checkpoints = &self.checkpoints;
        for checkpoint in [&checkpoints[0], &checkpoints[9]] {
            println!(
                "  at {:.0?}: {} MiB; workers' peaks in MiB: {:?}",
                checkpoint.time - checkpoints[0].time,
                checkpoint.memory,
                checkpoint.worker_peaks
            );
        }
        let early = checkpoints[5].time - checkpoints[1].time;
        let late = checkpoints[9].time - checkpoints[5].time;
        let case = format!("the last 4,000 of 10,000 {what} against the 4,000 before");
        print_cost(&case, &[late], &[early]);
    }
}

fn many_requests() {
    let (compiler, _cache) = cold(Compiler::builder());
    let requests = (0..10_000).map(|number| kernel("", number));
    let mut progress = Progress::default();
    compiler.compile_each(requests, |number, result| {
        let output = result.unwrap();
        if number != 0 {
            assert!(output.ptx().unwrap().contains(&format!(" {number};")));
        }
        progress.advance();
    });
    progress.print("requests");
}

pub fn of_variants() {
    let source = "template <int N> __global__ void k(int* v) { *v = N; }";
    let sweep_of = |count: usize| {
        let sweep = Sweep::new(Cuda::new("k.cu", source).arch(crate::ARCH));
        sweep.instantiate("k<{N}>").parameter("N", 0..count)
    };
    let mut times = Vec::new();
    for count in [2_000, 10_000] {
        let (compiler, _cache) = cold(Compiler::builder());
        let mut progress = Progress::default();
        let finished = |variant: rtc_compiler::Variant| {
            let name = format!("k<{}>", variant.position());
            assert_eq!(variant.facts().unwrap().name, name);
            progress.advance();
        };
        let (time, result) = timed(|| compiler.sweep_each(&sweep_of(count), finished));
        result.unwrap();
        times.push(time / count as u32);
        if count == 10_000 {
            progress.print("variants");
        }
    }
    print_cost(
        "a variant among 10,000 against one among 2,000",
        &[times[1]],
        &[times[0]],
    );
}

/// Fills a cache with copies of its one entry, under other keys.
fn copy_the_entry(cache: &Path, copies: usize) {
    let entry = files_under(cache, ".result").remove(0);
    let shards = entry.ancestors().nth(2).unwrap();
    for number in 0..copies {
        let shard = shards.join(format!("{:02x}", number % 256));
        fs::create_dir_all(&shard).unwrap();
        fs::copy(&entry, shard.join(format!("{number:064x}.result"))).unwrap();
    }
}

fn time_a_miss(compiler: &Compiler, number: usize) -> Duration {
    let (time, output) = timed(|| compiler.compile(kernel("", number)).unwrap());
    assert!(!output.is_cached());
    time
}

/// Uses a new compiler, because the one that made the entry would answer from its memory.
fn time_a_hit_on_disk(cache: &Path, number: usize) -> Duration {
    let compiler = Compiler::builder().cache_dir(cache).build().unwrap();
    let (time, output) = timed(|| compiler.compile(kernel("", number)).unwrap());
    assert!(output.is_cached());
    time
}

fn compare_caches(
    case: &str,
    time_full: impl Fn(usize) -> Duration,
    time_empty: impl Fn(usize) -> Duration,
) {
    let mut full = Vec::new();
    let mut empty = Vec::new();
    for number in 1..=200 {
        full.push(time_full(number));
        empty.push(time_empty(number));
    }
    print_cost(
        &format!("{case} among 100,000 entries against one among 200"),
        &full,
        &empty,
    );
}

fn many_entries() {
    let (full, full_cache) = cold(Compiler::builder());
    let (empty, empty_cache) = cold(Compiler::builder());
    full.compile(kernel("", 0)).unwrap();
    empty.compile(kernel("", 0)).unwrap();
    copy_the_entry(full_cache.path(), 100_000);
    assert_eq!(full.cache_usage().unwrap().entries, 100_001);

    compare_caches(
        "a miss",
        |number| time_a_miss(&full, number),
        |number| time_a_miss(&empty, number),
    );
    compare_caches(
        "a hit on disk",
        |number| time_a_hit_on_disk(full_cache.path(), number),
        |number| time_a_hit_on_disk(empty_cache.path(), number),
    );
}

fn with_large_source(megabytes: usize) -> Cuda {
    let row = "#define TABLE_ROW(uint, x) { 0x1f, 0x2e, x } // row\n";
    kernel(&row.repeat(20_000 * megabytes), 1)
}

fn with_many_headers(count: usize) -> Cuda {
    let mut includes = String::new();
    for index in 0..count {
        includes += &format!("#include <{index}.h>\n");
    }
    let mut request = kernel(&includes, 1);
    for index in 0..count {
        request = request.header(format!("{index}.h"), "#pragma once\n");
    }
    request
}

/// The times of five hits. Also prints how much memory the hits took.
fn measure_hits(compiler: &Compiler, request: Cuda) -> Vec<Duration> {
    compiler.compile(&request).unwrap();
    // Writing 5 here resets the peak, which is then that of the hits alone.
    let _ = fs::write("/proc/self/clear_refs", "5");
    let before = mebibytes("VmRSS");
    let times = times_of(5, || compiler.compile(&request).unwrap());
    let growth = mebibytes("VmHWM").saturating_sub(before);
    println!("  peak memory grew by {growth} MiB");
    times
}

/// A hit is all our own work: reading and hashing.
fn large_inputs() {
    let (compiler, _cache) = cold(Compiler::builder());
    let sources = [with_large_source(30), with_large_source(3)];
    let headers = [with_many_headers(5000), with_many_headers(500)];
    for (case, [large, small]) in [
        ("a source of 30 MB against 3 MB", sources),
        ("5,000 headers against 500", headers),
    ] {
        let large_times = measure_hits(&compiler, large);
        let small_times = measure_hits(&compiler, small);
        print_cost(&format!("a hit for {case}"), &large_times, &small_times);
    }
}
