//! Timing, and printing each figure as the median and the range of its rounds.

use std::env;
use std::time::{Duration, Instant};

/// How often a slow case is measured.
pub fn rounds() -> usize {
    let Ok(text) = env::var("RTC_BENCH_ROUNDS") else {
        return 3;
    };
    let rounds = text.parse().expect("RTC_BENCH_ROUNDS is a number");
    assert!(rounds > 0, "RTC_BENCH_ROUNDS must be at least 1");
    rounds
}

pub fn timed<T>(work: impl FnOnce() -> T) -> (Duration, T) {
    let start = Instant::now();
    let result = work();
    (start.elapsed(), result)
}

pub fn times_of<T>(rounds: usize, mut work: impl FnMut() -> T) -> Vec<Duration> {
    let mut times = Vec::new();
    for _ in 0..rounds {
        let (time, _) = timed(&mut work);
        times.push(time);
    }
    times
}

pub fn median(times: &[Duration]) -> Duration {
    let mut sorted = times.to_vec();
    sorted.sort();
    (sorted[(sorted.len() - 1) / 2] + sorted[sorted.len() / 2]) / 2
}

pub fn print_cost(case: &str, ours: &[Duration], peer: &[Duration]) {
    print_figure(case, ours, peer, "the time", |cost| cost);
}

pub fn print_gain(case: &str, ours: &[Duration], peer: &[Duration]) {
    print_figure(case, ours, peer, "as fast", f64::recip);
}

/// Sides with equally many times took turns, so each round has a ratio of its own. Otherwise each of our
/// times is compared with the peer's median.
fn print_figure(
    case: &str,
    ours: &[Duration],
    peer: &[Duration],
    unit: &str,
    from_cost: fn(f64) -> f64,
) {
    let peer_median = median(peer);
    let mut ratios = Vec::new();
    for (round, time) in ours.iter().enumerate() {
        let peer_time = if peer.len() == ours.len() {
            peer[round]
        } else {
            peer_median
        };
        ratios.push(from_cost(time.div_duration_f64(peer_time)));
    }
    ratios.sort_by(f64::total_cmp);
    let count = ratios.len();
    let middle = f64::midpoint(ratios[(count - 1) / 2], ratios[count / 2]);
    let range = if count == 1 {
        "one round".to_owned()
    } else {
        let (least, most) = (ratios[0], ratios[count - 1]);
        format!("{least:.2} to {most:.2} in {count} rounds")
    };
    println!(
        "{case}: {:.2?} against {peer_median:.2?}, {middle:.2}x {unit} ({range})",
        median(ours)
    );
}
