//! Why a request failed.

use std::panic::AssertUnwindSafe;
use std::path::Path;
use std::sync::Arc;
use std::{error, fmt, io};

use serde::{Deserialize, Serialize};

use super::finding::Finding;
use crate::Diagnostic;

/// Parts of the names of statuses that blame the machine, and not the code.
const MACHINE_STATUSES: [&str; 6] = [
    "OUT_OF_MEMORY",
    "OUT_OF_HOST_MEMORY",
    "OUT_OF_RESOURCES",
    "BUILTIN_OPERATION_FAILURE",
    "COMPILER_NOT_FOUND",
    "COMPILER_NOT_AVAILABLE",
];
/// How NVRTC's front end reports a failed allocation, which its status calls a compilation error.
const OUT_OF_MEMORY_IN_LOG: &str = "atastrophic error: out of memory";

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
    /// The toolkit, one of its parts, the driver or an OpenCL device is missing, or memory ran out.
    Unavailable,
    /// A file could not be read or written.
    Io,
    /// The worker process died.
    Crash,
    /// The request's time limit or its deadline passed.
    Timeout,
    /// [`Compiler::cancel`](crate::Compiler::cancel) or
    /// [`JobHandle::cancel`](crate::JobHandle::cancel) was called.
    Cancelled,
    /// No bundle or cache has the result, and
    /// [compiling is turned off](crate::CompilerBuilder::no_compile).
    Miss,
}

/// Why a request failed.
///
/// Both `Display` and `Debug` give the message and then the errors as rustc would show them, so
/// `unwrap` and `?` in `main` are readable.
#[derive(Clone)]
pub struct Error {
    pub(crate) kind: ErrorKind,
    pub(crate) message: String,
    pub(crate) log: String,
    /// The driver turns these, and the log, into `diagnostics`.
    pub(crate) findings: Vec<Finding>,
    pub(crate) diagnostics: Vec<Diagnostic>,
    source: Option<Source>,
}

/// An error is never changed once it is shared, so a panic cannot leave it in a broken state.
#[derive(Clone)]
struct Source(Arc<AssertUnwindSafe<Box<dyn error::Error + Send + Sync>>>);

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
            log: String::new(),
            findings: Vec::new(),
            diagnostics: Vec::new(),
            source: None,
        }
    }

    pub(crate) fn with_source(
        mut self,
        source: impl Into<Box<dyn error::Error + Send + Sync>>,
    ) -> Self {
        self.source = Some(Source(Arc::new(AssertUnwindSafe(source.into()))));
        self
    }

    pub(crate) fn with_log(mut self, log: impl Into<String>) -> Self {
        self.log = log.into();
        self
    }

    pub(crate) fn with_findings(mut self, findings: Vec<Finding>) -> Self {
        self.findings.extend(findings);
        self
    }

    /// The same error, with its log and its source, in better words.
    pub(crate) fn reworded(mut self, kind: ErrorKind, message: impl Into<String>) -> Self {
        self.kind = kind;
        self.message = message.into();
        self
    }

    pub(crate) fn input(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Input, message)
    }

    pub(crate) fn io(action: &str, path: &Path, cause: io::Error) -> Self {
        let message = format!("cannot {action} {}: {cause}", path.display());
        Self::new(ErrorKind::Io, message).with_source(cause)
    }

    pub(crate) fn cancelled(what: &str) -> Self {
        Self::new(ErrorKind::Cancelled, format!("the {what} was cancelled"))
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

    /// The library's own log, followed by anything that a worker printed. What this crate found
    /// itself is only among the [`diagnostics`](Self::diagnostics).
    pub fn log(&self) -> &str {
        &self.log
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        for diagnostic in &self.diagnostics {
            if diagnostic.is_error() {
                write!(f, "\n\n{diagnostic}")?;
            }
        }
        Ok(())
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl error::Error for Error {
    /// The error of the system or of the layer beneath. One from a worker process keeps only its text.
    fn source(&self) -> Option<&(dyn error::Error + 'static)> {
        let Source(source) = self.source.as_ref()?;
        Some(&*source.0)
    }
}

impl From<rtc::Error> for Error {
    fn from(error: rtc::Error) -> Self {
        let converted = match &error {
            rtc::Error::Native {
                function,
                name,
                log,
                ..
            } => {
                let message = format!("{function} gave {name}");
                Self::new(kind_of_status(name, log), message).with_log(log)
            }
            rtc::Error::InvalidInput { .. } | rtc::Error::EmptyOutput { .. } => {
                Self::input(error.to_string())
            }
            rtc::Error::Read { .. } => Self::new(ErrorKind::Io, error.to_string()),
            _ => Self::new(ErrorKind::Unavailable, error.to_string()),
        };
        converted.with_source(error)
    }
}

impl From<rtc::loader::Error> for Error {
    fn from(error: rtc::loader::Error) -> Self {
        Self::new(ErrorKind::Unavailable, error.to_string()).with_source(error)
    }
}

fn kind_of_status(name: &str, log: &str) -> ErrorKind {
    let blames_machine = MACHINE_STATUSES.iter().any(|part| name.contains(part));
    let ran_out_of_memory = log.lines().any(|line| line.ends_with(OUT_OF_MEMORY_IN_LOG));
    if blames_machine || ran_out_of_memory {
        ErrorKind::Unavailable
    } else {
        ErrorKind::Compile
    }
}

#[cfg(test)]
mod tests {
    use super::{ErrorKind, kind_of_status};

    #[test]
    fn the_code_is_not_blamed_for_the_machine() {
        for name in [
            "NVRTC_ERROR_OUT_OF_MEMORY",
            "NVVM_ERROR_OUT_OF_MEMORY",
            "CL_OUT_OF_HOST_MEMORY",
            "CUDA_ERROR_JIT_COMPILER_NOT_FOUND",
        ] {
            assert_eq!(kind_of_status(name, ""), ErrorKind::Unavailable, "{name}");
        }
        let status = "NVRTC_ERROR_COMPILATION";
        let log = "k.cu(1): catastrophic error: out of memory\n";
        assert_eq!(kind_of_status(status, log), ErrorKind::Unavailable);
        assert_eq!(kind_of_status(status, "error: oops"), ErrorKind::Compile);
    }
}
