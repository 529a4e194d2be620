//! Which headers this crate gives a compile.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use super::host_headers::{self, HostHeader};
use super::scan::Scan;
use super::supplied;
use crate::util::hash::{Digest, digest_of};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum HeaderSet {
    /// The [supplied] headers.
    ForDeviceCode,
    /// Those, and stand-ins for the headers that only host code uses. `cuda.h` is the toolkit's own.
    ForHostCode,
}

impl HeaderSet {
    pub(crate) fn text(self, name: &str) -> Option<&'static str> {
        match self.host_header(name) {
            Some(header) => Some(&header.text),
            None if self.leaves_out(name) => None,
            None => supplied::text(name),
        }
    }

    pub(crate) fn scan(self, name: &str) -> Option<Arc<Scan>> {
        match self.host_header(name) {
            Some(header) => Some(header.scan()),
            None if self.leaves_out(name) => None,
            None => supplied::scan(name),
        }
    }

    /// Each name and its text.
    pub(crate) fn headers(self) -> BTreeMap<&'static str, &'static str> {
        let mut headers = BTreeMap::from(supplied::HEADERS);
        headers.retain(|name, _| !self.leaves_out(name));
        if self == Self::ForHostCode {
            for (name, header) in host_headers::HEADERS.iter() {
                headers.insert(name, &header.text);
            }
        }
        headers
    }

    fn host_header(self, name: &str) -> Option<&'static HostHeader> {
        match self {
            Self::ForDeviceCode => None,
            Self::ForHostCode => host_headers::HEADERS.get(name),
        }
    }

    fn leaves_out(self, name: &str) -> bool {
        self == Self::ForHostCode && name == "cuda.h"
    }
}

/// A digest of all that this crate may add to a program.
pub(crate) fn digest() -> &'static Digest {
    static DIGEST: LazyLock<Digest> = LazyLock::new(|| {
        digest_of(&(
            supplied::digest(),
            host_headers::PRELUDE,
            host_headers::TABLE,
        ))
    });
    &DIGEST
}
