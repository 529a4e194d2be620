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
    let unsliceable = |kind| Error::new(kind, "its declarations could not be told apart");
    let malformed = || unsliceable(ErrorKind::Compile);
    let lacking = || Error::new(ErrorKind::Compile, "it needs an attribute that NVRTC lacks");
    let layout = || Error::new(ErrorKind::Compile, "NVRTC cannot give it nvcc's layout");
    let (error, cause) = match refusal.cause {
        Cause::TooLarge => return too_large(),
        Cause::TooDeep => (
            unsliceable(ErrorKind::Limit),
            format!("this is past the limit of {NESTING_LIMIT} nested namespaces and classes"),
        ),
        Cause::UnbalancedBracket => (malformed(), "this bracket has no match".to_owned()),
        Cause::NamespaceInDeclaration => (
            malformed(),
            "this `namespace` is inside a declaration, which may lack its `;`".to_owned(),
        ),
        Cause::MisplacedKernelAttribute => (
            malformed(),
            "this has `__global__`, but does not look like a function".to_owned(),
        ),
        Cause::LackingAttribute(name) => (
            lacking(),
            format!(
                "NVRTC ignores the attribute `{name}`, which may change a layout or the code. \
                 Write what the kernels use without it, or compile this file with nvcc"
            ),
        ),
        Cause::NoUniqueAddress => (
            lacking(),
            "NVRTC ignores `[[no_unique_address]]` before C++20, which changes the layout. \
             Compile as C++20 (`-std=c++20`), or take the attribute out"
                .to_owned(),
        ),
        Cause::TwoAlignments => (
            layout(),
            "this has two alignments, of which NVRTC and nvcc take different ones. Keep one"
                .to_owned(),
        ),
        Cause::EarlierAttribute => (
            layout(),
            "an earlier declaration of this class is aligned or packed, and this definition is not. \
             Repeat the attribute here"
                .to_owned(),
        ),
        Cause::UnknownPacking => (
            layout(),
            "it is not certain which `#pragma pack` holds for this class. Give each such pragma a \
             plain number, pair each `pop` with a `push`, and keep them out of classes and templates"
                .to_owned(),
        ),
        Cause::HeaderUnderPacking(header) => (
            layout(),
            format!(
                "<{header}> is included under a `#pragma pack`, where nvcc packs its classes only if \
                 nothing has included it before. Move the standard includes above that pragma"
            ),
        ),
        Cause::BitFieldUnderPacking => (
            layout(),
            "NVRTC lays this packed bit-field out otherwise. Use only one of `packed` and \
             `#pragma pack`, and give the field a name, no alignment, and a type from outside the class"
                .to_owned(),
        ),
        Cause::AnonymousMember => (
            layout(),
            "NVRTC may align this anonymous member otherwise. Give it a name, or put its attribute \
             directly after its `struct` or `union`"
                .to_owned(),
        ),
        Cause::InPackedTemplate => (
            layout(),
            "NVRTC lays this class out otherwise inside a packed template. Define it outside"
                .to_owned(),
        ),
        Cause::UnreadableMember => (
            layout(),
            "this member is packed or aligned, and its declaration was not understood. Give its \
             type a name with a typedef, and declare it as `TYPE name;`"
                .to_owned(),
        ),
    };
    let place = place_of(refusal.at);
    tracker.add_finding(Finding::CannotSlice { place, cause });
    error
}

pub(in crate::backends::cuda) fn place_of(SourceLine { file, line }: SourceLine) -> Place {
    Place { file, line }
}
