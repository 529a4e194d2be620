//! The one thread that all of a process's links run on.
//!
//! `nvJitLinkCreate` and `cuLinkCreate` leave pointers in their thread's local storage. If another
//! thread completes the link they dangle, and the first thread's next link crashes. And when
//! nvJitLink refuses a cubin it leaves a recursive lock held, so every other thread's next link hangs.

use std::sync::{Mutex, PoisonError};

use super::helper::Helper;
use crate::{Error, Result};

#[derive(Clone, Debug)]
pub(crate) struct LinkThread(Helper);

impl LinkThread {
    /// The thread, which lasts as long as the process.
    pub(crate) fn get() -> Result<Self> {
        static SHARED: Mutex<Option<Helper>> = Mutex::new(None);
        let mut slot = SHARED.lock().unwrap_or_else(PoisonError::into_inner);
        Ok(Self(Helper::get_or_start(&mut slot)?))
    }

    /// Runs `work` on the thread, after the work of other links, and waits for it.
    pub(crate) fn run<T: Send>(&self, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        // A link that was begun before a fork cannot go on in the child.
        if self.0.was_lost_in_fork() {
            return Err(Error::Finished);
        }
        self.0.run(work)
    }
}
