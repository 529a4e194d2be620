//! A private temporary folder that exists only once it is needed.
//!
//! Its owner holds a lock on a file in it. The system frees that lock however the owner dies, so a
//! later process can tell an abandoned folder from one that is in use.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::{env, io};

use super::hash::random_word;
use super::{ascii_paths, files, lock};

/// The environment variable that names the temporary folder.
pub(crate) const TEMP_DIR_VARIABLE: &str = if cfg!(windows) { "TMP" } else { "TMPDIR" };
const NAME_PREFIX: &str = "rtc-";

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
        let unlocked = self.folder.join("unlocked");
        let file = File::create(&unlocked).inspect_err(|_| _ = fs::remove_dir(&self.folder))?;
        // The file gets its name only once it is locked, so that it is never taken for abandoned.
        if file.try_lock().is_ok() {
            let _ = fs::rename(unlocked, self.folder.join(lock_name()));
        }
        Ok(file)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if lock(&self.lock_file).take().is_some() {
            let _ = fs::remove_dir_all(&self.folder);
        }
    }
}

/// Removes the folders of processes that died without removing their own.
pub(crate) fn remove_abandoned() {
    let Ok(entries) = fs::read_dir(env::temp_dir()) else {
        return;
    };
    let lock_name = lock_name();
    for entry in entries.flatten() {
        if entry
            .file_name()
            .as_encoded_bytes()
            .starts_with(NAME_PREFIX.as_bytes())
            && entry
                .metadata()
                .is_ok_and(|metadata| is_own_folder(&metadata))
            && let Ok(file) = File::options()
                .write(true)
                .open(entry.path().join(&lock_name))
            && file.try_lock().is_ok()
        {
            drop(file);
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}

/// Some shared file systems keep a lock on one machine only, so each machine sees to its own folders.
fn lock_name() -> String {
    let host = fs::read_to_string("/proc/sys/kernel/hostname").unwrap_or_default();
    format!("rtc-lock-{}", host.trim().replace('/', "_"))
}

fn is_own_folder(metadata: &fs::Metadata) -> bool {
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::uid(metadata) != rustix::process::geteuid().as_raw() {
        return false;
    }
    metadata.is_dir()
}
