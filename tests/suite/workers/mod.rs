//! Worker processes.

mod before_main;

use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;
use std::process::{self, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use rtc_compiler::{Compiler, CompilerBuilder, Emit, ErrorKind, Link, Nvvm};
use rustix::process::Signal;

use crate::support::*;

#[test]
fn threads_share_the_pool_and_results_come_as_they_finish() {
    let compiler = uncached();
    thread::scope(|scope| {
        for value in 0..6 {
            let compiler = compiler.clone();
            scope.spawn(move || assert_eq!(value_of(&compiler, storing("", value)), value));
        }
    });
    assert!(compiler.uses_workers());
    assert!(compiler.stats().workers_started <= 2);

    let mut order = Vec::new();
    let mut results = Vec::new();
    compiler.compile_each([endless(), storing("", 1)], |index, result| {
        order.push(index);
        results.push(result);
        compiler.cancel();
    });
    assert_eq!(order, [1, 0]);
    let quick = results[0].as_ref().unwrap();
    assert_eq!(stored(quick), 1);
    let cancelled = results[1].as_ref().unwrap_err();
    assert_eq!(cancelled.kind(), ErrorKind::Cancelled);
}

#[test]
fn a_time_limit_fails_one_request_and_the_worker_is_replaced() {
    let compiler = with_workers().no_cache().jobs(1).build().unwrap();
    let too_slow = endless().timeout(Duration::from_millis(300));
    let results = compiler.compile_all([too_slow, storing("", 2)]);
    assert_eq!(results.len(), 2);
    let error = fails_with(results[0].as_ref(), &["k.cu", "time limit of 300ms"]);
    assert_eq!(error.kind(), ErrorKind::Timeout);
    let next = results[1].as_ref().unwrap();
    assert_eq!(stored(next), 2);
    assert_eq!(compiler.stats().workers_started, 2);
}

#[test]
fn a_time_limit_needs_workers() {
    let request = storing("", 1).timeout(Duration::from_secs(1));
    fails_with(in_process().compile(request), &["needs worker processes"]);
}

#[test]
fn a_crash_fails_one_request_with_its_cause() {
    alone(|_| (), kill_a_busy_worker_and_an_idle_one);
}

fn kill_a_busy_worker_and_an_idle_one() {
    let compiler = uncached();
    let result = thread::scope(|scope| {
        let compiling = scope.spawn(|| compiler.compile(endless()));
        signal(busy_worker(process::id()), Signal::ABORT);
        compiling.join().unwrap()
    });
    let error = fails_with(result, &["k.cu", "SIGABRT"]);
    assert_eq!(error.kind(), ErrorKind::Crash);
    assert_eq!(value_of(&compiler, storing("", 1)), 1);

    // A worker that dies while it is idle costs no request.
    let idle = children_of(process::id());
    assert_eq!(idle.len(), 1);
    assert!(signal(idle[0], Signal::KILL));
    assert_eq!(value_of(&compiler, storing("", 2)), 2);

    drop(compiler);
    let survivors = children_of(process::id());
    assert!(survivors.is_empty(), "{survivors:?}");
}

#[test]
fn ir_that_ends_the_process_ends_only_a_worker() {
    let compiler = uncached();
    let fatal = sine().replace("e-p:64:64:64", "e-p:63:7");
    let request = Nvvm::new("fatal.ll", fatal).arch(PTX_ARCH);
    let error = fails_with(compiler.compile(request), &["fatal.ll"]);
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
    let next = Nvvm::new("sine.ll", sine()).arch(PTX_ARCH);
    let output = compiler.compile(next).unwrap();
    assert_eq!(output.kernels(), ["sine"]);
    assert_eq!(compiler.stats().workers_started, 2);
}

#[test]
fn what_is_printed_only_on_stderr_becomes_an_error() {
    // The duplicate poisons nvJitLink in the process that links it.
    alone(
        |_| (),
        || link_a_duplicate_that_only_stderr_tells_of(with_workers()),
    );
}

fn link_a_duplicate_that_only_stderr_tells_of(with_workers: CompilerBuilder) {
    let compiler = uncached();
    let request = sample("callee.cu").arch(PTX_ARCH).relocatable(true);
    let callee = compiler.compile(request.emit(Emit::Fatbin));
    if !since(12, 4) {
        fails_with(callee, &["no nvFatbin"]);
        return;
    }
    let folder = Folder::new();
    // The symbols in a fatbin of this kind cannot be checked beforehand.
    let callee = folder.fatbin_for_later_link(callee.unwrap().image());
    if !since(12, 5) {
        fails_with(callee, &["nvFatbinAddReloc"]);
        return;
    }
    let callee = callee.unwrap();
    let twice = Link::new()
        .source(sample("caller.cu"))
        .image("first", &callee)
        .image("second", &callee)
        .arch(ARCH);
    let one_worker = with_workers
        .jobs(1)
        .cache_dir(folder.path("cache"))
        .build()
        .unwrap();
    fails_with(
        one_worker.compile(&twice),
        &["Multiple definition of 'halve(float)'"],
    );
    let next = Link::new()
        .source(sample("caller.cu"))
        .source(sample("callee.cu").lto(true))
        .source(sample("saxpy.cu"))
        .lto(true)
        .arch(ARCH);
    let output = one_worker.compile(next).unwrap();
    assert_eq!(output.kernels(), ["apply", "saxpy"]);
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
    through_the_loader(|| {
        let path = PathBuf::from(env::var_os("PATH").unwrap());
        let installed = path.join("rtc");
        assert!(!a_new_compiler_uses_workers());

        symlink("/bin/echo", &installed).unwrap();
        assert!(!a_new_compiler_uses_workers());

        fs::remove_file(&installed).unwrap();
        symlink(env::var_os(RTC_PROGRAM).unwrap(), &installed).unwrap();
        assert!(a_new_compiler_uses_workers());

        let named = Compiler::builder()
            .no_cache()
            .worker_program("/bin/echo")
            .build()
            .unwrap();
        let result = named.compile(storing("", 5));
        fails_with(result, &["/bin/echo", "init_workers"]);
    });
}

/// `rtc_program` starts from the running file, which is the loader in such a process.
const RTC_PROGRAM: &str = "RTC_TEST_RTC_PROGRAM";

/// Runs `body` in a process that cannot be its own worker, with an empty folder as its `PATH`.
#[track_caller]
fn through_the_loader(body: impl FnOnce()) {
    let folder = Folder::new();
    let set_up = |command: &mut Command| {
        let mappings = fs::read_to_string("/proc/self/maps").unwrap();
        let loader = mappings
            .split_whitespace()
            .find(|word| word.contains("/ld-"));
        let mut loader = Command::new(loader.unwrap());
        loader.arg(env::current_exe().unwrap());
        *command = this_test_through(loader);
        command.env("PATH", folder.root()).env_remove("RTC_WORKER");
        command.env(RTC_PROGRAM, rtc_program());
    };
    alone(set_up, body);
}

#[track_caller]
fn a_new_compiler_uses_workers() -> bool {
    let compiler = Compiler::builder().no_cache().build().unwrap();
    assert_eq!(value_of(&compiler, storing("", 5)), 5);
    compiler.uses_workers()
}

#[test]
fn a_worker_does_not_inherit_an_ignored_sigchld() {
    alone(
        |_| (),
        || {
            // SAFETY: the test is alone in its process, and waits for no child.
            unsafe { libc::signal(libc::SIGCHLD, libc::SIG_IGN) };
            let compiler = uncached();
            assert_eq!(value_of(&compiler, storing("", 1)), 1);
            let worker = children_of(process::id())[0];
            let status = fs::read_to_string(format!("/proc/{worker}/status")).unwrap();
            let mask = status
                .lines()
                .find_map(|line| line.strip_prefix("SigIgn:"))
                .unwrap();
            let ignored = u64::from_str_radix(mask.trim(), 16).unwrap();
            assert_eq!(ignored & 1 << (libc::SIGCHLD - 1), 0);
        },
    );
}

#[test]
fn runaway_recursion_ends_a_worker_even_with_no_limit_on_the_stack() {
    // A worker enters its job's folder on the thread that runs the job. The recursion gives up at
    // 1 GiB, so that a stack with no bound fails the test rather than the machine.
    const RECURSES: &str = "
        static int descend(int depth) {
            volatile char frame[1024];
            frame[0] = 0;
            return depth == 0 ? 0 : descend(depth - 1) + frame[0];
        }
        int chdir(const char* path) { return descend(1 << 20); }";
    let folder = Folder::with_samples(&["saxpy.cu"]);
    let mut command = folder.command("compile saxpy.cu --arch 80 --message-format json");
    command.env("LD_PRELOAD", folder.shared_library("recurses.so", RECURSES));
    let records = run(with_unlimited_stack(&mut command), 1).json_lines();
    assert_eq!(records.last().unwrap()["kind"], "crash");
}

/// A made-up worker that creates `stalled` once it has stopped cooperating. If it is still alive long
/// after that, it creates `not-stopped` and ends, so that a failing test does not hang.
fn stalling_worker(folder: &Folder, before_stalling: &str) -> PathBuf {
    let script = format!(
        "#!/bin/sh\n\
         PATH=/usr/bin:/bin\n\
         cd '{}'\n\
         {before_stalling}\n\
         touch stalled\n\
         for _ in $(seq 200); do sleep 0.1; done\n\
         touch not-stopped\n",
        folder.root().display()
    );
    let program = folder.write("rtc", script);
    fs::set_permissions(&program, fs::Permissions::from_mode(0o700)).unwrap();
    program
}

/// Checks that a deadline, and then a cancellation, each stop the [`stalling_worker`] in `folder`.
fn assert_stalled_worker_is_stopped(folder: &Folder, compiler: &Compiler) {
    // The order has to be larger than a socket's buffer.
    let request = storing(&format!("// {}", "x".repeat(1 << 20)), 1);
    let stalled = folder.path("stalled");

    // On a busy machine, a deadline may pass before the worker has stalled.
    let mut allowed = Duration::from_millis(200);
    while !stalled.exists() {
        let result = compiler.compile(request.clone().deadline(Instant::now() + allowed));
        let error = fails_with(result, &["the deadline passed"]);
        assert_eq!(error.kind(), ErrorKind::Timeout);
        allowed *= 2;
    }
    assert!(!folder.path("not-stopped").exists(), "by the deadline");

    fs::remove_file(&stalled).unwrap();
    let result = thread::scope(|scope| {
        let compiling = scope.spawn(|| compiler.compile(&request));
        eventually("the worker stalls", || stalled.exists());
        compiler.cancel();
        compiling.join().unwrap()
    });
    assert_eq!(result.unwrap_err().kind(), ErrorKind::Cancelled);
    assert!(!folder.path("not-stopped").exists(), "by the cancellation");
}

/// It runs alone, because a script cannot be started while another test's fork holds it open.
fn assert_named_worker_is_stopped(before_stalling: &str) {
    alone(
        |_| (),
        || {
            let folder = Folder::new();
            let program = stalling_worker(&folder, before_stalling);
            let builder = Compiler::builder().no_cache().worker_program(program);
            assert_stalled_worker_is_stopped(&folder, &builder.build().unwrap());
        },
    );
}

#[test]
fn a_worker_that_never_greets_is_stopped() {
    assert_named_worker_is_stopped("");
}

#[test]
fn a_worker_that_never_reads_its_order_is_stopped() {
    // A real worker greets for it, but gets no order. The one byte shows that the write has begun.
    assert_named_worker_is_stopped(&format!(
        "mkfifo silent.$$\n'{}' \"$@\" <>silent.$$ &\nhead -c 1 >/dev/null",
        rtc_program().display()
    ));
}

#[test]
fn an_installed_rtc_that_never_greets_is_stopped() {
    through_the_loader(|| {
        let folder = Folder::new();
        let installed = PathBuf::from(env::var_os("PATH").unwrap()).join("rtc");
        symlink(stalling_worker(&folder, ""), installed).unwrap();
        let compiler = Compiler::builder().no_cache().build().unwrap();
        assert_stalled_worker_is_stopped(&folder, &compiler);
    });
}
