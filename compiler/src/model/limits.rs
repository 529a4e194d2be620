//! The sizes past which a request is refused, with [`ErrorKind::Limit`],
//! before any compiler sees it. A later release may raise them.

use std::fmt::Display;
use std::io;
use std::path::Path;

use crate::util::files;
use crate::{Error, ErrorKind, Result};

/// The bytes of one request's source and headers together, the toolkit's own aside, or of its IR.
pub const SOURCE_BYTES: u64 = 256 << 20;

/// The bytes of one input to a link.
pub const LINK_INPUT_BYTES: u64 = 1 << 30;

/// The headers of one request, the toolkit's own aside.
pub const HEADERS: usize = 10_000;

/// How deeply one request's own headers may include one another.
pub const INCLUDE_DEPTH: usize = 200;

/// The variants of one sweep.
pub const VARIANTS: usize = 1_000_000;

/// The bytes of one bundle.
pub const BUNDLE_BYTES: u64 = 1 << 30;

/// The bytes of a log that are kept. A longer one is no error: it loses warnings first, and says so.
pub(crate) const LOG_BYTES: usize = 1 << 20;

pub(crate) fn check_size(name: impl Display, size: usize, limit: u64) -> Result<()> {
    if size as u64 > limit {
        return Err(too_large(name, limit));
    }
    Ok(())
}

pub(crate) fn read_file(path: &Path, limit: u64) -> Result<Vec<u8>> {
    match files::read(path, limit) {
        Ok(bytes) => Ok(bytes),
        Err(cause) if cause.kind() == io::ErrorKind::FileTooLarge => {
            Err(too_large(path.display(), limit))
        }
        Err(cause) => Err(Error::io("read", path, cause)),
    }
}

pub(crate) fn too_many(name: &str, limit: usize, what: &str) -> Error {
    let message = format!("{name} is past the limit of {limit} {what}. Merge some headers.");
    Error::new(ErrorKind::Limit, message)
}

fn too_large(name: impl Display, limit: u64) -> Error {
    let mebibytes = limit >> 20;
    let message = format!("{name} is past the limit of {mebibytes} MiB. Split it up.");
    Error::new(ErrorKind::Limit, message)
}
