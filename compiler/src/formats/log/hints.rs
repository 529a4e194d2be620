//! Hints on how to fix the most common errors.

use crate::Diagnostic;
use crate::model::finding::{DUPLICATE_HINT, UNDEFINED_HINT, unresolved_hint};
use crate::util::ascii_paths;

/// Headers that only host code includes.
const HOST_HEADERS: &[&str] = &[
    "iostream",
    "fstream",
    "sstream",
    "iomanip",
    "ostream",
    "istream",
    "string",
    "string_view",
    "vector",
    "list",
    "deque",
    "map",
    "set",
    "unordered_map",
    "unordered_set",
    "queue",
    "stack",
    "memory",
    "thread",
    "mutex",
    "chrono",
    "random",
    "stdexcept",
    "exception",
    "filesystem",
    "regex",
    "unistd.h",
    "pthread.h",
    "windows.h",
];

/// A source line that holds one of these is taken to be host code.
const HOST_CODE_MARKERS: &[&str] = &["<<<", "cudaMalloc", "cudaMemcpy", " main("];

const HOST_CODE_HINT: &str = "host code cannot be compiled at run time. Keep only the kernels and \
    their device functions here, or put the rest inside `#ifndef __CUDACC_RTC__`";

const MISSING_HEADER_HINT: &str =
    "add the header's folder with `include_dir` (`-I`), or its text with `header`";

const NON_ASCII_HEADER_HINT: &str = "on Windows, NVRTC takes only ASCII in an include. Rename the \
    header, or add its folder with `include_dir` (`-I`) and name it from there";

const DEFAULT_DEVICE_HINT: &str = "mark it `__device__`, or treat all unmarked code as device code \
    with `default_device(true)` (`--default-device`)";

const PTX_VERSION_HINT: &str =
    "this PTX is from a newer toolkit. Link with that toolkit, or build the input with this one";

const LTO_IR_VERSION_HINT: &str =
    "LTO-IR must be from this toolkit or an older one of its major version. Build the input again";

/// The header that `message` says could not be opened.
pub(crate) fn missing_header(message: &str) -> Option<&str> {
    let (_, rest) = message.split_once("open source file \"")?;
    rest.split('"').next()
}

pub(super) fn hint(diagnostic: &Diagnostic) -> Option<String> {
    if !diagnostic.is_error() {
        return None;
    }
    let hint = if let Some(header) = missing_header(&diagnostic.message) {
        hint_for_missing_header(header)
    } else if points_at_host_code(diagnostic) {
        HOST_CODE_HINT
    } else {
        hint_for_message(&diagnostic.message)?
    };
    Some(hint.to_owned())
}

fn hint_for_missing_header(header: &str) -> &'static str {
    if HOST_HEADERS.contains(&header) {
        HOST_CODE_HINT
    } else if !ascii_paths::can_be_opened(header) {
        NON_ASCII_HEADER_HINT
    } else {
        MISSING_HEADER_HINT
    }
}

fn points_at_host_code(diagnostic: &Diagnostic) -> bool {
    let Some(line) = &diagnostic.source_line else {
        return false;
    };
    HOST_CODE_MARKERS.iter().any(|marker| line.contains(marker))
}

fn hint_for_message(message: &str) -> Option<&str> {
    if message.contains("-default-device") {
        Some(DEFAULT_DEVICE_HINT)
    } else if message.contains("__host__") && message.contains("not allowed in JIT") {
        Some(HOST_CODE_HINT)
    } else if message.contains("Unresolved extern") {
        Some(unresolved_hint(message))
    } else if message.contains("Undefined reference") {
        Some(UNDEFINED_HINT)
    } else if message.contains("Multiple definition") {
        Some(DUPLICATE_HINT)
    } else if message.contains("Unsupported .version") {
        Some(PTX_VERSION_HINT)
    } else if message.contains("newer than") || message.contains("IR_VERSION_MISMATCH") {
        Some(LTO_IR_VERSION_HINT)
    } else {
        None
    }
}
