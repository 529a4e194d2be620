//! What is asked of a store, and what it answers.

#![cfg_attr(not(feature = "remote"), expect(dead_code))]

use std::fmt;

/// The most bytes that are fetched as one object, and that may wait to be uploaded.
pub(super) const MOST_BYTES: usize = 256 << 20;

/// An object's bytes, or `None` if there is no such object.
pub(super) type Fetched = Result<Option<Vec<u8>>, Failure>;

/// Makes an object's new bytes from those in the store, which are empty if it has none.
type Change = Box<dyn FnOnce(&[u8]) -> Vec<u8> + Send>;

pub(super) enum Write {
    Put { name: String, bytes: Vec<u8> },
    Update { name: String, change: Change },
}

impl Write {
    /// How many bytes it holds while it waits.
    pub(super) fn size(&self) -> usize {
        match self {
            Self::Put { bytes, .. } => bytes.len(),
            Self::Update { .. } => 0,
        }
    }
}

/// Its text is this crate's own, and never quotes a server or a setting, which could hold a secret.
#[derive(Clone, Debug)]
pub(super) enum Failure {
    /// This one request was refused. S3 also refuses to tell that an object is absent, unless the
    /// caller may list the bucket.
    Refused(String),
    Unusable(String),
    TooSlow,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Refused(cause) | Self::Unusable(cause) => f.write_str(cause),
            Self::TooSlow => f.write_str("it is too slow to answer"),
        }
    }
}
