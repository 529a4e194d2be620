//! How bundles take part in one request.

use std::collections::HashMap;
use std::sync::atomic::Ordering::Relaxed;

use tracing::debug_span;
use tracing::field::Empty;

use super::context::{Context, stage};
use super::stages::Pipeline;
use crate::cache::bundle::{Bundle, Description, Hit, LocalFiles, Recorder, Search};
use crate::{Error, ErrorKind, Output, Request, Result};

/// What a compiler was told about bundles.
#[derive(Debug, Default)]
pub(super) struct Bundles {
    pub(super) loaded: Vec<Bundle>,
    pub(super) recorder: Option<Recorder>,
    pub(super) no_compile: bool,
}

pub(super) struct Bundling<'a> {
    pipeline: &'a Pipeline,
    /// `None` if bundles play no part.
    description: Option<Description>,
    /// The request's own files before it was prepared, if it is being recorded.
    inputs_before: LocalFiles,
}

impl Bundles {
    pub(super) fn is_unused(&self) -> bool {
        self.loaded.is_empty() && self.recorder.is_none() && !self.no_compile
    }
}

impl<'a> Bundling<'a> {
    pub(super) fn of(pipeline: &'a Pipeline, request: &Request, context: &Context) -> Result<Self> {
        let mut bundling = Self {
            pipeline,
            description: None,
            inputs_before: LocalFiles::default(),
        };
        let bundles = &pipeline.bundles;
        // A link is recorded whole, without the code of its sources.
        if bundles.is_unused() || context.is_link_source {
            return Ok(bundling);
        }
        context.ticket.check()?;
        let description = Description::of(request, &pipeline.machine)?;
        if bundles.recorder.is_some() {
            bundling.inputs_before = LocalFiles::with_inputs_of(&description);
        }
        bundling.description = Some(description);
        Ok(bundling)
    }

    /// Tells the trace the reason for a miss.
    pub(super) fn look_up(&self, context: &mut Context) -> Option<Output> {
        let mut search = self.search()?;
        let span = debug_span!("look_up_in_bundles", miss = Empty);
        let Some(hit) = stage(&span, &mut context.timings.look_up, || search.find()) else {
            if !span.is_disabled() {
                span.record("miss", search.explain_miss());
            }
            return None;
        };
        self.record_hit(&hit);
        Some(self.serve(&hit, context))
    }

    /// The variants that the bundles hold of a sweep with this request, by their expressions.
    pub(super) fn look_up_variants(&self, context: &mut Context) -> HashMap<String, Hit> {
        let Some(mut search) = self.search() else {
            return HashMap::new();
        };
        let span = debug_span!("look_up_in_bundles");
        stage(&span, &mut context.timings.look_up, || {
            search.find_variants()
        })
    }

    pub(super) fn serve(&self, hit: &Hit, context: &Context) -> Output {
        self.pipeline.hits.fetch_add(1, Relaxed);
        let mut output = hit.output.clone();
        output.timings = context.timings;
        let machine = &self.pipeline.machine;
        if let Some(codegen) = self
            .description
            .as_ref()
            .and_then(|own| own.codegen.as_ref())
            && let Some(release) = hit.entry.toolkit()
            && let Some(warning) = machine.driver_warning_for(release, codegen, output.emit())
        {
            output.add_diagnostic(warning);
        }
        output
    }

    pub(super) fn record_hit(&self, hit: &Hit) {
        if let Some(recorder) = &self.pipeline.bundles.recorder {
            recorder.record_entry(hit.entry.clone());
        }
    }

    pub(super) fn record(&mut self, output: &Output) {
        let (Some(recorder), Some(description)) =
            (&self.pipeline.bundles.recorder, &self.description)
        else {
            return;
        };
        let mut toolkit = None;
        if description.codegen.is_some() {
            toolkit = self
                .pipeline
                .machine
                .setup_in_use()
                .and_then(|setup| setup.release());
        }
        recorder.record(description, &mut self.inputs_before, output, toolkit);
    }

    /// Where a bundle was meant to spare the compile, `error` alone would not tell why it did not.
    pub(super) fn explain(&self, request: &Request, mut error: Error) -> Error {
        let lacks_means = matches!(
            error.kind,
            ErrorKind::Miss | ErrorKind::Unavailable | ErrorKind::Io
        );
        if !lacks_means {
            return error;
        }
        let Some(mut search) = self.search() else {
            return error;
        };
        if self.pipeline.bundles.no_compile {
            error = refusal_to_compile(request);
        }
        error.message += &format!("\n{}", search.explain_miss());
        error
    }

    fn search(&self) -> Option<Search<'_>> {
        let loaded = &self.pipeline.bundles.loaded;
        if loaded.is_empty() {
            return None;
        }
        Some(Search::new(loaded, self.description.as_ref()?))
    }
}

pub(super) fn refusal_to_compile(request: &Request) -> Error {
    let message = format!(
        "no bundle or cache has this request for {}, and compiling is turned off. Record it with \
         `record_bundle` (`--save-bundle`) on a machine with a toolkit.",
        request.name()
    );
    Error::new(ErrorKind::Miss, message)
}
