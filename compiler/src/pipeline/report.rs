//! Turning what a run gave, or what the cache held, into the caller's output or error.

use std::sync::Arc;

use rtc_image::demangle_all;

use super::caching::Key;
use super::context::Context;
use super::headers::UnitHeaders;
use super::stages::{Answer, KeyedJob};
use crate::backends::{self, Backend, Inputs, WarningLevel};
use crate::cache::bundle::Provenance;
use crate::formats::log::{self, SourceFile, missing_header};
use crate::includes::manifest::{Manifest, each_once};
use crate::model::artifact::Artifact;
use crate::model::finding::Finding;
use crate::toolkit::setup::Setup;
use crate::{Diagnostic, Error, ErrorKind, Output, Request, Result, Severity};

pub(super) struct Report<'a> {
    request: &'a Request,
    job: &'a KeyedJob,
    backend: &'a dyn Backend,
    inputs: &'a Inputs,
    manifest: &'a Arc<Manifest>,
    /// What the run found itself.
    findings: &'a [Finding],
}

impl<'a> Report<'a> {
    pub(super) fn new(
        request: &'a Request,
        job: &'a KeyedJob,
        manifest: &'a Arc<Manifest>,
        findings: &'a [Finding],
    ) -> Self {
        Self {
            request,
            job,
            backend: job.prepared.job.backend(),
            inputs: &job.prepared.inputs,
            manifest,
            findings,
        }
    }

    /// Fails a link that reported success yet printed an error, and a result with a warning under
    /// `-Werror`, so that neither is stored. Gives every failure its diagnostics.
    pub(super) fn check(
        &self,
        result: Result<Artifact>,
        setup: Option<&Setup>,
    ) -> Result<Artifact> {
        let mut error = match result {
            Ok(artifact)
                if self.backend.may_print_errors()
                    && !log::error_messages(&artifact.log).is_empty() =>
            {
                Error::new(ErrorKind::Compile, "the linker printed an error").with_log(artifact.log)
            }
            Ok(artifact) => return self.check_warnings(artifact),
            Err(error) => error,
        };
        error.diagnostics = self.diagnostics(&error.log);
        for finding in &error.findings {
            add_finding(&mut error.diagnostics, finding);
        }
        for diagnostic in &mut error.diagnostics {
            let Some(header) = missing_header(&diagnostic.message) else {
                continue;
            };
            if let Some(hint) = self.backend.hint_for_missing(header) {
                diagnostic.hint = Some(hint.to_owned());
            } else if let Some(remedy) = setup.and_then(|setup| setup.header_remedy(header)) {
                diagnostic.hint = Some(remedy);
            }
        }
        self.summarise(&mut error);
        match backends::warning_level(self.request) {
            WarningLevel::Silenced => silence(&mut error.diagnostics),
            WarningLevel::Shown => {}
            WarningLevel::Errors => promote(&mut error.diagnostics, &error.log),
        }
        Err(error)
    }

    fn check_warnings(&self, artifact: Artifact) -> Result<Artifact> {
        if backends::warning_level(self.request) != WarningLevel::Errors {
            return Ok(artifact);
        }
        // An OpenCL driver has been given `-Werror`, and has chosen to pass over what its log still says.
        let log = if self.backend.uses_toolkit() {
            &artifact.log
        } else {
            ""
        };
        let mut diagnostics = self.diagnostics(log);
        diagnostics.extend(self.backend.warnings(&self.request.name(), &artifact));
        promote(&mut diagnostics, log);
        if !diagnostics.iter().any(Diagnostic::is_error) {
            return Ok(artifact);
        }
        let mut error = Error::new(ErrorKind::Compile, "it has a warning").with_log(artifact.log);
        error.diagnostics = diagnostics;
        self.summarise(&mut error);
        Err(error)
    }

