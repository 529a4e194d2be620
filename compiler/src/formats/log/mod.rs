//! Logs as data, and as a person would want to read them.

mod hints;
mod parse;
mod render;

use std::collections::HashSet;
use std::fmt;

use cpp_demangle::{DemangleOptions, Symbol};

pub(crate) use self::hints::missing_header;
use crate::source::SourceFile;

/// How serious a [`Diagnostic`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Severity {
    /// Information, such as ptxas's register counts.
    Note,
    /// A likely mistake.
    Warning,
    /// The reason for a failure.
    Error,
}

impl fmt::Display for Severity {
    /// `note`, `warning` or `error`.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        })
    }
}

/// One message from a compiler or a linker. `Display` shows it as rustc would.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Diagnostic {
    /// How serious it is.
    pub severity: Severity,
    /// The message, with linker symbols demangled.
    pub message: String,
    /// The compiler's number for it: `177` for NVRTC's `#177-D`.
    pub code: Option<String>,
    /// The file, as the request named it.
    pub file: Option<String>,
    /// The line, from 1.
    pub line: Option<u32>,
    /// The character in that line, from 1. NVRTC 11.8 does not tell it.
    pub column: Option<u32>,
    /// The text of that line.
    pub source_line: Option<String>,
    /// The lines that the compiler added, such as a template's chain of instantiations.
    pub notes: Vec<String>,
    /// The way out of a known dead end.
    pub hint: Option<String>,
}

impl Diagnostic {
    pub(crate) fn new(severity: Severity, message: &str) -> Self {
        let message = message.trim().to_owned();
        Self {
            severity,
            message,
            code: None,
            file: None,
            line: None,
            column: None,
            source_line: None,
            notes: Vec::new(),
            hint: None,
        }
    }
}

/// The diagnostics in any library's log, each once, in the terms of the user's `sources`.
pub(crate) fn from_log(log: &str, sources: &[SourceFile]) -> Vec<Diagnostic> {
    if log.is_empty() {
        return Vec::new();
    }
    let mut diagnostics = parse::parse(log, sources);
    // Each arch of a fatbin repeats the warnings. Notes may repeat on purpose.
    let mut seen = HashSet::new();
    diagnostics.retain(|diagnostic| {
        diagnostic.severity == Severity::Note || seen.insert(diagnostic.clone())
    });
    for diagnostic in &mut diagnostics {
        if diagnostic.line.is_none() {
            diagnostic.message = demangle_all(&diagnostic.message);
        }
        diagnostic.hint = hints::hint(diagnostic);
    }
    diagnostics
}

fn demangle_all(message: &str) -> String {
    let in_symbol = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let demangle = |part: &str| {
        let word = part.trim_end_matches(|c| !in_symbol(c));
        let plain = word
            .starts_with("_Z")
            .then(|| Symbol::new(word).ok()?.demangle().ok())
            .flatten();
        plain.map_or(part.to_owned(), |plain| plain + &part[word.len()..])
    };
    message
        .split_inclusive(|c| !in_symbol(c))
        .map(demangle)
        .collect()
}

/// `geo::fill` for `_ZN3geo4fillEPi`.
pub(crate) fn demangled_name(symbol: &str) -> Option<String> {
    let options = DemangleOptions::new().no_params().no_return_type();
    symbol.starts_with("_Z").then(|| {
        Symbol::new(symbol)
            .ok()?
            .demangle_with_options(&options)
            .ok()
    })?
}
