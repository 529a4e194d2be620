//! Sweeps, against the best that bare NVRTC can do. Both sides start with no process running.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::Duration;

use gpu_rtc_tests::{cutlass, source};
use rtc_compiler::{Compiler, Cuda, Sweep, Variant};

use crate::processes::{Program, deal, side_by_side};
use crate::{ARCH, cold, machine_code, median, print_cost, print_gain, timed};

/// A batch's time moves from run to run, so the sides take turns and their medians are compared.
const ROUNDS: usize = 3;

/// A sweep, and what bare NVRTC needs for the same kernels.
struct Case {
    name: String,
    sweep: Sweep,
    rounds: usize,
}

/// A way to make the kernels with bare NVRTC.
struct Peer {
    name: String,
    programs: Vec<Program>,
    processes: usize,
}

fn jobs() -> usize {
    Compiler::new().unwrap().jobs()
}

pub fn block_sum() {
    let most_items = if jobs() > 2 { 8 } else { 4 };
    let text = source("block_sum.cu");
    let mut sweep =
        Sweep::new(Cuda::new("k.cu", &text).arch(ARCH)).instantiate("block_sum<{B}, {I}>");
    let mut expressions = Vec::new();
    for block in (32..=1024).step_by(32) {
        for items in 1..=most_items {
            sweep = sweep.variant([("B", block), ("I", items)]);
            expressions.push(format!("block_sum<{block}, {items}>"));
        }
    }
    let case = Case {
        name: format!("{} instantiations of block_sum.cu", expressions.len()),
        sweep,
        rounds: ROUNDS,
    };
    let program = Program::new(&text);
    let peers = [1, jobs()].map(|count| in_programs(&program, &expressions, count));
    compare(&case, &peers);
}

pub fn tile_gemm() {
    let text = source("libraries/tile_gemm.cu");
    let include_dir: PathBuf = cutlass();
    // Without the option, NVRTC refuses CUTLASS's unmarked functions.
    let request = Cuda::new("k.cu", &text)
        .include_dir(&include_dir)
        .default_device(true);
    let mut sweep = Sweep::new(request.arch(ARCH)).instantiate("tile_gemm<{M}, {N}, {K}>");
    let mut expressions = Vec::new();
    for m in [32, 64, 96, 128] {
        for n in [32, 64, 96, 128] {
            for k in [16, 32, 48, 64] {
                sweep = sweep.variant([("M", m), ("N", n), ("K", k)]);
                expressions.push(format!("tile_gemm<{m}, {n}, {k}>"));
            }
        }
    }
    let case = Case {
        name: "64 shapes of tile_gemm.cu".to_owned(),
        sweep,
        rounds: 1,
    };
    let mut program = Program::new(&text);
    program.options.push(format!("-I{}", include_dir.display()));
    program.options.push("-default-device".to_owned());
    compare(&case, &[in_programs(&program, &expressions, jobs())]);
}

pub fn macro_over_cub() {
    let text = source("block_sum.cu").replace("= total;", "= total * GAIN;")
        + "template __global__ void block_sum<128, 4>(const float*, float*);\n";
    over_a_macro("64 values of a macro in block_sum.cu", &text, "GAIN", 64);
}

pub fn macro_over_fp16() {
    let name = "256 values of a macro in half_scale.cu";
    over_a_macro(name, &source("half_scale.cu"), "FACTOR", 256);
}

fn over_a_macro(name: &str, text: &str, macro_name: &str, count: usize) {
    let case = Case {
        name: name.to_owned(),
        sweep: Sweep::new(Cuda::new("k.cu", text).arch(ARCH)).parameter(macro_name, 1..=count),
        rounds: 1,
    };
    let mut programs = Vec::new();
    for value in 1..=count {
        let mut program = Program::new(text);
        program.options.push(format!("-D{macro_name}={value}"));
        programs.push(program);
    }
    let peer = Peer {
        name: format!("a compile of each in {} processes", jobs()),
        programs,
        processes: jobs(),
    };
    compare(&case, &[peer]);
}

fn in_programs(empty: &Program, expressions: &[String], count: usize) -> Peer {
    let mut programs = Vec::new();
    for expressions in deal(expressions, count) {
        programs.push(Program {
            expressions,
            ..empty.clone()
        });
    }
    Peer {
        name: format!("{count} program(s) side by side"),
        programs,
        processes: count,
    }
}

fn compare(case: &Case, peers: &[Peer]) {
    let mut cold_times = Vec::new();
    let mut warm_times = Vec::new();
    let mut peer_times: Vec<Vec<Duration>> = vec![Vec::new(); peers.len()];
    for _ in 0..case.rounds {
        let (compiler, cache) = cold(Compiler::builder());
        let (time, variants) = timed(|| compiler.sweep(&case.sweep).unwrap());
        cold_times.push(time);
        print_stages(&compiler, &variants);
        drop(compiler);

        let again = Compiler::builder().cache_dir(cache.path()).build().unwrap();
        let (time, _) = timed(|| again.sweep(&case.sweep).unwrap());
        assert_eq!(again.stats().compiles, 0);
        warm_times.push(time);

        let ours = all_code(variants.iter().map(|each| each.output().unwrap().image()));
        for (peer, times) in peers.iter().zip(&mut peer_times) {
            let (time, cubins) = side_by_side(&peer.programs, peer.processes);
            assert!(
                ours == all_code(cubins.iter().map(Vec::as_slice)),
                "the outputs differ"
            );
            times.push(time);
        }
    }
    let cold_time = median(cold_times);
    let peer_times: Vec<_> = peer_times.into_iter().map(median).collect();
    for (peer, &time) in peers.iter().zip(&peer_times) {
        print_cost(
            &format!("{} against {}", case.name, peer.name),
            cold_time,
            time,
        );
    }
    let best = peer_times.into_iter().min().unwrap();
    print_gain("  the same from the disk cache", median(warm_times), best);
}

/// Where the time of the slowest program went.
fn print_stages(compiler: &Compiler, variants: &[Variant]) {
    let timings = variants.iter().map(|each| each.output().unwrap().timings());
    let slowest = timings.max_by_key(|timings| timings.compile).unwrap();
    println!("  {:?}; the slowest had {slowest:.1?}", compiler.stats());
}

fn all_code<'a>(cubins: impl Iterator<Item = &'a [u8]>) -> BTreeSet<&'a [u8]> {
    let code: BTreeSet<_> = cubins.flat_map(machine_code).collect();
    assert!(!code.is_empty(), "the output has no code");
    code
}
