//! The worker's side.

use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::Duration;
use std::{env, thread};

use rtc::nvfatbin::NvFatbin;
use rtc::nvjitlink::NvJitLink;
use rtc::nvrtc::Nvrtc;

use super::loans::ParentsCores;
use super::protocol::{self, Message, Order, Reply};
use crate::backends::Session;
use crate::util::files;
use crate::util::scratch;

/// An idle worker leaves, and gives its memory back. The next request starts another.
const IDLE_TIMEOUT: Duration = Duration::from_secs(60);
/// So does one that has grown past this.
const RESIDENT_LIMIT_KIB: u64 = 1536 << 10;
/// Jobs have a thread of their own, because the main thread's stack may have no limit. Runaway
/// recursion in a library would then take all the memory there is.
const STACK_BYTES: usize = 64 << 20;

/// This path stays right when an upgrade replaces or removes the file. Under an emulator such as qemu it is the
/// emulated program, whereas `/proc/PID/exe` would be the emulator.
pub(super) const RUNNING_PROGRAM: &str = "/proc/self/exe";

static SERVES_IN_MAIN: AtomicBool = AtomicBool::new(false);

/// Lets this program serve as its own worker where it cannot do so unasked. Call it first in `main`.
/// A library must leave that call to its users.
///
/// On Linux with glibc, a program that has this crate in its executable needs no call. Its workers
/// start from a constructor, and never reach `main`. The call is needed on other platforms, if this
/// crate is in a shared library of the program's, and if the program's global allocator works only after a
/// constructor has run. Do not call it in a program that is set-uid or has file capabilities, since whoever can
/// start a worker can run code in it.
///
/// ```no_run
/// fn main() -> rtc_compiler::Result<()> {
///     rtc_compiler::init_workers();
///     assert!(rtc_compiler::Compiler::new()?.uses_workers());
///     Ok(())
/// }
/// ```
///
/// After the call, a [`Compiler`](crate::Compiler) starts the program again with the one argument
/// `--rtc-worker`, and in that process this function does the compiling and never returns. Anything
/// before it in `main` runs in each worker too.
pub fn init_workers() {
    if env::args_os()
        .nth(1)
        .is_some_and(|argument| argument == protocol::ARGUMENT)
    {
        serve_if_configured();
    }
    SERVES_IN_MAIN.store(true, Ordering::Relaxed);
}

/// This program, if it has called [`init_workers`].
pub(super) fn program_that_serves_in_main() -> Option<PathBuf> {
    if !SERVES_IN_MAIN.load(Ordering::Relaxed) {
        return None;
    }
    let running = Path::new(RUNNING_PROGRAM);
    if cfg!(target_os = "linux") && running.exists() {
        return Some(running.to_owned());
    }
    env::current_exe().ok()
}

/// This program, if its constructor can serve.
pub(super) fn program_that_serves_before_main() -> Option<PathBuf> {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    if super::before_main::can_serve() {
        return Some(RUNNING_PROGRAM.into());
    }
    None
}

/// Returns only if the variables that a parent sets are missing. A worker's own children inherit them,
/// so the caller checks the argument first.
pub(super) fn serve_if_configured() {
    if let Ok(marker) = env::var(protocol::MARKER_VARIABLE)
        && let Some(scratch) = env::var_os(protocol::SCRATCH_VARIABLE)
    {
        serve(&marker, scratch.as_ref());
    }
}

fn serve(marker: &str, scratch: &Path) -> ! {
    #[cfg(unix)]
    reset_inherited_settings();
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        keep_freed_memory();
        skip_destructors_on_exit();
    }
    let (order_sender, orders) = mpsc::channel();
    let (loan_sender, loans) = mpsc::channel();
    thread::scope(|scope| {
        #[cfg(unix)]
        watch_parent(scope, scratch);
        let started = thread::Builder::new()
            .name("rtc-jobs".into())
            .stack_size(STACK_BYTES)
            .spawn_scoped(scope, || {
                // A panic must end the process too, or the parent would wait for its answer.
                let _ = catch_unwind(AssertUnwindSafe(|| {
                    run_jobs(marker, orders, loans, scratch)
                }));
                leave(scratch)
            });
        match started {
            Ok(_) => read_messages(marker, &order_sender, &loan_sender),
            Err(error) => eprintln!("cannot start a thread to compile on: {error}"),
        }
        leave(scratch)
    })
}

