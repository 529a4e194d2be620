//! Faults that this crate finds itself, and that are therefore in no library's log.

use serde::{Deserialize, Serialize};

use crate::util::demangle::demangle_all;
use crate::{Diagnostic, Severity};

pub(crate) const DUPLICATE_HINT: &str = "keep one definition, or make it `static` or `inline`";
pub(crate) const UNDEFINED_HINT: &str =
    "add the input that defines it, compiled as relocatable code";

// Cache entries hold each variant's position, so add new ones at the end.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Finding {
    /// The meaning of a line depends on a code page that had to be guessed.
    GuessedCodePage {
        file: String,
        line: u32,
        code_page: String,
    },
    DuplicateSymbol {
        symbol: String,
        input: String,
        first_input: String,
    },
    /// No input of a link defines the symbol.
    UndefinedSymbol { symbol: String, input: String },
    /// PTX that is not relocatable uses the symbol, and does not define it.
    UnresolvedSymbol { symbol: String },
    /// The log was past its limit.
    LogWasCut,
}

impl Finding {
    /// The messages use the words of NVIDIA's tools for the same faults, which people search for.
    pub(crate) fn to_diagnostic(&self) -> Diagnostic {
        match self {
            Self::GuessedCodePage {
                file,
                line,
                code_page,
            } => {
                let message = format!(
                    "this line is not UTF-8, and was read in the code page {code_page}, which is a guess"
                );
                let mut diagnostic = Diagnostic::new(Severity::Warning, &message);
                diagnostic.file = Some(file.clone());
                diagnostic.line = Some(*line);
                diagnostic.with_hint("save the file as UTF-8")
            }
            Self::DuplicateSymbol {
                symbol,
                input,
                first_input,
            } => {
                let symbol = demangle_all(symbol);
                let message = format!(
                    "Multiple definition of '{symbol}' in '{input}', first defined in '{first_input}'"
                );
                Diagnostic::new(Severity::Error, &message).with_hint(DUPLICATE_HINT)
            }
            Self::UndefinedSymbol { symbol, input } => {
                let symbol = demangle_all(symbol);
                let message = format!("Undefined reference to '{symbol}' in '{input}'");
                Diagnostic::new(Severity::Error, &message).with_hint(UNDEFINED_HINT)
            }
            Self::LogWasCut => {
                let message =
                    "some messages were left out of the log, which keeps 1 MiB, errors first";
                Diagnostic::new(Severity::Warning, message)
            }
            Self::UnresolvedSymbol { symbol } => {
                let message = format!("Unresolved extern function '{}'", demangle_all(symbol));
                Diagnostic::new(Severity::Error, &message).with_hint(unresolved_hint(&message))
            }
        }
    }
}

pub(crate) fn unresolved_hint(message: &str) -> &'static str {
    if message.contains("function '__nv_") {
        "this function is libdevice's: leave libdevice on, and check the name"
    } else if marks_unsupported(message) {
        "libcu++ calls this function where an instruction is missing: compile for the newer arch that it names"
    } else {
        "define it here, or compile as relocatable code (`--rdc`) and link its definition in"
    }
}

/// Whether `text` names one of the functions that libcu++ declares and never defines, so that a use of
/// something unsupported fails to link.
pub(crate) fn marks_unsupported(text: &str) -> bool {
    text.contains("supported_before_SM_")
}
