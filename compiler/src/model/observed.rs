//! What a compile saw on disk, in terms that need no toolkit.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::not_cached::NotCached;
use crate::util::hash::Digest;

/// What a bundle has to know of an output besides its request.
#[derive(Clone, Debug, Default)]
pub(crate) struct Observed {
    pub(crate) files: Vec<ObservedFile>,
    /// Set if the output depends on more than these files.
    pub(crate) not_cached: Option<NotCached>,
}

#[derive(Clone, Debug)]
pub(crate) struct ObservedFile {
    /// `None` is the working directory.
    pub(crate) folder: Option<PathBuf>,
    pub(crate) path: String,
    pub(crate) state: FileState,
}

// Bundles hold each variant's position, so add new ones at the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum FileState {
    Absent,
    /// It was found, but not read.
    Found,
    Read(Digest),
}

impl Observed {
    pub(crate) fn extend(&mut self, other: &Self) {
        self.files.extend_from_slice(&other.files);
        if self.not_cached.is_none() {
            self.not_cached.clone_from(&other.not_cached);
        }
    }
}
