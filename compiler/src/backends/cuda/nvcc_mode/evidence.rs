//! Telling whether a compile failed for its host code, or for something else that nvcc takes.
//!
//! Setting code aside also hides the mistakes in it. So a file that only has a mistake keeps its errors.

use crate::formats::log::{error_messages, missing_header};
use crate::includes::host_headers;
use crate::includes::scan::words::mentions;
use crate::includes::tracker::Tracker;

/// Parts of NVRTC's errors about what only nvcc takes in device code.
const DIALECT_MESSAGES: [&str; 2] = ["annotation on lambda", "\"register\" storage class"];

/// How the names start that nvcc and the toolkit's own `cuda.h` declare.
const DIALECT_NAME_STARTS: [&str; 4] = ["cuda", "CU", "cuuint", "FILE"];

/// Why NVRTC refuses a file that nvcc may take.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::backends::cuda) enum Obstacle {
    HostCode,
    /// Only device code, with names or keywords that NVRTC may lack. Any of it may also be a mistake.
    Dialect,
}

impl Obstacle {
    /// What the compile that left `log` and `tracker` may have failed for.
    pub(in crate::backends::cuda) fn find(
        log: &str,
        tracker: &Tracker<'_>,
        default_device: bool,
    ) -> Option<Self> {
        let errors = error_messages(log);
        if errors.is_empty() {
            return None;
        }
        if errors
            .iter()
            .any(|error| is_about_host_code(error, default_device))
            || tracker
                .toolkit_header_names()
                .any(host_headers::is_only_for_host_code)
            || starts_with_thrusts_error(log)
        {
            Some(Self::HostCode)
        } else if errors.iter().any(|error| is_about_dialect(error))
            || tracker.users_texts().any(has_gnu_word)
        {
            Some(Self::Dialect)
        } else {
            None
        }
    }
}

/// Whether the first error is in one of Thrust's headers, or about its namespace.
pub(super) fn starts_with_thrusts_error(log: &str) -> bool {
    let Some(line) = log.lines().find(|line| line.contains("error: ")) else {
        return false;
    };
    (line.contains("\"thrust") || line.contains("thrust/")) && missing_header(line).is_none()
}

fn is_about_host_code(error: &str, default_device: bool) -> bool {
    if let Some(header) = missing_header(error) {
        return host_headers::is_only_for_host_code(header);
    }
    // With `default_device`, a launcher and `main` pass for device functions, and fail as such.
    let is_about_launcher = error.contains("kernel launch")
        || error.contains("function main ")
        || error.starts_with("identifier \"cuda");
    error.contains("not allowed in JIT mode") || (default_device && is_about_launcher)
}

fn is_about_dialect(error: &str) -> bool {
    if let Some(name) = error.strip_prefix("identifier \"") {
        return DIALECT_NAME_STARTS
            .iter()
            .any(|start| name.starts_with(start));
    }
    DIALECT_MESSAGES.iter().any(|part| error.contains(part))
}

/// GNU's words cause errors of any wording.
fn has_gnu_word(text: &str) -> bool {
    host_headers::gnu_words().any(|word| mentions(text, word))
}
