//! Why an image of a known kind gave no facts.

use rtc::InputKind;

use crate::limits::LINK_INPUT_BYTES;
use crate::{Error, ErrorKind};

#[derive(Debug)]
pub(super) enum Refusal {
    /// The image contradicts itself or its length, in the way that the text says.
    Damaged(String),
    /// A fatbin would unpack to more than the limit.
    TooLarge,
    /// A fatbin has entries, and none of them is a cubin or PTX.
    OnlyIr,
    /// A fatbin has an entry of this kind, which no known toolkit writes.
    UnknownEntry(u64),
}

impl Refusal {
    pub(super) fn damaged(problem: impl Into<String>) -> Self {
        Self::Damaged(problem.into())
    }

    /// Says in which `part` of the image the damage is.
    pub(super) fn within(self, part: &str) -> Self {
        match self {
            Self::Damaged(problem) => Self::Damaged(format!("in {part}, {problem}")),
            other => other,
        }
    }

    pub(super) fn into_error(self, kind: InputKind) -> Error {
        match self {
            Self::Damaged(problem) => Error::input(format!(
                "the image is {kind} that is cut short or damaged: {problem}. Build or copy it again."
            )),
            Self::TooLarge => {
                let mebibytes = LINK_INPUT_BYTES >> 20;
                let message = format!(
                    "the image is a fatbin that is damaged, or that unpacks to more than the limit of \
                     {mebibytes} MiB"
                );
                Error::new(ErrorKind::Limit, message)
            }
            Self::OnlyIr => super::tells_nothing("a fatbin that holds only IR"),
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
