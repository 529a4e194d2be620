//! Turning what a run gave, or what the cache held, into the caller's output or error.

use std::sync::Arc;

use crate::backends::{Prepared, Task};
use crate::formats::log::{self, HOST_CODE_HINT, SourceFile, missing_header};
use crate::includes::host_headers;
use crate::includes::manifest::Manifest;
use crate::model::artifact::Artifact;
use crate::model::finding::Finding;
use crate::model::not_cached::NotCached;
use crate::model::observed::Observed;
use crate::toolkit::setup::Setup;
use crate::{Diagnostic, Emit, Error, ErrorKind, Output, Request, Result, Severity, Timings};

/// A part of the symbol of each kernel that the device runtime has for its own use.
const DEVICE_RUNTIME_KERNEL: &str = "_cuda_device_runtime_cu_";

pub(super) struct Report<'a> {
    request: &'a Request,
    prepared: &'a Prepared,
    manifest: &'a Manifest,
    /// What the run found itself, such as the warnings from decoding the headers.
    run_findings: &'a [Finding],
}

impl<'a> Report<'a> {
    pub(super) fn new(
        request: &'a Request,
        prepared: &'a Prepared,
        manifest: &'a Manifest,
        run_findings: &'a [Finding],
    ) -> Self {
        Self {
            request,
            prepared,
            manifest,
            run_findings,
        }
    }

    /// Fails a link that reported success yet printed an error, and gives every failure its diagnostics.
    pub(super) fn check(
        &self,
        result: Result<Artifact>,
        setup: Option<&Setup>,
    ) -> Result<Artifact> {
        let mut error = match result {
            Ok(artifact)
                if self.prepared.job.task.may_link()
                    && !log::error_messages(&artifact.log).is_empty() =>
            {
                Error::new(ErrorKind::Compile, "the linker printed an error").with_log(artifact.log)
            }
            Ok(artifact) => return Ok(artifact),
            Err(error) => error,
        };
        error.diagnostics = self.diagnostics(&error.log);
        for finding in &error.findings {
            // A worker also catches what the linker printed about the same fault.
            let diagnostic = finding.to_diagnostic();
            if !error
                .diagnostics
                .iter()
                .any(|known| known.message == diagnostic.message)
            {
                error.diagnostics.push(diagnostic);
            }
        }
        for diagnostic in &mut error.diagnostics {
            let Some(header) = missing_header(&diagnostic.message) else {
                continue;
            };
            if self.denies_host_code() && host_headers::is_only_for_host_code(header) {
                diagnostic.hint = Some(HOST_CODE_HINT.to_owned());
            } else if let Some(remedy) = setup.and_then(|setup| setup.header_remedy(header)) {
                diagnostic.hint = Some(remedy);
            }
        }
        self.summarise(&mut error);
        Err(error)
    }

    /// `not_cached` is set if the run found that its manifest is not all that it depends on.
    pub(super) fn output(
        &self,
        mut artifact: Arc<Artifact>,
        not_cached: Option<&NotCached>,
    ) -> Output {
        let prepared = self.prepared;
        let mut diagnostics = prepared.warnings.clone();
        let mut dependencies = Vec::new();
        for input in &prepared.linked_outputs {
            diagnostics.extend_from_slice(&input.diagnostics);
            dependencies.extend_from_slice(&input.dependencies);
            Arc::make_mut(&mut artifact)
                .symbols
                .extend_from_slice(&input.artifact.symbols);
        }
        if let Task::Link(task) = &prepared.job.task
            && task.has_device_runtime
        {
            let kernels = &mut Arc::make_mut(&mut artifact).kernels;
            kernels.retain(|kernel| !kernel.contains(DEVICE_RUNTIME_KERNEL));
        }
        diagnostics.extend(self.diagnostics(&artifact.log));
        diagnostics.extend(self.warning_of_dropped_tile_kernels());
        diagnostics.extend(self.warning_of_no_kernel(&artifact));
        diagnostics.extend(self.warning_of_unused_options(&artifact));
        dependencies.extend_from_slice(&prepared.files);
        for header in self.manifest.dependencies(prepared.job.task.roots()) {
            if !prepared.files.contains(&header) {
                dependencies.push(header);
            }
        }
        Output {
            artifact,
            diagnostics: diagnostics.into(),
            dependencies: dependencies.into(),
            timings: Timings::default(),
            is_cached: false,
            not_cached: prepared.source_not_cached.clone(),
            observed: self.observed(not_cached).map(Arc::new),
            facts: Arc::default(),
        }
    }

