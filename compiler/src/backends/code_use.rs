//! Whether a job found its code by its tokens, or split it by kernel, and why not.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum CodeUse {
    /// The job is not one for NVRTC.
    None,
    Reused,
    Split {
        parts: usize,
        reused: usize,
    },
    Whole(NoSplit),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum NoSplit {
    Small,
    Options,
    DependsOnPlaces,
    OldToolkit,
    FewKernels,
    LargeText,
    /// A kernel's body may change how the text after it is read.
    BodyHasEffects,
    PartFailed,
    /// This is what the parts share.
    Shared(String),
}

impl fmt::Display for CodeUse {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::None => f.write_str("none"),
            Self::Reused => f.write_str("reused, since its tokens are the same"),
            Self::Split { parts, reused } => {
                write!(f, "split into {parts} parts, of which {reused} were reused")
            }
            Self::Whole(reason) => write!(f, "compiled whole, since {reason}"),
        }
    }
}

impl fmt::Display for NoSplit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Small => "the source is small",
            Self::Options => {
                "it is a sweep's, or is for a link or a debugger, or an option may need the whole"
            }
            Self::DependsOnPlaces => "its meaning depends on more than its tokens",
            Self::OldToolkit => "the toolkit is older than CUDA 12.8",
            Self::FewKernels => "it has few kernels",
            Self::LargeText => "each part would have to read too much text",
            Self::BodyHasEffects => "a kernel's body may act on the text after it",
            Self::PartFailed => "a part failed or warned, or the whole has an error",
            Self::Shared(what) => return write!(f, "its parts share {what}"),
        })
    }
}
