//! One error for all the files that failed, which states each cause once.

use std::collections::HashSet;

use super::file::{ARCH_VARIABLES, ArchOrigin, KernelFile};
use crate::{Error, ErrorKind, Output, Result};

/// The files that failed for one reason.
struct Cause {
    /// What follows the file's name in their errors. It is empty if the diagnostics say it all.
    text: String,
    paths: Vec<String>,
}

struct Failure<'a> {
    file: &'a KernelFile,
    error: Error,
}

/// The output of every file, or else an error with the kind and the source of the first that failed.
pub(super) fn outputs_or_error(
    files: &[KernelFile],
    results: Vec<Result<Output>>,
) -> Result<Vec<Output>> {
    let mut outputs = Vec::new();
    let mut failures = Vec::new();
    for (file, result) in files.iter().zip(results) {
        match result {
            Ok(output) => outputs.push(output),
            Err(error) => failures.push(Failure { file, error }),
        }
    }
    let Some(first) = failures.first() else {
        return Ok(outputs);
    };

    let mut lines = Vec::new();
    for cause in causes(&failures) {
        let subject = match cause.paths.len() {
            count if count > 1 && count == files.len() => format!("any of the {count} files"),
            _ => cause.paths.join(", "),
        };
        lines.push(format!("could not compile {subject}{}", cause.text));
    }
    for failure in &failures {
        if let Some(remark) = remark_on_arch(failure.file, &failure.error)
            && !lines.contains(&remark)
        {
            lines.push(remark);
        }
    }

    let mut merged = first.error.clone();
    merged.message = lines.join("\n");
    merged.log.clear();
    merged.diagnostics.clear();
    let mut seen_logs = HashSet::new();
    let mut seen_diagnostics = HashSet::new();
    for Failure { error, .. } in &failures {
        if seen_logs.insert(&error.log) {
            merged.log += &error.log;
        }
        for diagnostic in &error.diagnostics {
            if seen_diagnostics.insert(diagnostic) {
                merged.diagnostics.push(diagnostic.clone());
            }
        }
    }
    Err(merged)
}

fn causes(failures: &[Failure<'_>]) -> Vec<Cause> {
    let mut causes: Vec<Cause> = Vec::new();
    for Failure { file, error } in failures {
        let path = file.path_in_messages();
        // The driver names the file in this way, unless the request was refused before it ran.
        let summary = format!("could not compile {path}");
        let text = match error.message.strip_prefix(&summary) {
            Some(rest) => rest.to_owned(),
            None => format!(": {}", error.message),
        };
        match causes.iter_mut().find(|cause| cause.text == text) {
            Some(cause) => cause.paths.push(path),
            None => causes.push(Cause {
                text,
                paths: vec![path],
            }),
        }
    }
    causes
}

/// `error`, which arose from resolving the archs of `file`, with where those came from.
pub(super) fn with_arch_origin(mut error: Error, file: &KernelFile) -> Error {
    if let Some(remark) = remark_on_arch(file, &error) {
        error.message += &format!("\n{remark}");
    }
    error
}

/// A variable is named whatever the error, because code can also be wrong for one arch alone.
fn remark_on_arch(file: &KernelFile, error: &Error) -> Option<String> {
    match &file.arch_origin {
        ArchOrigin::Variable { name, value } => Some(format!(
            "The arch came from the environment: {name}={value:?}."
        )),
        ArchOrigin::Default if error.kind == ErrorKind::Arch => Some(format!(
            "To name the arch without editing the build script, set {}.",
            ARCH_VARIABLES.join(" or ")
        )),
        ArchOrigin::Default | ArchOrigin::Script => None,
    }
}
