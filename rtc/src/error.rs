//! The one error type of all the libraries.

use std::io;
use std::path::PathBuf;

/// A result whose error is this crate's.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A toolkit or a library was not found, or could not be opened.
    #[error(transparent)]
    Load(#[from] rtc_loader::Error),

    /// This version of the library lacks the function, or the library exists only as a static archive
    /// that was not linked.
    #[error("{}", unsupported(function, available, not_linked.as_deref()))]
    #[non_exhaustive]
    Unsupported {
        /// The C function.
        function: &'static str,
        /// The releases that have it, such as `CUDA 12.8 and later`.
        available: &'static str,
        /// Why the library's archive was not linked, if that is the cause.
        not_linked: Option<Box<rtc_loader::Error>>,
    },

    /// A C function returned an error.
    #[error("{function} failed with {name} ({code}){}", on_next_line(log))]
    #[non_exhaustive]
    Native {
        /// The C function.
        function: &'static str,
        /// The value it returned.
        code: i32,
        /// That value's name.
        name: String,
        /// The compiler's or linker's log, which may be empty.
        log: String,
        /// For OpenCL's builds and binaries, how each device fared.
        devices: Vec<DeviceReport>,
    },

    /// The library reported success but produced nothing.
    #[error("{function} returned nothing: {reason}")]
    #[non_exhaustive]
    EmptyOutput {
        /// The C function.
        function: &'static str,
        /// When it has something to return.
        reason: &'static str,
    },

    /// An argument that the library would misread, or crash on, was not passed to it.
    #[error("{input} {problem}")]
    #[non_exhaustive]
    InvalidInput {
        /// The argument.
        input: String,
        /// What is wrong with it.
        problem: String,
    },

    /// A linker was used after a failure, which the library would have let pass, or after its end.
    #[error("this link has already failed or completed; start a new one")]
    Finished,

    /// The machine has no CUDA driver.
    #[error(transparent)]
    NoDriver(rtc_loader::Error),

    /// The `libcuda` that was found is the toolkit's stub, which serves only for linking.
    #[error(
        "the libcuda that was found is the toolkit's stub, not a driver. Take the `stubs` folder \
         off the library path, and install NVIDIA's GPU driver."
    )]
    StubDriver,

    /// The driver sees no GPU.
    #[error("the CUDA driver sees no GPU. Check CUDA_VISIBLE_DEVICES and nvidia-smi.")]
    NoDevice,

    /// The thread has no current CUDA context.
    #[error("this thread has no current CUDA context. Make one current, or link on a device.")]
    NoContext,

    /// A file or a reader could not be read.
    #[error("cannot read {}: {source}", path.display())]
    #[non_exhaustive]
    Read {
        /// The file, or the name given to the reader.
        path: PathBuf,
        /// The cause.
        source: io::Error,
    },

    /// The thread that gives a compiler its large stack could not be started.
    #[error("cannot start a thread to compile on: {0}. Raise the limits on threads and memory.")]
    Thread(#[source] io::Error),

    /// The process has begun to exit, and the libraries are about to destroy their own state.
    #[error("the process is exiting, so nothing more can be compiled or linked")]
    Exiting,
}

/// How one OpenCL device fared in a build, or in loading a binary.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DeviceReport {
    /// The device's name.
    pub device: String,
    /// Its `cl_build_status`, or its binary's error code. Zero is success in both.
    pub status: i32,
    /// Its build log.
    pub log: String,
}

impl Error {
    /// The value that the C function returned, if that is what failed.
    pub fn code(&self) -> Option<i32> {
        match self {
            Self::Native { code, .. } => Some(*code),
            _ => None,
        }
    }

    /// The compiler's or linker's log, or an empty string.
    pub fn log(&self) -> &str {
        match self {
            Self::Native { log, .. } => log,
            _ => "",
        }
    }

    pub(crate) fn invalid(input: impl Into<String>, problem: impl Into<String>) -> Self {
        Self::InvalidInput {
            input: input.into(),
            problem: problem.into(),
        }
    }

    pub(crate) fn native(function: &'static str, code: i32, name: String) -> Self {
        Self::Native {
            function,
            code,
            name,
            log: String::new(),
            devices: Vec::new(),
        }
    }

    /// Gives a library's own error its log. If the log cannot be read, the error still stands.
    pub(crate) fn with_log(mut self, read_log: impl FnOnce() -> Result<String>) -> Self {
        if let Self::Native { log, .. } = &mut self {
            *log = read_log().unwrap_or_default();
        }
        self
    }
}

fn unsupported(function: &str, available: &str, not_linked: Option<&rtc_loader::Error>) -> String {
    match not_linked {
        Some(cause) => cause.to_string(),
        None => format!("this version of the library has no {function}; it is in {available}"),
    }
}

fn on_next_line(log: &str) -> String {
    if log.is_empty() {
        return String::new();
    }
    format!("\n{}", log.trim_end())
}
