//! The one path from a request to an output: resolve, look in the cache, run, report.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use rtc::loader::Toolkit;
use rtc::nvfatbin::NvFatbin;
use rtc::nvjitlink::NvJitLink;
use rtc::nvrtc::Nvrtc;

use super::report;
use crate::backend::{Session, can_check_symbols};
use crate::cache::{Cache, Kind};
use crate::driver::batch::Plan;
use crate::executor::{Launcher, Pool};
use crate::job::{Finished, Pch, Task};
use crate::resolve::{Resolved, Resolver};
use crate::source::ToolkitFiles;
use crate::util::seal::{Digest, digest_of};
use crate::{CacheUsage, CompilerBuilder, Error, Output, Request, Result};

/// How long to wait for another process that is compiling the same request.
const PATIENCE: Duration = Duration::from_secs(300);
const REMEMBERED_PREFIXES: usize = 1024;

/// Compiles requests. Make one and share it: clones, and calls from any thread, use the same cache
/// and the same workers.
#[derive(Clone, Debug)]
pub struct Compiler(Arc<Inner>);

#[derive(Debug)]
struct Inner {
    resolver: Resolver,
    cache: Option<Cache>,
    pool: Pool,
    jobs: usize,
    precompiled_headers: bool,
    /// How many single calls have compiled with each precompiled header's key.
    prefixes: Mutex<HashMap<Digest, usize>>,
    cancelled: AtomicBool,
    hits: AtomicU64,
    compiles: AtomicU64,
    pch_reuses: AtomicU64,
}

/// What a [`Compiler`] has done so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Requests that the cache answered.
    pub hits: u64,
    /// Requests that were given to a compiler or a linker, whatever came of them.
    pub compiles: u64,
    /// Compiles that reused a precompiled header.
    pub pch_reuses: u64,
    /// Worker processes started.
    pub workers_started: u64,
}

impl Compiler {
    /// A compiler with the default settings.
    pub fn new() -> Result<Self> {
        Self::builder().build()
    }

    /// Settings to make a compiler from.
    pub fn builder() -> CompilerBuilder {
        CompilerBuilder::default()
    }

    pub(crate) fn assemble(
        settings: &CompilerBuilder,
        cache: Option<Cache>,
        launcher: Launcher,
        jobs: usize,
    ) -> Result<Self> {
        let resolver = Resolver::new(settings.toolkit.as_deref());
        if settings.toolkit.is_some() {
            resolver.setup()?;
        }
        let (prefixes, cancelled, hits, compiles, pch_reuses) = Default::default();
        let (pool, precompiled_headers) =
            (Pool::new(launcher, jobs), !settings.no_precompiled_headers);
        Ok(Self(Arc::new(Inner {
            resolver,
            cache,
            pool,
            jobs,
            precompiled_headers,
            prefixes,
            cancelled,
            hits,
            compiles,
            pch_reuses,
        })))
    }

    /// Compiles one request, or takes its output from the cache.
    pub fn compile(&self, request: impl Into<Request>) -> Result<Output> {
        self.compile_planned(&request.into(), None)
    }

    /// The toolkit in use. A statically linked program can compile without one, but then has none
    /// of the toolkit's headers.
    pub fn toolkit(&self) -> Result<&Toolkit> {
        Ok(self
            .0
            .resolver
            .setup()?
            .toolkit
            .as_ref()
            .map_err(Clone::clone)?)
    }

    /// The NVRTC in use, opened in this process: the linked one, or else the toolkit's.
    pub fn nvrtc(&self) -> Result<Nvrtc> {
        self.0.resolver.setup()?.libraries.nvrtc()
    }

    /// The nvJitLink in use, likewise.
    pub fn nvjitlink(&self) -> Result<NvJitLink> {
        self.0.resolver.setup()?.libraries.nvjitlink()
    }

    /// The nvFatbin in use, likewise.
    pub fn nvfatbin(&self) -> Result<NvFatbin> {
        self.0.resolver.setup()?.libraries.nvfatbin()
    }

    /// Whether compiles run in worker processes rather than in this one. Finding out may start one.
    pub fn uses_workers(&self) -> bool {
        let libraries = self
            .0
            .resolver
            .setup()
            .map(|setup| setup.libraries.clone())
            .unwrap_or_default();
        self.0.pool.program(&libraries).is_some()
    }

    /// How many requests may compile at once.
    pub fn jobs(&self) -> usize {
        self.0.jobs
    }

    /// What this compiler and its clones have done so far.
    pub fn stats(&self) -> Stats {
        Stats {
            hits: self.0.hits.load(Relaxed),
            compiles: self.0.compiles.load(Relaxed),
            pch_reuses: self.0.pch_reuses.load(Relaxed),
            workers_started: self.0.pool.started.load(Relaxed),
        }
    }

    /// What the cache on disk holds, or `None` if there is none.
    pub fn cache_usage(&self) -> Option<CacheUsage> {
        Some(self.0.cache.as_ref()?.disk.as_ref()?.usage())
    }

    /// Empties the cache. Any other file in its folder is left alone.
    pub fn clear_cache(&self) -> Result<()> {
        let Some(cache) = &self.0.cache else {
            return Ok(());
        };
        cache.forget_memory();
        cache.disk.iter().try_for_each(|disk| disk.clear())
    }

