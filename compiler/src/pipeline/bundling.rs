//! How bundles take part in one request.

use std::collections::HashMap;
use std::sync::atomic::Ordering::Relaxed;

use tracing::debug_span;
use tracing::field::Empty;

use super::context::{Context, Role, stage};
use super::stages::Answer;
use crate::backends::identity::Identity;
use crate::cache::bundle::{Bundle, Hit, Provenance, Recorder, Search};
use crate::{Error, ErrorKind, Output, Result};

/// What a compiler was told about bundles.
#[derive(Debug, Default)]
pub(super) struct Bundles {
    pub(super) loaded: Vec<Bundle>,
    pub(super) recorder: Option<Recorder>,
    pub(super) no_compile: bool,
}

impl Context {
    /// Tells the trace the reason for a miss.
    pub(super) fn look_up_in_bundles(&mut self, identity: &Identity) -> Result<Option<Answer>> {
        if !self.asks_bundles() {
            return Ok(None);
        }
        let pipeline = &self.pipeline;
        let mut search = Search::new(&pipeline.bundles.loaded, identity, &pipeline.machine)?;
        let span = debug_span!("look_up_in_bundles", miss = Empty);
        let Some(hit) = stage(&span, &mut self.timings.look_up, || search.find()) else {
            if !span.is_disabled() {
                span.record("miss", search.explain_miss());
            }
            return Ok(None);
        };
        self.record_hit(&hit);
        Ok(Some(Answer {
            output: self.serve(identity, &hit),
            key_base: None,
            provenance: Provenance::default(),
        }))
    }

    /// The variants that the bundles hold of a sweep with this request, by their expressions.
    pub(super) fn look_up_variants(&mut self, identity: &Identity) -> Result<HashMap<String, Hit>> {
        if !self.asks_bundles() {
            return Ok(HashMap::new());
        }
        let pipeline = &self.pipeline;
        let mut search = Search::new(&pipeline.bundles.loaded, identity, &pipeline.machine)?;
        let span = debug_span!("look_up_in_bundles");
        Ok(stage(&span, &mut self.timings.look_up, || {
            search.find_variants()
        }))
    }

    pub(super) fn serve(&self, identity: &Identity, hit: &Hit) -> Output {
        self.pipeline.hits.fetch_add(1, Relaxed);
        let mut output = hit.output.clone();
        output.timings = self.timings;
        let machine = &self.pipeline.machine;
        if let Some(codegen) = &identity.codegen
            && let Some(release) = hit.entry.toolkit()
            && let Some(warning) = machine.driver_warning_for(release, codegen, output.emit())
            && !self.silences_warnings()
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

    pub(super) fn record(&self, identity: &Identity, answer: &Answer) {
        let pipeline = &self.pipeline;
        if let Some(recorder) = &pipeline.bundles.recorder {
            recorder.record(
                identity,
                &answer.provenance,
                &answer.output,
                &pipeline.machine,
            );
        }
    }

    /// Where a bundle was meant to spare the compile, `error` alone would not tell why it did not.
    pub(super) fn explain(&self, identity: &Identity, mut error: Error) -> Error {
        let lacks_means = matches!(
            error.kind,
            ErrorKind::Miss | ErrorKind::Unavailable | ErrorKind::Io
        );
        let bundles = &self.pipeline.bundles;
        if lacks_means
            && self.asks_bundles()
            && let Ok(mut search) = Search::new(&bundles.loaded, identity, &self.pipeline.machine)
        {
            if bundles.no_compile {
                error = self.refusal_to_compile();
            }
            error.message += &format!("\n{}", search.explain_miss());
        }
        error
    }

    pub(super) fn refusal_to_compile(&self) -> Error {
        let message = format!(
            "no bundle or cache has this request for {}, and compiling is turned off. Record it with \
             `record_bundle` (`--save-bundle`) on a machine with a toolkit.",
            self.request.name()
        );
        Error::new(ErrorKind::Miss, message)
    }

    pub(super) fn asks_bundles(&self) -> bool {
        !self.pipeline.bundles.loaded.is_empty() && self.role != Role::LinkSource
    }
}
