//! Values by key, in [`Memory`], on [`Disk`] and in a [`remote`] store, and the locks and whole-file
//! writes beneath them.
//!
//! This crate is a part of `gpu-rtc-compiler`, and has no stable interface.

#![deny(unsafe_code)]

pub mod checksum;
pub mod disk;
pub mod file_lock;
pub mod files;
pub mod hash;
mod key_lock;
mod memory;
pub mod per_process;
pub mod remote;

use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde::Serialize;
use serde::de::DeserializeOwned;

pub use self::disk::Disk;
use self::hash::Digest;
pub use self::key_lock::{KeyLock, KeyLocks};
pub use self::memory::Memory;

/// A place that keeps values by key, and may lose any of them at any time.
///
/// The disk and the remote store keep a value as bytes with a [`checksum`]. Memory keeps it decoded,
/// so that a hit there copies nothing.
pub trait Store {
    /// Whether each call is a request over the network.
    const IS_REMOTE: bool = false;

    /// `None` if there is no such value, it is damaged, or the store cannot be read.
    fn get<V: Value>(&self, key: &Digest) -> Option<Arc<V>>;

    /// Stores `value` in place of any other of its kind under `key`.
    fn put<V: Value>(&self, key: &Digest, value: Arc<V>) -> io::Result<()>;

    /// Replaces a value with what `change` makes of it. If two do so at once without the key's
    /// [lock](KeyLocks), one change may be lost.
    fn update<V: Value + Default>(
        &self,
        key: &Digest,
        change: impl FnOnce(&V) -> V + Send + 'static,
    ) -> io::Result<()> {
        let earlier = self.get(key).unwrap_or_default();
        self.put(key, Arc::new(change(&earlier)))
    }
}

/// What a [`Store`] can keep.
pub trait Value: Serialize + DeserializeOwned + Send + Sync + 'static {
    /// Values of different kinds may have the same key.
    const KIND: Kind;

    /// Roughly how much memory it takes.
    fn bytes_in_memory(&self) -> usize;
}

/// The kinds of value, which give their files and objects their extensions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// What a compile gave. These are the entries that are counted.
    Result,
    /// What leads from a request to its results.
    Manifest,
    /// Which program holds each variant of a sweep.
    Variant,
    /// The digests of a toolkit's files.
    Toolkit,
    /// A precompiled header.
    Header,
    /// What a program, or a part of one, was compiled to, by its tokens.
    Code,
}

impl Kind {
    const ALL: [Self; 6] = [
        Self::Result,
        Self::Manifest,
        Self::Variant,
        Self::Toolkit,
        Self::Header,
        Self::Code,
    ];

    fn extension(self) -> &'static str {
        match self {
            Self::Result => "result",
            Self::Manifest => "manifest",
            Self::Variant => "variant",
            Self::Toolkit => "toolkit",
            Self::Header => "header",
            Self::Code => "code",
        }
    }
}

/// Locks `mutex` even if a thread panicked with it. No mutex that this is used for guards a value
/// that a panic could leave half changed.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use super::*;

    impl Value for String {
        const KIND: Kind = Kind::Result;

        fn bytes_in_memory(&self) -> usize {
            self.len()
        }
    }

    fn assert_keeps_values(store: &impl Store) {
        assert_eq!(store.get::<String>(&[1; 32]), None);
        for letter in ["a", "b"] {
            let append = move |earlier: &String| format!("{earlier}{letter}");
            store.update(&[1; 32], append).unwrap();
        }
        assert_eq!(*store.get::<String>(&[1; 32]).unwrap(), "ab");
        assert_eq!(store.get::<String>(&[2; 32]), None);
    }

    #[test]
    fn memory_and_the_disk_keep_values_alike() {
        let folder = tempfile::tempdir().unwrap();
        assert_keeps_values(&Memory::new(None));
        assert_keeps_values(&Disk::new(folder.path().to_owned(), 1 << 20));
    }

    #[test]
    fn a_hit_in_memory_is_no_copy() {
        let memory = Memory::new(None);
        let value = Arc::new(String::from("image"));
        memory.put(&[1; 32], value.clone()).unwrap();
        assert!(Arc::ptr_eq(&memory.get(&[1; 32]).unwrap(), &value));
    }
}
