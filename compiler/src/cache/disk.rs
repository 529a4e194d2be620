//! The cache on disk: `rtc-v1/ab/abcd….result`, a sealed value in each file.
//!
//! An entry is made as `….part`, which its maker keeps locked while it compiles, and renames when it
//! is whole. So one file is both the lock and the draft, and a killed maker's is simply taken over.

use std::fs::{self, File, TryLockError};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::POLL;
use crate::util::files;
use crate::util::seal::{Digest, hex, seal, unseal};

/// A new format gets a new folder, so releases can share a cache.
const FORMAT_FOLDER: &str = "rtc-v1";
pub(super) const DRAFT: &str = "part";
const LARGEST_ENTRY: u64 = 2 << 30;

#[derive(Clone, Copy)]
pub(crate) enum Kind {
    Result,
    /// The hashes of a toolkit's files.
    Toolkit,
}

impl Kind {
    pub(super) const fn extension(self) -> &'static str {
        match self {
            Self::Result => "result",
            Self::Toolkit => "toolkit",
        }
    }
}

#[derive(Debug)]
pub(crate) struct Disk {
    pub(super) root: PathBuf,
    pub(super) folder: PathBuf,
    pub(super) limit: u64,
}

/// A locked draft.
pub(crate) struct Slot<'a> {
    disk: &'a Disk,
    key: Digest,
    entry: PathBuf,
    file: File,
}

impl Disk {
    pub(crate) fn new(root: PathBuf, limit: u64) -> Self {
        Self {
            folder: root.join(FORMAT_FOLDER),
            root,
            limit,
        }
    }

    pub(crate) fn load<T: DeserializeOwned>(&self, kind: Kind, key: &Digest) -> Option<T> {
        let file = self
            .is_trusted()
            .then(|| File::open(self.path(kind, key)).ok())??;
        let mut bytes = Vec::with_capacity(file.metadata().ok()?.len().min(64 << 20) as usize + 1);
        (&file).take(LARGEST_ENTRY).read_to_end(&mut bytes).ok()?;
        let value = unseal(key, &bytes)?;
        if file.set_modified(SystemTime::now()).is_err() {
            self.touch(kind, key);
        }
        Some(value)
    }

    /// Marks an entry as just used.
    pub(super) fn touch(&self, kind: Kind, key: &Digest) {
        let _ = File::options()
            .write(true)
            .open(self.path(kind, key))
            .and_then(|file| file.set_modified(SystemTime::now()));
    }

    /// Waits for the entry's lock. `None` if the folder cannot be written, or on `give_up`.
    pub(crate) fn reserve(
        &self,
        kind: Kind,
        key: &Digest,
        give_up: &dyn Fn() -> bool,
    ) -> Option<Slot<'_>> {
        let entry = self.path(kind, key);
        let draft = entry.with_extension(DRAFT);
        let mut pause = Duration::from_micros(500);
        loop {
            let file = self.create(&draft)?;
            match file.try_lock() {
                // The last holder may have renamed or removed it since it was opened.
                Ok(()) if is_at(&file, &draft) => {
                    return Some(Slot {
                        disk: self,
                        key: *key,
                        entry,
                        file,
                    });
                }
                Err(TryLockError::Error(_)) => return None,
                _ if give_up() => return None,
                _ => std::thread::sleep(pause),
            }
            pause = POLL.min(pause * 2);
        }
    }

    /// Opens a file in the cache for writing, making the folders above it if need be.
    pub(super) fn create(&self, path: &Path) -> Option<File> {
        if !self.folder.exists() {
            let _ = self.root.parent().map(fs::create_dir_all);
            let _ = files::create_private_folder(&self.root);
            let _ = files::create_private_folder(&self.folder);
        }
        let open = || {
            File::options()
                .read(true)
                .write(true)
                .create(true)
                .truncate(false)
                .open(path)
        };
        self.is_trusted().then_some(())?;
        open()
            .or_else(|_| {
                let _ = path.parent().map(fs::create_dir);
                open()
            })
            .ok()
    }

    /// Entries get run, so a folder that a stranger could fill is neither read nor written.
    pub(super) fn is_trusted(&self) -> bool {
        #[cfg(unix)]
        return fs::metadata(&self.folder).is_ok_and(|metadata| {
            use std::os::unix::fs::MetadataExt;
            [0, rustix::process::geteuid().as_raw()].contains(&metadata.uid())
                && metadata.mode() & 0o002 == 0
        });
        #[cfg(not(unix))]
        self.folder.is_dir()
    }

    fn path(&self, kind: Kind, key: &Digest) -> PathBuf {
        let name = hex(key);
        self.folder
            .join(&name[..2])
            .join(name)
            .with_extension(kind.extension())
    }
}

impl Slot<'_> {
    pub(crate) fn fill(mut self, value: &impl Serialize) {
        let bytes = seal(&self.key, value);
        // Counted first, so that a kill in between can only make the count too high.
        if bytes.len() as u64 <= self.disk.limit.min(LARGEST_ENTRY)
            && self.disk.make_room(bytes.len() as u64)
        {
            let written = self
                .file
                .set_len(0)
                .and_then(|()| self.file.write_all(&bytes));
            let draft = self.entry.with_extension(DRAFT);
            if written.is_ok() && is_at(&self.file, &draft) {
                let _ = fs::rename(draft, &self.entry);
            }
        }
    }
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        let draft = self.entry.with_extension(DRAFT);
        if is_at(&self.file, &draft) {
            let _ = fs::remove_file(draft);
        }
        // A child that is between fork and exec shares the lock, so closing would not be enough.
        let _ = self.file.unlock();
    }
}

/// Whether `path` still names the open `file`. Where that cannot be told, the checksum has to do.
fn is_at(file: &File, path: &Path) -> bool {
    let (Ok(_open), Ok(_named)) = (file.metadata(), path.metadata()) else {
        return false;
    };
    #[cfg(unix)]
    return std::os::unix::fs::MetadataExt::ino(&_open)
        == std::os::unix::fs::MetadataExt::ino(&_named);
    #[cfg(not(unix))]
    true
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::job::Artifact;
    use crate::{Arch, Emit};

    /// Every later release has to read this entry.
    #[test]
    fn an_entry_of_format_1_opens() {
        let stored = "727463314cdccbbe8b27280034038b9bb8ddfb6b97e0fb659336f6da9ac2cbfe6748c018\
                      0402500000640101660105696d616765036c6f6701046b3c313e0c5f5a316b494c693145\
                      457676010c5f5a316b494c693145457676";
        let bytes: Vec<_> = (0..stored.len() / 2)
            .map(|at| u8::from_str_radix(&stored[2 * at..][..2], 16).unwrap())
            .collect();
        let root = tempfile::tempdir().unwrap();
        let shard = root.path().join("rtc-v1/07");
        fs::create_dir_all(&shard).unwrap();
        fs::write(shard.join("07".repeat(32) + ".result"), &bytes).unwrap();
        let expected = Artifact {
            emit: Emit::Fatbin,
            archs: vec![Arch::real(80), "compute_100f".parse().unwrap()],
            image: "image".into(),
            log: "log".into(),
            symbols: vec![("k<1>".into(), "_Z1kILi1EEvv".into())],
            kernels: vec!["_Z1kILi1EEvv".into()],
        };
        assert_eq!(
            Disk::new(root.path().into(), 1 << 20).load(Kind::Result, &[7; 32]),
            Some(expected)
        );
    }
}
