//! What a [`Compiler`](crate::Compiler) and its clones share.

use std::num::NonZero;
use std::sync::Mutex;
use std::sync::atomic::AtomicU64;
use std::time::Instant;

use lru::LruCache;
use rtc_store::remote::Remote;

use super::bundling::Bundles;
use super::pch_history::PchHistory;
use super::queues::Queues;
use crate::cache::Cache;
use crate::toolkit::Machine;
use crate::util::hash::Digest;
use crate::workers::{Launcher, Pool, Tickets};

const REMEMBERED_COMPILES: NonZero<usize> = NonZero::new(1024).unwrap();

#[derive(Debug)]
pub(crate) struct Pipeline {
    pub(super) machine: Machine,
    pub(super) cache: Option<Cache>,
    pub(super) bundles: Bundles,
    pub(super) pool: Pool,
    pub(super) jobs: usize,
    pub(super) uses_pch: bool,
    pub(super) pch_history: Mutex<PchHistory>,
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
            uses_pch: true,
            pch_history: Mutex::new(PchHistory::new()),
            compile_ends: Mutex::new(LruCache::new(REMEMBERED_COMPILES)),
            tickets: Tickets::default(),
            queues: Queues::new(jobs),
            hits: AtomicU64::new(0),
            compiles: AtomicU64::new(0),
            pch_reuses: AtomicU64::new(0),
        }
    }

    pub(super) fn remote(&self) -> Option<&Remote> {
        self.cache.as_ref()?.remote.as_ref()
    }
}
