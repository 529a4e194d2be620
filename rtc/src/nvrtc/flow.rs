//! The callback through which a compile is cancelled.

use std::any::Any;
use std::ffi::{c_int, c_void};
use std::fmt;
use std::ops::ControlFlow;
use std::panic::{self, AssertUnwindSafe};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use crate::call::IN_CALLBACK;

pub(super) struct Flow {
    callback: Box<dyn Fn() -> ControlFlow<()> + Send + Sync>,
    /// NVRTC requires that a callback which has cancelled goes on cancelling.
    cancelled: AtomicBool,
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

impl Flow {
    pub(super) fn new(callback: impl Fn() -> ControlFlow<()> + Send + Sync + 'static) -> Self {
        Self {
            callback: Box::new(callback),
            cancelled: false.into(),
            panic: None.into(),
        }
    }

    /// # Safety
    ///
    /// `payload` must point to a live `Flow`.
    pub(super) unsafe extern "C" fn call(payload: *mut c_void, _reserved: *mut c_void) -> c_int {
        // SAFETY: the caller's promise. `Flow` is `Sync`, so NVRTC may call from any thread.
        let flow = unsafe { &*payload.cast::<Self>() };
        if !flow.cancelled.load(Ordering::SeqCst) {
            IN_CALLBACK.set(true);
            let answer = panic::catch_unwind(AssertUnwindSafe(&flow.callback));
            IN_CALLBACK.set(false);
            let answer = answer.unwrap_or_else(|panic| {
                flow.panic
                    .lock()
                    .unwrap_or_else(PoisonError::into_inner)
                    .get_or_insert(panic);
                ControlFlow::Break(())
            });
            flow.cancelled.fetch_or(answer.is_break(), Ordering::SeqCst);
        }
        flow.cancelled.load(Ordering::SeqCst).into()
    }

    /// Carries on with the callback's panic, now that no C frame is in the way.
    pub(super) fn resume_panic(&self) {
        let caught = self
            .panic
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .take();
        if let Some(caught) = caught {
            panic::resume_unwind(caught);
        }
    }
}

impl fmt::Debug for Flow {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Flow")
            .field("cancelled", &self.cancelled)
            .finish_non_exhaustive()
    }
}
