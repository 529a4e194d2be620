//! One request at a time.

use std::time::Duration;

use gpu_rtc_tests::source;
use rtc::nvrtc::{Nvrtc, Program};
use rtc_compiler::{Compiler, Cuda};

use crate::code::check_same_code;
use crate::figures::{print_cost, print_gain, timed, times_of};
use crate::{ARCH, cold, peers};

pub const BLOCK_SUM: &str = "block_sum<128, 4>";

struct Times {
    ours: Vec<Duration>,
    theirs: Vec<Duration>,
}

/// The times of two sides that take turns to go first, after one round to warm up. No two
/// rounds have the same source.
fn time_in_turns(
    rounds: usize,
    text: &str,
    ours: impl Fn(&str) -> Vec<u8>,
    theirs: impl Fn(&str) -> Vec<u8>,
) -> Times {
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
        check_same_code(&our_cubin, &their_cubin);
        if round > 0 {
            our_times.push(our_time);
            their_times.push(their_time);
        }
    }
    Times {
        ours: our_times,
        theirs: their_times,
    }
}

pub fn thin_layer() {
    let nvrtc = Nvrtc::new().unwrap();
    let options = peers::options_for(&source("saxpy.cu"));
    let options: Vec<_> = options.iter().map(String::as_str).collect();
    let safe = |text: &str| {
        let program = Program::new(&nvrtc, text, Some("k.cu"), &[]).unwrap();
        let compiled = program.compile(&options).unwrap();
        compiled.cubin().unwrap()
    };
    let times = time_in_turns(300, &source("saxpy.cu"), safe, peers::bare);
    let case = "the safe layer against the bare calls, saxpy.cu";
    print_cost(case, &times.ours, &times.theirs);
}

fn miss(sample: &str, expressions: &[String], rounds: usize) {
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
    let theirs = |text: &str| peers::cudarc(text, expressions, &[]);
    let times = time_in_turns(rounds, &source(sample), ours, theirs);
    assert_eq!(compiler.stats().hits, 0);
    assert!(compiler.uses_workers());
    let case = format!("a miss against cudarc, {sample}");
    print_cost(&case, &times.ours, &times.theirs);
}

pub fn miss_saxpy() {
    miss("saxpy.cu", &[], 300);
}

pub fn miss_block_sum() {
    miss("block_sum.cu", &[BLOCK_SUM.to_owned()], 11);
}

/// cudarc's times for a source, which must give the code in `ours`.
pub fn peer_times(rounds: usize, ours: &[u8], compile: impl Fn() -> Vec<u8>) -> Vec<Duration> {
    let mut times = Vec::new();
    for _ in 0..rounds {
        let (time, cubin) = timed(&compile);
        check_same_code(ours, &cubin);
        times.push(time);
    }
    times
}

pub fn hit() {
    let (compiler, _cache) = cold(Compiler::builder());
    let text = source("saxpy.cu");
    let compile = || {
        let request = Cuda::new("k.cu", &text).arch(ARCH);
        compiler.compile(request).unwrap()
    };
    let first = compile();
    let peer = peer_times(31, first.image(), || peers::cudarc(&text, &[], &[]));
    let ours = times_of(10_000, compile);
    print_gain("a hit against cudarc's compile, saxpy.cu", &ours, &peer);
}
