//! Letting one process at a time add to a bundle, so that none loses another's entries.

use std::ffi::OsString;
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{io, thread};

use crate::util::files::is_at;

const TIMEOUT: Duration = Duration::from_secs(60);
const POLL_INTERVAL: Duration = Duration::from_millis(5);

/// A lock on a file beside the bundle, which itself is replaced on every save.
pub(super) struct BundleLock {
    path: PathBuf,
    file: File,
}

impl BundleLock {
    pub(super) fn acquire(bundle: &Path) -> io::Result<Self> {
        let mut path = OsString::from(bundle.canonicalize().unwrap_or_else(|_| bundle.to_owned()));
        path.push(".lock");
        let path = PathBuf::from(path);
        let start = Instant::now();
        while start.elapsed() < TIMEOUT {
            let file = File::options()
                .append(true)
                .read(true)
                .create(true)
                .open(&path)?;
            match file.try_lock() {
                Ok(()) if is_at(&file, &path) => return Ok(Self { path, file }),
                // The last holder has removed the file since it was opened.
                Ok(()) => {}
                Err(TryLockError::WouldBlock) => thread::sleep(POLL_INTERVAL),
                // The file system has no locks.
                Err(TryLockError::Error(_)) => return Ok(Self { path, file }),
            }
        }
        Err(io::Error::other(format!(
            "another process has held {} for a minute",
            path.display()
        )))
    }
}

impl Drop for BundleLock {
    fn drop(&mut self) {
        // Only on Unix can a waiter tell that the file which it has locked was removed.
        if cfg!(unix) {
            let _ = fs::remove_file(&self.path);
        }
        let _ = self.file.unlock();
    }
}
