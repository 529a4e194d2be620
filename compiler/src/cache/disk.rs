//! The cache on disk: `rtc-v2/ab/abcd….result` and its like, each a value with a checksum.
//!
//! A file is made as `….part`, which its maker keeps locked while it compiles, and renames when it is
//! whole. So one file is both the lock and the temporary file, and a killed maker's is simply taken over.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, SystemTime};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::format1;
use crate::util::checksum::{self, Magic};
use crate::util::files;
use crate::util::hash::{Digest, hex};

/// A new format gets a new folder, so releases can share a cache.
const FOLDER: &str = "rtc-v2";
pub(crate) const MAGIC: Magic = *b"rtc2";
pub(super) const TEMPORARY_EXTENSION: &str = "part";
pub(super) const POLL_INTERVAL: Duration = Duration::from_millis(20);
const FIRST_POLL_INTERVAL: Duration = Duration::from_micros(500);
const LARGEST_FILE: u64 = 2 << 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Result,
    Manifest,
    /// The digests of a toolkit's files.
    Toolkit,
    Format1Result,
}

#[derive(Debug)]
pub(crate) struct Disk {
    pub(super) root: PathBuf,
    pub(super) folder: PathBuf,
    pub(super) format1_folder: PathBuf,
    pub(super) limit: u64,
}

/// A key's temporary file, locked.
pub(super) struct Slot<'a> {
    disk: &'a Disk,
    key: Digest,
    path: PathBuf,
    file: File,
}

impl Kind {
    pub(super) const fn extension(self) -> &'static str {
        match self {
            Self::Result | Self::Format1Result => "result",
            Self::Manifest => "manifest",
            Self::Toolkit => "toolkit",
        }
    }

    fn magic(self) -> &'static Magic {
        match self {
            Self::Format1Result => &format1::MAGIC,
            _ => &MAGIC,
        }
    }
}

impl Disk {
    pub(crate) fn new(root: PathBuf, limit: u64) -> Self {
        Self {
            folder: root.join(FOLDER),
            format1_folder: root.join(format1::FOLDER),
            root,
            limit,
        }
    }

    pub(super) fn has_format1(&self) -> bool {
        self.format1_folder.is_dir()
    }

    pub(super) fn load<T: DeserializeOwned>(&self, kind: Kind, key: &Digest) -> Option<T> {
        if !is_trusted(self.folder_of(kind)) {
            return None;
        }
        let file = File::open(self.path(kind, key)).ok()?;
        let size = file.metadata().ok()?.len();
        if size > LARGEST_FILE {
            return None;
        }
        let mut bytes = Vec::with_capacity(size as usize + 1);
        (&file).take(LARGEST_FILE).read_to_end(&mut bytes).ok()?;
        let value = checksum::decode(kind.magic(), key, &bytes)?;
        // Windows sets the time only of a file that is open for writing.
        if file.set_modified(SystemTime::now()).is_err() {
            self.touch(kind, key);
        }
        Some(value)
    }

    /// Marks a file as just used.
    pub(super) fn touch(&self, kind: Kind, key: &Digest) {
        if let Ok(file) = File::options().write(true).open(self.path(kind, key)) {
            let _ = file.set_modified(SystemTime::now());
        }
    }

    /// Waits for the key's lock, until `give_up`.
    pub(super) fn reserve(&self, key: &Digest, give_up: &dyn Fn() -> bool) -> io::Result<Slot<'_>> {
        let path = self
            .path(Kind::Result, key)
            .with_extension(TEMPORARY_EXTENSION);
        let mut pause = FIRST_POLL_INTERVAL;
        loop {
            let file = self.open_for_writing(&path)?;
            match file.try_lock() {
                // The last holder may have renamed or removed it since it was opened.
                Ok(()) if is_at(&file, &path) => {
                    return Ok(Slot {
                        disk: self,
                        key: *key,
                        path,
                        file,
                    });
                }
                Err(TryLockError::Error(cause)) => return Err(cause),
                _ if give_up() => return Err(io::Error::other("another process is writing it")),
                _ => thread::sleep(pause),
            }
            pause = POLL_INTERVAL.min(pause * 2);
        }
    }

    /// Makes the folders above the file if need be.
    pub(super) fn open_for_writing(&self, path: &Path) -> io::Result<File> {
        if !self.folder.exists() {
            if let Some(parent) = self.root.parent() {
                fs::create_dir_all(parent)?;
            }
            or_existing(files::create_private_folder(&self.root))?;
            or_existing(files::create_private_folder(&self.folder))?;
        }
        if !is_trusted(&self.folder) {
            return Err(io::Error::other(
                "another user owns it, or everyone can write to it",
            ));
        }
        if let Some(shard) = path.parent() {
            or_existing(fs::create_dir(shard))?;
        }
        File::options()
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .open(path)
    }

    fn folder_of(&self, kind: Kind) -> &Path {
        match kind {
            Kind::Format1Result => &self.format1_folder,
            _ => &self.folder,
        }
    }

    fn path(&self, kind: Kind, key: &Digest) -> PathBuf {
        let name = hex(key);
        let shard = self.folder_of(kind).join(&name[..2]);
        shard.join(name).with_extension(kind.extension())
    }
}

impl Slot<'_> {
    pub(super) fn fill(mut self, kind: Kind, value: &impl Serialize) -> io::Result<()> {
        let bytes = checksum::encode(&MAGIC, &self.key, value);
        if bytes.len() as u64 > self.disk.limit.min(LARGEST_FILE) {
            return Err(io::Error::other("it is larger than the cache may be"));
        }
        // It is counted first, so that a kill in between can only make the count too high.
        self.disk.make_room(bytes.len() as u64)?;
        self.file.set_len(0)?;
        self.file.write_all(&bytes)?;
        if !is_at(&self.file, &self.path) {
            return Err(io::Error::other("the cache was cleared during the compile"));
        }
        fs::rename(&self.path, self.disk.path(kind, &self.key))
    }
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        if is_at(&self.file, &self.path) {
            let _ = fs::remove_file(&self.path);
        }
        // A child that is between fork and exec shares the lock, so closing would not be enough.
        let _ = self.file.unlock();
    }
}

fn or_existing(created: io::Result<()>) -> io::Result<()> {
    match created {
        Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => Ok(()),
        other => other,
    }
}

/// Entries get run, so a folder that a stranger could fill is neither read nor written.
#[cfg(unix)]
pub(super) fn is_trusted(folder: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;

    const ROOT: u32 = 0;
    const WRITABLE_BY_ALL: u32 = 0o002;
    let Ok(metadata) = fs::metadata(folder) else {
        return false;
    };
    let has_known_owner = [ROOT, rustix::process::geteuid().as_raw()].contains(&metadata.uid());
    has_known_owner && metadata.mode() & WRITABLE_BY_ALL == 0
}

#[cfg(not(unix))]
pub(super) fn is_trusted(folder: &Path) -> bool {
    folder.is_dir()
}

/// Whether `path` still names the open `file`.
#[cfg(unix)]
fn is_at(file: &File, path: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;

    match (file.metadata(), path.metadata()) {
        (Ok(open), Ok(named)) => open.ino() == named.ino(),
        _ => false,
    }
}

/// Here it cannot be told whether `path` names another file now, so the checksum has to do.
#[cfg(not(unix))]
fn is_at(_file: &File, path: &Path) -> bool {
    path.exists()
}
