//! What a [`Compiler`](crate::Compiler) and its clones share.

use std::num::NonZero;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use lru::LruCache;
use rtc_store::Memory;
use rtc_store::remote::Remote;

use super::bundling::Bundles;
use super::queues::Queues;
use crate::backends::Session;
use crate::cache::Cache;
use crate::toolkit::Machine;
use crate::util::hash::Digest;
use crate::workers::{Launcher, Pool, Tickets};

const REMEMBERED_COMPILES: NonZero<usize> = NonZero::new(1024).unwrap();

#[derive(Debug)]
pub(crate) struct Pipeline {
    pub(crate) machine: Machine,
    pub(super) cache: Option<Cache>,
    pub(super) bundles: Bundles,
    pub(super) pool: Pool,
    pub(super) jobs: usize,
    pub(super) stores_headers: bool,
    /// The precompiled headers of the compiles in this process.
    pub(super) headers: Arc<Memory>,
    /// When each of the latest compiles ended, by its key.
    pub(super) compile_ends: Mutex<LruCache<Digest, Instant>>,
    pub(super) tickets: Tickets,
    pub(super) queues: Queues,
    pub(super) hits: AtomicU64,
    pub(super) compiles: AtomicU64,
    pub(super) pch_reuses: AtomicU64,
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
            stores_headers: true,
            headers: Arc::new(Memory::new(None)),
            compile_ends: Mutex::new(LruCache::new(REMEMBERED_COMPILES)),
            tickets: Tickets::default(),
            queues: Queues::new(jobs),
            hits: AtomicU64::new(0),
            compiles: AtomicU64::new(0),
            pch_reuses: AtomicU64::new(0),
        }
    }

    pub(super) fn session(&self) -> Session {
        Session::in_this_process(self.headers.clone())
    }

    pub(super) fn remote(&self) -> Option<&Remote> {
        self.cache.as_ref()?.remote.as_ref()
    }
}
