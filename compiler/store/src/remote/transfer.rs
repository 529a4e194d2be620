//! What is asked of a store, and what it answers.

#![cfg_attr(not(feature = "remote"), expect(dead_code))]

use std::fmt;

/// The most bytes that are fetched as one object, and that may wait to be uploaded.
pub(super) const MOST_BYTES: usize = 256 << 20;

/// An object's bytes, or `None` if there is no such object.
pub(super) type Fetched = Result<Option<Vec<u8>>, Failure>;

/// Makes an index's new bytes from those in the store.
pub(super) type Merge = Box<dyn FnOnce(Option<&[u8]>) -> Vec<u8> + Send>;

pub(super) struct Upload {
    /// A name and its bytes, which are written first.
    pub(super) object: Option<(String, Vec<u8>)>,
    pub(super) index: String,
    pub(super) merge: Merge,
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
