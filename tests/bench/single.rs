//! One request at a time.

use std::time::Duration;

use gpu_rtc_tests::source;
use rtc::nvrtc::{Nvrtc, Program};
use rtc_compiler::{Compiler, Cuda};

use crate::{
    ARCH, assert_same_code, cold, median, median_time, peers, print_cost, print_gain, timed,
};

pub const BLOCK_SUM: &str = "block_sum<128, 4>";

struct Medians {
    ours: Duration,
    theirs: Duration,
}

/// The median times of two sides that take turns to go first, after one round to warm up. No two
/// rounds have the same source.
fn time_in_turns(
    rounds: usize,
    text: &str,
    ours: impl Fn(&str) -> Vec<u8>,
    theirs: impl Fn(&str) -> Vec<u8>,
) -> Medians {
    let mut our_times = Vec::new();
    let mut their_times = Vec::new();
    for round in 0..=rounds {
        let text = format!("{text}// {round}\n");
        let our_run;
        let their_run;
        if round % 2 == 0 {
            our_run = timed(|| ours(&text));
            their_run = timed(|| theirs(&text));
        } else {
            their_run = timed(|| theirs(&text));
            our_run = timed(|| ours(&text));
        }
        let (our_time, our_cubin) = our_run;
        let (their_time, their_cubin) = their_run;
        assert_same_code(&our_cubin, &their_cubin);
        if round > 0 {
            our_times.push(our_time);
            their_times.push(their_time);
        }
    }
    Medians {
        ours: median(our_times),
        theirs: median(their_times),
    }
}

pub fn thin_layer() {
    let nvrtc = Nvrtc::new().unwrap();
    let options: Vec<_> = peers::OPTIONS.iter().map(String::as_str).collect();
    let safe = |text: &str| {
        let program = Program::new(&nvrtc, text, Some("k.cu"), &[]).unwrap();
        let compiled = program.compile(&options).unwrap();
        compiled.cubin().unwrap()
    };
    let medians = time_in_turns(300, &source("saxpy.cu"), safe, peers::bare);
    let case = "the safe layer against the bare calls, saxpy.cu";
    print_cost(case, medians.ours, medians.theirs);
}

fn miss(sample: &str, expressions: &[String], peers_options: &[String], rounds: usize) {
    // This is about a first compile, which has no precompiled header to reuse.
    let (compiler, _cache) = cold(Compiler::builder().no_precompiled_headers());
    let ours = |text: &str| {
        let mut request = Cuda::new("k.cu", text).arch(ARCH);
        for expression in expressions {
            request = request.instantiate(expression);
        }
        let output = compiler.compile(request).unwrap();
        output.image().to_vec()
    };
    let theirs = |text: &str| peers::cudarc(text, expressions, peers_options);
    let medians = time_in_turns(rounds, &source(sample), ours, theirs);
    assert_eq!(compiler.stats().hits, 0);
    assert!(compiler.uses_workers());
    let case = format!("a miss against cudarc {peers_options:?}, {sample}");
    print_cost(&case, medians.ours, medians.theirs);
}

pub fn miss_saxpy() {
    miss("saxpy.cu", &[], &[], 300);
    miss("saxpy.cu", &[], &["--minimal".to_owned()], 300);
}

pub fn miss_block_sum() {
    miss("block_sum.cu", &[BLOCK_SUM.to_owned()], &[], 11);
}

/// cudarc's median time for a source, which must give the code in `ours`.
pub fn peer_time(rounds: usize, ours: &[u8], compile: impl Fn() -> Vec<u8>) -> Duration {
    let mut times = Vec::new();
    for _ in 0..rounds {
        let (time, cubin) = timed(&compile);
        assert_same_code(ours, &cubin);
        times.push(time);
    }
    median(times)
}

pub fn hit() {
    let (compiler, _cache) = cold(Compiler::builder());
    let text = source("saxpy.cu");
    let compile = || {
        let request = Cuda::new("k.cu", &text).arch(ARCH);
        compiler.compile(request).unwrap()
    };
    let first = compile();
    let peer = peer_time(31, first.image(), || peers::cudarc(&text, &[], &[]));
    let ours = median_time(10_000, compile);
    print_gain("a hit against cudarc's compile, saxpy.cu", ours, peer);
}
