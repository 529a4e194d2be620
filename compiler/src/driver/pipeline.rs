//! The one path from a request to an output: prepare, look up, run, store, report.

use std::io;
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::pch_history::PchHistory;
use super::report::Report;
use crate::backend::cuda::pch::{PchPlan, PchUse, Prefix};
use crate::backend::{self, Job, Outcome, Prepared, Session, Task};
use crate::cache::{Cache, Claim};
use crate::executor::{Launcher, Pool};
use crate::model::not_cached::NotCached;
use crate::toolkit::Machine;
use crate::util::hash::Digest;
use crate::util::lock;
use crate::util::scratch::Scratch;
use crate::{Diagnostic, Error, Output, Request, Result, Severity};

/// How long to wait for another process that is compiling the same request.
const CLAIM_TIMEOUT: Duration = Duration::from_secs(300);

/// What a [`Compiler`](crate::Compiler) and its clones share.
#[derive(Debug)]
pub(crate) struct Pipeline {
    pub(super) machine: Machine,
    pub(super) cache: Option<Cache>,
    pub(super) pool: Pool,
    pub(super) jobs: usize,
    pub(super) uses_pch: bool,
    pch_history: Mutex<PchHistory>,
    pub(super) cancelled: AtomicBool,
    pub(super) hits: AtomicU64,
    pub(super) compiles: AtomicU64,
    pub(super) pch_reuses: AtomicU64,
}

/// What a batch knows about one of its requests in advance.
pub(super) struct InBatch<'a> {
    /// Its counts are for the whole batch, however many workers share that.
    pub(super) pch: Option<&'a PchPlan>,
    /// For compiling in this process.
    pub(super) session: &'a Session,
}

pub(super) enum Lookup {
    Hit(Output),
    Failed(Error),
    Miss { prefix: Option<Prefix> },
}

