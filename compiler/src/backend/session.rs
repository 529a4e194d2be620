//! What jobs leave for later jobs in the same process.

use std::path::PathBuf;
use std::sync::Mutex;

use super::cuda::pch::PchStore;
use super::cuda::staging::Staging;
use crate::util::scratch::Scratch;

/// Dropping it removes its files.
pub(crate) struct Session {
    pub(super) pchs: Mutex<PchStore>,
    pub(super) staging: Staging,
    pub(super) scratch: Scratch,
}

impl Session {
    /// `folder` is created when a job needs files, and must not exist before that.
    pub(crate) fn new(folder: PathBuf) -> Self {
        Self {
            pchs: Mutex::new(PchStore::new()),
            staging: Staging::new(),
            scratch: Scratch::new(folder),
        }
    }
}
