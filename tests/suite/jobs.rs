//! Submitted jobs, priorities, deadlines and cancellation.
//!
//! No test here measures time. An endless compile holds the only worker, so whatever ends meanwhile
//! did not wait for it.

use std::thread;
use std::time::{Duration, Instant};

use rtc_compiler::{Compiler, Cuda, ErrorKind, JobHandle, Link};

use crate::support::*;

fn one_worker(folder: &Folder) -> Compiler {
    let builder = with_workers().jobs(1).cache_dir(folder.path("cache"));
    builder.build().unwrap()
}

/// A job that holds a worker until it is dropped.
fn occupy(compiler: &Compiler) -> JobHandle {
    let before = compiler.stats().compiles;
    let job = compiler.submit(endless());
    eventually("the job starts", || compiler.stats().compiles > before);
    job
}

/// Waits until every job so far has been looked up. With one job at a time, those go in order.
fn wait_for_look_ups(compiler: &Compiler) {
    let last = Cuda::new("empty.cu", "").arch(ARCH).priority(i32::MIN);
    fails_with(compiler.submit(last).wait(), &["is empty"]);
}

fn soon() -> Instant {
    Instant::now() + Duration::from_millis(200)
}

#[test]
fn a_job_can_be_awaited_and_dropping_its_future_cancels_it() {
    let folder = Folder::new();
    let compiler = one_worker(&folder);
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    runtime.enable_time().build().unwrap().block_on(async {
        let abandoned = tokio::time::timeout(Duration::from_millis(50), occupy(&compiler));
        assert!(abandoned.await.is_err());
        let next = tokio::spawn(compiler.submit(storing("", 4)));
        assert_eq!(stored(&next.await.unwrap().unwrap()), 4);
    });
}

#[test]
fn cancelling_a_job_leaves_the_others_alone() {
    let folder = Folder::new();
    let compiler = one_worker(&folder);
    let running = occupy(&compiler);
    let queued = compiler.submit(storing("", 1));
    let kept = compiler.submit(storing("", 2));
    queued.cancel();
    let error = fails_with(queued.wait(), &["the job was cancelled"]);
    assert_eq!(error.kind(), ErrorKind::Cancelled);
    assert!(!running.is_finished() && !kept.is_finished());

    thread::scope(|scope| {
        let waiting = scope.spawn(|| running.wait());
        running.cancel();
        fails_with(waiting.join().unwrap(), &["the job was cancelled"]);
    });
    assert_eq!(stored(&kept.wait().unwrap()), 2);
    assert_eq!(compiler.stats().compiles, 2);
    kept.cancel();
    assert_eq!(stored(&kept.wait().unwrap()), 2, "a result stands");
}

#[test]
fn an_urgent_job_starts_before_a_hundred_that_came_first() {
    let folder = Folder::new();
    let compiler = one_worker(&folder);
    let running = occupy(&compiler);
    let other_endless = |number| endless().define("NUMBER", number);
    let queued: Vec<_> = (0..100)
        .map(|number| compiler.submit(other_endless(number)))
        .collect();
    wait_for_look_ups(&compiler);
    let urgent = compiler.submit(storing("", 7).priority(1));
    wait_for_look_ups(&compiler);
    drop(running);
    assert_eq!(stored(&urgent.wait().unwrap()), 7);
    assert!(queued.iter().all(|job| !job.is_finished()));
}

#[test]
fn a_batch_runs_in_the_order_of_its_priorities() {
    let folder = Folder::new();
    let requests = [0, 5, -1, 5, 2].into_iter().enumerate();
    let requests = requests.map(|(value, priority)| storing("", value).priority(priority));
    let results = one_worker(&folder).compile_all(requests);
    let mut order = Vec::from_iter(0..results.len());
    order.sort_by_key(|&position| {
        let timings = results[position].as_ref().unwrap().timings();
        timings.prepare + timings.look_up + timings.queue
    });
    assert_eq!(order, [1, 3, 4, 0, 2]);
}

#[test]
fn a_hit_waits_for_no_compile() {
    let folder = Folder::new();
    let compiler = one_worker(&folder);
    compiler.compile(storing("", 3)).unwrap();
    let _running = occupy(&compiler);
    assert!(compiler.submit(storing("", 3)).wait().unwrap().is_cached());
    assert!(compiler.compile(storing("", 3)).unwrap().is_cached());
}

