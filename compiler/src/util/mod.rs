//! Plumbing that knows nothing of compilers.

pub(crate) mod ascii_paths;
pub(crate) mod checksum;
pub(crate) mod files;
pub(crate) mod hash;
pub(crate) mod metadata;
pub(crate) mod per_process;
pub(crate) mod scratch;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks `mutex` even if a thread panicked with it. No lock in this crate guards a value that a
/// panic could leave half changed.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn contains(haystack: impl AsRef<[u8]>, needle: &str) -> bool {
    memchr::memmem::find(haystack.as_ref(), needle.as_bytes()).is_some()
}