    fn observed(&self, not_cached: Option<&NotCached>) -> Option<Observed> {
        let mut observed = self.prepared.observed.clone()?;
        observed.extend(&Observed {
            files: self.manifest.observed_files(self.prepared.job.task.roots()),
            not_cached: self.prepared.not_cached.as_ref().or(not_cached).cloned(),
        });
        Some(observed)
    }

    fn denies_host_code(&self) -> bool {
        matches!(&self.prepared.job.task, Task::Cuda(task) if task.denies_host_code)
    }

    /// What this crate found itself, and then what `log` says.
    fn diagnostics(&self, log: &str) -> Vec<Diagnostic> {
        let findings = self.prepared.findings.iter().chain(self.run_findings);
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
        diagnostics.extend(log::diagnostics(log, &sources));
        diagnostics
    }

    fn sources(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<SourceFile> {
        match self.prepared.job.task.unit() {
            Some(unit) => unit.source_files(self.manifest.users_files(&unit.roots), is_wanted),
            None => self.prepared.modules.clone(),
        }
    }

    fn summarise(&self, error: &mut Error) {
        let verb = match self.request {
            Request::Link(_) => "link",
            _ => "compile",
        };
        let summary = format!("could not {verb} {}", self.request.name());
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
        for warning in &self.prepared.warnings {
            if warning.severity == Severity::Warning {
                error.message += &format!("\n{warning}");
            }
        }
    }

    fn warning_of_unused_options(&self, artifact: &Artifact) -> Option<Diagnostic> {
        if artifact.emit != Emit::Ptx {
            return None;
        }
        let options = self.prepared.job.task.assembler_options();
        if options.is_empty() {
            return None;
        }
        let message = format!(
            "`max_registers` and ptxas's options have no effect on PTX: {}",
            options.join(" ")
        );
        let hint = "emit a cubin or a fatbin, or give them to whatever assembles the PTX";
        Some(Diagnostic::new(Severity::Warning, &message).with_hint(hint))
    }

    fn warning_of_dropped_tile_kernels(&self) -> Option<Diagnostic> {
        let Task::Cuda(task) = &self.prepared.job.task else {
            return None;
        };
        if !task.drops_tile_kernels() {
            return None;
        }
        let message = format!("tile kernels are left out of the {}", task.target.emit);
        let hint = "get them with `emit(Emit::TileIr)` (`--emit tileir`). To leave them out on \
                    purpose, add the option -simt-only";
        Some(Diagnostic::new(Severity::Warning, &message).with_hint(hint))
    }

    fn warning_of_no_kernel(&self, artifact: &Artifact) -> Option<Diagnostic> {
        let task = &self.prepared.job.task;
        let is_for_linking = match task {
            Task::Cuda(task) => task.target.relocatable,
            Task::Nvvm(task) => task.target.relocatable,
            Task::Link(_) | Task::OpenCl(_) => false,
        };
        let has_symbols = !artifact.kernels.is_empty() || !artifact.symbols.is_empty();
        if is_for_linking || has_symbols || matches!(artifact.emit, Emit::OptixIr | Emit::TileIr) {
            return None;
        }
        let warning = Diagnostic::new(
            Severity::Warning,
            &format!("{} has no kernel", self.request.name()),
        );
        match task {
            Task::Cuda(_) => {
                Some(warning.with_hint("a kernel template needs `instantiate` (`--instantiate`)"))
            }
            _ => Some(warning),
        }
    }
}
