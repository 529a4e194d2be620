//! Writing the files that go with an output.

use std::path::Path;

use crate::util::files;
use crate::{Error, Result};

/// Writes a file whole or not at all, as [`Output::write_to`](crate::Output::write_to) does. It is for
/// the files that go with an image, such as its [PTX](crate::Output::ptx) or a depfile.
///
/// A link keeps pointing where it did, and a device or a pipe is written to in place.
///
/// # Errors
///
/// [`ErrorKind::Io`](crate::ErrorKind::Io), which leaves an existing file as it was.
pub fn write_whole(path: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> Result<()> {
    let path = path.as_ref();
    files::write_whole(path, contents.as_ref()).map_err(|cause| Error::io("write", path, cause))
}
