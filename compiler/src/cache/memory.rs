//! The cache in memory: two generations, of which the older is dropped when the newer is full.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crate::job::Artifact;
use crate::util::seal::Digest;

const GENERATION_BYTES: usize = 16 << 20;
const ENTRY_OVERHEAD: usize = 512;
const TOUCH_INTERVAL: Duration = Duration::from_secs(60);

#[derive(Debug, Default)]
pub(super) struct Memory {
    newer: HashMap<Digest, (Arc<Artifact>, Instant)>,
    older: HashMap<Digest, (Arc<Artifact>, Instant)>,
    newer_bytes: usize,
}

impl Memory {
    /// The artifact, and whether it is time to mark its file as used.
    pub(super) fn get(&mut self, key: &Digest) -> Option<(Arc<Artifact>, bool)> {
        if let Some((artifact, touched)) = self.newer.get_mut(key) {
            let is_due = touched.elapsed() > TOUCH_INTERVAL;
            if is_due {
                *touched = Instant::now();
            }
            return Some((artifact.clone(), is_due));
        }
        let (artifact, _) = self.older.remove(key)?;
        self.insert(*key, artifact.clone());
        Some((artifact, true))
    }

    pub(super) fn insert(&mut self, key: Digest, artifact: Arc<Artifact>) {
        let bytes = artifact.image.len() + artifact.log.len() + ENTRY_OVERHEAD;
        if self.newer_bytes + bytes > GENERATION_BYTES {
            self.older = std::mem::take(&mut self.newer);
            self.newer_bytes = 0;
        }
        self.newer_bytes += bytes;
        self.newer.insert(key, (artifact, Instant::now()));
    }
}
