//! Text on its way to C and back.

use std::ffi::{CStr, CString, c_char};
use std::path::Path;

use crate::{Error, Result};

/// `text` as a C string. The error calls it `what`.
pub(crate) fn c_string(what: &str, text: impl AsRef<[u8]>) -> Result<CString> {
    CString::new(text.as_ref()).map_err(|error| {
        let problem = format!(
            "has a NUL at byte {}, where C would stop reading. Remove it; if the text is UTF-16, \
             convert it to UTF-8.",
            error.nul_position()
        );
        Error::invalid(what, problem)
    })
}

pub(crate) fn c_strings(what: &str, texts: &[impl AsRef<[u8]>]) -> Result<Vec<CString>> {
    texts.iter().map(|text| c_string(what, text)).collect()
}

pub(crate) fn c_path(path: &Path) -> Result<CString> {
    c_string("the path", path.as_os_str().as_encoded_bytes())
}

/// The array that C takes. The pointers are valid for as long as `strings` are.
pub(crate) fn pointers_to(strings: &[CString]) -> Vec<*const c_char> {
    strings.iter().map(|string| string.as_ptr()).collect()
}

/// A log or other text, without its closing NULs. Logs quote the source byte for byte, so bytes that
/// are not UTF-8 are read as Latin-1, which loses none of them.
pub(crate) fn text(bytes: impl AsRef<[u8]>) -> String {
    let mut text = String::with_capacity(bytes.as_ref().len());
    for chunk in bytes.as_ref().utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().map(|&byte| char::from(byte)));
    }
    text.truncate(text.trim_end_matches('\0').len());
    text
}

/// The text at `pointer`, or `None` if that is null.
///
/// # Safety
///
/// `pointer` must be null or point to a NUL-terminated string.
pub(crate) unsafe fn text_at(pointer: *const c_char) -> Option<String> {
    if pointer.is_null() {
        return None;
    }
    // SAFETY: the caller promises a NUL-terminated string.
    Some(text(unsafe { CStr::from_ptr(pointer) }.to_bytes()))
}

/// The name of a status that neither the library nor this crate knows.
pub(crate) const UNKNOWN_ERROR: &str = "an unknown error";
