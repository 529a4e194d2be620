//! Writing one file of the cache, while others who want it wait.
//!
//! A file is made as `….part`, which its maker keeps locked while it compiles, and renames when it is
//! whole. So one file is both the lock and the temporary file, and a killed maker's is simply taken
//! over. Where waiting is impossible or pointless, a maker writes a temporary file of its own instead.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use serde::Serialize;

use super::disk::{Disk, Kind, LARGEST_FILE, MAGIC};
use crate::util::checksum;
use crate::util::files::{self, is_at};
use crate::util::hash::{Digest, random_word};

pub(super) const TEMPORARY_EXTENSION: &str = "part";
pub(super) const POLL_INTERVAL: Duration = Duration::from_millis(20);
const FIRST_POLL_INTERVAL: Duration = Duration::from_micros(500);
/// A maker touches its file this often.
const HEARTBEAT_INTERVAL: Duration = Duration::from_secs(2);
/// A maker that has not touched its file for this long is suspended. The manual promises a wait of 10 s
/// at most, and this leaves a busy machine a second to notice.
const STALL_TIMEOUT: Duration = Duration::from_secs(9);

/// A key's temporary file.
pub(super) struct Slot<'a> {
    disk: &'a Disk,
    key: Digest,
    path: PathBuf,
    file: File,
    /// The wait for the key's lock was given up, so another maker may be at work.
    pub(super) is_contested: bool,
    /// Dropping it ends the thread that touches the file.
    heartbeat: Option<Sender<()>>,
}

impl Disk {
    /// Waits for the key's lock, until `give_up` or until its holder stalls.
    pub(super) fn reserve(&self, key: &Digest, give_up: &dyn Fn() -> bool) -> io::Result<Slot<'_>> {
        let path = self
            .path(Kind::Result, key)
            .with_extension(TEMPORARY_EXTENSION);
        let mut pause = FIRST_POLL_INTERVAL;
        let mut is_contested = false;
        let mut last_touch = None;
        let mut last_progress = Instant::now();
        loop {
            let file = self.open_for_writing(&path)?;
            match file.try_lock() {
                // The last holder may have renamed or removed it since it was opened.
                Ok(()) if is_at(&file, &path) => return Ok(Slot::new(self, key, path, file)),
                // The file system has no locks, so nobody is using the file.
                Err(TryLockError::Error(error)) if error.kind() == io::ErrorKind::Unsupported => {
                    let _ = fs::remove_file(&path);
                    break;
                }
                Err(TryLockError::Error(_)) => break,
                _ => {}
            }
            let touch = file.metadata()?.modified().ok();
            if touch != last_touch {
                last_touch = touch;
                last_progress = Instant::now();
            }
            if give_up() || last_progress.elapsed() > STALL_TIMEOUT {
                is_contested = true;
                break;
            }
            thread::sleep(pause);
            pause = POLL_INTERVAL.min(pause * 2);
        }
        // Eviction knows the cache's files by their names, so this one is as long as a key.
        let own_path = path.with_file_name(format!(
            "{}{}.{TEMPORARY_EXTENSION}",
            random_word(),
            random_word()
        ));
        let file = self.open_for_writing(&own_path)?;
        // The lock only keeps the file from being evicted.
        let _ = file.try_lock();
        let mut slot = Slot::new(self, key, own_path, file);
        slot.is_contested = is_contested;
        Ok(slot)
    }
}

impl<'a> Slot<'a> {
    fn new(disk: &'a Disk, key: &Digest, path: PathBuf, file: File) -> Self {
        Self {
            disk,
            key: *key,
            path,
            file,
            is_contested: false,
            heartbeat: None,
        }
    }

    /// Shows the waiting processes, for as long as the slot lives, that this one is still running.
    pub(super) fn with_heartbeat(mut self) -> io::Result<Self> {
        let file = self.file.try_clone()?;
        let (sender, receiver) = mpsc::channel();
        self.heartbeat = Some(sender);
        // Without the thread, others only stop waiting sooner.
        let _ = thread::Builder::new()
            .name("rtc-heartbeat".into())
            .spawn(move || {
                while receiver.recv_timeout(HEARTBEAT_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                    let _ = file.set_modified(SystemTime::now());
                }
            });
        Ok(self)
    }

    pub(super) fn fill(mut self, kind: Kind, value: &impl Serialize) -> io::Result<()> {
        let bytes = checksum::encode(&MAGIC, &self.key, value);
        if bytes.len() as u64 > self.disk.limit.min(LARGEST_FILE) {
            return Err(io::Error::other("it is larger than the cache may be"));
        }
        // It is counted first, so that a kill in between can only make the count too high.
        self.disk.make_room(bytes.len() as u64)?;
        self.file.set_len(0)?;
        self.file.write_all(&bytes)?;
        if !is_at(&self.file, &self.path) {
            return Err(io::Error::other("the cache was cleared during the compile"));
        }
        files::replace(&self.path, &self.disk.path(kind, &self.key))
    }
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        if is_at(&self.file, &self.path) {
            let _ = fs::remove_file(&self.path);
        }
        // A child that is between fork and exec shares the lock, so closing would not be enough.
        let _ = self.file.unlock();
    }
}

/// Whether the temporary file at `path` belongs to a maker that is still alive.
pub(super) fn is_in_use(path: &Path) -> bool {
    // NFS locks only a file that is open for writing.
    let Ok(file) = File::options().write(true).open(path) else {
        return false;
    };
    match file.try_lock() {
        Ok(()) => false,
        Err(TryLockError::WouldBlock) => true,
        Err(TryLockError::Error(_)) => {
            let touched = file.metadata().and_then(|metadata| metadata.modified());
            touched.is_ok_and(|time| time.elapsed().unwrap_or_default() < STALL_TIMEOUT)
        }
    }
}
