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
}

impl Session {
    /// `folder` is created when a job needs files, and must not exist before that.
    pub(crate) fn new(folder: PathBuf) -> Self {
        static FIRST_SESSION: Once = Once::new();
        FIRST_SESSION.call_once(scratch::remove_abandoned);
        Self {
            pchs: Mutex::new(PchStore::new()),
            staging: Staging::new(),
            scratch: Scratch::new(folder),
        }
    }
}
