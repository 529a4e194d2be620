//! A private temporary folder that exists only once it is needed.
//!
//! Its owner holds a lock on a file in it. The system frees that lock however the owner dies, so a
//! later process can tell an abandoned folder from one that is in use.

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::{env, fs, io};

use rtc_store::file_lock::{FileLock, HOST, LockState, is_long_unchanged};

use super::hash::random_word;
use super::{ascii_paths, files, lock};

/// The environment variable that names the temporary folder.
pub(crate) const TEMP_DIR_VARIABLE: &str = if cfg!(windows) { "TMP" } else { "TMPDIR" };
const NAME_PREFIX: &str = "rtc-";
const LOCK_PREFIX: &str = "rtc-lock";

/// Dropping it removes the folder.
#[derive(Debug)]
pub(crate) struct Scratch {
    folder: PathBuf,
    /// `None` until the folder has been created.
    lock_file: Mutex<Option<FileLock>>,
}

impl Scratch {
    /// `folder` must not exist yet.
    pub(crate) fn new(folder: PathBuf) -> Self {
        Self {
            folder,
            lock_file: Mutex::new(None),
        }
    }

    /// A path in the temporary folder that nobody can guess.
    pub(crate) fn unused_path() -> PathBuf {
        Self::unused_path_in(&ascii_paths::alias(&env::temp_dir()))
    }

    pub(crate) fn unused_path_in(parent: &Path) -> PathBuf {
        let folder = parent.join(format!("{NAME_PREFIX}{}", random_word()));
        std::path::absolute(&folder).unwrap_or(folder)
    }

    pub(crate) fn folder(&self) -> io::Result<&Path> {
        let mut lock_file = lock(&self.lock_file);
        // A cleaner of temporary files may have removed it.
        if lock_file.is_some() && self.folder.is_dir() {
            return Ok(&self.folder);
        }
        match self.create() {
            Ok(file) => *lock_file = Some(file),
            Err(cause) => {
                let parent = self.folder.parent().unwrap_or(&self.folder);
                let message = format!("{}: {cause}", parent.display());
                return Err(io::Error::new(cause.kind(), message));
            }
        }
        Ok(&self.folder)
    }

    fn create(&self) -> io::Result<FileLock> {
        files::create_private_folder(&self.folder)?;
        let unlocked = self.folder.join(LOCK_PREFIX);
        let file = FileLock::exclusive(&unlocked, |_| true)
            .inspect_err(|_| _ = fs::remove_dir(&self.folder))?;
        // The file gets its full name only once it is locked, so that it is never taken for abandoned.
        if file.state == LockState::Held {
            let _ = fs::rename(unlocked, self.folder.join(lock_name()));
        }
        Ok(file)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if lock(&self.lock_file).take().is_some() {
            let _ = remove(&self.folder);
        }
    }
}

/// Removes the folders of processes that died without removing their own.
pub(crate) fn remove_abandoned() {
    remove_abandoned_in(&env::temp_dir());
}

pub(crate) fn remove_abandoned_in(parent: &Path) {
    for entry in files::entries_of(parent) {
        if has_prefix(&entry, NAME_PREFIX)
            && let Ok(metadata) = entry.metadata()
            && is_own_folder(&metadata)
            && is_abandoned(&entry.path(), &metadata)
        {
            let _ = remove(&entry.path());
        }
    }
}

/// Removes a scratch folder. The lock file goes last, so that a remover which is killed leaves a
/// folder that the next one knows.
pub(crate) fn remove(folder: &Path) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            fs::remove_dir_all(entry.path())?;
        } else if !has_prefix(&entry, LOCK_PREFIX) {
            fs::remove_file(entry.path())?;
        }
    }
    fs::remove_dir_all(folder)
}

fn is_abandoned(folder: &Path, metadata: &fs::Metadata) -> bool {
    if let Ok(file) = FileLock::existing(&folder.join(lock_name())) {
        return file.state == LockState::Held;
    }
    // The folder is from another machine or container, or the file system has no locks.
    is_long_unchanged(metadata)
        && files::entries_of(folder).any(|entry| has_prefix(&entry, LOCK_PREFIX))
}

fn has_prefix(entry: &fs::DirEntry, prefix: &str) -> bool {
    entry.file_name().to_string_lossy().starts_with(prefix)
}

fn lock_name() -> String {
    format!("{LOCK_PREFIX}-{}", *HOST)
}

fn is_own_folder(metadata: &fs::Metadata) -> bool {
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::uid(metadata) != rustix::process::geteuid().as_raw() {
        return false;
    }
    metadata.is_dir()
}
