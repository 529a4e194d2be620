//! Lets a process end while another thread is inside a library.
//!
//! `exit` runs the libraries' static destructors, which crashes a compile in progress. So an exit
//! handler that runs before them refuses new calls, and waits for the running ones.
//!
//! A refused destructor leaks its handle. The inputs that the handle points to can still be freed,
//! because the compilers and nvJitLink read them only during a call.
//!
//! A child that was forked during a call inherits the count. Its exit times out and skips the
//! destructors, which is right, since its copy of the library was left in the middle of that call.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use crate::{Error, Result};

static RUNNING_CALLS: AtomicUsize = AtomicUsize::new(0);
static IS_EXITING: AtomicBool = AtomicBool::new(false);

/// A call into a library. It counts as running until this is dropped.
pub(crate) struct RunningCall(());

impl RunningCall {
    pub(crate) fn begin() -> Result<Self> {
        // The call is counted before the flag is read, and the exit handler does the reverse, so
        // at least one of the two sees the other.
        RUNNING_CALLS.fetch_add(1, SeqCst);
        let call = Self(());
        if IS_EXITING.load(SeqCst) {
            return Err(Error::Exiting);
        }
        Ok(call)
    }
}

impl Drop for RunningCall {
    fn drop(&mut self) {
        RUNNING_CALLS.fetch_sub(1, SeqCst);
    }
}

/// Registers the exit handler after the first compile, for an `exit` on a thread other than the main
/// one. NVRTC registers its destructors while it compiles, and handlers run newest first, so ours has
/// to be registered later than those.
pub(crate) fn register_handler_after_compile() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    {
        static ONCE: std::sync::Once = std::sync::Once::new();
        ONCE.call_once(glibc::register_handler);
    }
}

/// Windows ends the other threads before any destructor runs, and needs none of this.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod glibc {
    use std::ffi::{c_int, c_void};
    use std::time::{Duration, Instant};
    use std::{ptr, thread};

    use super::{IS_EXITING, RUNNING_CALLS, SeqCst};

    /// How long an exit waits for running calls.
    const EXIT_TIMEOUT: Duration = Duration::from_secs(5);

    unsafe extern "C" {
        safe fn atexit(handler: extern "C" fn()) -> c_int;
        fn on_exit(handler: extern "C" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
        fn fflush(stream: *mut c_void) -> c_int;
        safe fn _exit(status: c_int) -> !;
    }

    pub(super) fn register_handler() {
        atexit(wait_for_running_calls);
    }

    /// Registers the exit handler at the last moment, so that it is the first to run even if a
    /// compile has just registered destructors. `exit` drops the thread-local values of its own
    /// thread before it runs any handler.
    struct RegistersHandlerOnDrop;

    impl Drop for RegistersHandlerOnDrop {
        fn drop(&mut self) {
            register_handler();
        }
    }

    thread_local! {
        static ON_MAIN_THREAD: RegistersHandlerOnDrop = const { RegistersHandlerOnDrop };
    }

    // SAFETY: the section holds pointers to functions that run before `main`, on its thread, and
    // this one only touches a thread-local.
    #[unsafe(link_section = ".init_array")]
    #[used]
    static BEFORE_MAIN: extern "C" fn() = initialise_on_main_thread;

    /// A thread-local value is dropped only on the threads that have used it.
    extern "C" fn initialise_on_main_thread() {
        let _ = ON_MAIN_THREAD.try_with(|_| ());
    }

    extern "C" fn wait_for_running_calls() {
        IS_EXITING.store(true, SeqCst);
        let start = Instant::now();
        while RUNNING_CALLS.load(SeqCst) > 0 {
            if start.elapsed() > EXIT_TIMEOUT {
                // Only a handler from `on_exit` learns the exit status. Registered now, it is the
                // next to run.
                // SAFETY: the handler ignores its argument.
                unsafe { on_exit(exit_without_destructors, ptr::null_mut()) };
                return;
            }
            thread::sleep(Duration::from_millis(1));
        }
    }

    extern "C" fn exit_without_destructors(status: c_int, _: *mut c_void) {
        // SAFETY: null means every open stream.
        unsafe { fflush(ptr::null_mut()) };
        _exit(status)
    }
}
