//! `-Werror`, which only the newest NVRTC has, and that for fewer kinds of warning than nvcc.

use rtc::Version;

use crate::{Error, Result};

/// From this release on, NVRTC is known to take `-Werror` with [`KINDS_IN_NVRTC`].
const KNOWN_TO_HAVE_WERROR: Version = Version::new(13, 5);
const KINDS_IN_NVRTC: [&str; 4] = [
    "all-warnings",
    "conversion",
    "deprecated-declarations",
    "reorder",
];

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
        let list = match option.strip_prefix("-Werror=") {
            None if option == "-Werror" => options.next().map(String::as_str),
            attached => attached,
        };
        let Some(list) = list else {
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

/// What nvcc tells its front end and ptxas, which NVRTC has too.
fn as_nvcc_passes_it(kind: &str) -> Option<&'static [&'static str]> {
    match kind {
        "all-warnings" => Some(&["-Xcudafe=--promote_warnings", "-Xptxas=--warning-as-error"]),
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
