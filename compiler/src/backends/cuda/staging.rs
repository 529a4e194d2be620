//! Folders of headers, each written once and shared by the compiles that need it.

use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};
use std::{fs, io};

use lru::LruCache;
use tempfile::TempDir;

use crate::includes::text::names::{FOLDER_NAME_REMEDY, prefix_for_nvrtc};
use crate::toolkit::carried::{self, Unpacked};
use crate::util::hash::Digest;
use crate::util::scratch::Scratch;
use crate::util::{files, lock};

const KEPT_FOLDERS: NonZero<usize> = NonZero::new(8).unwrap();
/// Cleaners of temporary files remove old ones, and NVRTC would then find another header instead.
const MAX_AGE: Duration = Duration::from_secs(3600);

/// One thing to create in a staged folder. Its paths are relative to that folder.
#[derive(Debug)]
pub(super) enum Item {
    Folder(PathBuf),
    File {
        path: PathBuf,
        text: String,
    },
    /// A second name for a file, which `#pragma once` then knows for the same one.
    HardLink {
        path: PathBuf,
        original: PathBuf,
    },
    /// Its target may be an absolute path, which leads out of the folder.
    SymbolicLink {
        path: PathBuf,
        target: PathBuf,
    },
}

pub(in crate::backends) struct Staging(Mutex<LruCache<Digest, Arc<Staged>>>);

pub(super) struct Staged {
    folder: Folder,
    /// The folder's path as NVRTC is to be given it, with a `/` at its end.
    pub(super) prefix: String,
    written: Instant,
}

enum Folder {
    /// Dropping it removes the folder.
    Temporary(TempDir),
    InCache(Unpacked),
}

impl Folder {
    fn path(&self) -> &Path {
        match self {
            Self::Temporary(folder) => folder.path(),
            Self::InCache(unpacked) => &unpacked.folder,
        }
    }
}

impl Staged {
    /// A folder in the cache that holds the supplied `items`, so that no later process has to write them.
    pub(super) fn in_cache(
        cache_dir: &Path,
        key: &Digest,
        items: impl FnOnce() -> Vec<Item>,
    ) -> io::Result<Self> {
        let write_files = |folder: &Path| items().iter().try_for_each(|item| item.create(folder));
        let unpacked = carried::supplied_folder(cache_dir, key, write_files)?;
        Ok(Self {
            prefix: prefix_for_nvrtc(&unpacked.folder).ok_or(io::ErrorKind::InvalidFilename)?,
            folder: Folder::InCache(unpacked),
            written: Instant::now(),
        })
    }
}

impl Staging {
    pub(in crate::backends) fn new() -> Self {
        Self(Mutex::new(LruCache::new(KEPT_FOLDERS)))
    }

    /// A folder that holds `items`, which must be the same whenever `key` is.
    pub(super) fn stage(
        &self,
        scratch: &Scratch,
        key: Digest,
        items: impl FnOnce() -> Vec<Item>,
    ) -> io::Result<Arc<Staged>> {
        let mut kept = lock(&self.0);
        if let Some(staged) = kept.get(&key)
            && staged.written.elapsed() < MAX_AGE
            && staged.folder.path().is_dir()
        {
            return Ok(staged.clone());
        }
        let folder = tempfile::tempdir_in(folder_for_nvrtc(scratch)?)?;
        let prefix = prefix_for_nvrtc(folder.path()).ok_or(io::ErrorKind::InvalidFilename)?;
        for item in items() {
            item.create(folder.path())?;
        }
        let staged = Arc::new(Staged {
            folder: Folder::Temporary(folder),
            prefix,
            written: Instant::now(),
        });
        kept.put(key, staged.clone());
        Ok(staged)
    }
}

/// The scratch folder, if NVRTC can be given the files in it.
pub(super) fn folder_for_nvrtc(scratch: &Scratch) -> io::Result<&Path> {
    let folder = scratch.folder()?;
    if prefix_for_nvrtc(folder).is_none() {
        let parent = folder.parent().unwrap_or(folder);
        return Err(io::Error::other(format!(
            "NVRTC cannot be given the folder {parent:?}. {FOLDER_NAME_REMEDY}"
        )));
    }
    Ok(folder)
}

impl Item {
    fn create(&self, folder: &Path) -> io::Result<()> {
        match self {
            Self::Folder(path) => fs::create_dir_all(folder.join(path)),
            Self::File { path, text } => files::write_new(&folder.join(path), text),
            Self::HardLink { path, original } => {
                fs::hard_link(folder.join(original), folder.join(path))
            }
            Self::SymbolicLink { path, target } => {
                symbolic_link(&folder.join(target), &folder.join(path))
            }
        }
    }
}

#[cfg(unix)]
fn symbolic_link(target: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

/// Windows lets few users make one. It resolves `..` by a path's text alone, so most mirrors need none.
#[cfg(not(unix))]
fn symbolic_link(_target: &Path, _link: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
