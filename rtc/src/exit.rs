//! Lets a process end while another thread is inside a library.
//!
//! `exit` runs the library's static destructors, which crashes a compile in progress. So an exit
//! handler that runs before them stops new calls and waits for the running ones.

use std::cell::Cell;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};

static RUNNING: AtomicUsize = AtomicUsize::new(0);
static CLOSED: AtomicBool = AtomicBool::new(false);

thread_local! {
    /// The thread that runs the exit handlers may go on calling.
    static EXITING: Cell<bool> = const { Cell::new(false) };
}

pub(crate) fn this_thread_is_exiting() -> bool {
    EXITING.get()
}

pub(crate) fn set_this_thread_is_exiting(exiting: bool) {
    EXITING.set(exiting);
}

/// A call into a library, for as long as it lasts.
pub(crate) struct Running(());

impl Running {
    pub(crate) fn enter() -> Self {
        RUNNING.fetch_add(1, SeqCst);
        if CLOSED.load(SeqCst) && !EXITING.get() {
            RUNNING.fetch_sub(1, SeqCst);
            loop {
                std::thread::park();
            }
        }
        Self(())
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        RUNNING.fetch_sub(1, SeqCst);
    }
}

/// Covers an exit from a thread other than the main one, once a compile has added its destructors.
pub(crate) fn note_finished_compile() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        static ONCE: std::sync::Once = std::sync::Once::new();
        ONCE.call_once(|| drop(glibc::AddsHandlerWhenDropped));
    }
}

/// Windows ends the other threads before any destructor runs, and needs none of this.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod glibc {
    use std::ffi::{c_int, c_void};
    use std::time::{Duration, Instant};

    use super::{CLOSED, EXITING, RUNNING, SeqCst};

    const PATIENCE: Duration = Duration::from_secs(5);

    unsafe extern "C" {
        safe fn atexit(handler: extern "C" fn()) -> c_int;
        fn on_exit(handler: extern "C" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
        fn fflush(stream: *mut c_void) -> c_int;
        safe fn _exit(status: c_int) -> !;
    }

    /// Exit handlers run newest first, and the libraries add theirs in the middle of a compile.
    /// Only the exiting thread's thread-local destructors run earlier, so ours is added from one.
    pub(super) struct AddsHandlerWhenDropped;

    impl Drop for AddsHandlerWhenDropped {
        fn drop(&mut self) {
            atexit(wait_for_calls);
        }
    }

    thread_local! {
        static ON_MAIN_THREAD: AddsHandlerWhenDropped = const { AddsHandlerWhenDropped };
    }

    // SAFETY: the section holds pointers to functions that run before `main`, on its thread, and
    // this one only touches a thread-local.
    #[unsafe(link_section = ".init_array")]
    #[used]
    static BEFORE_MAIN: extern "C" fn() = {
        extern "C" fn arm() {
            let _ = ON_MAIN_THREAD.try_with(|_| ());
        }
        arm
    };

    extern "C" fn wait_for_calls() {
        EXITING.set(true);
        CLOSED.store(true, SeqCst);
        let start = Instant::now();
        while RUNNING.load(SeqCst) > 0 {
            if start.elapsed() > PATIENCE {
                // SAFETY: the handler ignores its argument. Added now, it is the next to run.
                unsafe { on_exit(skip_destructors, std::ptr::null_mut()) };
                return;
            }
            std::thread::sleep(Duration::from_millis(1));
        }
    }

    extern "C" fn skip_destructors(status: c_int, _: *mut c_void) {
        // SAFETY: null means every open stream.
        unsafe { fflush(std::ptr::null_mut()) };
        _exit(status)
    }
}
