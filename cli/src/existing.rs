//! Telling from its contents what a file is that the command is about to replace.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use rtc_compiler::Bundle;

const SOURCE_EXTENSIONS: [&str; 16] = [
    "cu", "cuh", "ll", "bc", "cl", "clh", "c", "cc", "cpp", "cxx", "h", "hh", "hpp", "hxx", "inc",
    "inl",
];
const EXAMINED_BYTES: u64 = 4096;
const UTF_16_MARKS: [&[u8]; 2] = [b"\xff\xfe", b"\xfe\xff"];
/// Bare, and in a wrapper.
const BITCODE_MAGICS: [&[u8]; 2] = [b"BC\xc0\xde", b"\xde\xc0\x17\x0b"];

#[derive(PartialEq)]
pub(crate) enum Existing {
    /// Nothing, a device, or an image such as an earlier run wrote. No source can include it.
    Replaceable,
    /// Text or bitcode with the extension of a source or a header.
    Source,
    /// Other text, which a source may include.
    Text,
    Bundle,
}

impl Existing {
    pub(crate) fn at(path: &Path) -> Self {
        // The system finds nothing at `k.cu/.`, but a write there replaces `k.cu`.
        let path = path.components().as_path();
        // Opening a pipe can wait for ever.
        if !path.is_file() {
            return Self::Replaceable;
        }
        // `mktemp` and the shell's `>` leave an empty file, of any name, for an output to fill.
        if path.metadata().is_ok_and(|metadata| metadata.len() == 0) {
            return Self::Text;
        }
        // A file that cannot be read counts as text, which is the more careful guess.
        let mut start = Vec::new();
        if let Ok(file) = File::open(path) {
            let _ = file.take(EXAMINED_BYTES).read_to_end(&mut start);
        }
        let starts_with = |marks: [&[u8]; 2]| marks.iter().any(|mark| start.starts_with(mark));
        let is_binary = start.contains(&0) && !starts_with(UTF_16_MARKS);
        let is_text = !is_binary && !is_ptx(&start);

        if (is_text || starts_with(BITCODE_MAGICS)) && is_named_as_source(path) {
            Self::Source
        } else if Bundle::open(path).is_ok() {
            Self::Bundle
        } else if is_text {
            Self::Text
        } else {
            Self::Replaceable
        }
    }
}

fn is_named_as_source(path: &Path) -> bool {
    let has_extension = |path: &Path| {
        let own = path.extension().unwrap_or_default();
        let mut extensions = SOURCE_EXTENSIONS.iter();
        extensions.any(|extension| own.eq_ignore_ascii_case(extension))
    };
    has_extension(path) || path.canonicalize().is_ok_and(|real| has_extension(&real))
}

/// PTX begins with a line such as `.version 8.8`, after comments. That line is never C++.
fn is_ptx(start: &[u8]) -> bool {
    for line in String::from_utf8_lossy(start).lines() {
        if let Some(version) = line.strip_prefix(".version ") {
            return version.starts_with(|first: char| first.is_ascii_digit());
        }
        if !line.is_empty() && !line.starts_with("//") {
            break;
        }
    }
    false
}
