//! Locks on files, which the system frees however their holder dies.
//!
//! A file that exists only while it is locked is named `.rtc-<32 hex digits>`, and then `.lock` or
//! `.part`. So a later process knows what a killed one has left, and removes it.

use std::collections::BTreeSet;
use std::fs::{self, File, Metadata, OpenOptions, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, Mutex};
use std::time::Duration;
use std::{io, thread};

use crate::files::{entries_of, is_at, retry_while_busy};
use crate::hash::{Digest, digest_of_bytes, hex, is_hex, random_word};

const PREFIX: &str = ".rtc-";
const DIGITS: usize = 32;
const FIRST_POLL_INTERVAL: Duration = Duration::from_micros(100);
pub(crate) const POLL_INTERVAL: Duration = Duration::from_millis(20);
const MAX_AGE: Duration = Duration::from_secs(24 * 3600);
const MOST_REMEMBERED_FOLDERS: usize = 1024;

/// This machine's name. Some shared file systems keep a lock on one machine only, so a file that must
/// not be taken from a living owner has its machine in its name.
pub static HOST: LazyLock<String> = LazyLock::new(|| {
    let host = fs::read_to_string("/proc/sys/kernel/hostname").unwrap_or_default();
    host.trim().replace('/', "_")
});
/// The first digits in the names of this machine's temporary files.
static MACHINE: LazyLock<String> =
    LazyLock::new(|| hex(&digest_of_bytes(HOST.as_bytes()))[..8].to_owned());

/// An open file, and what came of the attempt to lock it. Dropping it frees the lock.
#[derive(Debug)]
pub struct FileLock {
    pub(crate) file: File,
    pub(crate) path: PathBuf,
    /// Whether the lock is held.
    pub state: LockState,
    removes_file: bool,
}

/// What came of an attempt to lock a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LockState {
    /// The file is locked.
    Held,
    /// Another has the lock, and the wait was given up.
    Busy,
    /// The file system has no locks.
    Unsupported,
}

impl FileLock {
    /// Waits for the lock of the file at `path`, which is made if need be, until `give_up`.
    pub fn exclusive(path: &Path, give_up: impl FnMut(&File) -> bool) -> io::Result<Self> {
        Self::acquire(path, writing().create(true), File::try_lock, give_up)
    }

    /// Like [`exclusive`](Self::exclusive), but any number may hold it, and it needs no right to write.
    pub fn shared(path: &Path, give_up: impl FnMut(&File) -> bool) -> io::Result<Self> {
        let mut options = File::options();
        options.read(true);
        if !path.exists() {
            options.write(true).create(true);
        }
        Self::acquire(path, &options, File::try_lock_shared, give_up)
    }

    /// Tries once for the lock of a file that exists.
    pub fn existing(path: &Path) -> io::Result<Self> {
        Self::acquire(path, &writing(), File::try_lock, |_| true)
    }

    /// Waits for the lock called `name`, until `give_up`. Its file is in `folder` while it is held.
    pub fn named(
        folder: &Path,
        name: &Digest,
        give_up: impl FnMut(&File) -> bool,
    ) -> io::Result<Self> {
        remove_abandoned_once(folder);
        let path = folder.join(format!("{PREFIX}{}.lock", &hex(name)[..DIGITS]));
        let mut lock = Self::exclusive(&path, give_up)?;
        lock.removes_file = lock.state != LockState::Busy;
        Ok(lock)
    }

    /// A new file in `folder`, with Unix's `mode`. Dropping it removes it, unless it has been renamed.
    pub(crate) fn temporary(folder: &Path, mode: u32) -> io::Result<Self> {
        remove_abandoned_once(folder);
        let random = &random_word()[MACHINE.len()..];
        let path = folder.join(format!("{PREFIX}{}{random}.part", *MACHINE));
        let mut options = writing();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, mode);
        #[cfg(not(unix))]
        let _ = mode;
        let mut lock = Self::acquire(&path, options.create(true), File::try_lock, |_| false)?;
        lock.removes_file = true;
        Ok(lock)
    }

    /// False once the file has been removed or renamed, after which the lock keeps nobody out.
    pub fn is_in_place(&self) -> bool {
        is_at(&self.file, &self.path)
    }

    /// The file is opened anew for each try, which also makes NFS fetch its time again.
    fn acquire(
        path: &Path,
        options: &OpenOptions,
        try_lock: fn(&File) -> Result<(), TryLockError>,
        mut give_up: impl FnMut(&File) -> bool,
    ) -> io::Result<Self> {
        let mut pause = FIRST_POLL_INTERVAL;
        loop {
            let file = retry_while_busy(|| options.open(path))?;
            let state = match try_lock(&file) {
                Ok(()) if is_at(&file, path) => LockState::Held,
                // The last holder has removed the file since it was opened.
                Ok(()) => continue,
                Err(TryLockError::Error(_)) => LockState::Unsupported,
                Err(TryLockError::WouldBlock) if give_up(&file) => LockState::Busy,
                Err(TryLockError::WouldBlock) => {
                    thread::sleep(pause);
                    pause = POLL_INTERVAL.min(pause * 2);
                    continue;
                }
            };
            return Ok(Self {
                file,
                path: path.to_owned(),
                state,
                removes_file: false,
            });
        }
    }
}

