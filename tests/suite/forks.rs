//! A host that forks, as servers and data loaders do.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::{process, thread};

use rtc_compiler::Compiler;
use rustix::process::Signal;

use crate::support::*;

/// Runs `body` in a forked child, and checks that it ends without a panic.
#[track_caller]
fn in_fork(body: impl FnOnce()) {
    // SAFETY: the test is alone in its process, and the child leaves through `_exit`.
    let child = unsafe { libc::fork() };
    if child == 0 {
        // SAFETY: this only ends a child that hangs.
        unsafe { libc::alarm(60) };
        let has_failed = catch_unwind(AssertUnwindSafe(body)).is_err();
        // SAFETY: the child must not return into the test harness.
        unsafe { libc::_exit(has_failed.into()) };
    }
    let mut status = -1;
    // SAFETY: the pointer is to a live integer.
    unsafe { libc::waitpid(child, &mut status, 0) };
    assert_eq!(status, 0, "the child failed");
}

#[test]
fn a_child_gets_workers_of_its_own_and_leaves_the_parents_alone() {
    alone(
        |_| (),
        || {
            let folder = Folder::new();
            let compiler = folder.cached();
            assert_eq!(value_of(&compiler, storing("", 1)), 1);
            let inherited = &compiler;
            in_fork(|| {
                assert_eq!(value_of(inherited, storing("", 2)), 2);
                inherited.cancel();
            });
            for value in 2..5 {
                assert_eq!(value_of(&compiler, storing("", value)), value);
                assert_eq!(value_of(&folder.cached(), storing("", value)), value);
            }
            assert_eq!(compiler.stats().workers_started, 1);
        },
    );
}

#[test]
fn a_child_does_not_wait_for_the_parents_threads() {
    alone(
        |_| (),
        || {
            let compiler: Compiler = with_workers().cache_size(0).jobs(1).build().unwrap();
            let request = slow_kernel("", 7);
            thread::scope(|scope| {
                let compiling = scope.spawn(|| value_of(&compiler, request.clone()));
                // The parent's thread now holds the only worker, and the claim on the request.
                let worker = busy_worker(process::id());
                assert!(signal(worker, Signal::STOP));
                let child = catch_unwind(AssertUnwindSafe(|| {
                    in_fork(|| assert_eq!(value_of(&compiler, request.clone()), 7));
                }));
                assert!(signal(worker, Signal::CONT));
                assert_eq!(compiling.join().unwrap(), 7);
                child.unwrap();
            });
        },
    );
}

#[test]
fn a_child_is_told_that_the_parents_job_is_not_its_own() {
    alone(
        |_| (),
        || {
            let compiler = with_workers().no_cache().jobs(1).build().unwrap();
            let job = compiler.submit(endless());
            busy_worker(process::id());
            in_fork(|| {
                fails_with(job.wait(), &["before this process was forked"]);
                job.cancel();
                assert_eq!(stored(&compiler.submit(storing("", 2)).wait().unwrap()), 2);
            });
            assert!(!job.is_finished());
        },
    );
}
