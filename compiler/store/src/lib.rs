//! The stores behind the cache of `gpu-rtc-compiler`. This crate has no stable interface.

#![deny(unsafe_code)]

pub mod checksum;
pub mod hash;
pub mod per_process;
pub mod remote;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks `mutex` even if a thread panicked with it. No mutex that this is used for guards a value
/// that a panic could leave half changed.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
