//! A private folder that exists only once it is needed.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use crate::util::files;
use crate::{Error, Result};

#[derive(Debug)]
pub(super) struct Scratch {
    folder: PathBuf,
    created: Mutex<bool>,
}

impl Scratch {
    pub(super) fn new(folder: PathBuf) -> Self {
        Self {
            folder,
            created: false.into(),
        }
    }

    pub(super) fn folder(&self) -> Result<&Path> {
        let mut created = self.created.lock().unwrap_or_else(PoisonError::into_inner);
        // A cleaner of temporary files may have removed it.
        if !(*created && self.folder.is_dir()) {
            files::create_private_folder(&self.folder)
                .map_err(|cause| Error::io("create", &self.folder, &cause))?;
            *created = true;
        }
        Ok(&self.folder)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        if self.created.get_mut().is_ok_and(|created| *created) {
            let _ = std::fs::remove_dir_all(&self.folder);
        }
    }
}
