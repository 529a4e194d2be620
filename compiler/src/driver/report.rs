//! Turning what a run gave into the caller's output or error.

use std::sync::Arc;

use crate::formats::log::{from_log, missing_header};
use crate::job::{Artifact, Finished, Task};
use crate::resolve::Resolved;
use crate::toolkit::setup::Setup;
use crate::{Diagnostic, Emit, Error, ErrorKind, Output, Request, Result, Severity};

/// Fails a link that reported success yet printed an error, and gives every failure its diagnostics.
pub(crate) fn judge(
    request: &Request,
    resolved: &Resolved,
    finished: Result<Finished>,
    setup: Option<&Setup>,
) -> Result<Finished> {
    let is_error = |diagnostic: &Diagnostic| diagnostic.severity == Severity::Error;
    let links = matches!(resolved.job.task, Task::Link(_) | Task::Nvvm(_));
    let mut error = match finished {
        Ok(finished) if links && from_log(&finished.artifact.log, &[]).iter().any(is_error) => {
            Error {
                log: finished.artifact.log,
                ..Error::new(ErrorKind::Compile, "the linker printed an error")
            }
        }
        Ok(finished) => return Ok(finished),
        Err(error) => error,
    };
    error.diagnostics = from_log(&error.log, &resolved.sources);
    for diagnostic in &mut error.diagnostics {
        if let Some(setup) = setup
            && let Some(header) = missing_header(&diagnostic.message)
            && let Some(remedy) = setup.header_remedy(header)
        {
            diagnostic.hint = Some(remedy);
        }
    }
    let verb = if matches!(request, Request::Link(_)) {
        "link"
    } else {
        "compile"
    };
    let summary = format!("could not {verb} {}", request.name());
    let is_explained = error.diagnostics.iter().any(is_error);
    error.message = match error.kind {
        ErrorKind::Compile if is_explained => summary,
        _ if is_explained || error.log.trim().is_empty() => format!("{summary}: {}", error.message),
        _ => {
            // Nothing in the log was understood as the cause, so show all of it, once.
            error
                .diagnostics
                .retain(|diagnostic| diagnostic.severity != Severity::Note);
            format!("{summary}: {}\n{}", error.message, error.log.trim_end())
        }
    };
    // An error's own text leaves warnings out, yet one of these may be the cause.
    for warning in &resolved.warnings {
        error.message += &format!("\n{warning}");
    }
    Err(error)
}

pub(crate) fn output(
    request: &Request,
    resolved: &Resolved,
    mut artifact: Arc<Artifact>,
    cached: bool,
) -> Output {
    let mut diagnostics = resolved.warnings.clone();
    let mut dependencies = Vec::new();
    for input in &resolved.inputs {
        diagnostics.extend_from_slice(&input.diagnostics);
        dependencies.extend_from_slice(&input.dependencies);
        Arc::make_mut(&mut artifact)
            .symbols
            .extend_from_slice(&input.artifact.symbols);
    }
    diagnostics.extend(from_log(&artifact.log, &resolved.sources));
    dependencies.extend(resolved.read.iter().map(|(path, _)| path.clone()));
    let should_have_kernels = match &resolved.job.task {
        Task::Cuda(task) => !task.target.relocatable,
        Task::Nvvm(task) => !task.target.relocatable,
        _ => true,
    };
    if should_have_kernels
        && artifact.kernels.is_empty()
        && artifact.symbols.is_empty()
        && artifact.emit != Emit::OptixIr
    {
        let hint = matches!(request, Request::Cuda(_))
            .then(|| "a kernel template needs `instantiate` (`--instantiate`)".to_owned());
        diagnostics.push(Diagnostic {
            hint,
            ..Diagnostic::new(
                Severity::Warning,
                &format!("{} has no kernel", request.name()),
            )
        });
    }
    Output {
        artifact,
        diagnostics,
        dependencies,
        cached,
    }
}
