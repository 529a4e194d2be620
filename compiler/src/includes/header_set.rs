//! Which headers this crate gives a compile.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

use super::host_headers;
use super::roots::{RootKind, Roots};
use super::scan::Scan;
use super::supplied;
use crate::util::hash::{Digest, digest_of};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum HeaderSet {
    /// NVRTC's mode and OpenCL get none.
    Empty,
    /// The [supplied] standard headers, and the stand-ins for the headers that only host code uses.
    Supplied,
}

impl HeaderSet {
    pub(crate) fn text(self, name: &str) -> Option<&'static str> {
        if self == Self::Empty {
            return None;
        }
        match host_headers::HEADERS.get(name) {
            Some(header) => Some(&header.text),
            None => supplied::text(name),
        }
    }

    pub(crate) fn scan(self, name: &str) -> Option<Arc<Scan>> {
        if self == Self::Empty {
            return None;
        }
        match host_headers::HEADERS.get(name) {
            Some(header) => Some(header.scan()),
            None => supplied::scan(name),
        }
    }
}

/// Whether `name` is a standard header or a stand-in, and not just a wrapper of one of the toolkit's.
pub(crate) fn is_standard(name: &str) -> bool {
    supplied::text(name).is_some() || host_headers::is_only_for_host_code(name)
}

/// Whether a compile with the toolkit under `roots` gets the header `name`. A wrapper of a header that the
/// toolkit lacks would mislead `__has_include`, and `cuda.h` only stands in for the toolkit's own.
pub(crate) fn suits_toolkit(name: &str, roots: &Roots) -> bool {
    let is_in_toolkit = || {
        let mut toolkits = roots.iter().filter(|root| root.kind == RootKind::Toolkit);
        toolkits.any(|root| root.folder().join(name).is_file())
    };
    match host_headers::HEADERS.get(name) {
        Some(header) if header.is_wrapper => is_in_toolkit(),
        _ => name != "cuda.h" || !is_in_toolkit(),
    }
}

/// The name and the text of each header in [`HeaderSet::Supplied`].
pub(crate) fn all() -> BTreeMap<&'static str, &'static str> {
    let mut headers = BTreeMap::from(supplied::HEADERS);
    for (name, header) in host_headers::HEADERS.iter() {
        headers.insert(name, &header.text);
    }
    headers
}

/// A digest of all that this crate may add to a program.
pub(crate) fn digest() -> &'static Digest {
    static DIGEST: LazyLock<Digest> = LazyLock::new(|| {
        digest_of(&(
            &supplied::HEADERS[..],
            host_headers::PRELUDE,
            host_headers::TABLE,
        ))
    });
    &DIGEST
}
