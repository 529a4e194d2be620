use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Diagnostic, Severity};

/// A result whose error is this crate's.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The broad cause of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The compiler or the linker rejected the code or an option.
    Compile,
    /// The request or one of its inputs is malformed, or contradicts itself.
    Input,
    /// The request is past one of the [`limits`](crate::limits).
    Limit,
    /// The arch is malformed or unsupported, or none was named and there is no GPU.
    Arch,
    /// The toolkit, one of its parts, the driver or an OpenCL device is missing.
    Unavailable,
    /// A file could not be read or written.
    Io,
    /// The worker process died.
    Crash,
    /// The request's time limit passed.
    Timeout,
    /// [`Compiler::cancel`](crate::Compiler::cancel) was called.
    Cancelled,
}

/// Why a request failed.
///
/// Both `Display` and `Debug` give the message and then the errors as rustc would show them, so
/// `unwrap` and `?` in `main` are readable.
#[derive(Clone, thiserror::Error)]
#[error("{message}{}", self.rendered_errors())]
pub struct Error {
    pub(crate) kind: ErrorKind,
    pub(crate) message: String,
    pub(crate) log: String,
    pub(crate) diagnostics: Vec<Diagnostic>,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
            log: String::new(),
            diagnostics: Vec::new(),
        }
    }

    pub(crate) fn input(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Input, message)
    }

    pub(crate) fn io(action: &str, path: &std::path::Path, cause: &std::io::Error) -> Self {
        Self::new(
            ErrorKind::Io,
            format!("cannot {action} {}: {cause}", path.display()),
        )
    }

    pub(crate) fn cancelled() -> Self {
        Self::new(ErrorKind::Cancelled, "the compiler was cancelled")
    }

    /// The broad cause.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// What failed, without the diagnostics.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The errors and warnings, in the log's order.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// The library's own log, followed by anything that a worker printed.
    pub fn log(&self) -> &str {
        &self.log
    }

    fn rendered_errors(&self) -> String {
        let errors = self
            .diagnostics
            .iter()
            .filter(|diagnostic| diagnostic.severity == Severity::Error);
        errors
            .map(|diagnostic| format!("\n\n{diagnostic}"))
            .collect()
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self}")
    }
}

impl From<rtc::Error> for Error {
    fn from(error: rtc::Error) -> Self {
        let kind = match &error {
            rtc::Error::Native {
                function,
                name,
                log,
                ..
            } => {
                let message = format!("{function} gave {name}");
                return Self {
                    log: log.clone(),
                    ..Self::new(ErrorKind::Compile, message)
                };
            }
            rtc::Error::InvalidInput { .. } | rtc::Error::EmptyOutput { .. } => ErrorKind::Input,
            rtc::Error::Read { .. } => ErrorKind::Io,
            _ => ErrorKind::Unavailable,
        };
        Self::new(kind, error.to_string())
    }
}

impl From<rtc::loader::Error> for Error {
    fn from(error: rtc::loader::Error) -> Self {
        Self::new(ErrorKind::Unavailable, error.to_string())
    }
}
