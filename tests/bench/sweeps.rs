//! Sweeps, against the best that bare NVRTC can do. Both sides start with no process running.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use gpu_rtc_tests::{cutlass, files_under, input, source};
use rtc_compiler::{Compiler, Cuda, Sweep, Variant};

use crate::code::check_same_kernels;
use crate::figures::{median, print_cost, print_gain, rounds, timed};
use crate::interface::{rtc_in, time_to_run};
use crate::processes::{Program, side_by_side};
use crate::{ARCH, cold, cores};

const BLOCK_SUM: &str = "block_sum<{B}, {I}>";

/// A sweep, and what bare NVRTC needs for the same kernels.
struct Case {
    name: String,
    sweep: Sweep,
}

/// A way to make the kernels with bare NVRTC.
struct Peer {
    name: String,
    programs: Vec<Program>,
    processes: usize,
}

/// The values of `block_sum`'s two parameters, and an expression for each pair.
struct Grid {
    blocks: Vec<String>,
    items: Vec<String>,
    expressions: Vec<String>,
}

fn grid() -> Grid {
    let most_items = if cores() > 2 { 8 } else { 4 };
    let blocks = Vec::from_iter((32..=1024).step_by(32).map(|size: u32| size.to_string()));
    let items = Vec::from_iter((1..=most_items).map(|count: u32| count.to_string()));
    let mut expressions = Vec::new();
    for block in &blocks {
        for count in &items {
            expressions.push(format!("block_sum<{block}, {count}>"));
        }
    }
    Grid {
        blocks,
        items,
        expressions,
    }
}

pub fn block_sum() {
    let grid = grid();
    let text = source("block_sum.cu");
    let case = Case {
        name: format!("{} instantiations of block_sum.cu", grid.expressions.len()),
        sweep: Sweep::new(Cuda::new("k.cu", &text).arch(ARCH))
            .instantiate(BLOCK_SUM)
            .parameter("B", &grid.blocks)
            .parameter("I", &grid.items),
    };
    let program = Program::new(&text);
    let peers = [1, cores()].map(|count| in_programs(&program, &grid.expressions, count));
    compare(&case, &peers);
}

pub fn block_sum_through_command() {
    let grid = grid();
    let program = Program::new(&source("block_sum.cu"));
    let peer = in_programs(&program, &grid.expressions, cores());
    let mut our_times = Vec::new();
    let mut peer_times = Vec::new();
    for _ in 0..rounds() {
        let folder = tempfile::tempdir().unwrap();
        let mut command = rtc_in(folder.path());
        command
            .arg("sweep")
            .arg(input("block_sum.cu"))
            .args(["--arch", ARCH, "--out-dir", "out"])
            .args(["--instantiate", BLOCK_SUM])
            .args(["--param", &format!("B={}", grid.blocks.join(","))])
            .args(["--param", &format!("I={}", grid.items.join(","))]);
        our_times.push(time_to_run(&mut command));

        let (time, theirs) = side_by_side(&peer.programs, peer.processes);
        peer_times.push(time);
        let mut ours = Vec::new();
        for path in files_under(&folder.path().join("out"), ".cubin") {
            ours.push(fs::read(path).unwrap());
        }
        check_same_kernels(&ours, &theirs);
    }
    let case = format!(
        "rtc sweep of {} instantiations of block_sum.cu against {}",
        grid.expressions.len(),
        peer.name
    );
    print_cost(&case, &our_times, &peer_times);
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
    };
    let mut program = Program::new(&text);
    program.options.push(format!("-I{}", include_dir.display()));
    program.options.push("-default-device".to_owned());
    compare(&case, &[in_programs(&program, &expressions, cores())]);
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
    };
    let mut programs = Vec::new();
    for value in 1..=count {
        let mut program = Program::new(text);
        program.options.push(format!("-D{macro_name}={value}"));
        programs.push(program);
    }
    let peer = Peer {
        name: format!("a compile of each in {} processes", cores()),
        programs,
        processes: cores(),
    };
    compare(&case, &[peer]);
}

/// Each pass over the programs starts one further on, so that none gets all the slow expressions.
fn in_programs(empty: &Program, expressions: &[String], count: usize) -> Peer {
    let mut programs = vec![empty.clone(); count];
    for (index, expression) in expressions.iter().enumerate() {
        let program = &mut programs[(index + index / count) % count];
        program.expressions.push(expression.clone());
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
    for _ in 0..rounds() {
        let (compiler, cache) = cold(Compiler::builder());
        let (time, variants) = timed(|| compiler.sweep(&case.sweep).unwrap());
        cold_times.push(time);
        print_stages(&compiler, &variants);
        drop(compiler);

        let again = Compiler::builder().cache_dir(cache.path()).build().unwrap();
        let (time, _) = timed(|| again.sweep(&case.sweep).unwrap());
        assert_eq!(again.stats().compiles, 0);
        warm_times.push(time);

        let ours = Vec::from_iter(variants.iter().map(|each| each.output().unwrap().image()));
        for (peer, times) in peers.iter().zip(&mut peer_times) {
            let (time, cubins) = side_by_side(&peer.programs, peer.processes);
            check_same_kernels(&ours, &cubins);
            times.push(time);
        }
    }
    for (peer, times) in peers.iter().zip(&peer_times) {
        let name = format!("{} against {}", case.name, peer.name);
        print_cost(&name, &cold_times, times);
    }
    let best = peer_times.iter().min_by_key(|times| median(times)).unwrap();
    print_gain("  the same from the disk cache", &warm_times, best);
}

/// Where the time of the slowest program went.
fn print_stages(compiler: &Compiler, variants: &[Variant]) {
    let timings = variants.iter().map(|each| each.output().unwrap().timings());
    let slowest = timings.max_by_key(|timings| timings.compile).unwrap();
    println!("  {:?}; the slowest had {slowest:.1?}", compiler.stats());
}
