//! The public face of the pipeline.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use rtc::loader::Toolkit;
use rtc::nvfatbin::NvFatbin;
use rtc::nvjitlink::NvJitLink;
use rtc::nvrtc::Nvrtc;

use super::context::Context;
use super::shared::Pipeline;
use crate::{
    CacheUsage, CompilerBuilder, Diagnostic, Error, Output, RemoteCacheStatus, Request, Result,
};

/// Compiles requests. Make one and share it: clones, and calls from any thread, use the same cache
/// and the same workers.
#[derive(Clone, Debug)]
pub struct Compiler(pub(crate) Arc<Pipeline>);

/// What a [`Compiler`] has done so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// Requests that the cache or a bundle answered.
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

    /// Compiles one request, or takes its output from the cache.
    pub fn compile(&self, request: impl Into<Request>) -> Result<Output> {
        Ok(Context::new(&self.0, request.into()).answer_here()?.output)
    }

    /// Adds what has been [recorded](CompilerBuilder::record_bundle) so far to the
    /// [`Bundle`](crate::Bundle) at `path`, or makes one. Several processes may do so at once.
    ///
    /// # Errors
    ///
    /// If nothing is being recorded, or the file there is not a sound bundle or cannot be written, it is
    /// left as it was. An output that [cannot be cached](Output::not_cached) for what its code or its
    /// options do cannot be recorded either: the others are saved, and the error names it.
    pub fn save_bundle(&self, path: impl AsRef<Path>) -> Result<()> {
        let Some(recorder) = &self.0.bundles.recorder else {
            return Err(Error::input(
                "nothing was recorded. Call `record_bundle` on the compiler's builder.",
            ));
        };
        recorder.save(path.as_ref())
    }

    /// The toolkit in use. A statically linked program can compile without one, but then has only
    /// the headers that it or its NVRTC carries.
    pub fn toolkit(&self) -> Result<&Toolkit> {
        match &self.0.machine.setup()?.toolkit {
            Ok(toolkit) => Ok(toolkit),
            Err(error) => Err(error.clone().into()),
        }
    }

    /// What supplies the CUDA headers that the [toolkit](Self::toolkit) lacks: `embedded` for those in
    /// this program, or `nvrtc` for those in NVRTC. It is `None` if no such headers are in use.
    pub fn header_carrier(&self) -> Option<&'static str> {
        self.0.machine.header_carrier()
    }

    /// The NVRTC in use, opened in this process: the linked one, or else the toolkit's.
    pub fn nvrtc(&self) -> Result<Nvrtc> {
        self.0.machine.setup()?.libraries.nvrtc()
    }

    /// The nvJitLink in use, likewise.
    pub fn nvjitlink(&self) -> Result<NvJitLink> {
        self.0.machine.setup()?.libraries.nvjitlink()
    }

    /// The nvFatbin in use, likewise.
    pub fn nvfatbin(&self) -> Result<NvFatbin> {
        self.0.machine.setup()?.libraries.nvfatbin()
    }

    /// Whether compiles run in worker processes rather than in this one. Finding out may start one.
    pub fn uses_workers(&self) -> bool {
        let libraries = match self.0.machine.setup() {
            Ok(setup) => setup.libraries.clone(),
            Err(_) => Arc::default(),
        };
        matches!(self.0.pool.program(&libraries, None), Ok(Some(_)))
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

    /// Asks the [remote cache](CompilerBuilder::remote_cache) whether it answers, which takes 5 s at
    /// most. It is `None` if there is none.
    pub fn remote_cache_status(&self) -> Option<RemoteCacheStatus> {
        Some(self.0.remote()?.status())
    }

    /// Waits for the uploads to the [remote cache](CompilerBuilder::remote_cache), as dropping the last
    /// clone does. It gives the warning about that cache, if there is one that no output has carried.
    #[must_use = "the warning is given only once"]
    pub fn finish_uploads(&self) -> Option<Diagnostic> {
        self.0.remote()?.finish_uploads();
        self.0.cache.as_ref()?.take_remote_warning()
    }

    /// Empties the cache in memory and on disk. Any other file in its folder is left alone.
    pub fn clear_cache(&self) -> Result<()> {
        self.0.headers.clear();
        match &self.0.cache {
            Some(cache) => cache.clear(),
            None => Ok(()),
        }
    }

    /// Stops the workers, and fails every running and later request with
    /// [`ErrorKind::Cancelled`](crate::ErrorKind::Cancelled). A compile in this process runs to its end.
    pub fn cancel(&self) {
        self.0.tickets.cancel_all();
        self.0.queues.withdraw_all();
        self.0.pool.stop_idle();
    }
}
