//! What jobs leave for later jobs in the same process.

use std::path::PathBuf;
use std::sync::{Arc, Once, OnceLock};

use rtc_store::{KeyLocks, Memory};

use super::cuda::staging::Staging;
use crate::toolkit::file_index::FileIndex;
use crate::util::scratch::{self, Scratch};

/// Dropping it removes its files.
pub(crate) struct Session {
    pub(super) headers: Arc<Memory>,
    pub(super) header_locks: KeyLocks,
    /// It spares hashing the toolkit's files to learn whether a precompiled header holds.
    pub(super) toolkit_index: OnceLock<FileIndex>,
    pub(super) staging: Staging,
    pub(super) scratch: Scratch,
    /// Whether the process does nothing but this session's jobs, one at a time.
    pub(super) is_in_worker: bool,
}

impl Session {
    /// `headers` holds the precompiled headers, which need no files and so may outlive the session.
    pub(crate) fn in_this_process(headers: Arc<Memory>) -> Self {
        Self {
            headers,
            is_in_worker: false,
            ..Self::of_worker(Scratch::unused_path())
        }
    }

    /// `folder` is created when a job needs files, and must not exist before that.
    pub(crate) fn of_worker(folder: PathBuf) -> Self {
        static FIRST_SESSION: Once = Once::new();
        FIRST_SESSION.call_once(scratch::remove_abandoned);
        Self {
            headers: Arc::new(Memory::new(None)),
            header_locks: KeyLocks::default(),
            toolkit_index: OnceLock::new(),
            staging: Staging::new(),
            scratch: Scratch::new(folder),
            is_in_worker: true,
        }
    }
}
