//! Whether time and memory stay flat as the work grows, or grow no faster than the input.

use std::fs;
use std::time::Instant;

use gpu_rtc_tests::{children_of, process_status};
use rtc_compiler::{Compiler, Cuda};

use crate::{cold, median, print_cost, timed};

pub fn all() {
    many_requests();
    many_entries();
    large_inputs();
}

fn kernel(before: &str, number: usize) -> Cuda {
    Cuda::new(
        "k.cu",
        format!("{before}__global__ void k(int* v) {{ *v = {number}; }}"),
    )
    .arch("compute_80")
}

fn mebibytes(process: u32, field: &str) -> u64 {
    process_status(process, field).unwrap_or(0) >> 10
}

fn many_requests() {
    let ((compiler, _cache), mut marks, mut count) = (cold(Compiler::builder()), Vec::new(), 0);
    compiler.compile_each(
        (0..10_000).map(|number| kernel("", number)),
        |number, result| {
            assert!(
                number == 0
                    || result
                        .unwrap()
                        .ptx()
                        .unwrap()
                        .contains(&format!(" {number};"))
            );
            count += 1;
            if count % 1000 == 0 {
                let workers = children_of(std::process::id())
                    .into_iter()
                    .map(|worker| mebibytes(worker, "VmHWM"));
                marks.push((
                    Instant::now(),
                    mebibytes(std::process::id(), "VmRSS"),
                    Vec::from_iter(workers),
                ));
            }
        },
    );
    for (time, memory, workers) in [&marks[0], &marks[9]] {
        println!(
            "  at {:.0?}: {memory} MiB; workers' peaks in MiB: {workers:?}",
            *time - marks[0].0
        );
    }
    print_cost(
        "the last 1,000 of 10,000 requests against the second 1,000",
        marks[9].0 - marks[8].0,
        marks[1].0 - marks[0].0,
    );
}

/// The other entries are copies of one, under other keys.
fn many_entries() {
    let caches = [cold(Compiler::builder()), cold(Compiler::builder())];
    caches
        .iter()
        .for_each(|(compiler, _)| _ = compiler.compile(kernel("", 0)).unwrap());
    let entry = gpu_rtc_tests::files_under(caches[0].1.path(), ".result").remove(0);
    for number in 0..100_000 {
        let shard = entry
            .ancestors()
            .nth(2)
            .unwrap()
            .join(format!("{:02x}", number % 256));
        fs::create_dir_all(&shard)
            .and_then(|()| fs::copy(&entry, shard.join(format!("{number:064x}.result"))))
            .unwrap();
    }
    assert_eq!(caches[0].0.cache_usage().unwrap().entries, 100_001);
    for (case, is_hit) in [("a miss", false), ("a hit on disk", true)] {
        let mut times = [Vec::new(), Vec::new()];
        for (number, side) in (1..=200).flat_map(|number| [(number, 0), (number, 1)]) {
            let (compiler, folder) = &caches[side];
            let compiler = if is_hit {
                &Compiler::builder()
                    .cache_dir(folder.path())
                    .build()
                    .unwrap()
            } else {
                compiler
            };
            let (time, output) = timed(|| compiler.compile(kernel("", number)).unwrap());
            assert_eq!(output.is_cached(), is_hit);
            times[side].push(time);
        }
        let [full, empty] = times.map(median);
        print_cost(
            &format!("{case} among 100,000 entries against one among 200"),
            full,
            empty,
        );
    }
}

/// A hit is all our own work: reading, scanning and hashing.
fn large_inputs() {
    let (compiler, _cache) = cold(Compiler::builder());
    let source = |megabytes: usize| {
        kernel(
            &"#define TABLE_ROW(uint, x) { 0x1f, 0x2e, x } // row\n".repeat(20_000 * megabytes),
            1,
        )
    };
    let headers = |count: usize| {
        let includes: String = (0..count)
            .map(|index| format!("#include <{index}.h>\n"))
            .collect();
        (0..count).fold(kernel(&includes, 1), |request, index| {
            request.header(format!("{index}.h"), "#pragma once\n")
        })
    };
    for (case, requests) in [
        ("a source of 30 MB against 3 MB", [source(30), source(3)]),
        ("5,000 headers against 500", [headers(5000), headers(500)]),
    ] {
        let [large, small] = requests.map(|request| {
            compiler.compile(&request).unwrap();
            // Resets the peak, which is then that of the hits alone.
            let _ = fs::write("/proc/self/clear_refs", "5");
            let before = mebibytes(std::process::id(), "VmRSS");
            let time = median(
                (0..5)
                    .map(|_| timed(|| compiler.compile(&request).unwrap()).0)
                    .collect(),
            );
            println!(
                "  peak memory grew by {} MiB",
                mebibytes(std::process::id(), "VmHWM").saturating_sub(before)
            );
            time
        });
        print_cost(&format!("a hit for {case}"), large, small);
    }
}
