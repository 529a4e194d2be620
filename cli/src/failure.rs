//! The ways in which the command fails, and their exit statuses.

use std::io::Write;
use std::process::ExitCode;

use crate::stdio::ERROR_LABEL;

#[derive(Debug)]
pub(crate) enum Failure {
    /// The command line is wrong.
    Usage(String),
    /// The command could not do its work.
    Runtime(String),
    /// A job failed, and the user has been told.
    AlreadyReported,
}

impl Failure {
    pub(crate) fn print(&self) {
        match self {
            Self::Usage(message) | Self::Runtime(message) => {
                // If standard error is closed, the exit status still shows the failure.
                let _ = writeln!(anstream::stderr(), "{ERROR_LABEL} {message}");
            }
            Self::AlreadyReported => {}
        }
    }

    pub(crate) fn exit_code(&self) -> ExitCode {
        match self {
            Self::Runtime(_) | Self::AlreadyReported => ExitCode::from(1),
            Self::Usage(_) => ExitCode::from(2),
        }
    }
}

impl From<rtc_compiler::Error> for Failure {
    fn from(error: rtc_compiler::Error) -> Self {
        Self::Runtime(error.to_string())
    }
}
