//! The worker's side.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;
use std::time::Duration;
use std::{env, thread};

use rtc::nvfatbin::NvFatbin;
use rtc::nvjitlink::NvJitLink;
use rtc::nvrtc::Nvrtc;

use super::protocol::{self, Order, Reply};
use crate::backend::Session;

/// An idle worker leaves, and gives its memory back. The next request starts another.
const IDLE: Duration = Duration::from_secs(60);
/// So does one that has grown past this.
const RESIDENT_KIB: u64 = 1536 << 10;

static CAN_SERVE: AtomicBool = AtomicBool::new(false);

/// Lets this program serve as its own worker. Call it first in `main`.
///
/// ```no_run
/// fn main() -> rtc_compiler::Result<()> {
///     rtc_compiler::init_workers();
///     assert!(rtc_compiler::Compiler::new()?.uses_workers());
///     Ok(())
/// }
/// ```
///
/// A [`Compiler`](crate::Compiler) then starts the program again, with the one argument
/// `--rtc-worker`, and in that process this function does the compiling and never returns. Anything
/// before it in `main` runs in each worker too.
pub fn init_workers() {
    let is_worker = env::args_os()
        .nth(1)
        .is_some_and(|argument| argument == protocol::ARGUMENT);
    match (
        env::var(protocol::MARKER_VARIABLE),
        env::var_os(protocol::SCRATCH_VARIABLE),
    ) {
        (Ok(marker), Some(scratch)) if is_worker => serve(&marker, scratch.as_ref()),
        _ => CAN_SERVE.store(true, Ordering::Relaxed),
    }
}

pub(super) fn own_program() -> Option<PathBuf> {
    if !CAN_SERVE.load(Ordering::Relaxed) {
        return None;
    }
    // This path stays right when an upgrade replaces or removes the file.
    let running = PathBuf::from(format!("/proc/{}/exe", std::process::id()));
    if running.exists() {
        Some(running)
    } else {
        env::current_exe().ok()
    }
}

fn serve(marker: &str, scratch: &Path) -> ! {
    let send = |reply: &Reply| {
        let mut stdout = std::io::stdout().lock();
        if stdout
            .write_all(&protocol::frame(marker, reply))
            .and_then(|()| stdout.flush())
            .is_err()
        {
            leave(scratch);
        }
    };
    let (sender, orders) = mpsc::channel::<Order>();
    thread::scope(|scope| {
        // Standard input ends when the parent does, however it ends, and even during a compile.
        scope.spawn(move || {
            let mut stdin = std::io::stdin().lock();
            while protocol::read_frame(marker, &mut stdin)
                .1
                .is_some_and(|order| sender.send(order).is_ok())
            {}
            leave(scratch)
        });
        #[cfg(unix)]
        watch_parent(scope, scratch);

        let builds = [
            Nvrtc::BUILD_INFO,
            NvJitLink::BUILD_INFO,
            NvFatbin::BUILD_INFO,
        ];
        let fingerprints = builds
            .iter()
            .filter_map(|build| build.fingerprint)
            .map(str::to_owned)
            .collect();
        send(&Reply::Hello {
            version: protocol::VERSION.to_owned(),
            fingerprints,
        });
        let session = Session::new(scratch.to_owned());
        while let Ok(order) = orders.recv_timeout(IDLE) {
            send(&Reply::Taken);
            order
                .current_dir
                .iter()
                .for_each(|folder| drop(env::set_current_dir(folder)));
            // Unwinding would wait for the threads above for ever.
            let outcome = std::panic::catch_unwind(|| session.run(&order.job))
                .unwrap_or_else(|_| leave(scratch));
            send(&outcome.map_or_else(
                |error| Reply::Failed {
                    kind: error.kind,
                    message: error.message,
                    log: error.log,
                },
                Reply::Done,
            ));
            if resident_kib().is_some_and(|size| size > RESIDENT_KIB) {
                break;
            }
        }
        leave(scratch)
    })
}

/// A child that the parent forked would hold standard input open, so watch for adoption as well.
/// A crash is reported to the parent, and should leave no core file either.
#[cfg(unix)]
fn watch_parent<'scope>(scope: &'scope thread::Scope<'scope, '_>, scratch: &'scope Path) {
    use rustix::process::{Resource, Rlimit, getppid, getrlimit, setrlimit};
    let _ = setrlimit(
        Resource::Core,
        Rlimit {
            current: Some(0),
            ..getrlimit(Resource::Core)
        },
    );
    let parent = getppid();
    scope.spawn(move || {
        while getppid() == parent {
            thread::sleep(Duration::from_secs(1));
        }
        leave(scratch)
    });
}

fn resident_kib() -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    status
        .split_once("VmRSS:")?
        .1
        .split_whitespace()
        .next()?
        .parse()
        .ok()
}

/// Ends at once, since exit handlers would wait for a compile that may never end.
fn leave(scratch: &Path) -> ! {
    // A compile may be adding a file meanwhile.
    let _ = (0..3).find(|_| std::fs::remove_dir_all(scratch).is_ok() || !scratch.exists());
    #[cfg(unix)]
    let _ = rustix::process::kill_process(rustix::process::getpid(), rustix::process::Signal::KILL);
    std::process::exit(1)
}
