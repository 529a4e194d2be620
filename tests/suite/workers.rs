//! Worker processes.

use std::process::{self, Stdio};
use std::thread;
use std::time::Duration;

use rtc_compiler::{Compiler, ErrorKind, Link, Nvvm};
use rustix::process::Signal;

use crate::support::*;

#[test]
fn threads_share_the_pool_and_results_come_as_they_finish() {
    let compiler = uncached();
    thread::scope(|scope| {
        for value in 0..6 {
            let compiler = compiler.clone();
            scope.spawn(move || {
                assert_eq!(
                    stored(&compiler.compile(storing("", value)).unwrap()),
                    value
                )
            });
        }
    });
    assert!(compiler.uses_workers() && compiler.stats().workers_started <= 2);

    let mut order = Vec::new();
    compiler.compile_each([endless(), storing("", 1)], |index, result| {
        order.push((index, result.err().map(|error| error.kind())));
        compiler.cancel();
    });
    assert_eq!(order, [(1, None), (0, Some(ErrorKind::Cancelled))]);
}

#[test]
fn a_time_limit_fails_one_request_and_the_worker_is_replaced() {
    let compiler = with_workers().no_cache().jobs(1).build().unwrap();
    let mut results = compiler.compile_all([
        endless().timeout(Duration::from_millis(300)),
        storing("", 2),
    ]);
    assert_eq!(stored(&results.pop().unwrap().unwrap()), 2);
    assert_eq!(
        fails_with(results.remove(0), &["k.cu", "time limit of 300ms"]).kind(),
        ErrorKind::Timeout
    );
    assert_eq!(compiler.stats().workers_started, 2);
    fails_with(
        in_process().compile(storing("", 1).timeout(Duration::from_secs(1))),
        &["needs worker processes"],
    );
}

#[test]
fn a_crash_fails_one_request_with_its_cause() {
    alone(
        |_| (),
        || {
            let compiler = uncached();
            thread::scope(|scope| {
                let compiling = scope.spawn(|| compiler.compile(endless()));
                signal(busy_worker(process::id()), Signal::ABORT);
                assert_eq!(
                    fails_with(compiling.join().unwrap(), &["k.cu", "SIGABRT"]).kind(),
                    ErrorKind::Crash
                );
            });
            assert_eq!(stored(&compiler.compile(storing("", 1)).unwrap()), 1);
            // One that dies while idle costs no request.
            let idle = children_of(process::id());
            assert_eq!(idle.len(), 1);
            assert!(signal(idle[0], Signal::KILL));
            assert_eq!(stored(&compiler.compile(storing("", 2)).unwrap()), 2);
            drop(compiler);
            assert_eq!(children_of(process::id()), [0; 0]);
        },
    );
}

#[test]
fn ir_that_ends_the_process_ends_only_a_worker() {
    let compiler = uncached();
    let fatal = sine().replace("e-p:64:64:64", "e-p:63:7");
    let error = fails_with(
        compiler.compile(Nvvm::new("fatal.ll", fatal).arch(PTX_ARCH)),
        &["fatal.ll"],
    );
    // From CUDA 13 on, libNVVM reports this layout and lives. The worker is replaced all the same.
    if since(13, 0) {
        assert_eq!(error.kind(), ErrorKind::Compile, "{error}");
        assert_has(
            error.log(),
            &["number of bits must be a byte width multiple"],
        );
    } else {
        assert_eq!(error.kind(), ErrorKind::Crash, "{error}");
        assert_has(&error, &["the worker process ended (exit status: 1)"]);
    }
    assert_eq!(
        compiler
            .compile(Nvvm::new("sine.ll", sine()).arch(PTX_ARCH))
            .unwrap()
            .kernels(),
        ["sine"]
    );
    assert_eq!(compiler.stats().workers_started, 2);
}

#[test]
fn what_is_printed_only_on_stderr_becomes_an_error() {
    // The duplicate spoils nvJitLink in the process that links it.
    alone(|_| (), link_a_duplicate_that_only_stderr_tells_of);
}

fn link_a_duplicate_that_only_stderr_tells_of() {
    let compiler = uncached();
    // Symbols inside a fatbin cannot be checked beforehand.
    let callee = compiler.compile(
        sample("callee.cu")
            .relocatable(true)
            .emit(rtc_compiler::Emit::Fatbin),
    );
    if !since(12, 4) {
        fails_with(callee, &["no nvFatbin"]);
        return;
    }
    let callee = callee.unwrap();
    let twice = Link::new()
        .source(sample("caller.cu"))
        .output("first", &callee)
        .output("second", &callee)
        .arch(ARCH);
    let folder = Folder::new();
    let _ = Compiler::builder()
        .no_workers()
        .cache_dir(folder.path("cache"))
        .build()
        .unwrap()
        .compile(&twice);
    let one_worker = with_workers()
        .jobs(1)
        .cache_dir(folder.path("cache"))
        .build()
        .unwrap();
    fails_with(
        one_worker.compile(&twice),
        &["Multiple definition of 'halve(float)' in 'second'"],
    );
    let next = Link::new()
        .source(sample("caller.cu"))
        .source(sample("callee.cu").lto(true))
        .source(sample("saxpy.cu"));
    assert_eq!(
        one_worker
            .compile(next.lto(true).arch(ARCH))
            .unwrap()
            .kernels(),
        ["apply", "saxpy"]
    );
    assert_eq!(one_worker.stats().workers_started, 2);
}

#[test]
fn workers_end_with_a_parent_that_is_killed() {
    if is_child() {
        panic!("{:?}", uncached().compile(endless()));
    }
    let mut parent = this_test_again().stdout(Stdio::null()).spawn().unwrap();
    let worker = busy_worker(parent.id());
    parent.kill().unwrap();
    parent.wait().unwrap();
    eventually("the worker ends", || !is_running(worker));
}

#[test]
fn an_installed_rtc_serves_and_an_impostor_does_not() {
    let folder = Folder::new();
    alone(
        |command| _ = command.env("PATH", folder.root()).env_remove("RTC_WORKER"),
        || {
            let installed = std::path::PathBuf::from(std::env::var_os("PATH").unwrap()).join("rtc");
            let uses_workers = || {
                let compiler = Compiler::builder().no_cache().build().unwrap();
                assert_eq!(stored(&compiler.compile(storing("", 5)).unwrap()), 5);
                compiler.uses_workers()
            };
            assert!(!uses_workers());
            for (program, serves) in [("/bin/echo".into(), false), (rtc_program(), true)] {
                let _ = std::fs::remove_file(&installed);
                std::os::unix::fs::symlink::<std::path::PathBuf, _>(program, &installed).unwrap();
                assert_eq!(uses_workers(), serves);
            }
            let named = Compiler::builder()
                .no_cache()
                .worker_program("/bin/echo")
                .build()
                .unwrap();
            fails_with(
                named.compile(storing("", 5)),
                &["/bin/echo", "init_workers"],
            );
        },
    );
}
