//! The one path from a request to an output: prepare, look up, run, store, report.

use std::io;
use std::path::Path;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use rtc_store::remote::Remote;
use tracing::debug_span;
use tracing::field::{Empty, display};

use super::batch::Owner;
use super::bundling::{Bundles, Bundling, refusal_to_compile};
use super::caching::Caching;
use super::context::{Context, request_span, stage};
use super::pch_history::PchHistory;
use super::queues::Queues;
use super::report::Report;
use crate::backends::cuda::pch::{NoPch, PchPlan, PchUse, Prefix};
use crate::backends::{self, Job, Outcome, Prepared, Session, Task};
use crate::cache::{Cache, Hit, KeyLock};
use crate::model::not_cached::NotCached;
use crate::model::observed::Observed;
use crate::toolkit::Machine;
use crate::util::lock;
use crate::util::scratch::Scratch;
use crate::workers::{Launcher, Pool, Tickets};
use crate::{Diagnostic, Error, Output, Request, Result, Severity, Timings};

/// What a [`Compiler`](crate::Compiler) and its clones share.
#[derive(Debug)]
pub(crate) struct Pipeline {
    pub(super) machine: Machine,
    pub(super) cache: Option<Cache>,
    pub(super) bundles: Bundles,
    pub(super) pool: Pool,
    pub(super) jobs: usize,
    pub(super) uses_pch: bool,
    pch_history: Mutex<PchHistory>,
    pub(super) tickets: Tickets,
    pub(super) queues: Queues,
    pub(super) hits: AtomicU64,
    pub(super) compiles: AtomicU64,
    pub(super) pch_reuses: AtomicU64,
}

pub(super) enum Lookup {
    Hit(Output),
    Miss {
        prefix: Option<Prefix>,
        timings: Timings,
    },
}

enum Admission<'a> {
    /// The job has a permit and, if it is to be cached, a claim on its key.
    Compile(Option<KeyLock<'a>>),
    CompiledByAnother(Output),
}

impl Pipeline {
    pub(super) fn new(
        machine: Machine,
        cache: Option<Cache>,
        launcher: Launcher,
        jobs: usize,
    ) -> Self {
        Self {
            machine,
            cache,
            bundles: Bundles::default(),
            pool: Pool::new(launcher),
            jobs,
            uses_pch: true,
            pch_history: Mutex::new(PchHistory::new()),
            tickets: Tickets::default(),
            queues: Queues::new(jobs),
            hits: AtomicU64::new(0),
            compiles: AtomicU64::new(0),
            pch_reuses: AtomicU64::new(0),
        }
    }

    /// Takes a request through on the calling thread.
    pub(super) fn compile_here(self: &Arc<Self>, request: &Request) -> Result<Output> {
        let mut context = Context::new(self.tickets.issue(request));
        request_span(request).in_scope(|| self.compile(request, &mut context))
    }

    pub(super) fn compile(
        self: &Arc<Self>,
        request: &Request,
        context: &mut Context,
    ) -> Result<Output> {
        let mut bundling = Bundling::of(self, request, context)?;
        if let Some(output) = bundling.look_up(context) {
            return Ok(output);
        }
        let result = self.prepare_and_compile(request, context);
        let output = result.map_err(|error| bundling.explain(request, error))?;
        bundling.record(&output);
        Ok(self.with_remote_warning(output, context))
    }

    /// The warning tells of this machine, so it is added only after the output has been recorded.
    pub(super) fn with_remote_warning(&self, mut output: Output, context: &Context) -> Output {
        if !context.is_link_source
            && let Some(warning) = self.cache.as_ref().and_then(Cache::take_remote_warning)
        {
            output.add_diagnostic(warning);
        }
        output
    }

    pub(super) fn remote(&self) -> Option<&Remote> {
        self.cache.as_ref()?.remote.as_ref()
    }

    fn prepare_and_compile(
        self: &Arc<Self>,
        request: &Request,
        context: &mut Context,
    ) -> Result<Output> {
        let prepared = self.prepare(request, context)?;
        let result = self.compile_prepared(request, prepared, context);
        if let Err(error) = &result
            && let Some(link) = backends::link::retry_with_device_runtime(request, error)
        {
            let prepared = self.prepare(&link, context)?;
            return self.compile_prepared(&link, prepared, context);
        }
        result
    }

