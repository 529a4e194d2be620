//! The inputs that the command line names.

use std::ffi::OsStr;
use std::path::Path;

use crate::args::Language;
use crate::stdio::{STDIN_NAME, is_standard_stream};

/// Where a source comes from.
#[derive(Clone, Copy)]
pub(crate) enum Source<'a> {
    File(&'a Path),
    Stdin(&'a [u8]),
}

impl<'a> Source<'a> {
    pub(crate) fn new(path: &'a Path, stdin: &'a [u8]) -> Self {
        if is_standard_stream(path) {
            Self::Stdin(stdin)
        } else {
            Self::File(path)
        }
    }
}

pub(crate) fn language_from_extension(path: &Path) -> Option<Language> {
    let extension = path.extension()?.to_str()?;
    match extension.to_ascii_lowercase().as_str() {
        "cu" => Some(Language::Cuda),
        "ll" | "bc" => Some(Language::Nvvm),
        "cl" => Some(Language::Opencl),
        _ => None,
    }
}

/// What reports call an input.
pub(crate) fn shown_name(path: &Path) -> String {
    if is_standard_stream(path) {
        STDIN_NAME.to_owned()
    } else {
        path.display().to_string()
    }
}

/// What an input's outputs are named after.
pub(crate) fn output_stem(input: &Path) -> &OsStr {
    match input.file_stem() {
        Some(stem) if !is_standard_stream(input) => stem,
        _ => OsStr::new("stdin"),
    }
}
