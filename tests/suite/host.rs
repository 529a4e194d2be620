//! The calling process stays as it was, and can end at any time.

use std::ffi::CStr;
use std::process::Stdio;
use std::sync::{Mutex, mpsc};
use std::time::Duration;
use std::{fs, ptr, thread};

use rtc::nvjitlink::Linker;
use rtc::nvrtc::Program;
use rtc_compiler::{Link, Nvvm};
use rustix::process::{Resource, Signal, getrlimit};

use crate::support::*;

fn state() -> (impl PartialEq + std::fmt::Debug, String) {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let handlers = [
        libc::SIGINT,
        libc::SIGTERM,
        libc::SIGSEGV,
        libc::SIGPIPE,
        libc::SIGCHLD,
    ]
    .map(|signal| {
        // SAFETY: zeros are a valid `sigaction`, and a null new action only reads the current one.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, ptr::null(), &mut action);
            action.sa_sigaction
        }
    });
    let streams =
        [0, 1, 2].map(|descriptor| fs::read_link(format!("/proc/self/fd/{descriptor}")).unwrap());
    let mask = status
        .lines()
        .find(|line| line.starts_with("Umask"))
        .map(str::to_owned);
    // SAFETY: a null name only reads the locale, and no other thread is changing it.
    let locale = unsafe { CStr::from_ptr(libc::setlocale(libc::LC_ALL, ptr::null())) };
    (
        (
            getrlimit(Resource::Stack),
            handlers,
            streams,
            mask,
            std::env::current_dir().unwrap(),
        ),
        locale.to_string_lossy().into_owned(),
    )
}

#[test]
fn compiling_changes_nothing_in_the_process_and_prints_nothing() {
    if !is_child() {
        let ran = run(this_test_again().env("LC_ALL", "C.UTF-8"), 0);
        assert!(
            ran.stdout.contains("<>") && ran.stderr.is_empty(),
            "{}{}",
            ran.stdout,
            ran.stderr
        );
        return;
    }
    print!("<");
    for compiler in [uncached(), in_process()] {
        let before = state();
        compiler.compile(sample("half_scale.cu")).unwrap();
        compiler
            .compile(sample("warning_and_error.cu"))
            .unwrap_err();
        compiler
            .compile(Nvvm::new("sine.ll", sine()).arch(PTX_ARCH))
            .unwrap();
        let link = Link::new()
            .source(sample("caller.cu"))
            .source(sample("callee.cu"))
            .arch(ARCH);
        assert!(compiler.compile(link).is_ok() || !since(12, 0));
        let after = state();
        assert_eq!(after.0, before.0);
        // In this process, NVRTC 11.8 sets the locale.
        assert!(
            after.1 == before.1 || !(compiler.uses_workers() || since(12, 0)),
            "{} became {}",
            before.1,
            after.1
        );
    }
    println!(">");
}

/// Leaves `main` with threads inside NVRTC.
fn leave_main_during(request: fn() -> rtc_compiler::Cuda, rounds: u64) {
    if !is_child() {
        for round in 0..rounds {
            assert_eq!(
                run(this_test_again().env("DELAY", (round * 17).to_string()), 0).stderr,
                ""
            );
        }
        return;
    }
    for _ in 0..2 {
        thread::spawn(move || {
            let error = loop {
                if let Err(error) = in_process().compile(request()) {
                    break error;
                }
            };
            assert_has(error, &["the process is exiting"]);
        });
    }
    thread::sleep(Duration::from_millis(
        std::env::var("DELAY").unwrap().parse::<u64>().unwrap() + 300 / rounds,
    ));
}

#[test]
fn leaving_main_during_a_compile_is_clean() {
    leave_main_during(|| sample("half_scale.cu"), 12);
}

#[test]
fn leaving_main_does_not_wait_for_an_endless_compile() {
    leave_main_during(endless, 1);
}

/// The thread that an exit handler wakes and joins, as one that shuts a thread pool down would.
static POOL: Mutex<Option<(mpsc::Sender<()>, thread::JoinHandle<()>)>> = Mutex::new(None);

extern "C" fn join_pool() {
    let (wake, thread) = POOL.lock().unwrap().take().unwrap();
    wake.send(()).unwrap();
    thread.join().unwrap();
    println!("the pool was joined");
}

#[test]
fn an_exit_handler_can_join_a_thread_that_drops_and_calls() {
    if !is_child() {
        let mut child = this_test_again().stdout(Stdio::piped()).spawn().unwrap();
        eventually("the child exits", || child.try_wait().unwrap().is_some());
        let output = child.wait_with_output().unwrap();
        assert_eq!(output.status.code(), Some(0));
        assert_has(
            String::from_utf8_lossy(&output.stdout),
            &["the pool was joined"],
        );
        return;
    }
    // SAFETY: the handler takes nothing and returns nothing.
    assert_eq!(unsafe { libc::atexit(join_pool) }, 0);
    let library = nvrtc();
    let compiled = thin("saxpy.cu", &[]);
    let program = Program::new(&library, source("saxpy.cu"), None, &[]).unwrap();
    let linker = crate::linkers::nvjitlink().map(|library| Linker::new(&library, &["-arch=sm_80"]));
    let (wake, woken) = mpsc::channel();
    let thread = thread::spawn(move || {
        woken.recv().unwrap();
        drop(compiled);
        drop(linker);
        fails_with(library.version(), &["the process is exiting"]);
        fails_with(program.compile(&[]), &["the process is exiting"]);
    });
    *POOL.lock().unwrap() = Some((wake, thread));
}

#[test]
fn ctrl_c_leaves_no_worker_and_no_file() {
    let folder = Folder::new();
    folder.write("heavy.h", format!("/*{}*/", " padding\n".repeat(240_000)));
    let slow: String = (0..2000)
        .map(|index| format!("__global__ void f{index}(float* v) {{ *v = sinf(*v); }}\n"))
        .collect();
    for name in ["a.cu", "b.cu", "c.cu"] {
        folder.write(name, format!("#include \"heavy.h\"\n{slow}"));
    }
    fs::create_dir(folder.path("tmp")).unwrap();
    for ending in [Signal::INT, Signal::TERM, Signal::KILL] {
        let mut command = folder.command("compile a.cu b.cu c.cu -j 1 --arch 80 --out-dir out");
        let mut rtc = command
            .env("TMPDIR", folder.path("tmp"))
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let worker = busy_worker(rtc.id());
        eventually("a header is precompiled", || {
            !since(12, 8) || !files_under(&folder.path("tmp"), ".pch").is_empty()
        });
        signal(rtc.id(), ending);
        assert_eq!(
            rtc.wait().unwrap().code(),
            (ending != Signal::KILL).then_some(130)
        );
        eventually("the worker ends", || !is_running(worker));
        assert!(
            folder.path("tmp").read_dir().unwrap().next().is_none() && !folder.path("out").exists()
        );
        assert!(ending == Signal::KILL || files_under(&folder.path("cache"), ".part").is_empty());
    }
}