    pub(super) fn answer(&self, mut artifact: Arc<Artifact>, context: &Context) -> Answer {
        let mut diagnostics = self.inputs.warnings.clone();
        let mut dependencies = Vec::new();
        for input in &self.inputs.linked_outputs {
            diagnostics.extend_from_slice(&input.diagnostics);
            dependencies.extend_from_slice(&input.dependencies);
            let symbols = &mut Arc::make_mut(&mut artifact).symbols;
            symbols.extend_from_slice(&input.artifact.symbols);
        }
        // A result from the remote cache has no quotes.
        if log::lacks_quotes(&artifact.log) {
            let sources = self.sources(|name| artifact.log.contains(name));
            Arc::make_mut(&mut artifact).log = log::with_quotes(&artifact.log, &sources);
        }
        diagnostics.extend(self.diagnostics(&artifact.log));
        diagnostics.extend(self.backend.warnings(&self.request.name(), &artifact));
        if !diagnostics.is_empty() && context.silences_warnings() {
            silence(&mut diagnostics);
        }
        let roots = self.backend.roots();
        dependencies.extend(self.inputs.files.iter().map(|file| file.path.clone()));
        let headers = self.manifest.users_files(roots);
        dependencies.extend(headers.map(|header| roots.shown_path(header)));

        let mut output = Output::new(artifact, diagnostics, each_once(dependencies));
        output.timings = context.timings;
        output.not_cached = self.job.source_not_cached.clone();
        let mut provenance = Provenance::default();
        if context.pipeline.bundles.recorder.is_some() {
            provenance = self.job.sources.clone();
            provenance.extend(Provenance {
                inputs: self.inputs.files.clone(),
                manifests: vec![(roots.clone(), self.manifest.clone())],
                not_cached: self.inputs.not_cached.clone(),
            });
        }
        let key_base = match self.job.key {
            Key::Known { base, .. } => Some(base),
            Key::CacheIsOff | Key::Refused(_) => None,
        };
        Answer {
            output,
            key_base,
            provenance,
        }
    }

    /// What this crate found itself, and then what `log` says.
    fn diagnostics(&self, log: &str) -> Vec<Diagnostic> {
        let findings = self.findings.iter();
        let mut diagnostics: Vec<_> = findings.map(Finding::to_diagnostic).collect();
        if diagnostics.is_empty() && log.is_empty() {
            return diagnostics;
        }
        let sources = self.sources(|name| {
            log.contains(name)
                || diagnostics
                    .iter()
                    .any(|found| found.file.as_deref() == Some(name))
        });
        for diagnostic in &mut diagnostics {
            if let Some(source) = sources
                .iter()
                .find(|source| diagnostic.file.as_ref() == Some(&source.name))
            {
                diagnostic.file = Some(source.shown.clone());
            }
        }
        match self.backend.unit() {
            Some(unit) if self.backend.uses_toolkit() => {
                let headers = UnitHeaders::new(unit, self.manifest);
                diagnostics.extend(log::diagnostics_for_user(log, &sources, &headers));
            }
            _ => diagnostics.extend(log::diagnostics(log, &sources)),
        }
        diagnostics
    }

    fn sources(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<SourceFile> {
        match self.backend.unit() {
            Some(unit) => unit.source_files(self.manifest.users_files(&unit.roots), is_wanted),
            None => self.inputs.modules.clone(),
        }
    }

    fn summarise(&self, error: &mut Error) {
        let summary = format!("could not {} {}", self.backend.verb(), self.request.name());
        let is_explained = error.diagnostics.iter().any(Diagnostic::is_error);
        error.message = if is_explained && error.kind == ErrorKind::Compile {
            summary
        } else if is_explained || error.log.trim().is_empty() {
            format!("{summary}: {}", error.message)
        } else {
            // Nothing in the log was understood as the cause, so all of it is shown, once.
            error
                .diagnostics
                .retain(|diagnostic| diagnostic.severity != Severity::Note);
            format!("{summary}: {}\n{}", error.message, error.log.trim_end())
        };
        // An error's own text leaves warnings out, yet one of these may be the cause.
        for warning in &self.inputs.warnings {
            if warning.severity == Severity::Warning {
                error.message += &format!("\n{warning}");
            }
        }
    }
}

fn add_finding(diagnostics: &mut Vec<Diagnostic>, finding: &Finding) {
    // The linker's own error about this symbol has a hint that would mislead.
    if let Finding::LongAgainstLongLong { symbol, .. } = finding {
        let quoted = format!("'{}'", demangle_all(symbol));
        diagnostics.retain(|known| !known.is_error() || !known.message.contains(&quoted));
    }
    // A worker also catches what the linker printed about the same fault.
    let diagnostic = finding.to_diagnostic();
    if !diagnostics
        .iter()
        .any(|known| known.message == diagnostic.message)
    {
        diagnostics.push(diagnostic);
    }
}

/// Removes each warning, with the numbered notes that NVRTC prints after it.
fn silence(diagnostics: &mut Vec<Diagnostic>) {
    let mut is_in_warning = false;
    diagnostics.retain(|diagnostic| {
        if diagnostic.severity != Severity::Note || diagnostic.code.is_none() {
            is_in_warning = diagnostic.severity == Severity::Warning;
        }
        !is_in_warning
    });
}

/// Turns each warning about the program into an error. `log` is the one that they were read from.
fn promote(diagnostics: &mut [Diagnostic], log: &str) {
    let about_options = log::warnings_about_options(log);
    for diagnostic in diagnostics {
        if diagnostic.severity == Severity::Warning && !about_options.contains(&*diagnostic.message)
        {
            diagnostic.severity = Severity::Error;
            diagnostic
                .notes
                .push("`-Werror` makes this warning an error".to_owned());
        }
    }
}
