//! A private temporary folder that exists only once it is needed.

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::{env, fs, io};

use super::hash::random_word;
use super::{files, lock};

/// Dropping it removes the folder.
#[derive(Debug)]
pub(crate) struct Scratch {
    folder: PathBuf,
    is_created: Mutex<bool>,
}

impl Scratch {
    /// `folder` must not exist yet.
    pub(crate) fn new(folder: PathBuf) -> Self {
        Self {
            folder,
            is_created: Mutex::new(false),
        }
    }

    /// A path in the temporary folder that nobody can guess.
    pub(crate) fn unused_path() -> PathBuf {
        let folder = env::temp_dir().join(format!("rtc-{}", random_word()));
        std::path::absolute(&folder).unwrap_or(folder)
    }

    pub(crate) fn folder(&self) -> io::Result<&Path> {
        let mut is_created = lock(&self.is_created);
        // A cleaner of temporary files may have removed it.
        if *is_created && self.folder.is_dir() {
            return Ok(&self.folder);
        }
        if let Err(cause) = files::create_private_folder(&self.folder) {
            let parent = self.folder.parent().unwrap_or(&self.folder);
            let message = format!("{}: {cause}", parent.display());
            return Err(io::Error::new(cause.kind(), message));
        }
        *is_created = true;
        Ok(&self.folder)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if *lock(&self.is_created) {
            let _ = fs::remove_dir_all(&self.folder);
        }
    }
}