/// How the cache takes part in a request.
enum Caching<'a> {
    Off,
    Refused(NotCached),
    On { cache: &'a Cache, key: Digest },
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
            pool: Pool::new(launcher, jobs),
            jobs,
            uses_pch: true,
            pch_history: Mutex::new(PchHistory::new()),
            cancelled: AtomicBool::new(false),
            hits: AtomicU64::new(0),
            compiles: AtomicU64::new(0),
            pch_reuses: AtomicU64::new(0),
        }
    }

    pub(super) fn compile(&self, request: &Request, batch: Option<&InBatch<'_>>) -> Result<Output> {
        let result = self.compile_once(request, batch);
        if let Err(error) = &result
            && let Some(link) = backend::link::retry_with_device_runtime(request, error)
        {
            return self.compile_once(&link, batch);
        }
        result
    }

    fn compile_once(&self, request: &Request, batch: Option<&InBatch<'_>>) -> Result<Output> {
        let mut prepared = self.prepare(request)?;
        let caching = self.caching(&prepared);
        if let Some(output) = self.look_up(request, &prepared, &caching) {
            return Ok(output);
        }
        let claim = self.claim(request, &caching);
        // Whoever held the claim before may have stored the result.
        if let Some(output) = self.look_up(request, &prepared, &caching) {
            return Ok(output);
        }

        let worker = self.pool.program(&prepared.job.libraries);
        prepared.job.pch = self.pch_plan(&prepared, batch, worker.as_deref());
        let outcome = self.run(&prepared.job, request.timeout(), worker.as_deref(), batch);
        let Outcome { result, trace, .. } = outcome.unwrap_or_else(Outcome::of_error);
        let report = Report::new(request, &prepared, &trace.footprint, &trace.findings);
        let artifact = Arc::new(report.check(result, self.machine.setup_in_use())?);

        let not_cached = match (caching, claim) {
            (Caching::Refused(reason), _) => Some(reason),
            (Caching::On { cache, .. }, Some(claim)) => match &trace.not_cached {
                Some(reason) => Some(reason.clone()),
                None if worker.is_none() && may_hide_errors(&prepared.job.task) => {
                    Some(NotCached::UncheckedLink)
                }
                None => cache.store(claim, &prepared.job, &artifact, &trace).err(),
            },
            _ => None,
        };
        let mut output = report.output(artifact);
        if let Some(reason) = not_cached {
            output.not_cached = Some(reason.to_string());
        }
        Ok(output)
    }

    /// Asks only the cache, and tells what a miss could share with other requests.
    pub(super) fn look_up_early(&self, request: &Request) -> Lookup {
        let prepared = match self.prepare(request) {
            Ok(prepared) => prepared,
            Err(error) => return Lookup::Failed(error),
        };
        match self.look_up(request, &prepared, &self.caching(&prepared)) {
            Some(output) => Lookup::Hit(output),
            None => Lookup::Miss {
                prefix: self.prefix(&prepared),
            },
        }
    }

    fn prepare(&self, request: &Request) -> Result<Prepared> {
        if self.cancelled.load(Relaxed) {
            return Err(Error::cancelled());
        }
        // This is the only recursion: a link's sources are requests of their own.
        let mut compiled_sources = Vec::new();
        if let Request::Link(link) = request {
            let sources = backend::link::sources(link, &self.machine)?;
            for result in self.compile_all(&sources, None) {
                compiled_sources.push(result?);
            }
        }
        let mut prepared = backend::prepare(request, compiled_sources, &self.machine)?;
        self.save_sources_for_line_info(request, &mut prepared);
        Ok(prepared)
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

    fn caching(&self, prepared: &Prepared) -> Caching<'_> {
        let Some(cache) = &self.cache else {
            return Caching::Off;
        };
        if let Some(reason) = &prepared.not_cached {
            return Caching::Refused(reason.clone());
        }
        match cache.key(&prepared.job) {
            Ok(key) => Caching::On { cache, key },
            Err(reason) => Caching::Refused(reason),
        }
    }

    fn look_up(
        &self,
        request: &Request,
        prepared: &Prepared,
        caching: &Caching<'_>,
    ) -> Option<Output> {
        let Caching::On { cache, key } = caching else {
            return None;
        };
        let hit = cache.look_up(key, &prepared.job)?;
        self.hits.fetch_add(1, Relaxed);
        let mut output =
            Report::new(request, prepared, &hit.footprint, &hit.findings).output(hit.artifact);
        output.is_cached = true;
        Some(output)
    }

    fn claim<'a>(&self, request: &Request, caching: &Caching<'a>) -> Option<Claim<'a>> {
        let Caching::On { cache, key } = caching else {
            return None;
        };
        let start = Instant::now();
        let timeout = request.timeout().unwrap_or(CLAIM_TIMEOUT);
        let give_up = || self.cancelled.load(Relaxed) || start.elapsed() > timeout;
        Some(cache.claim(key, &give_up))
    }

    fn prefix(&self, prepared: &Prepared) -> Option<Prefix> {
        match &prepared.job.task {
            // An option with effects may be one of NVRTC's own for precompiled headers.
            Task::Cuda(task) if self.uses_pch && prepared.not_cached.is_none() => Prefix::of(task),
            _ => None,
        }
    }

    fn pch_plan(
        &self,
        prepared: &Prepared,
        batch: Option<&InBatch<'_>>,
        worker: Option<&Path>,
    ) -> Option<PchPlan> {
        if let Some(plan) = batch.and_then(|batch| batch.pch) {
            let mut plan = plan.clone();
            // Each worker makes a header of its own.
            if worker.is_some() {
                plan.reuses /= self.jobs;
                plan.reuses_with_same_defines /= self.jobs;
            }
            return Some(plan);
        }
        // In this process a header could outlive the compiler, as a file, unless a batch owns it.
        worker?;
        let prefix = self.prefix(prepared)?;
        Some(lock(&self.pch_history).plan(prefix))
    }

    fn run(
        &self,
        job: &Job,
        timeout: Option<Duration>,
        worker: Option<&Path>,
        batch: Option<&InBatch<'_>>,
    ) -> Result<Outcome> {
        self.compiles.fetch_add(1, Relaxed);
        if self.cancelled.load(Relaxed) {
            return Err(Error::cancelled());
        }
        let outcome = match (worker, batch) {
            (Some(program), _) => self.pool.run(program, job, timeout, &self.cancelled)?,
            _ if timeout.is_some() => {
                return Err(Error::input(
                    "a time limit needs worker processes. Call `init_workers` first in `main`.",
                ));
            }
            (None, Some(batch)) => backend::run(job, batch.session),
            (None, None) => backend::run(job, &Session::new(Scratch::unused_path())),
        };
        if outcome.pch_use == PchUse::Reused && outcome.result.is_ok() {
            self.pch_reuses.fetch_add(1, Relaxed);
        }
        Ok(outcome)
    }
}

/// Only a worker sees the errors that nvJitLink merely prints.
fn may_hide_errors(task: &Task) -> bool {
    matches!(task, Task::Link(link) if !link.can_check_symbols())
}
