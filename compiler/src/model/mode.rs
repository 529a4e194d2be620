//! The two meanings that CUDA C++ can be given.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Whose program a CUDA source was compiled to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Mode {
    /// Bare NVRTC's, for a source that needs only its own headers and the toolkit's.
    Nvrtc,
    /// nvcc's, for a source with standard headers, host code or anything else that only nvcc takes.
    Nvcc,
}

/// Writes `nvrtc` or `nvcc`.
impl fmt::Display for Mode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Nvrtc => "nvrtc",
            Self::Nvcc => "nvcc",
        })
    }
}
