//! Why a toolkit or a library is not to be had.

use std::fmt;
use std::path::PathBuf;

use crate::Component;

/// A place that a search tried, and why it went on.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Attempt {
    /// Why the search looked there, such as `the active virtualenv`.
    pub source: String,
    /// Where it looked, unless the source named no place.
    pub path: Option<PathBuf>,
    /// What was wrong with it.
    pub rejection: String,
}

impl fmt::Display for Attempt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.path {
            Some(path) => write!(
                f,
                "{} ({}): {}",
                path.display(),
                self.source,
                self.rejection
            ),
            None => write!(f, "{}: {}", self.source, self.rejection),
        }
    }
}

/// Why a toolkit or a library is not to be had. Each message ends with the way out.
#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// No place in the search order holds a toolkit.
    #[error("no {wanted} was found. Tried:\n{}{remedy}", list(attempts))]
    #[non_exhaustive]
    NotFound {
        /// What was searched for, such as `CUDA 12.8 toolkit`.
        wanted: String,
        /// Every place tried.
        attempts: Vec<Attempt>,
        /// What to do about it.
        remedy: String,
    },

    /// A path given in code or in a variable holds no toolkit.
    #[error(
        "{setting} is {}, but {rejection}. Point it at a CUDA toolkit, or leave it out to search \
         the usual places.\n{remedy}",
        path.display()
    )]
    #[non_exhaustive]
    WrongSetting {
        /// The variable's name, or `the path given`.
        setting: String,
        /// Its value.
        path: PathBuf,
        /// What is wrong with it.
        rejection: String,
        /// What to do about it.
        remedy: String,
    },

    /// The toolkit lacks a library, a header or libdevice. No other toolkit's is mixed in.
    #[error("{toolkit} has no {part}.\n{remedy}")]
    #[non_exhaustive]
    MissingPart {
        /// What is missing.
        part: String,
        /// The toolkit, in words.
        toolkit: String,
        /// What to do about it.
        remedy: String,
    },

    /// The system has no driver, or no OpenCL ICD loader.
    #[error("{component} is not installed ({cause}). {remedy}")]
    #[non_exhaustive]
    NotInstalled {
        /// The library.
        component: Component,
        /// What the dynamic loader said.
        cause: String,
        /// What to do about it.
        remedy: String,
    },

    /// A file cannot be opened as the library it should be.
    #[error("cannot open {} as {component}: {cause}. Check the path, or reinstall it.", path.display())]
    #[non_exhaustive]
    Open {
        /// The library.
        component: Component,
        /// The file.
        path: PathBuf,
        /// What the dynamic loader said.
        cause: String,
    },

    /// A library that exists only as a static archive was not linked into the program.
    #[error(
        "{component} is not linked into this program, and has no shared library: {reason} Build \
         with RTC_LINK=auto, libclang, and a toolkit that has its archive: NVIDIA's installer, \
         conda-forge's cuda-nvcc-dev or, from CUDA 13 on, the wheel nvidia-nvptxcompiler."
    )]
    #[non_exhaustive]
    NotLinked {
        /// The library.
        component: Component,
        /// Why the build did not link it.
        reason: &'static str,
    },

    /// NVIDIA makes no CUDA for this operating system.
    #[error("there is no CUDA for macOS. Compile CUDA code on Linux or Windows.")]
    NoCudaOnPlatform,
}

fn list(attempts: &[Attempt]) -> String {
    attempts
        .iter()
        .map(|attempt| format!("  {attempt}\n"))
        .collect()
}
