//! The callback through which a compile of NVRTC or nvPTXCompiler is cancelled.

use std::any::Any;
use std::ffi::{c_int, c_void};
use std::fmt;
use std::ops::ControlFlow;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::call::IN_FLOW_CALLBACK;

type PanicPayload = Box<dyn Any + Send>;

pub(crate) struct FlowCallback {
    callback: Box<dyn Fn() -> ControlFlow<()> + Send + Sync>,
    /// The compilers require that a callback which has cancelled goes on cancelling.
    has_cancelled: AtomicBool,
    /// A panic must not unwind through C, so it waits here.
    panic: Mutex<Option<PanicPayload>>,
}

impl FlowCallback {
    pub(crate) fn new(callback: impl Fn() -> ControlFlow<()> + Send + Sync + 'static) -> Self {
        Self {
            callback: Box::new(callback),
            has_cancelled: AtomicBool::new(false),
            panic: Mutex::new(None),
        }
    }

    /// The function that the compiler calls. It gives 1 to cancel the compile, and 0 to go on.
    ///
    /// # Safety
    ///
    /// `payload` must point to a live `FlowCallback`.
    pub(crate) unsafe extern "C" fn call(payload: *mut c_void, _reserved: *mut c_void) -> c_int {
        // SAFETY: the caller promises a live one. It is `Sync`, so any thread may make this call.
        let this = unsafe { &*payload.cast::<Self>() };
        if !this.has_cancelled.load(Ordering::SeqCst) && this.ask().is_break() {
            this.has_cancelled.store(true, Ordering::SeqCst);
        }
        c_int::from(this.has_cancelled.load(Ordering::SeqCst))
    }

    /// Carries on with the callback's panic, now that no C frame is in the way.
    pub(crate) fn resume_panic(&self) {
        let payload = self.caught_panic().take();
        if let Some(payload) = payload {
            panic::resume_unwind(payload);
        }
    }

    fn ask(&self) -> ControlFlow<()> {
        IN_FLOW_CALLBACK.set(true);
        let outcome = panic::catch_unwind(AssertUnwindSafe(&self.callback));
        IN_FLOW_CALLBACK.set(false);
        match outcome {
            Ok(answer) => answer,
            Err(payload) => {
                self.caught_panic().get_or_insert(payload);
                ControlFlow::Break(())
            }
        }
    }

    fn caught_panic(&self) -> MutexGuard<'_, Option<PanicPayload>> {
        self.panic.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for FlowCallback {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FlowCallback")
            .field("has_cancelled", &self.has_cancelled)
            .finish_non_exhaustive()
    }
}
