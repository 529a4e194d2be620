//! How much the cache on disk holds, keeping that under its limit, and emptying it.

use std::fs::{self, File};
use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use super::disk::{DRAFT, Disk, Kind};
use crate::{Error, Result};

/// A running total of the entries' sizes, so that a store need not list the cache.
const TOTAL: &str = "total";
const BLOCK: u64 = 4096;
const PATIENCE: Duration = Duration::from_secs(2);

/// What the cache on disk holds.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CacheUsage {
    /// The cache's folder.
    pub dir: PathBuf,
    /// How many results it holds.
    pub entries: u64,
    /// The room that its files take, in bytes.
    pub bytes: u64,
    /// The room that they may take, in bytes.
    pub limit: u64,
    /// False if the folder is ignored because another user owns it or everyone can write to it.
    pub trusted: bool,
}

struct Stored {
    used: SystemTime,
    bytes: u64,
    path: PathBuf,
}

impl Disk {
    pub(crate) fn usage(&self) -> CacheUsage {
        let trusted = self.is_trusted() || !self.folder.exists();
        let mut usage = CacheUsage {
            dir: self.root.clone(),
            entries: 0,
            bytes: 0,
            limit: self.limit,
            trusted,
        };
        for file in self.stored() {
            usage.entries += u64::from(has_extension(&file.path, Kind::Result.extension()));
            usage.bytes += file.bytes;
        }
        usage
    }

    /// Removes only files with the cache's own names, and the folders that this leaves empty.
    pub(crate) fn clear(&self) -> Result<()> {
        for path in self
            .stored()
            .map(|file| file.path)
            .chain([self.folder.join(TOTAL)])
        {
            match fs::remove_file(&path) {
                Err(cause) if cause.kind() != std::io::ErrorKind::NotFound => {
                    return Err(Error::io("remove", &path, &cause));
                }
                _ => {}
            }
        }
        self.shards()
            .chain([self.folder.clone()])
            .for_each(|folder| drop(fs::remove_dir(folder)));
        Ok(())
    }

    /// Counts a new entry, evicting others if it does not fit. False if it cannot be counted.
    pub(super) fn make_room(&self, bytes: u64) -> bool {
        let count = || {
            let mut file = self.create(&self.folder.join(TOTAL))?;
            let start = Instant::now();
            while file.try_lock().is_err() {
                (start.elapsed() < PATIENCE)
                    .then(|| std::thread::sleep(Duration::from_micros(100)))?;
            }
            let (mut stored, bytes) = ([0; 8], bytes.next_multiple_of(BLOCK));
            let total = file
                .read_exact(&mut stored)
                .ok()
                .map(|()| u64::from_le_bytes(stored).saturating_add(bytes));
            let total = total
                .filter(|&total| total <= self.limit)
                .unwrap_or_else(|| self.evict(bytes) + bytes);
            let written = file
                .rewind()
                .and_then(|()| file.write_all(&total.to_le_bytes()));
            file.unlock().and(written).ok()
        };
        count().is_some()
    }

    /// Counts afresh. If `incoming` does not fit, removes the least recently used entries until a
    /// fifth of the limit is free, so that listing the cache stays rare. Returns what is left.
    fn evict(&self, incoming: u64) -> u64 {
        let mut files: Vec<_> = self.stored().collect();
        let mut total: u64 = files.iter().map(|file| file.bytes).sum();
        if total + incoming > self.limit {
            files.sort_unstable_by_key(|file| file.used);
            for file in files {
                if total + incoming <= self.limit - self.limit / 5 {
                    break;
                }
                let in_use = has_extension(&file.path, DRAFT)
                    && File::open(&file.path).is_ok_and(|draft| draft.try_lock().is_err());
                if !in_use && fs::remove_file(&file.path).is_ok() {
                    total -= file.bytes;
                }
            }
        }
        total
    }

    fn shards(&self) -> impl Iterator<Item = PathBuf> {
        let entries = self.folder.read_dir().into_iter().flatten().flatten();
        let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        folders
            .map(|entry| entry.path())
            .filter(|path| is_hex(path.file_name(), 2))
    }

    fn stored(&self) -> impl Iterator<Item = Stored> {
        let extensions = [Kind::Result.extension(), Kind::Toolkit.extension(), DRAFT];
        self.shards()
            .flat_map(|shard| shard.read_dir().into_iter().flatten().flatten())
            .filter_map(move |entry| {
                let (path, metadata) = (entry.path(), entry.metadata().ok()?);
                let is_ours = is_hex(path.file_stem(), 64)
                    && extensions
                        .iter()
                        .any(|extension| has_extension(&path, extension));
                let bytes = metadata.len().next_multiple_of(BLOCK);
                (is_ours && metadata.is_file()).then_some(Stored {
                    used: metadata.modified().ok()?,
                    bytes,
                    path,
                })
            })
    }
}

fn is_hex(name: Option<&std::ffi::OsStr>, length: usize) -> bool {
    name.is_some_and(|name| {
        name.len() == length && name.as_encoded_bytes().iter().all(u8::is_ascii_hexdigit)
    })
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own == extension)
}
