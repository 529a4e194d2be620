//! The cache in memory, from which the least recently used values go first.

use std::any::Any;
use std::sync::Arc;
use std::time::{Duration, Instant};

use lru::LruCache;
use serde::de::DeserializeOwned;

use super::disk::Kind;
use super::entry::{Entry, Manifest};
use crate::util::hash::Digest;

const LIMIT_BYTES: usize = 32 << 20;
/// Roughly what a value takes besides its image and its log, and what one observation takes.
const OVERHEAD_BYTES: usize = 512;
const OBSERVATION_BYTES: usize = 128;
const TOUCH_INTERVAL: Duration = Duration::from_secs(60);

/// A value that is kept both in memory and on disk.
pub(super) trait Stored: DeserializeOwned + Send + Sync + 'static {
    const KIND: Kind;

    fn bytes_in_memory(&self) -> usize;
}

#[derive(Debug)]
pub(super) struct Memory {
    values: LruCache<(Kind, Digest), Kept>,
    bytes: usize,
}

#[derive(Debug)]
struct Kept {
    value: Arc<dyn Any + Send + Sync>,
    bytes: usize,
    touched: Instant,
}

pub(super) struct Found<T> {
    pub(super) value: Arc<T>,
    /// Whether it is time to mark the value's file as used.
    pub(super) should_touch: bool,
}

impl Memory {
    pub(super) fn new() -> Self {
        Self {
            values: LruCache::unbounded(),
            bytes: 0,
        }
    }

    pub(super) fn get<T: Stored>(&mut self, key: &Digest) -> Option<Found<T>> {
        let kept = self.values.get_mut(&(T::KIND, *key))?;
        let should_touch = kept.touched.elapsed() > TOUCH_INTERVAL;
        if should_touch {
            kept.touched = Instant::now();
        }
        let value = kept.value.clone().downcast().ok()?;
        Some(Found {
            value,
            should_touch,
        })
    }

    /// The newest value is kept even if it is past the limit by itself.
    pub(super) fn insert<T: Stored>(&mut self, key: &Digest, value: Arc<T>) {
        let kept = Kept {
            bytes: value.bytes_in_memory() + OVERHEAD_BYTES,
            value,
            touched: Instant::now(),
        };
        self.bytes += kept.bytes;
        if let Some(replaced) = self.values.put((T::KIND, *key), kept) {
            self.bytes -= replaced.bytes;
        }
        // A result and its manifest are two values.
        while self.bytes > LIMIT_BYTES
            && self.values.len() > 2
            && let Some((_, oldest)) = self.values.pop_lru()
        {
            self.bytes -= oldest.bytes;
        }
    }
}

impl Stored for Entry {
    const KIND: Kind = Kind::Result;

    fn bytes_in_memory(&self) -> usize {
        let ptx_bytes = self.artifact.ptx.as_ref().map_or(0, String::len);
        self.artifact.image.len() + ptx_bytes + self.artifact.log.len()
    }
}

impl Stored for Manifest {
    const KIND: Kind = Kind::Manifest;

    fn bytes_in_memory(&self) -> usize {
        let counts = self
            .candidates
            .iter()
            .map(|candidate| candidate.footprint.observations.len());
        counts.sum::<usize>() * OBSERVATION_BYTES
    }
}
