//! What jobs leave for later jobs in the same process.

use std::path::PathBuf;
use std::sync::{Mutex, Once};

use super::cuda::pch::PchStore;
use super::cuda::staging::Staging;
use crate::util::scratch::{self, Scratch};

/// Dropping it removes its files.
pub(crate) struct Session {
    pub(super) pchs: Mutex<PchStore>,
    pub(super) staging: Staging,
    pub(super) scratch: Scratch,
    /// Whether the process does nothing but this session's jobs, one at a time.
    pub(super) is_in_worker: bool,
}

impl Session {
    pub(crate) fn in_this_process() -> Self {
        Self {
            is_in_worker: false,
            ..Self::of_worker(Scratch::unused_path())
        }
    }

    /// `folder` is created when a job needs files, and must not exist before that.
    pub(crate) fn of_worker(folder: PathBuf) -> Self {
        static FIRST_SESSION: Once = Once::new();
        FIRST_SESSION.call_once(scratch::remove_abandoned);
        Self {
            pchs: Mutex::new(PchStore::new()),
            staging: Staging::new(),
            scratch: Scratch::new(folder),
            is_in_worker: true,
        }
    }
}
