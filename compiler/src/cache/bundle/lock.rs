//! Letting one process at a time add to a bundle, so that none loses another's entries.

use std::io;
use std::path::{self, Path};
use std::time::{Duration, Instant};

use rtc_store::file_lock::{FileLock, LockState};

use crate::util::hash::digest_of;

const TIMEOUT: Duration = Duration::from_secs(60);

/// The lock is a file beside the bundle, because the bundle itself is replaced on every save.
pub(super) fn acquire(bundle: &Path) -> io::Result<FileLock> {
    let bundle = bundle.canonicalize().or_else(|_| path::absolute(bundle))?;
    let folder = bundle.parent().unwrap_or(&bundle);
    // Some file systems ignore the case of a name.
    let name = bundle.file_name().unwrap_or_default().to_string_lossy();
    let name = digest_of(&name.to_lowercase());
    let start = Instant::now();
    let lock = FileLock::named(folder, &name, |_| start.elapsed() > TIMEOUT)?;
    if lock.state == LockState::Busy {
        return Err(io::Error::other(
            "another process has been adding to it for a minute",
        ));
    }
    Ok(lock)
}
