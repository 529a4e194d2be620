//! Results by key, in memory and on disk. No failure here is an error: it only costs a compile.

mod disk;
mod memory;
mod usage;

use std::collections::HashSet;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::Duration;

pub(crate) use disk::{Disk, Kind};
pub use usage::CacheUsage;

use crate::job::Artifact;
use crate::util::seal::Digest;

const POLL: Duration = Duration::from_millis(20);

#[derive(Debug)]
pub(crate) struct Cache {
    memory: Mutex<memory::Memory>,
    pub(crate) disk: Option<Disk>,
    /// The keys that this process is compiling.
    claimed: Mutex<HashSet<Digest>>,
    released: Condvar,
}

/// The right to compile a key, while others who want it wait.
pub(crate) struct Claim<'a> {
    cache: &'a Cache,
    key: Digest,
    /// False after giving up on waiting for another thread.
    is_held: bool,
    slot: Option<disk::Slot<'a>>,
}

impl Cache {
    pub(crate) fn new(disk: Option<Disk>) -> Self {
        Self {
            memory: Mutex::default(),
            disk,
            claimed: Mutex::default(),
            released: Condvar::new(),
        }
    }

    pub(crate) fn get(&self, key: &Digest) -> Option<Arc<Artifact>> {
        let in_memory = self.memory().get(key);
        if let Some((artifact, is_due)) = in_memory {
            // Eviction on disk has to hear of uses that never get there.
            self.disk
                .iter()
                .filter(|_| is_due)
                .for_each(|disk| disk.touch(Kind::Result, key));
            return Some(artifact);
        }
        let artifact = Arc::new(self.disk.as_ref()?.load::<Artifact>(Kind::Result, key)?);
        self.memory().insert(*key, artifact.clone());
        Some(artifact)
    }

    /// Waits until no other thread or process is compiling `key`, or until `give_up`.
    pub(crate) fn claim(&self, key: &Digest, give_up: &dyn Fn() -> bool) -> Claim<'_> {
        let mut claimed = self.claimed.lock().unwrap_or_else(PoisonError::into_inner);
        while claimed.contains(key) && !give_up() {
            claimed = self
                .released
                .wait_timeout(claimed, POLL)
                .unwrap_or_else(PoisonError::into_inner)
                .0;
        }
        let is_held = claimed.insert(*key);
        drop(claimed);
        let slot = self
            .disk
            .as_ref()
            .and_then(|disk| disk.reserve(Kind::Result, key, give_up));
        Claim {
            cache: self,
            key: *key,
            is_held,
            slot,
        }
    }

    pub(crate) fn forget_memory(&self) {
        *self.memory() = memory::Memory::default();
    }

    fn memory(&self) -> std::sync::MutexGuard<'_, memory::Memory> {
        self.memory.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Claim<'_> {
    pub(crate) fn store(mut self, artifact: &Arc<Artifact>) {
        self.cache.memory().insert(self.key, artifact.clone());
        if let Some(slot) = self.slot.take() {
            slot.fill(&**artifact);
        }
    }
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        self.slot = None;
        if self.is_held {
            self.cache
                .claimed
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .remove(&self.key);
            self.cache.released.notify_all();
        }
    }
}
