//! Whether a compile had a precompiled header, and why not.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum PchUse {
    None(NoPch),
    Created,
    Reused,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum NoPch {
    NotCuda,
    TurnedOff,
    OptionWithEffects,
    SeveralArchs,
    LineInfo,
    NoLeadingInclude,
    AloneInProcess,
    OldToolkit,
    CopiedSource,
    TooFewReuses,
    NoRoom,
    Unfit,
    InexactLog,
    HostCode,
}

impl fmt::Display for PchUse {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::None(reason) => write!(f, "none, since {}", reason.text()),
            Self::Created => f.write_str("created"),
            Self::Reused => f.write_str("reused"),
        }
    }
}

impl NoPch {
    fn text(self) -> &'static str {
        match self {
            Self::NotCuda => "NVRTC did not run",
            Self::TurnedOff => "they are turned off",
            Self::OptionWithEffects => "a raw option may read or write files",
            Self::SeveralArchs => "the request has several archs",
            Self::LineInfo => "line information would name the source that it was made from",
            Self::NoLeadingInclude => "the source does not start with an include",
            Self::AloneInProcess => "a single compile needs a worker to keep one",
            Self::OldToolkit => "they need CUDA 12.8",
            Self::CopiedSource => "the source is compiled from a copy",
            Self::TooFewReuses => "too few compiles are expected to reuse it",
            Self::NoRoom => "the temporary folder or NVRTC's heap has no room for it",
            Self::Unfit => "these headers would give another program or another log",
            Self::InexactLog => "only a plain compile gives this program's exact diagnostics",
            Self::HostCode => "the source has host code",
        }
    }
}
