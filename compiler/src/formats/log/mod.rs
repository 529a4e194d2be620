//! The compilers' logs, as diagnostics.

mod hints;
mod limit;
mod parse;
mod preprocessed;
mod quotes;
mod rename;

use std::collections::HashSet;
use std::sync::Arc;

use rtc_image::demangle_all;

pub(crate) use self::hints::{ignores_tile_code, lacks_device_runtime, missing_header};
pub(crate) use self::limit::cut;
pub(crate) use self::preprocessed::with_original_quotes;
pub(crate) use self::quotes::{lacks_quotes, restore_source_lines, with_quotes, without_quotes};
pub(crate) use self::rename::rename_files;
use crate::{Diagnostic, Severity};

/// One of the user's files, for turning a log back into the user's terms.
#[derive(Clone, Debug)]
pub(crate) struct SourceFile {
    /// As the log spells it.
    pub(crate) name: String,
    /// As the user does.
    pub(crate) shown: String,
    /// Decoded, and with its includes as they were written.
    pub(crate) text: Arc<str>,
}

/// The diagnostics in any library's log, each once, in the terms of the user's `sources`.
pub(crate) fn diagnostics(log: &str, sources: &[SourceFile]) -> Vec<Diagnostic> {
    if log.is_empty() {
        return Vec::new();
    }
    let mut diagnostics = Vec::new();
    let mut seen = HashSet::new();
    for mut diagnostic in parse::parse(log, sources) {
        // Each arch of a fatbin repeats the warnings. Notes may repeat on purpose.
        if diagnostic.severity != Severity::Note && !seen.insert(diagnostic.clone()) {
            continue;
        }
        if diagnostic.line.is_none() {
            diagnostic.message = demangle_all(&diagnostic.message);
        }
        diagnostic.hint = hints::hint(&diagnostic);
        diagnostics.push(diagnostic);
    }
    diagnostics
}

/// The messages of the errors in `log`.
pub(crate) fn error_messages(log: &str) -> Vec<String> {
    let mut messages = Vec::new();
    for diagnostic in parse::parse(log, &[]) {
        if diagnostic.is_error() {
            messages.push(diagnostic.message);
        }
    }
    messages
}
