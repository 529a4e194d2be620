//! The cache on disk: `rtc-v3/ab/abcd….result` and its like, each a value with a checksum.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::de::DeserializeOwned;

use crate::util::checksum::{self, Magic};
use crate::util::files::{self, is_trusted, or_existing};
use crate::util::hash::{Digest, hex};

/// A new format gets a new folder, so releases can share a cache.
const FOLDER: &str = "rtc-v3";
/// These are never read, but their files are counted, evicted and cleared.
const OLD_FOLDERS: [&str; 2] = ["rtc-v1", "rtc-v2"];
pub(crate) const MAGIC: Magic = *b"rtc3";
pub(super) const NOT_TRUSTED: &str = "another user owns it, or everyone can write to it";
pub(super) const LARGEST_FILE: u64 = 2 << 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Result,
    Manifest,
    /// Which program holds a variant of a sweep.
    Variant,
    /// The digests of a toolkit's files.
    Toolkit,
}

#[derive(Debug)]
pub(crate) struct Disk {
    pub(crate) root: PathBuf,
    pub(super) folder: PathBuf,
    pub(super) old_folders: [PathBuf; 2],
    pub(super) limit: u64,
}

impl Kind {
    pub(super) const fn extension(self) -> &'static str {
        match self {
            Self::Result => "result",
            Self::Manifest => "manifest",
            Self::Variant => "variant",
            Self::Toolkit => "toolkit",
        }
    }
}

impl Disk {
    pub(crate) fn new(root: PathBuf, limit: u64) -> Self {
        Self {
            folder: root.join(FOLDER),
            old_folders: OLD_FOLDERS.map(|name| root.join(name)),
            root,
            limit,
        }
    }

    pub(super) fn load<T: DeserializeOwned>(&self, kind: Kind, key: &Digest) -> Option<T> {
        if !is_trusted(&self.folder) {
            return None;
        }
        let file = File::open(self.path(kind, key)).ok()?;
        let size = file.metadata().ok()?.len();
        if size > LARGEST_FILE {
            return None;
        }
        let mut bytes = Vec::with_capacity(size as usize + 1);
        (&file).take(LARGEST_FILE).read_to_end(&mut bytes).ok()?;
        let value = checksum::decode(&MAGIC, key, &bytes)?;
        // Windows sets the time only of a file that is open for writing.
        if file.set_modified(SystemTime::now()).is_err() {
            self.touch(kind, key);
        }
        Some(value)
    }

    /// Marks a file as just used.
    pub(super) fn touch(&self, kind: Kind, key: &Digest) {
        files::touch(&self.path(kind, key));
    }

    pub(super) fn open_for_writing(&self, path: &Path) -> io::Result<File> {
        self.create_folders_above(path)?;
        File::options()
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .open(path)
    }

    pub(super) fn create_folders_above(&self, path: &Path) -> io::Result<()> {
        if !self.folder.exists() {
            if let Some(parent) = self.root.parent() {
                fs::create_dir_all(parent)?;
            }
            or_existing(files::create_private_folder(&self.root))?;
            or_existing(files::create_private_folder(&self.folder))?;
        }
        if !is_trusted(&self.folder) {
            return Err(io::Error::other(NOT_TRUSTED));
        }
        match path.parent() {
            Some(shard) => or_existing(fs::create_dir(shard)),
            None => Ok(()),
        }
    }

    pub(super) fn path(&self, kind: Kind, key: &Digest) -> PathBuf {
        let name = hex(key);
        let shard = self.folder.join(&name[..2]);
        shard.join(name).with_extension(kind.extension())
    }
}
