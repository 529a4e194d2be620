//! The one path from a request to an output. A look-up gives a hit or a pending compile, and single calls,
//! batches, sweeps and futures differ only in where they run those two.

use std::io;
use std::sync::Arc;

use tracing::field::{Empty, display};
use tracing::{Span, debug_span};

use super::batch::Owner;
use super::caching::{Admission, Key};
use super::context::{Context, Role, stage};
use super::report::Report;
use crate::backends::identity::{Identity, Purpose};
use crate::backends::{self, HeaderStore, Outcome, Preparation, Prepared};
use crate::cache::KeyBase;
use crate::cache::bundle::Provenance;
use crate::{Output, Result};

/// A job that waits in a queue keeps no more of its input than this. A larger one is prepared again,
/// so that memory does not grow with the files in a batch. That takes far less time than its compile.
const KEPT_INPUT_BYTES: usize = 16 << 10;

#[expect(clippy::large_enum_variant, reason = "a hit is to cost no allocation")]
pub(super) enum Lookup {
    Hit(Answer),
    Miss(Box<Pending>),
}

/// An output, with what the pipeline has to know of its making.
pub(super) struct Answer {
    pub(super) output: Output,
    /// `None` if a bundle gave it, or it has no key.
    pub(super) key_base: Option<KeyBase>,
    /// It is empty unless a bundle is being recorded.
    pub(super) provenance: Provenance,
}

/// A request that has to be compiled.
pub(super) struct Pending {
    identity: Identity,
    /// `None` if it has yet to be prepared.
    job: Option<KeyedJob>,
}

pub(super) struct KeyedJob {
    pub(super) prepared: Prepared,
    pub(super) key: Key,
    /// What a link's sources were made from.
    pub(super) sources: Provenance,
    /// Why one of them was not stored, if one was not.
    pub(super) source_not_cached: Option<String>,
}

impl Pending {
    /// Drops a large job. Call this before the request is put in a queue.
    pub(super) fn shrink(&mut self) {
        if let Some(job) = &self.job
            && job.prepared.inputs.bytes > KEPT_INPUT_BYTES
        {
            self.job = None;
        }
    }
}

impl Context {
    /// Answers the request on the calling thread, within its span.
    pub(super) fn answer_here(mut self) -> Result<Answer> {
        self.span.clone().in_scope(|| self.answer())
    }

    pub(super) fn answer(&mut self) -> Result<Answer> {
        match self.look_up()? {
            Lookup::Hit(answer) => Ok(answer),
            Lookup::Miss(pending) => self.compile(*pending),
        }
    }

    /// Asks the bundles and the cache, and waits for no compile.
    pub(super) fn look_up(&mut self) -> Result<Lookup> {
        let identity = self.identify()?;
        if let Some(answer) = self.look_up_in_bundles(&identity)? {
            return Ok(Lookup::Hit(answer));
        }
        let mut job = None;
        // A request has no key until its sources are compiled.
        if !identity.has_sources {
            let prepared = self.prepare(&identity);
            let prepared = prepared.map_err(|error| self.explain(&identity, error))?;
            if let Some(answer) = self.look_up_in_cache(&prepared) {
                return Ok(Lookup::Hit(self.deliver(&identity, answer)));
            }
            job = Some(prepared);
        }
        Ok(Lookup::Miss(Box::new(Pending { identity, job })))
    }

    pub(super) fn compile(&mut self, pending: Pending) -> Result<Answer> {
        let Pending { identity, job } = pending;
        let mut result = self.compile_job(&identity, job);
        if let Err(error) = &result
            && let Some(request) = backends::second_try(&self.request, error)
        {
            self.request = request;
            result = self.compile_job(&identity, None);
        }
        match result {
            Ok(answer) => Ok(self.deliver(&identity, answer)),
            Err(error) => Err(self.explain(&identity, error)),
        }
    }

    pub(super) fn identify(&mut self) -> Result<Identity> {
        self.ticket.check()?;
        let mut purpose = Purpose::KeyOnly;
        if self.asks_bundles() || self.pipeline.bundles.recorder.is_some() {
            purpose = Purpose::KeyAndBundles;
        }
        let identify = || Identity::of(&self.request, purpose);
        stage(&Span::none(), &mut self.timings.prepare, identify)
    }

