//! Text on its way to C and back.

use std::ffi::{CStr, CString, c_char};
use std::path::Path;

use crate::{Error, Result};

pub(crate) fn c_string(what: &str, text: impl AsRef<[u8]>) -> Result<CString> {
    CString::new(text.as_ref()).map_err(|error| {
        let at = error.nul_position();
        Error::invalid(what, format!("has a NUL at byte {at}, where C would stop reading. Remove it; if the text is UTF-16, convert it to UTF-8."))
    })
}

pub(crate) fn c_path(path: &Path) -> Result<CString> {
    c_string("the path", path.as_os_str().as_encoded_bytes())
}

/// C strings, and the array of pointers to them.
#[derive(Debug)]
pub(crate) struct CStrings(Vec<CString>);

impl CStrings {
    pub(crate) fn new(what: &str, texts: &[&str]) -> Result<Self> {
        texts.iter().map(|text| c_string(what, text)).collect()
    }

    /// The pointers are valid for as long as `self` is.
    pub(crate) fn pointers(&self) -> Vec<*const c_char> {
        self.0.iter().map(|text| text.as_ptr()).collect()
    }
}

impl FromIterator<CString> for CStrings {
    fn from_iter<I: IntoIterator<Item = CString>>(strings: I) -> Self {
        Self(strings.into_iter().collect())
    }
}

/// A log or other text, without its NULs. Logs quote the source, so bytes that are not UTF-8 are
/// read as Latin-1.
pub(crate) fn text(bytes: impl AsRef<[u8]>) -> String {
    let mut text = String::with_capacity(bytes.as_ref().len());
    for chunk in bytes.as_ref().utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().map(|&byte| char::from(byte)));
    }
    text.truncate(text.trim_end_matches('\0').len());
    text
}

/// # Safety
///
/// `pointer` must be null or point to a NUL-terminated string.
pub(crate) unsafe fn text_at(pointer: *const c_char) -> Option<String> {
    // SAFETY: the caller's promise.
    (!pointer.is_null()).then(|| text(unsafe { CStr::from_ptr(pointer) }.to_bytes()))
}
