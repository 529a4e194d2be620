//! Why an image gave no facts.

use rtc::InputKind;

use crate::budget::{FACT_BYTES, KERNELS, UNPACKED_BYTES};

/// Why an image was refused, as a whole sentence for the user.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The image is damaged, or is of the wrong kind.
    #[error("{0}")]
    Input(String),
    /// Reading the image would pass a limit.
    #[error("{0}")]
    Limit(String),
    /// The image is within the limits, but the system has no memory for it.
    #[error("memory ran out while a fatbin's entry of {0} bytes was unpacked")]
    OutOfMemory(u64),
}

impl Error {
    pub(crate) fn input(message: impl Into<String>) -> Self {
        Self::Input(message.into())
    }

    /// The error for an image of a `kind` that records nothing about its kernels.
    pub fn tells_nothing(kind: &str) -> Self {
        Self::Input(format!(
            "the image is {kind}, from which no facts about kernels can be read. They need a cubin, a \
         fatbin or PTX."
        ))
    }
}

/// What a parser found wrong with an image, or with a part of one.
#[derive(Debug)]
pub(crate) enum Refusal {
    /// The image contradicts itself or its length, in the way that the text says.
    Damaged(String),
    /// A fatbin would unpack to more than the limit.
    TooLarge,
    /// The kernels, or a cubin's tables about them, are past the limits.
    TooManyFacts,
    /// There is no memory for an entry that unpacks to this many bytes.
    OutOfMemory(u64),
    /// A fatbin has entries, and none of them is a cubin or PTX.
    OnlyIr,
    /// A fatbin has an entry of this kind, which no known toolkit writes.
    UnknownEntry(u64),
}

impl Refusal {
    pub(crate) fn damaged(problem: impl Into<String>) -> Self {
        Self::Damaged(problem.into())
    }

    /// Says in which `part` of the image the damage is.
    pub(crate) fn within(self, part: &str) -> Self {
        match self {
            Self::Damaged(problem) => Self::Damaged(format!("in {part}, {problem}")),
            other => other,
        }
    }

    pub(crate) fn within_kernel(self, symbol: &str) -> Self {
        self.within(&format!("the kernel `{symbol:.1000}`"))
    }

    pub(crate) fn into_error(self, kind: InputKind) -> Error {
        match self {
            Self::Damaged(problem) => Error::input(format!(
                "the image is {kind} that is cut short or damaged: {problem}. Build or copy it again."
            )),
            Self::TooLarge => {
                let mebibytes = UNPACKED_BYTES >> 20;
                let message = format!(
                    "the image is a fatbin that is damaged, or that unpacks to more than the limit of \
                     {mebibytes} MiB"
                );
                Error::Limit(message)
            }
            Self::TooManyFacts => Error::Limit(format!(
                "the image is past the limit of {KERNELS} kernels or variables, or of {} MiB of facts about them",
                FACT_BYTES >> 20
            )),
            Self::OutOfMemory(bytes) => Error::OutOfMemory(bytes),
            Self::OnlyIr => Error::tells_nothing("a fatbin that holds only IR"),
            Self::UnknownEntry(number) => Error::input(format!(
                "the image is a fatbin with an entry of the unknown kind {number:#x}. It is damaged, \
                 or newer than this release."
            )),
        }
    }
}

impl From<object::Error> for Refusal {
    fn from(error: object::Error) -> Self {
        Self::Damaged(format!("its ELF tables cannot be read ({error})"))
    }
}
