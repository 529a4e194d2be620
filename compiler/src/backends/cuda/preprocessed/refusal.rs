//! The errors for a text that the slicer refuses.

use rtc_slicer::{Cause, NESTING_LIMIT, Refusal, SIZE_LIMIT, SourceLine};

use crate::includes::tracker::Tracker;
use crate::model::finding::{Finding, Place};
use crate::{Error, ErrorKind};

pub(super) fn too_large() -> Error {
    let message = format!(
        "with its headers it is past the limit of {} MiB of preprocessed text. Move the \
         kernels to a file of their own.",
        SIZE_LIMIT >> 20
    );
    Error::new(ErrorKind::Limit, message)
}

pub(super) fn to_error(refusal: Refusal, tracker: &mut Tracker<'_>) -> Error {
    let (kind, cause) = match refusal.cause {
        Cause::TooLarge => return too_large(),
        Cause::TooDeep => (
            ErrorKind::Limit,
            format!("this is past the limit of {NESTING_LIMIT} nested namespaces and classes"),
        ),
        Cause::UnbalancedBracket => (ErrorKind::Compile, "this bracket has no match".to_owned()),
        Cause::NamespaceInDeclaration => (
            ErrorKind::Compile,
            "this `namespace` is inside a declaration, which may lack its `;`".to_owned(),
        ),
        Cause::MisplacedKernelAttribute => (
            ErrorKind::Compile,
            "this has `__global__`, but does not look like a function".to_owned(),
        ),
    };
    let place = place_of(refusal.at);
    tracker.add_finding(Finding::CannotSlice { place, cause });
    Error::new(kind, "its text cannot be given nvcc's meaning")
}

pub(in crate::backends::cuda) fn place_of(SourceLine { file, line }: SourceLine) -> Place {
    Place { file, line }
}
