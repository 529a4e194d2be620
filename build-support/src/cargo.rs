//! The directives that a build script prints for Cargo.

use std::fmt::Display;
use std::path::Path;

/// Prints one directive. Cargo has no escapes, so one that holds a line break is left out: the
/// rest of it would be read as another directive.
pub(crate) fn instruct(directive: &str) {
    if !directive.contains(['\n', '\r']) {
        println!("cargo::{directive}");
    }
}

pub(crate) fn error(message: &str) {
    for line in message.lines() {
        instruct(&format!("error={line}"));
    }
}

pub(crate) fn metadata(key: &str, value: impl Display) {
    instruct(&format!("metadata={key}={value}"));
}

pub(crate) fn rerun_if_changed(path: &Path) {
    instruct(&format!("rerun-if-changed={}", path.display()));
}

pub(crate) fn rerun_if_variable_changed(variable: &str) {
    instruct(&format!("rerun-if-env-changed={variable}"));
}
