//! `-w` and `-Werror`. Only the newest NVRTC has `-Werror`, and that for fewer kinds of warning than nvcc.
//!
//! No library of NVIDIA's is given `-Werror=all-warnings`, since it would also fail for the warnings in the
//! toolkit's headers. The report turns those that it shows into errors.

use rtc::Version;

use crate::backends::options::{Library, Options, split};
use crate::backends::warnings::WarningLevel;
use crate::{Error, Result};

/// From this release on, NVRTC is known to take `-Werror` with [`KINDS_IN_NVRTC`].
const KNOWN_TO_HAVE_WERROR: Version = Version::new(13, 5);
const KINDS_IN_NVRTC: [&str; 3] = ["conversion", "deprecated-declarations", "reorder"];

const ALL: &str = "all-warnings";
const SILENCING_NAMES: [&str; 2] = ["w", "disable-warnings"];

impl Options {
    /// `-w` wins over `-Werror`, as it does under NVRTC.
    pub(in crate::backends) fn warning_level(&self) -> WarningLevel {
        let mut level = WarningLevel::Shown;
        let mut options = self.passed.iter();
        while let Some(option) = options.next() {
            if is_silencing(option) {
                return WarningLevel::Silenced;
            }
            let is_for_all = match self.library {
                Library::OpenCl => option == "-Werror",
                _ => kinds_of(option, &mut options).is_some_and(has_all),
            };
            if is_for_all {
                level = WarningLevel::Errors;
            }
        }
        level
    }
}

fn is_silencing(option: &str) -> bool {
    let parts = split(option);
    SILENCING_NAMES.contains(&parts.name) && parts.value.is_none()
}

pub(super) fn has_all(kinds: &str) -> bool {
    kinds.split(',').any(|kind| kind == ALL)
}

/// The list of kinds, if `option` is a `-Werror`. That may be the first of the `rest`.
fn kinds_of<'a>(option: &'a str, rest: &mut impl Iterator<Item = &'a String>) -> Option<&'a str> {
    let parts = split(option);
    if !matches!(parts.name, "Werror" | "warning-as-error") {
        return None;
    }
    parts.value.or_else(|| Some(rest.next()?))
}

/// `options` without `-w` and `-Werror`, which libNVVM and nvJitLink do not take.
pub(in crate::backends) fn without_warning_flags(options: &[String]) -> Vec<String> {
    let mut others = Vec::new();
    let mut options = options.iter();
    while let Some(option) = options.next() {
        if !is_silencing(option) && kinds_of(option, &mut options).is_none() {
            others.push(option.clone());
        }
    }
    others
}

pub(super) fn check_kinds(list: &str) -> Result<()> {
    for kind in list.split(',') {
        if !KINDS_IN_NVRTC.contains(&kind) && as_nvcc_passes_it(kind).is_none() {
            return Err(Error::input(format!(
                "{kind:?} is not a kind of warning. Write -Werror=all-warnings, or another of \
                 nvcc's kinds."
            )));
        }
    }
    Ok(())
}

/// `options`, with each `-Werror` in a spelling that `release` takes.
pub(in crate::backends) fn with_werror_for(release: Version, options: &[String]) -> Vec<String> {
    let mut spelled = Vec::new();
    let mut options = options.iter();
    while let Some(option) = options.next() {
        let Some(list) = kinds_of(option, &mut options) else {
            spelled.push(option.clone());
            continue;
        };
        for kind in list.split(',') {
            let is_in_nvrtc = release >= KNOWN_TO_HAVE_WERROR && KINDS_IN_NVRTC.contains(&kind);
            match as_nvcc_passes_it(kind) {
                Some(words) if !is_in_nvrtc => {
                    spelled.extend(words.iter().map(|&word| word.to_owned()));
                }
                _ => spelled.push(format!("-Werror={kind}")),
            }
        }
    }
    spelled
}

/// What nvcc tells its front end, which NVRTC has too.
fn as_nvcc_passes_it(kind: &str) -> Option<&'static [&'static str]> {
    match kind {
        ALL => Some(&[]),
        "deprecated-declarations" => {
            Some(&["-Xcudafe=--diag_error=deprecated_entity,deprecated_entity_with_custom_message"])
        }
        "reorder" => Some(&["-Xcudafe=--diag_error=out_of_order_ctor_init"]),
        "missing-launch-bounds" => Some(&["-Xcudafe=--diag_error=missing_launch_bounds"]),
        // These are about host code.
        "cross-execution-space-call" | "default-stream-launch" | "ext-lambda-captures-this" => {
            Some(&[])
        }
        _ => None,
    }
}
