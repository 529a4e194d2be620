//! The errors of a compile whose host code was set aside, in terms that the user can act on.

use super::evidence::starts_with_thrusts_error;
use crate::formats::log::error_messages;
use crate::model::finding::{Finding, Place};
use crate::source::record::Record;
use crate::source::slice::{Cause, NESTING_LIMIT, Refusal, SIZE_LIMIT, Slice};
use crate::util::demangle::demangle_all;
use crate::{Error, ErrorKind};

pub(super) fn no_kernel(slice: &Slice, record: &mut Record<'_>) -> Error {
    record.add_finding(Finding::NoKernelIsLeft {
        templates: slice.kernel_templates.clone(),
        launches: slice.launches.clone(),
    });
    if slice.kernel_templates.is_empty()
        && let Some(finding) = first_thrust_include(record)
    {
        record.add_finding(finding);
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

pub(super) fn refused(refusal: Refusal, record: &mut Record<'_>) -> Error {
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
    let place = Place {
        file: refusal.file,
        line: refusal.line,
    };
    record.add_finding(Finding::CannotSlice { place, cause });
    Error::new(kind, "its host code could not be set aside")
}

/// Replaces the errors that are only the symptoms of a call to a host function, or of a use of Thrust.
pub(super) fn explain(error: Error, slice: &Slice, record: &mut Record<'_>) -> Error {
    let mut messages = error_messages(&error.log);
    for finding in &error.findings {
        messages.push(finding.to_diagnostic().message);
    }
    let mut findings = Vec::new();
    for message in &messages {
        match called_host_function(&demangle_all(message), slice) {
            Some(finding) => findings.push(finding),
            None => return blame_library(error, record),
        }
    }
    if findings.is_empty() {
        return error;
    }
    for finding in findings {
        record.add_finding(finding);
    }
    Error::new(ErrorKind::Compile, "device code calls a host function")
}

/// The host function that `message` says has no definition.
fn called_host_function(message: &str, slice: &Slice) -> Option<Finding> {
    let signature = match message.split_once("Unresolved extern function '") {
        Some((_, rest)) => rest,
        None => message.strip_suffix("was referenced but not defined")?,
    };
    let before_parameters = signature.split(['(', '[', '\'']).next()?;
    let is_in_name = |c: char| c.is_alphanumeric() || c == '_';
    let mut words = before_parameters.rsplit(|c| !is_in_name(c));
    let function = words.find_map(|word| {
        let mut functions = slice.host_functions.iter();
        functions.find(|function| function.name == word)
    })?;
    Some(Finding::HostFunctionIsCalled {
        place: Place {
            file: function.file.clone(),
            line: function.line,
        },
        name: function.name.clone(),
    })
}

/// If the first error is about Thrust, the many that follow it say no more than the include does.
pub(super) fn blame_library(error: Error, record: &mut Record<'_>) -> Error {
    if starts_with_thrusts_error(&error.log)
        && let Some(finding) = first_thrust_include(record)
    {
        record.add_finding(finding);
        return Error::new(ErrorKind::Compile, "it needs Thrust");
    }
    error
}

fn first_thrust_include(record: &Record<'_>) -> Option<Finding> {
    for file in record.users_files() {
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