    pub(super) fn prepare(&mut self, identity: &Identity) -> Result<KeyedJob> {
        self.ticket.check()?;
        let pipeline = &self.pipeline;
        let mut sources = Provenance::default();
        let mut source_not_cached = None;
        let prepare = || {
            // This is the only recursion: a link's sources are requests of their own.
            let mut compiled_sources = Vec::new();
            if identity.has_sources {
                let requests = backends::sources(&self.request, &pipeline.machine)?;
                // The sources need permits, and this may be the only one.
                self.permit = None;
                for answer in pipeline.answer_all(requests, Owner::Link(&self.ticket)) {
                    let Answer {
                        output, provenance, ..
                    } = answer?;
                    sources.extend(provenance);
                    if source_not_cached.is_none() {
                        source_not_cached = output.not_cached.clone();
                    }
                    compiled_sources.push(output);
                }
            }
            let preparation = Preparation {
                machine: &pipeline.machine,
                compiled_sources,
                is_for_sweep: self.role == Role::SharedProgram,
                save_source: &|name, bytes| match &pipeline.cache {
                    Some(cache) => cache.save_source(name, bytes),
                    None => Err(io::Error::other("the cache is turned off")),
                },
            };
            backends::prepare(&self.request, preparation)
        };
        let prepared = stage(&debug_span!("prepare"), &mut self.timings.prepare, prepare)?;
        self.has_asked_remote = false;
        Ok(KeyedJob {
            key: self.key(identity, &prepared),
            prepared,
            sources,
            source_not_cached,
        })
    }

    fn compile_job(&mut self, identity: &Identity, job: Option<KeyedJob>) -> Result<Answer> {
        let mut job = match job {
            Some(job) => job,
            None => {
                let job = self.prepare(identity)?;
                // A hit must not wait for a permit. A job that has one is looked up as it is admitted.
                if self.permit.is_none()
                    && let Some(answer) = self.look_up_in_cache(&job)
                {
                    return Ok(answer);
                }
                job
            }
        };
        let pipeline = self.pipeline.clone();
        let _lock = match self.admit(&job, pipeline.cache.as_ref())? {
            Admission::Compile(lock) => lock,
            Admission::CompiledByAnother(answer) => return Ok(answer),
        };
        if pipeline.bundles.no_compile {
            return Err(self.refusal_to_compile());
        }
        let result = self.run_and_store(&mut job);
        self.note_end_of_compile(&job.key);
        result
    }

    fn run_and_store(&mut self, job: &mut KeyedJob) -> Result<Answer> {
        let libraries = &job.prepared.job.libraries;
        let worker = self.pipeline.pool.program(libraries, Some(&self.ticket))?;
        job.prepared.job.header_store = self.header_store(&job.prepared);
        let outcome = self.run(&job.prepared.job, worker.as_deref());
        self.permit = None;
        let Outcome {
            result, tracked, ..
        } = outcome;
        let manifest = Arc::new(tracked.manifest.clone());
        let report = Report::new(&self.request, job, &manifest, &tracked.findings);
        let artifact = Arc::new(report.check(result, self.pipeline.machine.setup_in_use())?);

        let compile_time = self.timings.compile;
        let store = || match (&job.key, &self.pipeline.cache) {
            (Key::Refused(reason), _) => Some(reason.clone()),
            (Key::Known { .. }, _) if tracked.not_cached.is_some() => tracked.not_cached.clone(),
            (Key::Known { key, .. }, Some(cache)) => {
                let stored = cache.store(key, &job.prepared, &artifact, &tracked, compile_time);
                stored.err()
            }
            _ => None,
        };
        let span = debug_span!("store", not_cached = Empty);
        let not_cached = stage(&span, &mut self.timings.store, store);
        let mut answer = report.answer(artifact, self);
        answer.provenance.not_cached = answer.provenance.not_cached.or(tracked.not_cached);
        if let Some(reason) = not_cached {
            span.record("not_cached", display(&reason));
            answer.output.not_cached = Some(reason.to_string());
        }
        Ok(answer)
    }

    /// The last stage of every request that no bundle answered.
    fn deliver(&self, identity: &Identity, mut answer: Answer) -> Answer {
        if self.role == Role::LinkSource || self.must_split_variants(&answer.output) {
            return answer;
        }
        self.record(identity, &answer);
        // The warning tells of this machine, so it is added only after the output has been recorded.
        if let Some(cache) = &self.pipeline.cache
            && !self.silences_warnings()
            && let Some(warning) = cache.take_remote_warning()
        {
            answer.output.add_diagnostic(warning);
        }
        answer
    }

    /// Whether a variant's kernel may be another in `output` than it would have alone.
    pub(super) fn must_split_variants(&self, output: &Output) -> bool {
        self.role == Role::SharedProgram && output.artifact.kernels_affect_one_another
    }

    fn header_store(&self, prepared: &Prepared) -> HeaderStore {
        // An option that keeps a result out of the cache may read files that no manifest lists.
        if !self.pipeline.stores_headers || prepared.inputs.not_cached.is_some() {
            return HeaderStore::Off;
        }
        let cache = self.pipeline.cache.as_ref();
        match cache.and_then(|cache| cache.header_folder(prepared)) {
            Some(folder) => HeaderStore::OnDisk(folder),
            None => HeaderStore::InMemory,
        }
    }
}
