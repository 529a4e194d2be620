//! Where a job may keep precompiled headers, and whether it had one.

use std::ffi::OsString;
use std::fmt;

use rtc_store::Disk;
use serde::{Deserialize, Serialize};

use crate::util::hash::Digest;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum HeaderStore {
    Off,
    InMemory,
    /// They are kept in memory as well.
    OnDisk(HeaderFolder),
}

/// The cache on disk.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct HeaderFolder {
    pub(crate) root: OsString,
    pub(crate) limit: u64,
    /// A digest of the libraries and of the variables that they read, which is a part of each key.
    pub(crate) compiler: Digest,
}

impl HeaderFolder {
    pub(super) fn disk(&self) -> Disk {
        Disk::new(self.root.clone().into(), self.limit)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum HeaderUse {
    None(NoHeader),
    Created,
    Reused,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum NoHeader {
    NvrtcDidNotRun,
    Light,
    OptionsNeedWholeText,
    Indivisible,
    UsesColumns,
    NeedsGnuPreprocessor,
    CutTextFailed,
}

impl fmt::Display for HeaderUse {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::None(reason) => write!(f, "none, since {}", reason.text()),
            Self::Created => f.write_str("created"),
            Self::Reused => f.write_str("reused"),
        }
    }
}

impl NoHeader {
    fn text(self) -> &'static str {
        match self {
            Self::NvrtcDidNotRun => "NVRTC did not run",
            Self::Light => "the source includes too little of the toolkit",
            Self::OptionsNeedWholeText => {
                "the options may need declarations that no kernel reaches"
            }
            Self::Indivisible => "the source cannot be read apart from its includes",
            Self::UsesColumns => "a header asks for a column, which preprocessing changes",
            Self::NeedsGnuPreprocessor => "the files need GCC's preprocessor",
            Self::CutTextFailed => "the cut text failed, and the original was compiled",
        }
    }
}