#[test]
fn a_deadline_counts_the_queue_and_a_time_limit_does_not() {
    let folder = Folder::new();
    let compiler = one_worker(&folder);
    let running = occupy(&compiler);
    let limited = compiler.submit(endless().define("N", 1).timeout(Duration::from_millis(1)));
    let late = || storing("", 1).deadline(soon());
    let link = Link::new().source(sample("saxpy.cu")).arch(ARCH);
    let mut results = compiler.compile_all([late(), late()]);
    results.push(compiler.submit(late()).wait());
    results.push(compiler.compile(late()));
    results.push(compiler.compile(link.deadline(soon())));
    for result in results {
        let error = fails_with(result, &["the deadline passed"]);
        assert_eq!(error.kind(), ErrorKind::Timeout);
    }
    assert!(!limited.is_finished());
    drop(running);
    fails_with(limited.wait(), &["time limit of 1ms"]);
}

#[test]
fn a_deadline_stops_a_running_compile() {
    let compiler = with_workers().no_cache().jobs(1).build().unwrap();
    // On a busy machine, a deadline may pass before the compile has begun.
    while compiler.stats().workers_started == 0 {
        let result = compiler.submit(endless().deadline(soon())).wait();
        fails_with(result, &["the deadline passed"]);
    }
    assert_eq!(value_of(&compiler, storing("", 2)), 2);
}

#[test]
fn cancelling_the_compiler_fails_running_queued_and_later_jobs() {
    let folder = Folder::new();
    let compiler = one_worker(&folder);
    let running = occupy(&compiler);
    let queued = compiler.submit(storing("", 1));
    wait_for_look_ups(&compiler);
    compiler.cancel();
    for job in [running, queued, compiler.submit(storing("", 2))] {
        let error = fails_with(job.wait(), &["the compiler was cancelled"]);
        assert_eq!(error.kind(), ErrorKind::Cancelled);
    }
}

#[test]
fn equal_jobs_compile_once_and_those_that_wait_hold_no_worker() {
    let folder = Folder::new();
    let compiler = folder.cached();
    let running = occupy(&compiler);
    let twins: Vec<_> = (0..4).map(|_| compiler.submit(endless())).collect();
    let equal: Vec<_> = (0..8).map(|_| compiler.submit(storing("", 6))).collect();
    for job in equal {
        assert_eq!(stored(&job.wait().unwrap()), 6);
    }
    assert_eq!(compiler.stats().compiles, 2);
    drop((twins, running));
}

#[test]
fn a_job_holds_no_claim_while_it_waits_for_a_turn() {
    alone(
        |_| (),
        || {
            let folder = Folder::new();
            trace(&folder, || wait_for_a_claim_and_then_a_turn(&folder));
        },
    );
}

fn wait_for_a_claim_and_then_a_turn(folder: &Folder) {
    let compiler = one_worker(folder);
    let elsewhere = folder.cached();
    let holder = occupy(&elsewhere);
    // The first job finds its request claimed, and passes the only turn on to the second.
    let _patient = compiler.submit(endless());
    let _running = compiler.submit(endless().define("OTHER", 1));
    eventually("the turn is passed on", || compiler.stats().compiles == 1);
    drop(holder);
    eventually("the wait for the claim ends", || {
        folder.read("trace").contains(":claim")
    });
    let _twin = occupy(&elsewhere);
}

#[test]
fn links_and_callbacks_that_need_the_only_turn_get_it() {
    let folder = Folder::new();
    let compiler = one_worker(&folder);
    let link = Link::new()
        .source(sample("caller.cu"))
        .source(sample("callee.cu"))
        .arch(ARCH);
    // Before CUDA 12 only the driver links, and this machine may have none.
    if since(12, 0) {
        assert_eq!(compiler.submit(link).wait().unwrap().kernels(), ["apply"]);
    }
    let mut values = Vec::new();
    compiler.compile_each((0..5).map(|value| storing("", value)), |position, _| {
        values.push(value_of(&compiler, storing("", 10 + position)));
    });
    assert_eq!(values, [10, 11, 12, 13, 14]);
}

#[test]
fn a_job_runs_without_workers_and_outlives_its_compiler() {
    let job = in_process().submit(storing("", 5));
    let waiting = thread::spawn(move || stored(&job.wait().unwrap()));
    assert_eq!(waiting.join().unwrap(), 5);
}
