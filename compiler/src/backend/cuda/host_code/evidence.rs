//! Telling whether a compile failed for its host code, or for something else that nvcc takes.
//!
//! Setting code aside also hides the mistakes in it. So a file that only has a mistake keeps its errors.

use crate::formats::log::{error_messages, missing_header};
use crate::source::header_set::is_for_host_code;
use crate::source::record::Record;
use crate::source::scan::words::mentions;

/// Parts of NVRTC's errors about host code, and about what only nvcc takes in device code.
const MESSAGES: [&str; 4] = [
    "not allowed in JIT mode",
    "annotation on lambda",
    "\"register\" storage class",
    "__host__ function",
];

/// How the names start that nvcc and the toolkit's own `cuda.h` declare.
const NAME_STARTS: [&str; 4] = ["cuda", "CU", "cuuint", "FILE"];

/// The words of GNU's dialect that the prelude defines. They cause errors of any wording.
const GNU_WORDS: [&str; 21] = [
    "__extension__",
    "__asm",
    "__asm__",
    "__const",
    "__const__",
    "__signed",
    "__signed__",
    "__volatile",
    "__builtin_offsetof",
    "__builtin_trap",
    "__builtin_memcpy",
    "__builtin_memset",
    "__builtin_popcount",
    "__builtin_popcountl",
    "__builtin_popcountll",
    "__builtin_clz",
    "__builtin_clzl",
    "__builtin_clzll",
    "__builtin_ctz",
    "__builtin_ctzl",
    "__builtin_ctzll",
];

/// Whether the compile that left `log` and `record` may succeed with its host code set aside.
pub(in crate::backend::cuda) fn is_to_blame(
    log: &str,
    record: &Record<'_>,
    default_device: bool,
) -> bool {
    let errors = error_messages(log);
    if errors.is_empty() {
        return false;
    }
    // With `default_device`, a launcher and `main` pass for device functions.
    let is_launch =
        |error: &str| default_device && (error.contains("kernel launch") || error.contains("main"));
    errors
        .iter()
        .any(|error| is_about_host_code(error) || is_launch(error))
        || record.toolkit_header_names().any(is_for_host_code)
        || starts_with_thrusts_error(log)
        || record.users_texts().any(has_gnu_word)
}

/// Whether the first error is in one of Thrust's headers, or about its namespace.
pub(super) fn starts_with_thrusts_error(log: &str) -> bool {
    let Some(line) = log.lines().find(|line| line.contains("error: ")) else {
        return false;
    };
    (line.contains("\"thrust") || line.contains("thrust/")) && missing_header(line).is_none()
}

fn is_about_host_code(error: &str) -> bool {
    if let Some(header) = missing_header(error) {
        return is_for_host_code(header);
    }
    if let Some(name) = error.strip_prefix("identifier \"") {
        return NAME_STARTS.iter().any(|start| name.starts_with(start));
    }
    MESSAGES.iter().any(|part| error.contains(part))
}

fn has_gnu_word(text: &str) -> bool {
    GNU_WORDS.iter().any(|word| mentions(text, word))
}
