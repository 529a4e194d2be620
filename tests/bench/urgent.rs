//! How long a job waits behind others.

use std::time::Duration;

use rtc_compiler::{Compiler, Cuda};

use crate::figures::print_cost;
use crate::{ARCH, cold};

const QUEUED: usize = 100;
const ROUNDS: usize = 11;

fn kernels(count: usize, number: usize) -> Cuda {
    let mut source = String::new();
    for index in 0..count {
        source += &format!("__global__ void f{index}(float* v) {{ *v = sinf(*v + {number}); }}\n");
    }
    Cuda::new("k.cu", source).arch(ARCH)
}

/// An urgent job should wait for less than one of the others takes, and one without priority for them all.
pub fn behind_a_queue() {
    let (compiler, _cache) = cold(Compiler::builder());
    let mut urgent_waits = Vec::new();
    let mut plain_wait = Duration::ZERO;
    let mut job_times = Vec::new();
    for round in 0..ROUNDS {
        let queued: Vec<_> = (0..QUEUED)
            .map(|number| compiler.submit(kernels(8, round * QUEUED + number)))
            .collect();
        // From here on the workers are running, and are all busy.
        let job_time = queued[0].wait().unwrap().timings().compile;
        job_times.push(job_time);
        // The workers finish at about the same time, so each round arrives at another point of their cycle.
        std::thread::sleep(job_time * round as u32 / ROUNDS as u32);
        let plain = compiler.submit(kernels(2, round));
        let urgent = compiler.submit(kernels(1, round).priority(1));
        urgent_waits.push(urgent.wait().unwrap().timings().queue);
        if round == ROUNDS - 1 {
            plain_wait = plain.wait().unwrap().timings().queue;
        }
    }
    let case = format!("job's wait behind {QUEUED}, against the time of one of those");
    print_cost(&format!("an urgent {case}"), &urgent_waits, &job_times);
    print_cost(&format!("a plain {case}"), &[plain_wait], &job_times);
}