    pub(super) fn compile_prepared(
        &self,
        request: &Request,
        mut prepared: Prepared,
        context: &mut Context,
    ) -> Result<Output> {
        let caching = Caching::of(self.cache.as_ref(), &prepared, context);
        // A job that the queue has started was looked up before it entered.
        if context.permit.is_none()
            && let Some(output) = self.look_up(request, &prepared, &caching, context)
        {
            return Ok(output);
        }
        let claim = match self.admit(request, &prepared, &caching, context)? {
            Admission::Compile(claim) => claim,
            Admission::CompiledByAnother(output) => return Ok(output),
        };
        if self.bundles.no_compile {
            return Err(refusal_to_compile(request));
        }

        let worker = self
            .pool
            .program(&prepared.job.libraries, Some(&context.ticket))?;
        prepared.job.pch = self.pch_plan(&prepared, context, worker.as_deref());
        let outcome = self.run(request, &prepared.job, worker.as_deref(), context);
        context.permit = None;
        let Outcome {
            result, tracked, ..
        } = outcome.unwrap_or_else(Outcome::of_error);
        let report = Report::new(request, &prepared, &tracked.manifest, &tracked.findings);
        let artifact = Arc::new(report.check(result, self.machine.setup_in_use())?);

        let span = debug_span!("store", not_cached = Empty);
        let store = || match (caching, claim) {
            (Caching::Refused(reason), _) => Some(reason),
            (Caching::On { cache, .. }, Some(claim)) => match &tracked.not_cached {
                Some(reason) => Some(reason.clone()),
                None if worker.is_none() && may_hide_errors(&prepared.job.task) => {
                    Some(NotCached::UncheckedLink)
                }
                None => cache
                    .store(
                        claim,
                        &prepared.job,
                        &artifact,
                        &tracked,
                        context.timings.compile,
                    )
                    .err(),
            },
            _ => None,
        };
        let not_cached = stage(&span, &mut context.timings.store, store);
        let mut output = report.output(artifact, tracked.not_cached.as_ref());
        output.timings = context.timings;
        if let Some(reason) = not_cached {
            span.record("not_cached", display(&reason));
            output.not_cached = Some(reason.to_string());
        }
        Ok(output)
    }

    /// Asks only the bundles and the cache, and tells what a miss could share with other requests.
    pub(super) fn look_up_early(
        self: &Arc<Self>,
        request: &Request,
        context: &mut Context,
    ) -> Result<Lookup> {
        let mut bundling = Bundling::of(self, request, context)?;
        if let Some(output) = bundling.look_up(context) {
            return Ok(Lookup::Hit(output));
        }
        // A link has no key until its sources are compiled.
        if let Request::Link(_) = request {
            return Ok(Lookup::Miss {
                prefix: None,
                timings: context.timings,
            });
        }
        let prepared = self.prepare(request, context);
        let prepared = prepared.map_err(|error| bundling.explain(request, error))?;
        let caching = Caching::of(self.cache.as_ref(), &prepared, context);
        match self.look_up(request, &prepared, &caching, context) {
            Some(output) => {
                bundling.record(&output);
                Ok(Lookup::Hit(output))
            }
            None => Ok(Lookup::Miss {
                prefix: self.prefix(&prepared).ok(),
                timings: context.timings,
            }),
        }
    }

    pub(super) fn prepare(
        self: &Arc<Self>,
        request: &Request,
        context: &mut Context,
    ) -> Result<Prepared> {
        context.ticket.check()?;
        stage(
            &debug_span!("prepare"),
            &mut context.timings.prepare,
            || {
                // This is the only recursion: a link's sources are requests of their own.
                let mut compiled_sources = Vec::new();
                if let Request::Link(link) = request {
                    let sources = backends::link::sources(link, &self.machine)?;
                    // The sources need permits, and this may be the only one.
                    context.permit = None;
                    for result in self.compile_all(&sources, Owner::Link(&context.ticket)) {
                        compiled_sources.push(result?);
                    }
                }
                let observed = self.observed_by(&compiled_sources);
                let mut prepared = backends::prepare(request, compiled_sources, &self.machine)?;
                prepared.observed = observed;
                self.save_sources_for_line_info(request, &mut prepared);
                Ok(prepared)
            },
        )
    }

    /// `None` unless a bundle is being recorded.
    fn observed_by(&self, sources: &[Output]) -> Option<Observed> {
        self.bundles.recorder.as_ref()?;
        let mut observed = Observed::default();
        for own in sources.iter().flat_map(|source| &source.observed) {
            observed.extend(own);
        }
        Some(observed)
    }

    /// Line information names files, so text from memory needs one. If none can be written, a note says so.
    fn save_sources_for_line_info(&self, request: &Request, prepared: &mut Prepared) {
        let unit = match &mut prepared.job.task {
            Task::Cuda(task) if task.has_line_info => &mut task.unit,
            _ => return,
        };
        if let Err(cause) = unit.save_texts(|name, bytes| self.save_source(name, bytes)) {
            let message = format!(
                "a profiler cannot show the lines of {} that are in memory, because no copy was saved: {cause}",
                request.name()
            );
            let note = Diagnostic::new(Severity::Note, &message)
                .with_hint("use a cache on disk, or compile from files");
            prepared.warnings.push(note);
        }
    }

