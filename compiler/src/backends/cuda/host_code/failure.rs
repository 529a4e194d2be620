//! The errors of a compile whose host code was set aside, in terms that the user can act on.

use std::collections::BTreeSet;

use rtc_image::demangle_all;
use rtc_slicer::{Cause, NESTING_LIMIT, Refusal, SIZE_LIMIT, SourceLine, Summary};

use super::evidence::starts_with_thrusts_error;
use crate::formats::log::error_messages;
use crate::includes::tracker::Tracker;
use crate::model::finding::{Finding, Place};
use crate::{Error, ErrorKind, Result};

pub(super) fn no_kernel(summary: Summary, tracker: &mut Tracker<'_>) -> Error {
    let has_templates = !summary.kernel_templates.is_empty();
    tracker.add_finding(Finding::NoKernelIsLeft {
        templates: Vec::from_iter(summary.kernel_templates),
        launches: Vec::from_iter(summary.launches),
    });
    if !has_templates && let Some(finding) = first_thrust_include(tracker) {
        tracker.add_finding(finding);
    }
    Error::new(ErrorKind::Compile, "it has no kernel")
}

pub(super) fn too_large() -> Error {
    let message = format!(
        "with its headers it is past the limit of {} MiB for a file with host code. Move the \
         kernels to a file of their own.",
        SIZE_LIMIT >> 20
    );
    Error::new(ErrorKind::Limit, message)
}

pub(super) fn refused(refusal: Refusal, tracker: &mut Tracker<'_>) -> Error {
    let unsliceable = |kind| Error::new(kind, "its host code could not be set aside");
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

fn place_of(SourceLine { file, line }: SourceLine) -> Place {
    Place { file, line }
}

/// Fails if one of an image's `undefined` symbols is a host function's.
pub(super) fn check_calls(
    undefined: &BTreeSet<String>,
    summary: &Summary,
    tracker: &mut Tracker<'_>,
) -> Result<()> {
    let signatures = undefined.iter().map(|symbol| demangle_all(symbol));
    let calls: Vec<_> = signatures
        .filter_map(|signature| host_call(&signature, summary))
        .collect();
    if calls.is_empty() {
        return Ok(());
    }
    Err(calls_host_functions(calls, tracker))
}

/// Replaces the errors that are only the symptoms of a call to a host function, or of a use of Thrust.
pub(super) fn explain(error: Error, summary: &Summary, tracker: &mut Tracker<'_>) -> Error {
    let mut calls = Vec::new();
    for message in error_messages(&error.log) {
        let message = demangle_all(&message);
        match undefined_function(&message).and_then(|signature| host_call(signature, summary)) {
            Some(call) => calls.push(call),
            None => return blame_thrust(error, tracker),
        }
    }
    if calls.is_empty() {
        return error;
    }
    calls_host_functions(calls, tracker)
}

fn calls_host_functions(calls: Vec<Finding>, tracker: &mut Tracker<'_>) -> Error {
    for call in calls {
        tracker.add_finding(call);
    }
    Error::new(ErrorKind::Compile, "device code calls a host function")
}

/// The text from the start of the function that `message` says has no definition.
fn undefined_function(message: &str) -> Option<&str> {
    match message.split_once("Unresolved extern function '") {
        Some((_, rest)) => Some(rest),
        None => message.strip_suffix("was referenced but not defined"),
    }
}

/// The error for a call to `signature`, if that is a host function's.
fn host_call(signature: &str, summary: &Summary) -> Option<Finding> {
    let before_parameters = signature.split(['(', '[', '\'']).next()?;
    // In `R n::f<A>`, the name is the last word outside the angle brackets.
    let mut outside = String::new();
    let mut depth = 0;
    for character in before_parameters.chars() {
        match character {
            '<' => depth += 1,
            '>' => depth -= 1,
            _ if depth == 0 => outside.push(character),
            _ => {}
        }
    }
    let is_in_name = |c: char| c.is_alphanumeric() || c == '_';
    let mut words = outside
        .rsplit(|c| !is_in_name(c))
        .filter(|word| !word.is_empty());
    let name = words.next()?;
    let line = summary.host_function(words.next().unwrap_or_default(), name)?;
    Some(Finding::HostFunctionIsCalled {
        place: place_of(line.clone()),
        name: name.to_owned(),
    })
}

/// If the first error is about Thrust, the many that follow it say no more than the include does.
pub(super) fn blame_thrust(error: Error, tracker: &mut Tracker<'_>) -> Error {
    if starts_with_thrusts_error(&error.log)
        && let Some(finding) = first_thrust_include(tracker)
    {
        tracker.add_finding(finding);
        return Error::new(ErrorKind::Compile, "it needs Thrust");
    }
    error
}

fn first_thrust_include(tracker: &Tracker<'_>) -> Option<Finding> {
    for file in tracker.users_files() {
        for include in &file.scan.includes {
            if include.header.name.starts_with("thrust/") {
                let line = file.text[..include.span.start].matches('\n').count() + 1;
                let place = Place {
                    file: file.name,
                    line: line as u32,
                };
                let header = include.header.name.clone();
                return Some(Finding::ThrustNeedsNvcc { place, header });
            }
        }
    }
    None
}
