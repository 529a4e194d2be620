//! Letting one thread, of one process, make a key's value while the others wait for it.

use std::collections::HashSet;
use std::fs::File;
use std::io;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Condvar, Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use crate::file_lock::{FileLock, LockState, POLL_INTERVAL};
use crate::hash::Digest;
use crate::{Disk, lock};

/// A holder touches its file this often.
const HEARTBEAT_INTERVAL: Duration = Duration::from_secs(2);
/// A holder that has not touched its file for this long is suspended. The manual promises a wait of 10 s
/// at most, and this leaves a busy machine a second to notice.
const STALL_TIMEOUT: Duration = Duration::from_secs(9);

/// The keys that this process has locked.
#[derive(Debug, Default)]
pub struct KeyLocks {
    keys: Mutex<HashSet<Digest>>,
    released: Condvar,
}

/// The right to make a key's value. Dropping it lets the next one have it.
#[derive(Debug)]
pub struct KeyLock<'a> {
    locks: &'a KeyLocks,
    key: Digest,
    /// False after giving up on waiting for another thread.
    is_held: bool,
    /// `None` if there is no disk, or it cannot be written.
    file: Option<FileLock>,
    /// Dropping it ends the thread that touches the file.
    _heartbeat: Option<Sender<()>>,
}

impl KeyLocks {
    /// Waits for the other threads, and for the other processes that use `disk`, until `give_up`.
    pub fn lock(
        &self,
        key: &Digest,
        disk: Option<&Disk>,
        give_up: &dyn Fn() -> bool,
    ) -> KeyLock<'_> {
        let mut keys = lock(&self.keys);
        while keys.contains(key) && !give_up() {
            let waited = self.released.wait_timeout(keys, POLL_INTERVAL);
            (keys, _) = waited.unwrap_or_else(PoisonError::into_inner);
        }
        let is_held = keys.insert(*key);
        drop(keys);

        let file = disk.and_then(|disk| lock_on_disk(disk, key, give_up).ok());
        // Without a heartbeat, others only stop waiting sooner.
        let heartbeat = match &file {
            Some(lock) if lock.state == LockState::Held => start_heartbeat(&lock.file).ok(),
            _ => None,
        };
        KeyLock {
            locks: self,
            key: *key,
            is_held,
            file,
            _heartbeat: heartbeat,
        }
    }
}

impl KeyLock<'_> {
    /// Whether the wait was given up while another thread or process had the lock.
    pub fn is_contested(&self) -> bool {
        !self.is_held || matches!(&self.file, Some(lock) if lock.state == LockState::Busy)
    }
}

impl Drop for KeyLock<'_> {
    fn drop(&mut self) {
        self.file = None;
        if self.is_held {
            lock(&self.locks.keys).remove(&self.key);
            self.locks.released.notify_all();
        }
    }
}

/// Waits until `give_up`, or until the lock's holder stalls.
fn lock_on_disk(disk: &Disk, key: &Digest, give_up: &dyn Fn() -> bool) -> io::Result<FileLock> {
    let mut last_touch = None;
    let mut last_progress = Instant::now();
    FileLock::named(disk.writable_folder()?, key, |file| {
        let touch = file
            .metadata()
            .and_then(|metadata| metadata.modified())
            .ok();
        if touch != last_touch {
            last_touch = touch;
            last_progress = Instant::now();
        }
        give_up() || last_progress.elapsed() > STALL_TIMEOUT
    })
}

/// Shows the waiting processes that this one is still running, until the sender is dropped.
fn start_heartbeat(file: &File) -> io::Result<Sender<()>> {
    let file = file.try_clone()?;
    let (sender, receiver) = mpsc::channel();
    let builder = thread::Builder::new().name("rtc-heartbeat".into());
    builder.spawn(move || {
        while receiver.recv_timeout(HEARTBEAT_INTERVAL) == Err(RecvTimeoutError::Timeout) {
            let _ = file.set_modified(SystemTime::now());
        }
    })?;
    Ok(sender)
}
