//! Lets a program end safely once it has cancelled its jobs.
//!
//! Windows creates a process suspended, and the creating thread then resumes it. If the program ends between those
//! steps, the worker stays for ever and keeps the program's pipes open. So cancelling waits for both steps.

use std::sync::{Mutex, MutexGuard};

use crate::util::lock;

static SPAWNING: Mutex<()> = Mutex::new(());

/// Hold this from the check of a job's ticket until its worker's process has been created and resumed.
///
/// Only Windows takes the lock. Other systems need none, and a forked child could inherit it while it is held.
pub(super) fn guard() -> Option<MutexGuard<'static, ()>> {
    if cfg!(windows) {
        Some(lock(&SPAWNING))
    } else {
        None
    }
}

/// Waits for any process that is being created. Cancel the ticket first, so that its job cannot start another.
pub(super) fn wait() {
    drop(guard());
}
