//! Letting one thread, of one process, compile a request while the others wait for its result.

use std::collections::HashSet;
use std::io;
use std::sync::{Condvar, Mutex, PoisonError};

use serde::Serialize;

use super::disk::{Disk, Kind};
use super::slot::{POLL_INTERVAL, Slot};
use crate::util::hash::Digest;
use crate::util::lock;

/// The keys that this process is compiling.
#[derive(Debug, Default)]
pub(super) struct Claims {
    keys: Mutex<HashSet<Digest>>,
    released: Condvar,
}

/// The right to compile a key. Dropping it lets the next one have it.
pub(crate) struct Claim<'a> {
    claims: &'a Claims,
    pub(super) key: Digest,
    /// False after giving up on waiting for another thread.
    is_held: bool,
    /// `None` if the cache has no disk.
    slot: Option<io::Result<Slot<'a>>>,
}

impl Claims {
    pub(super) fn claim<'a>(
        &'a self,
        key: &Digest,
        disk: Option<&'a Disk>,
        give_up: &dyn Fn() -> bool,
    ) -> Claim<'a> {
        let mut keys = lock(&self.keys);
        while keys.contains(key) && !give_up() {
            let waited = self.released.wait_timeout(keys, POLL_INTERVAL);
            (keys, _) = waited.unwrap_or_else(PoisonError::into_inner);
        }
        let is_held = keys.insert(*key);
        drop(keys);
        Claim {
            claims: self,
            key: *key,
            is_held,
            slot: disk.map(|disk| disk.reserve(key, give_up)?.with_heartbeat()),
        }
    }
}

impl Claim<'_> {
    /// Whether the wait was given up while another thread or process had the claim.
    pub(crate) fn is_contested(&self) -> bool {
        !self.is_held || matches!(&self.slot, Some(Ok(slot)) if slot.is_contested)
    }

    /// Writes `value` to disk under the claimed key.
    pub(super) fn fill(mut self, kind: Kind, value: &impl Serialize) -> io::Result<()> {
        match self.slot.take() {
            Some(slot) => slot?.fill(kind, value),
            None => Ok(()),
        }
    }
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        self.slot = None;
        if self.is_held {
            lock(&self.claims.keys).remove(&self.key);
            self.claims.released.notify_all();
        }
    }
}
