//! What becomes of a request's warnings, and those about a finished image that several back ends give.

use crate::model::artifact::Artifact;
use crate::{Diagnostic, Emit, Severity};

/// What a request's options ask to be done with its warnings.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum WarningLevel {
    /// `-w`.
    Silenced,
    Shown,
    /// `-Werror`, for all kinds. A warning about the machine or the remote cache stays a warning.
    Errors,
}

/// PTX has no place for those of the library's `options` that are ptxas's.
pub(super) fn of_unused_options(options: &[String], artifact: &Artifact) -> Option<Diagnostic> {
    let mut unused = Vec::new();
    for option in options {
        unused.extend(option.strip_prefix("-Xptxas="));
    }
    if artifact.emit != Emit::Ptx || unused.is_empty() {
        return None;
    }
    let message = format!(
        "ptxas's options have no effect on PTX: {}",
        unused.join(" ")
    );
    let hint = "emit a cubin or a fatbin, or give them to whatever assembles the PTX";
    Some(Diagnostic::new(Severity::Warning, &message).with_hint(hint))
}

pub(super) fn of_no_kernel(name: &str, artifact: &Artifact) -> Option<Diagnostic> {
    let has_symbols = !artifact.kernels.is_empty() || !artifact.symbols.is_empty();
    if has_symbols || matches!(artifact.emit, Emit::OptixIr | Emit::TileIr) {
        return None;
    }
    let message = format!("{name} has no kernel");
    Some(Diagnostic::new(Severity::Warning, &message))
}
