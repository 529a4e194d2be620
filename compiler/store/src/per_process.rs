//! State that a forked child must not share with its parent.

use std::sync::OnceLock;
use std::{mem, process};

/// A value of which each process has its own. A forked child starts with a new one, and never drops
/// its copy of the parent's, since that would end the parent's workers.
///
/// The values form a chain rather than sit behind a lock, which another thread could hold at the fork.
#[derive(Debug)]
pub struct PerProcess<T: Default> {
    process: u32,
    value: T,
    of_child: OnceLock<Box<Self>>,
}

impl<T: Default> PerProcess<T> {
    /// Starts with the default value.
    #[expect(clippy::new_without_default)]
    pub fn new() -> Self {
        Self {
            process: process::id(),
            value: T::default(),
            of_child: OnceLock::new(),
        }
    }

    /// This process's own value.
    pub fn get(&self) -> &T {
        // A descendant can get a dead ancestor's id, so only the last value of the chain may be ours.
        if self.of_child.get().is_none() && self.process == process::id() {
            return &self.value;
        }
        self.of_child.get_or_init(|| Box::new(Self::new())).get()
    }
}

impl<T: Default> Drop for PerProcess<T> {
    fn drop(&mut self) {
        if self.process != process::id() {
            mem::forget(mem::take(&mut self.value));
        }
    }
}
