//! The calling process stays as it was, and can end at any time.

use std::ffi::CStr;
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::{Mutex, mpsc};
use std::time::Duration;
use std::{env, fs, mem, ptr, thread};

use rtc::nvjitlink::Linker;
use rtc::nvrtc::Program;
use rtc_compiler::{Cuda, Link, Nvvm};
use rustix::process::{Resource, Rlimit, Signal, getrlimit};

use crate::samples::can_link;
use crate::support::*;

/// The settings that belong to the whole process.
struct ProcessState {
    stack_limit: Rlimit,
    signal_handlers: [libc::sighandler_t; 5],
    standard_streams: [PathBuf; 3],
    umask: Option<String>,
    current_dir: PathBuf,
    locale: String,
}

impl ProcessState {
    fn now() -> Self {
        let signals = [
            libc::SIGINT,
            libc::SIGTERM,
            libc::SIGSEGV,
            libc::SIGPIPE,
            libc::SIGCHLD,
        ];
        let status = fs::read_to_string("/proc/self/status").unwrap();
        let umask = status.lines().find(|line| line.starts_with("Umask"));
        // SAFETY: a null name only reads the locale, and no other thread is changing it.
        let locale = unsafe { CStr::from_ptr(libc::setlocale(libc::LC_ALL, ptr::null())) };
        Self {
            stack_limit: getrlimit(Resource::Stack),
            signal_handlers: signals.map(handler_of),
            standard_streams: [0, 1, 2].map(file_behind),
            umask: umask.map(str::to_owned),
            current_dir: env::current_dir().unwrap(),
            locale: locale.to_string_lossy().into_owned(),
        }
    }
}

fn handler_of(signal: libc::c_int) -> libc::sighandler_t {
    // SAFETY: zeros are a valid `sigaction`.
    let mut action: libc::sigaction = unsafe { mem::zeroed() };
    // SAFETY: a null new action only reads the current one.
    let status = unsafe { libc::sigaction(signal, ptr::null(), &mut action) };
    assert_eq!(status, 0);
    action.sa_sigaction
}

fn file_behind(descriptor: u32) -> PathBuf {
    fs::read_link(format!("/proc/self/fd/{descriptor}")).unwrap()
}

#[test]
fn compiling_changes_nothing_in_the_process_and_prints_nothing() {
    if !is_child() {
        let ran = run(this_test_again().env("LC_ALL", "C.UTF-8"), 0);
        // The test harness prints too, so the child puts brackets around its compiles.
        assert_has(ran.stdout, &["<>"]);
        assert_eq!(ran.stderr, "");
        return;
    }
    print!("<");
    for compiler in [uncached(), in_process()] {
        let before = ProcessState::now();
        compiler.compile(sample("half_scale.cu")).unwrap();
        compiler
            .compile(sample("warning_and_error.cu"))
            .unwrap_err();
        let ir = Nvvm::new("sine.ll", sine()).arch(PTX_ARCH);
        compiler.compile(ir).unwrap();
        let link = Link::new()
            .source(sample("caller.cu"))
            .source(sample("callee.cu"))
            .arch(ARCH);
        if can_link(&compiler) {
            compiler.compile(link).unwrap();
        }

        let after = ProcessState::now();
        assert_eq!(after.stack_limit, before.stack_limit);
        assert_eq!(after.signal_handlers, before.signal_handlers);
        assert_eq!(after.standard_streams, before.standard_streams);
        assert_eq!(after.umask, before.umask);
        assert_eq!(after.current_dir, before.current_dir);
        // NVRTC 11.8 sets the locale of the process that it runs in.
        if compiler.uses_workers() || since(12, 0) {
            assert_eq!(after.locale, before.locale);
        }
    }
    println!(">");
}

/// Leaves `main` with threads inside NVRTC.
fn leave_main_during(request: fn() -> Cuda, rounds: u64) {
    if !is_child() {
        for round in 0..rounds {
            let delay_ms = round * 17;
            let ran = run(this_test_again().env("DELAY_MS", delay_ms.to_string()), 0);
            assert_has(ran.stdout, &["1 passed"]);
            assert_eq!(ran.stderr, "");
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
    eventually("a compile begins", || is_compiling(std::process::id()));
    // Each round leaves at another point of the compiles.
    let delay_ms = env::var("DELAY_MS").unwrap().parse().unwrap();
    thread::sleep(Duration::from_millis(delay_ms));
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
    let status = unsafe { libc::atexit(join_pool) };
    assert_eq!(status, 0);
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
    folder.write(
        "marked.h",
        "\u{feff}// NVRTC cannot read a byte order mark.",
    );
    let mut slow = "#include \"marked.h\"\n".to_owned();
    for index in 0..2000 {
        slow += &format!("__global__ void f{index}(float* v) {{ *v = sinf(*v); }}\n");
    }
    for name in ["a.cu", "b.cu", "c.cu"] {
        folder.write(name, &slow);
    }
    let temporary = folder.path("tmp");
    fs::create_dir(&temporary).unwrap();

    for ending in [Signal::INT, Signal::TERM, Signal::KILL] {
        let mut command = folder.command("compile a.cu b.cu c.cu -j 1 --arch 80 --out-dir out");
        command.env("TMPDIR", &temporary).stderr(Stdio::null());
        let mut rtc = command.spawn().unwrap();
        let worker = busy_worker(rtc.id());
        eventually("the header is copied", || {
            !files_under(&temporary, "marked.h").is_empty()
        });
        assert!(signal(rtc.id(), ending));
        let status = rtc.wait().unwrap();
        eventually("the worker ends", || !is_running(worker));

        assert_eq!(temporary.read_dir().unwrap().count(), 0, "{ending:?}");
        assert_eq!(
            folder.path("out").read_dir().unwrap().count(),
            0,
            "{ending:?}"
        );
        if ending == Signal::KILL {
            assert_eq!(status.code(), None);
        } else {
            assert_eq!(status.code(), Some(130));
            let partial_files = files_under(&folder.path("cache"), ".part");
            assert!(partial_files.is_empty(), "{partial_files:?}");
        }
    }
}
