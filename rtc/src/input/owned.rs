//! Inputs in the form that the libraries take them.

use std::ffi::{CString, c_char, c_void};
use std::path::Path;
use std::{fs, io};

use crate::strings::{c_path, c_string};
use crate::{Error, InputKind, Result};

/// A copy of an input that outlives the call: the libraries keep the pointers that they are given,
/// and read text up to a NUL whatever its size. Moving it moves nothing that they point to.
#[derive(Debug)]
pub(crate) struct OwnedInput {
    /// The input, followed by a NUL.
    bytes: Vec<u8>,
    /// The size to tell the library.
    pub(crate) size: usize,
    name: CString,
}

impl OwnedInput {
    pub(crate) fn new(bytes: &[u8], name: &str) -> Result<Self> {
        Ok(Self {
            bytes: [bytes, &[0]].concat(),
            size: bytes.len(),
            name: c_string("the input's name", name)?,
        })
    }

    /// [Checks](InputKind::check) the bytes, and gives the kind that they are, with the copy.
    pub(crate) fn checked(kind: InputKind, bytes: &[u8], name: &str) -> Result<(InputKind, Self)> {
        let kind = kind.check(bytes, name)?;
        let mut input = Self::new(bytes, name)?;
        // The size of PTX counts its NUL. For any other kind, an extra byte would be damage.
        if kind == InputKind::Ptx && !bytes.ends_with(&[0]) {
            input.size += 1;
        }
        Ok((kind, input))
    }

    pub(crate) fn data(&mut self) -> *mut c_void {
        self.bytes.as_mut_ptr().cast()
    }

    pub(crate) fn name(&self) -> *const c_char {
        self.name.as_ptr()
    }
}

/// [Checks](InputKind::check) a file that a library is to read, and gives its kind and its path.
pub(crate) fn check_file(kind: InputKind, path: &Path) -> Result<(InputKind, CString)> {
    let kind = kind.check(&read_file(path)?, &path.to_string_lossy())?;
    Ok((kind, c_path(path)?))
}

/// Reads a regular file. A pipe or a device is refused, since it might never end.
pub(crate) fn read_file(path: &Path) -> Result<Vec<u8>> {
    let cannot_read = |source| Error::Read {
        path: path.to_owned(),
        source,
    };
    if !fs::metadata(path).map_err(cannot_read)?.is_file() {
        return Err(cannot_read(io::Error::other("it is not a regular file")));
    }
    fs::read(path).map_err(cannot_read)
}