impl Drop for FileLock {
    fn drop(&mut self) {
        if self.removes_file && self.is_in_place() {
            let _ = fs::remove_file(&self.path);
        }
        // A child that is between fork and exec shares the lock, so closing would not be enough.
        let _ = self.file.unlock();
    }
}

/// NFS gives an exclusive lock only on a file that is open for writing.
fn writing() -> OpenOptions {
    let mut options = File::options();
    options.read(true).write(true);
    options
}

/// Whether something whose lock cannot be tried has been unchanged for long enough to count as abandoned.
pub fn is_long_unchanged(metadata: &Metadata) -> bool {
    let modified = metadata.modified();
    modified.is_ok_and(|time| time.elapsed().unwrap_or_default() > MAX_AGE)
}

/// Removes the locks and the temporary files that dead processes have left in `folder`.
pub(crate) fn remove_abandoned(folder: &Path) {
    for entry in entries_of(folder) {
        let name = entry.file_name();
        let Some(rest) = name.to_str().and_then(|name| name.strip_prefix(PREFIX)) else {
            continue;
        };
        let (digits, lock_tells) = match rest.split_once('.') {
            Some((digits, "lock")) => (digits, true),
            Some((digits, "part")) => (digits, digits.starts_with(&*MACHINE)),
            _ => continue,
        };
        if is_hex(digits, DIGITS)
            && let Ok(metadata) = entry.metadata()
            && metadata.is_file()
            && let Ok(mut lock) = FileLock::existing(&entry.path())
        {
            lock.removes_file = match lock.state {
                LockState::Busy => false,
                LockState::Held if lock_tells => true,
                _ => is_long_unchanged(&metadata),
            };
        }
    }
}

/// Listing the folder for each file that is written to it would take quadratic time.
fn remove_abandoned_once(folder: &Path) {
    static LISTED: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());

    // A forked child would wait for ever if another thread had held the mutex at the fork.
    let Ok(mut listed) = LISTED.try_lock() else {
        return;
    };
    if listed.len() > MOST_REMEMBERED_FOLDERS {
        listed.clear();
    }
    let is_new = listed.insert(folder.to_owned());
    drop(listed);
    if is_new {
        remove_abandoned(folder);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_named_lock_has_one_holder_and_leaves_no_file() {
        let folder = tempfile::tempdir().unwrap();
        let try_once = || FileLock::named(folder.path(), &[1; 32], |_| true).unwrap();
        let first = try_once();
        assert_eq!(first.state, LockState::Held);
        assert_eq!(try_once().state, LockState::Busy);
        assert!(first.is_in_place());
        drop(first);
        assert_eq!(try_once().state, LockState::Held);
        assert_eq!(entries_of(folder.path()).count(), 0);
    }

    #[test]
    fn only_files_that_are_known_to_be_abandoned_are_removed() {
        let folder = tempfile::tempdir().unwrap();
        let in_use = FileLock::temporary(folder.path(), 0o600).unwrap();
        let files = [
            (format!(".rtc-{:0<32}.part", *MACHINE), false),
            (format!(".rtc-{:0<32}.lock", ""), false),
            // This one is another machine's.
            (format!(".rtc-{:0<32}.part", ""), true),
            (".rtc-notes.lock".to_owned(), true),
        ];
        for (name, _) in &files {
            fs::write(folder.path().join(name), "").unwrap();
        }
        remove_abandoned(folder.path());
        assert!(in_use.is_in_place());
        for (name, stays) in files {
            assert_eq!(folder.path().join(&name).exists(), stays, "{name}");
        }
    }
}