    fn save_source(&self, name: &str, bytes: &[u8]) -> io::Result<String> {
        match &self.cache {
            Some(cache) => cache.save_source(name, bytes),
            None => Err(io::Error::other("the cache is turned off")),
        }
    }

    fn look_up(
        &self,
        request: &Request,
        prepared: &Prepared,
        caching: &Caching<'_>,
        context: &mut Context,
    ) -> Option<Output> {
        let hit = caching.look_up(&prepared.job, context)?;
        self.hits.fetch_add(1, Relaxed);
        Some(cached_output(request, prepared, hit, context))
    }

    /// Gets a permit and a claim. It never holds one while it waits for the other, since whoever has that
    /// may need the first, or be more urgent.
    fn admit<'a>(
        &self,
        request: &Request,
        prepared: &Prepared,
        caching: &Caching<'a>,
        context: &mut Context,
    ) -> Result<Admission<'a>> {
        let mut should_wait = true;
        loop {
            self.wait_for_permit(context)?;
            let Some(claim) = caching.claim_now() else {
                return Ok(Admission::Compile(None));
            };
            let mut own_claim = None;
            if should_wait && claim.is_contested() {
                drop(claim);
                context.permit = None;
                should_wait = caching.wait_for_others(request, context);
            } else {
                own_claim = Some(claim);
            }
            if let Some(output) = self.look_up(request, prepared, caching, context) {
                return Ok(Admission::CompiledByAnother(output));
            }
            if own_claim.is_some() {
                return Ok(Admission::Compile(own_claim));
            }
        }
    }

    fn wait_for_permit(&self, context: &mut Context) -> Result<()> {
        if context.permit.is_none() {
            let start = Instant::now();
            context.permit = Some(self.queues.compiles().wait(&context.ticket)?);
            context.timings.queue += start.elapsed();
        }
        Ok(())
    }

    pub(super) fn prefix(&self, prepared: &Prepared) -> Result<Prefix, NoPch> {
        let Task::Cuda(task) = &prepared.job.task else {
            return Err(NoPch::NotCuda);
        };
        if !self.uses_pch {
            return Err(NoPch::TurnedOff);
        }
        // Such an option may be one of NVRTC's own for precompiled headers.
        if prepared.not_cached.is_some() {
            return Err(NoPch::OptionWithEffects);
        }
        Prefix::of(task)
    }

    fn pch_plan(
        &self,
        prepared: &Prepared,
        context: &Context,
        worker: Option<&Path>,
    ) -> Result<PchPlan, NoPch> {
        if let Some(plan) = &context.pch {
            let mut plan = plan.clone();
            // Each worker makes a header of its own.
            if worker.is_some() {
                plan.reuses /= self.jobs;
                plan.reuses_with_same_defines /= self.jobs;
            }
            return Ok(plan);
        }
        let prefix = self.prefix(prepared)?;
        // In this process a header could outlive the compiler, as a file, unless a batch owns it.
        if worker.is_none() {
            return Err(NoPch::AloneInProcess);
        }
        Ok(lock(&self.pch_history).plan(prefix))
    }

    fn run(
        &self,
        request: &Request,
        job: &Job,
        worker: Option<&Path>,
        context: &mut Context,
    ) -> Result<Outcome> {
        self.compiles.fetch_add(1, Relaxed);
        context.ticket.check()?;
        let timeout = request.common().timeout;
        let span = debug_span!(
            "compile",
            in_worker = worker.is_some(),
            precompiled_header = Empty
        );
        let run = || match (worker, &context.session) {
            (Some(program), _) => self.pool.run(program, job, timeout, &context.ticket),
            _ if timeout.is_some() => Err(Error::input(
                "a time limit needs worker processes. Call `init_workers` first in `main`.",
            )),
            (None, Some(session)) => Ok(backends::run(job, session)),
            (None, None) => Ok(backends::run(job, &Session::new(Scratch::unused_path()))),
        };
        let outcome = stage(&span, &mut context.timings.compile, run)?;
        span.record("precompiled_header", display(outcome.pch_use));
        if outcome.pch_use == PchUse::Reused && outcome.result.is_ok() {
            self.pch_reuses.fetch_add(1, Relaxed);
        }
        Ok(outcome)
    }
}

pub(super) fn cached_output(
    request: &Request,
    prepared: &Prepared,
    hit: Hit,
    context: &Context,
) -> Output {
    let report = Report::new(request, prepared, &hit.manifest, &hit.findings);
    let mut output = report.output(hit.artifact, None);
    output.is_cached = true;
    output.timings = context.timings;
    output
}

/// Only a worker sees the errors that nvJitLink merely prints.
fn may_hide_errors(task: &Task) -> bool {
    matches!(task, Task::Link(link) if !link.can_check_symbols())
}
