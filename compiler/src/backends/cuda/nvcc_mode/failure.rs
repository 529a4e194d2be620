//! The errors of a compile whose host code was set aside, in terms that the user can act on.

use std::collections::BTreeSet;

use rtc_image::demangle_all;
use rtc_slicer::{Purpose, Summary};

use crate::backends::cuda::causes::{Cause, failures};
use crate::backends::cuda::preprocessed::place_of;
use crate::includes::tracker::Tracker;
use crate::model::finding::{Finding, KeptFor, NamedPlace};
use crate::{Error, ErrorKind, Result};

/// `misses` are the launches that gave nothing.
pub(super) fn no_kernel(
    summary: Summary,
    misses: Vec<Finding>,
    tracker: &mut Tracker<'_>,
) -> Error {
    if misses.is_empty() {
        let templates = summary.kernel_templates.into_keys().collect();
        tracker.add_finding(Finding::NoKernelIsLeft { templates });
    }
    for mut miss in misses {
        if let Finding::LaunchGaveNothing { is_error, .. } = &mut miss {
            *is_error = true;
        }
        tracker.add_finding(miss);
    }
    Error::new(ErrorKind::Compile, "it has no kernel")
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
/// Of an error in host code, it says why that code was compiled.
pub(super) fn explain(error: Error, summary: &Summary, tracker: &mut Tracker<'_>) -> Error {
    let mut calls = Vec::new();
    for failure in failures(&error.log) {
        if let Cause::UndefinedFunction(signature) = &failure.cause
            && let Some(call) = host_call(signature, summary)
        {
            calls.push(call);
        } else {
            blame_host_code(&error, summary, tracker);
            return blame_thrust(error, tracker);
        }
    }
    if calls.is_empty() {
        return error;
    }
    calls_host_functions(calls, tracker)
}

/// Only the first error is traced, since the others may follow from it.
fn blame_host_code(error: &Error, summary: &Summary, tracker: &mut Tracker<'_>) {
    let Some(first) = failures(&error.log).into_iter().next() else {
        return;
    };
    for suspect in first.suspects {
        let mut chain = Vec::new();
        let declarations = summary.kept_host_code.chain_to(&suspect.file, suspect.line);
        for declaration in &declarations {
            chain.push(NamedPlace {
                name: declaration.name.clone(),
                place: place_of(declaration.at.clone()),
            });
        }
        if let Some(last) = declarations.last() {
            let purpose = match last.purpose {
                Purpose::Kernel => KeptFor::Kernel,
                Purpose::Instantiation => KeptFor::Instantiation,
                Purpose::UnnamedUse => KeptFor::UnnamedUse,
            };
            let culprit = chain.remove(0);
            tracker.add_finding(Finding::HostCodeWasKept {
                culprit,
                chain,
                purpose,
            });
            return;
        }
    }
}

fn calls_host_functions(calls: Vec<Finding>, tracker: &mut Tracker<'_>) -> Error {
    for call in calls {
        tracker.add_finding(call);
    }
    Error::new(ErrorKind::Compile, "device code calls a host function")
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
    let first = failures(&error.log).into_iter().next();
    if first.is_some_and(|failure| failure.is_about_thrust)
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
                let place = file.place_at(include.span.start);
                let header = include.header.name.clone();
                return Some(Finding::ThrustNeedsNvcc { place, header });
            }
        }
    }
    None
}
