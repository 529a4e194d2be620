//! One request at a time.

use std::process::Command;
use std::time::Duration;

use gpu_rtc_tests::source;
use rtc::nvrtc::{Nvrtc, Program};
use rtc_compiler::{Compiler, Cuda};

use crate::{ARCH, assert_same_code, cold, median, peers, print_cost, print_gain, timed};

pub const CHILD: &str = "first-hit-child";
const BLOCK_SUM: &str = "block_sum<128, 4>";

/// The median times of two sides that take turns to go first, after one round to warm up. No two
/// rounds have the same source.
fn duel(
    rounds: usize,
    text: &str,
    ours: impl Fn(&str) -> Vec<u8>,
    theirs: impl Fn(&str) -> Vec<u8>,
) -> [Duration; 2] {
    let mut times = [Vec::new(), Vec::new()];
    for round in 0..=rounds {
        let text = format!("{text}// {round}\n");
        let cubins = [round % 2, 1 - round % 2].map(|side| {
            let (time, cubin) = timed(|| {
                if side == 0 {
                    ours(&text)
                } else {
                    theirs(&text)
                }
            });
            times[side].extend((round > 0).then_some(time));
            cubin
        });
        assert_same_code(&cubins[0], &cubins[1]);
    }
    times.map(median)
}

pub fn thin_layer() {
    let (nvrtc, options) = (
        Nvrtc::new().unwrap(),
        Vec::from_iter(peers::OPTIONS.iter().map(String::as_str)),
    );
    let safe = |text: &str| {
        Program::new(&nvrtc, text, Some("k.cu"), &[])
            .unwrap()
            .compile(&options)
            .unwrap()
            .cubin()
            .unwrap()
    };
    let [ours, peer] = duel(300, &source("saxpy.cu"), safe, peers::bare);
    print_cost(
        "the safe layer against the bare calls, saxpy.cu",
        ours,
        peer,
    );
}

fn miss(sample: &str, expression: Option<&str>, rounds: usize) {
    // A precompiled header would soon take over, and this is about the plain compile.
    let (compiler, _cache) = cold(Compiler::builder().no_precompiled_headers());
    let compile = |text: &str| {
        compiler
            .compile(
                expression
                    .into_iter()
                    .fold(Cuda::new("k.cu", text).arch(ARCH), Cuda::instantiate),
            )
            .unwrap()
            .image()
            .to_vec()
    };
    let [ours, peer] = duel(rounds, &source(sample), compile, |text| {
        peers::cudarc(text, expression, None)
    });
    assert!(compiler.stats().hits == 0 && compiler.uses_workers());
    print_cost(&format!("a miss against cudarc, {sample}"), ours, peer);
}

pub fn miss_saxpy() {
    miss("saxpy.cu", None, 300);
}

pub fn miss_block_sum() {
    miss("block_sum.cu", Some(BLOCK_SUM), 11);
}

/// cudarc's median time for a sample, which must give the code in `ours`.
fn peer_time(sample: &str, expression: Option<&str>, rounds: usize, ours: &[u8]) -> Duration {
    let text = source(sample);
    let compiles: Vec<_> = (0..rounds)
        .map(|_| timed(|| peers::cudarc(&text, expression, None)))
        .collect();
    assert_same_code(ours, &compiles[0].1);
    median(compiles.into_iter().map(|(time, _)| time).collect())
}

pub fn hit() {
    let ((compiler, _cache), text) = (cold(Compiler::builder()), source("saxpy.cu"));
    let compile = || {
        compiler
            .compile(Cuda::new("k.cu", &text).arch(ARCH))
            .unwrap()
    };
    let peer = peer_time("saxpy.cu", None, 31, compile().image());
    print_gain(
        "a hit against cudarc's compile, saxpy.cu",
        median((0..10_000).map(|_| timed(compile).0).collect()),
        peer,
    );
}

fn block_sum() -> Cuda {
    Cuda::new("k.cu", include_str!("../inputs/block_sum.cu"))
        .instantiate(BLOCK_SUM)
        .arch(ARCH)
}

pub fn report_first_hit() {
    let (time, output) = timed(|| Compiler::new().unwrap().compile(block_sum()).unwrap());
    assert!(output.is_cached());
    print!("{}", time.as_micros());
}

pub fn hit_in_a_new_process() {
    let (compiler, cache) = cold(Compiler::builder());
    let peer = peer_time(
        "block_sum.cu",
        Some(BLOCK_SUM),
        5,
        compiler.compile(block_sum()).unwrap().image(),
    );
    let first_hit = |_| {
        let child = Command::new(std::env::current_exe().unwrap())
            .arg(CHILD)
            .env("RTC_CACHE_DIR", cache.path())
            .output()
            .unwrap();
        Duration::from_micros(String::from_utf8(child.stdout).unwrap().parse().unwrap())
    };
    print_gain(
        "the first hit in a new process, block_sum.cu",
        median((0..31).map(first_hit).collect()),
        peer,
    );
}
