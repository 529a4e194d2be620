//! The ways out of the dead ends that people meet most.

use crate::model::finding::{DUPLICATE_HINT, UNDEFINED_HINT, unresolved_hint};
use crate::{Diagnostic, Severity};

const HOST_HEADERS: &str = "iostream fstream sstream iomanip ostream istream string string_view vector \
    list deque map set unordered_map unordered_set queue stack memory thread mutex chrono random \
    stdexcept exception filesystem regex unistd.h pthread.h windows.h";

const HOST_CODE: &str = "host code cannot be compiled at run time. Keep only the kernels and their \
    device functions here, or put the rest inside `#ifndef __CUDACC_RTC__`";

/// The header that `message` says could not be opened.
pub(crate) fn missing_header(message: &str) -> Option<&str> {
    let (_, rest) = message.split_once("open source file \"")?;
    rest.split('"').next()
}

pub(super) fn hint(diagnostic: &Diagnostic) -> Option<String> {
    let message = &*diagnostic.message;
    let line = diagnostic.source_line.as_deref().unwrap_or_default();
    let missing = missing_header(message);
    let hint = match missing {
        _ if diagnostic.severity != Severity::Error => return None,
        Some(name) if HOST_HEADERS.split(' ').any(|header| header == name) => HOST_CODE,
        Some(_) => "add the header's folder with `include_dir` (`-I`), or its text with `header`",
        None if ["<<<", "cudaMalloc", "cudaMemcpy", " main("]
            .iter()
            .any(|sign| line.contains(sign)) =>
        {
            HOST_CODE
        }
        None if message.contains("-default-device") => {
            "mark it `__device__`, or treat all unmarked code as device code with `default_device(true)` (`--default-device`)"
        }
        None if message.contains("__host__") && message.contains("not allowed in JIT") => HOST_CODE,
        None if message.contains("Unresolved extern") => unresolved_hint(message),
        None if message.contains("Undefined reference") => UNDEFINED_HINT,
        None if message.contains("Multiple definition") => DUPLICATE_HINT,
        None if message.contains("Unsupported .version") => {
            "this PTX is from a newer toolkit. Link with that toolkit, or build the input with this one"
        }
        None if message.contains("newer than") || message.contains("IR_VERSION_MISMATCH") => {
            "LTO-IR must be from this toolkit or an older one of its major version. Build the input again"
        }
        None => return None,
    };
    Some(hint.to_owned())
}