/// Returns when the worker should end.
fn run_jobs(
    marker: &str,
    orders: Receiver<Order>,
    loans: Receiver<bool>,
    scratch: &Path,
) -> io::Result<()> {
    let send = |reply: &Reply| {
        let mut stdout = io::stdout().lock();
        stdout.write_all(&protocol::frame(marker, reply))?;
        stdout.flush()
    };
    send(&greeting())?;
    let session = Session::of_worker(scratch.to_owned());
    let cores = ParentsCores {
        send: &send,
        answers: loans.into(),
    };
    while let Ok(order) = orders.recv_timeout(IDLE_TIMEOUT) {
        send(&Reply::Taken)?;
        if let Some(folder) = order.current_dir {
            let _ = env::set_current_dir(folder);
        }
        let outcome = Box::new(order.job.run(&session, &cores).into());
        send(&Reply::Finished {
            id: order.id,
            outcome,
        })?;
        let resident_kib = files::number_after("/proc/self/status".as_ref(), "VmRSS:");
        if resident_kib.is_some_and(|size| size > RESIDENT_LIMIT_KIB) {
            break;
        }
    }
    Ok(())
}

fn greeting() -> Reply {
    let mut fingerprints = Vec::new();
    for build in [
        Nvrtc::BUILD_INFO,
        NvJitLink::BUILD_INFO,
        NvFatbin::BUILD_INFO,
    ] {
        fingerprints.extend(build.fingerprint.map(str::to_owned));
    }
    Reply::Hello {
        version: protocol::version(),
        fingerprints,
    }
}

/// Standard input ends when the parent does, however it ends, and even during a compile.
fn read_messages(marker: &str, orders: &Sender<Order>, loans: &Sender<bool>) {
    let mut stdin = io::stdin().lock();
    while let Some(message) = protocol::read_frame(marker, &mut stdin).value {
        let is_taken = match message {
            Message::Order(order) => orders.send(*order).is_ok(),
            Message::Loan(is_lent) => loans.send(is_lent).is_ok(),
        };
        if !is_taken {
            break;
        }
    }
}

#[cfg(unix)]
#[allow(unsafe_code)]
fn reset_inherited_settings() {
    use rustix::process::{Resource, getrlimit, setrlimit};

    // A crash is reported to the parent, and should leave no core file.
    let mut core_limit = getrlimit(Resource::Core);
    core_limit.current = Some(0);
    let _ = setrlimit(Resource::Core, core_limit);

    // An OpenCL driver waits for the linker that it starts, which fails while this signal is ignored.
    // SAFETY: the default action runs none of this program's code.
    unsafe { libc::signal(libc::SIGCHLD, libc::SIG_DFL) };

    // A write to a parent that has ended must fail, so that the worker lives to remove its folder. Rust
    // arranges that only on the way to `main`.
    // SAFETY: an ignored signal runs none of this program's code.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_IGN) };
}

/// Some inputs make a library call `exit`. That would run the host's destructors, though its constructors
/// may not have run.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[allow(unsafe_code)]
fn skip_destructors_on_exit() {
    use std::ffi::{c_int, c_void};
    use std::ptr;

    unsafe extern "C" {
        fn on_exit(handler: extern "C" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
    }

    extern "C" fn exit_at_once(status: c_int, _: *mut c_void) {
        // SAFETY: null means every open stream, and nothing runs after `_exit`.
        unsafe {
            libc::fflush(ptr::null_mut());
            libc::_exit(status)
        }
    }

    // SAFETY: the handler ignores its argument.
    unsafe { on_exit(exit_at_once, ptr::null_mut()) };
}

/// glibc would give some 10 MB back to the system after each compile, and faulting those pages in again
/// costs a small kernel a tenth of its time.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[allow(unsafe_code)]
fn keep_freed_memory() {
    const KEPT_BYTES: i32 = 32 << 20;

    for setting in [libc::M_TRIM_THRESHOLD, libc::M_MMAP_THRESHOLD] {
        // SAFETY: these settings change only when memory is returned, and may be made at any time.
        unsafe { libc::mallopt(setting, KEPT_BYTES) };
    }
}

/// A child that the parent forked would hold standard input open, so watch for adoption as well.
#[cfg(unix)]
fn watch_parent<'scope>(scope: &'scope thread::Scope<'scope, '_>, scratch: &'scope Path) {
    use rustix::process::getppid;

    let parent = getppid();
    scope.spawn(move || {
        while getppid() == parent {
            thread::sleep(Duration::from_secs(1));
        }
        leave(scratch)
    });
}

/// Ends at once, since exit handlers would wait for a compile that may never end.
fn leave(scratch: &Path) -> ! {
    // A compile may be adding a file meanwhile.
    for _ in 0..3 {
        if scratch::remove(scratch).is_ok() || !scratch.exists() {
            break;
        }
    }
    #[cfg(unix)]
    let _ = rustix::process::kill_process(rustix::process::getpid(), rustix::process::Signal::KILL);
    std::process::exit(1)
}
