//! A private temporary folder that exists only once it is needed.
//!
//! Its owner holds a lock on a file in it. The system frees that lock however the owner dies, so a
//! later process can tell an abandoned folder from one that is in use.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::time::Duration;
use std::{env, io};

use super::hash::random_word;
use super::{ascii_paths, files, lock};

/// The environment variable that names the temporary folder.
pub(crate) const TEMP_DIR_VARIABLE: &str = if cfg!(windows) { "TMP" } else { "TMPDIR" };
const NAME_PREFIX: &str = "rtc-";
const LOCK_PREFIX: &str = "rtc-lock";
/// A folder whose lock cannot be tried counts as abandoned once it has been unchanged for this long.
const MAX_AGE: Duration = Duration::from_secs(24 * 3600);

/// Dropping it removes the folder.
#[derive(Debug)]
pub(crate) struct Scratch {
    folder: PathBuf,
    /// `None` until the folder has been created.
    lock_file: Mutex<Option<File>>,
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
        let temp_dir = ascii_paths::alias(&env::temp_dir());
        let folder = temp_dir.join(format!("{NAME_PREFIX}{}", random_word()));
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

    fn create(&self) -> io::Result<File> {
        files::create_private_folder(&self.folder)?;
        let unlocked = self.folder.join(LOCK_PREFIX);
        let file = File::create(&unlocked).inspect_err(|_| _ = fs::remove_dir(&self.folder))?;
        // The file gets its full name only once it is locked, so that it is never taken for abandoned.
        if file.try_lock().is_ok() {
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
    let Ok(entries) = fs::read_dir(env::temp_dir()) else {
        return;
    };
    for entry in entries.flatten() {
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
    if let Ok(file) = File::options().write(true).open(folder.join(lock_name())) {
        return file.try_lock().is_ok();
    }
    // The folder is from another machine or container, or the file system has no locks.
    let age = metadata
        .modified()
        .ok()
        .and_then(|time| time.elapsed().ok());
    let mut entries = fs::read_dir(folder).into_iter().flatten().flatten();
    age > Some(MAX_AGE) && entries.any(|entry| has_prefix(&entry, LOCK_PREFIX))
}

fn has_prefix(entry: &fs::DirEntry, prefix: &str) -> bool {
    entry.file_name().to_string_lossy().starts_with(prefix)
}

/// Some shared file systems keep a lock on one machine only, so each machine sees to its own folders.
fn lock_name() -> String {
    let host = fs::read_to_string("/proc/sys/kernel/hostname").unwrap_or_default();
    format!("{LOCK_PREFIX}-{}", host.trim().replace('/', "_"))
}

fn is_own_folder(metadata: &fs::Metadata) -> bool {
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::uid(metadata) != rustix::process::geteuid().as_raw() {
        return false;
    }
    metadata.is_dir()
}