    /// Stops the workers, and fails every running and later request with
    /// [`ErrorKind::Cancelled`](crate::ErrorKind::Cancelled). A compile in this process runs to its end.
    pub fn cancel(&self) {
        self.0.cancelled.store(true, Relaxed);
        self.0.pool.stop_idle();
    }

    pub(crate) fn compile_planned(
        &self,
        request: &Request,
        plan: Option<&Plan<'_>>,
    ) -> Result<Output> {
        let mut resolved = self.resolve(request)?;
        if let Some(output) = self.look_up(request, &resolved) {
            return Ok(output);
        }
        let start = Instant::now();
        let give_up = || {
            self.0.cancelled.load(Relaxed)
                || start.elapsed() > request.timeout().unwrap_or(PATIENCE)
        };
        let claim = self
            .0
            .cache
            .as_ref()
            .zip(resolved.key)
            .map(|(cache, key)| cache.claim(&key, &give_up));
        // Whoever held the claim before may have stored it.
        if let Some(output) = self.look_up(request, &resolved) {
            return Ok(output);
        }

        let libraries = &resolved.job.libraries;
        let worker = self.0.pool.program(libraries);
        // In this process a header could outlive the compiler, as a file, unless a batch owns it.
        let pch = resolved
            .job
            .pch
            .filter(|_| self.0.precompiled_headers && (worker.is_some() || plan.is_some()));
        resolved.job.pch = pch.map(|pch| Pch {
            create: self.pays(&pch, plan, worker.is_some()),
            ..pch
        });
        self.0.compiles.fetch_add(1, Relaxed);
        let finished = match (&worker, request.timeout()) {
            _ if self.0.cancelled.load(Relaxed) => Err(Error::cancelled()),
            (Some(program), timeout) => {
                self.0
                    .pool
                    .run(program, &resolved.job, timeout, &self.0.cancelled)
            }
            (None, Some(_)) => Err(Error::input(
                "a time limit needs worker processes. Call `init_workers` first in `main`.",
            )),
            (None, None) => match plan {
                Some(plan) => plan.session.run(&resolved.job),
                None => Session::new(Session::unused_folder()).run(&resolved.job),
            },
        };
        let Finished {
            artifact,
            reused_pch,
        } = report::judge(request, &resolved, finished, self.0.resolver.setup_in_use())?;
        self.0.pch_reuses.fetch_add(reused_pch.into(), Relaxed);
        pch.iter()
            .filter(|_| plan.is_none())
            .for_each(|pch| self.count_prefix(pch));

        let artifact = Arc::new(artifact);
        // Only a worker sees the errors that nvJitLink merely prints.
        let is_checked = worker.is_some()
            || !matches!(&resolved.job.task, Task::Link(link) if !can_check_symbols(&link.inputs));
        if let Some(claim) = claim.filter(|_| is_checked && resolved.files_are_unchanged()) {
            claim.store(&artifact);
        }
        Ok(report::output(request, &resolved, artifact, false))
    }

    pub(crate) fn resolve(&self, request: &Request) -> Result<Resolved> {
        if self.0.cancelled.load(Relaxed) {
            return Err(Error::cancelled());
        }
        let resolver = &self.0.resolver;
        let compiled = match request {
            Request::Link(link) => self
                .compile_all(resolver.link_sources(link)?)
                .into_iter()
                .collect::<Result<_>>()?,
            _ => Vec::new(),
        };
        let disk = self.0.cache.as_ref().and_then(|cache| cache.disk.as_ref());
        let Some(disk) = disk.filter(|_| !matches!(request, Request::OpenCl(_))) else {
            return resolver.resolve(request, compiled);
        };
        let setup = resolver.setup()?;
        let key = || {
            digest_of(&(
                env!("CARGO_PKG_VERSION"),
                &setup.libraries,
                &setup.include_dirs,
            ))
        };
        let files = resolver
            .files
            .get_or_init(|| ToolkitFiles::restored(disk.load(Kind::Toolkit, &key())));
        let resolved = resolver.resolve(request, compiled);
        files.save_with(|known| {
            disk.reserve(Kind::Toolkit, &key(), &|| true)
                .into_iter()
                .for_each(|slot| slot.fill(known))
        });
        resolved
    }

    pub(crate) fn look_up(&self, request: &Request, resolved: &Resolved) -> Option<Output> {
        let artifact = self.0.cache.as_ref()?.get(resolved.key.as_ref()?)?;
        self.0.hits.fetch_add(1, Relaxed);
        Some(report::output(request, resolved, artifact, true))
    }

    /// Whether making a precompiled header is likely to be repaid. A batch knows what is to come;
    /// for single calls, the past has to stand in.
    fn pays(&self, pch: &Pch, plan: Option<&Plan<'_>>, in_worker: bool) -> bool {
        match plan {
            Some(plan) => {
                plan.later_uses >= pch.pays_after * if in_worker { self.0.jobs } else { 1 }
            }
            None => self
                .prefixes()
                .get(&pch.key)
                .is_some_and(|&count| count > pch.pays_after),
        }
    }

    fn count_prefix(&self, pch: &Pch) {
        let mut prefixes = self.prefixes();
        if prefixes.len() >= REMEMBERED_PREFIXES {
            prefixes.clear();
        }
        *prefixes.entry(pch.key).or_default() += 1;
    }

    fn prefixes(&self) -> std::sync::MutexGuard<'_, HashMap<Digest, usize>> {
        self.0
            .prefixes
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }
}
