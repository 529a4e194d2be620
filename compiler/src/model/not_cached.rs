//! Why a result cannot be cached.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::util::scratch::TEMP_DIR_VARIABLE;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum NotCached {
    OptionWithEffects {
        option: String,
    },
    /// `file` uses `__DATE__`, `__TIME__` or `__TIMESTAMP__`.
    UsesClock {
        file: String,
    },
    /// `file` asks whether a header exists, by a name that only the preprocessor knows.
    ComputedProbe {
        file: String,
    },
    /// An OpenCL source includes a file by a name that only the preprocessor knows.
    ComputedInclude {
        file: String,
    },
    EmbedsFile {
        file: String,
    },
    FileChanged {
        file: String,
    },
    /// It may have been swapped for another and put back.
    FolderMayHaveMoved {
        folder: String,
    },
    IncompleteListing,
    /// NVRTC opened a file that is under none of the folders that it was given.
    UnexplainedFile {
        file: String,
    },
    NoTemporaryFolder {
        cause: String,
    },
    NoWorkingDirectory,
    /// A library is missing or unreadable, so the task fails or falls back on the driver.
    UnknownLibrary,
    LibraryReplaced {
        file: String,
    },
    /// The result is kept in memory, but not on disk.
    DiskFailed {
        folder: String,
        cause: String,
    },
}

impl fmt::Display for NotCached {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::OptionWithEffects { option } => write!(
                f,
                "the option {option} is not known to be free of reading and writing files"
            ),
            Self::UsesClock { file } => {
                write!(f, "{file} uses __DATE__, __TIME__ or __TIMESTAMP__")
            }
            Self::ComputedProbe { file } => write!(
                f,
                "{file} gives __has_include a name that is put together by macros"
            ),
            Self::ComputedInclude { file } => write!(
                f,
                "{file} names a header through a macro, and OpenCL does not tell which files it read"
            ),
            Self::EmbedsFile { file } => write!(f, "{file} uses #embed"),
            Self::FileChanged { file } => write!(f, "{file} changed during the compile"),
            Self::FolderMayHaveMoved { folder } => {
                write!(f, "the folder {folder} may have been moved during the compile")
            }
            Self::IncompleteListing => f.write_str("NVRTC did not list all the files that it read"),
            Self::UnexplainedFile { file } => {
                write!(f, "NVRTC read {file}, which is in none of the include folders")
            }
            Self::NoTemporaryFolder { cause } => write!(
                f,
                "the temporary folder cannot be used ({cause}). Set {TEMP_DIR_VARIABLE} to another"
            ),
            Self::NoWorkingDirectory => f.write_str(
                "line information records the working directory, which no longer exists",
            ),
            Self::UnknownLibrary => f.write_str(
                "the toolkit lacks a library, and the build of the driver that stands in for it is not known",
            ),
            Self::LibraryReplaced { file } => write!(
                f,
                "{file} was replaced while this program was running. Restart it"
            ),
            Self::DiskFailed { folder, cause } => write!(
                f,
                "the result is kept only in memory, since it cannot be written to {folder}: {cause}"
            ),
        }
    }
}
