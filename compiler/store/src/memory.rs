//! The store in memory, from which the least recently used values go first.

use std::any::Any;
use std::io;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use lru::LruCache;

use crate::hash::Digest;
use crate::{Disk, Kind, Store, Value, files, lock};

const LIMIT_BYTES: usize = 32 << 20;
/// Roughly what any value takes besides the bytes that it tells of.
const OVERHEAD_BYTES: usize = 512;
const TOUCH_INTERVAL: Duration = Duration::from_secs(60);

/// The values that were used last.
#[derive(Debug)]
pub struct Memory {
    contents: Mutex<Contents>,
    disk: Option<Disk>,
}

#[derive(Debug)]
struct Contents {
    values: LruCache<(Kind, Digest), Kept>,
    bytes: usize,
}

#[derive(Debug)]
struct Kept {
    value: Arc<dyn Any + Send + Sync>,
    bytes: usize,
    touched: Instant,
}

impl Memory {
    /// Hits are now and again marked on `disk` too, which would otherwise evict what is used most.
    pub fn new(disk: Option<Disk>) -> Self {
        let contents = Mutex::new(Contents {
            values: LruCache::unbounded(),
            bytes: 0,
        });
        Self { contents, disk }
    }

    /// Forgets every value.
    pub fn clear(&self) {
        let mut contents = lock(&self.contents);
        contents.values.clear();
        contents.bytes = 0;
    }
}

impl Store for Memory {
    fn get<V: Value>(&self, key: &Digest) -> Option<Arc<V>> {
        let mut contents = lock(&self.contents);
        let kept = contents.values.get_mut(&(V::KIND, *key))?;
        let value = kept.value.clone();
        if let Some(disk) = &self.disk
            && kept.touched.elapsed() > TOUCH_INTERVAL
        {
            kept.touched = Instant::now();
            drop(contents);
            files::touch(&disk.path(V::KIND, key));
        }
        value.downcast().ok()
    }

    /// The newest value is kept even if it is past the limit by itself.
    fn put<V: Value>(&self, key: &Digest, value: Arc<V>) -> io::Result<()> {
        let kept = Kept {
            bytes: value.bytes_in_memory() + OVERHEAD_BYTES,
            value,
            touched: Instant::now(),
        };
        let mut contents = lock(&self.contents);
        contents.bytes += kept.bytes;
        if let Some(replaced) = contents.values.put((V::KIND, *key), kept) {
            contents.bytes -= replaced.bytes;
        }
        // A result and its manifest are two values.
        while contents.bytes > LIMIT_BYTES
            && contents.values.len() > 2
            && let Some((_, oldest)) = contents.values.pop_lru()
        {
            contents.bytes -= oldest.bytes;
        }
        Ok(())
    }
}
