//! How much the cache on disk holds in all formats, keeping that under its limit, and emptying it.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use super::{Disk, FOLDER};
use crate::Kind;
use crate::file_lock::{FileLock, LockState, remove_abandoned};
use crate::files::{NOT_TRUSTED, entries_of, is_trusted};
use crate::hash::is_hex;

/// The older formats are never read, but their files are counted, evicted and cleared.
const FOLDERS: [&str; 3] = [FOLDER, "rtc-v1", "rtc-v2"];
/// In the older formats, a file that is being written lies among the others, and is locked.
const TEMPORARY_EXTENSION: &str = "part";
/// The file with a running total of the sizes, so that a store need not list the cache.
const TOTAL_FILE: &str = "total";
const BLOCK_BYTES: u64 = 4096;
const TOTAL_LOCK_TIMEOUT: Duration = Duration::from_secs(2);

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
    /// Why results cannot be read from the folder, if they cannot.
    pub problem: Option<String>,
}

/// A file that could not be removed.
#[derive(Debug)]
pub struct NotRemoved {
    /// The file.
    pub path: PathBuf,
    /// What the system said.
    pub cause: io::Error,
}

struct CacheFile {
    path: PathBuf,
    used: SystemTime,
    bytes: u64,
}

impl Disk {
    /// Lists the whole store.
    pub fn usage(&self) -> CacheUsage {
        let mut usage = CacheUsage {
            dir: self.root.clone(),
            problem: problem_with(&self.folder),
            entries: 0,
            bytes: 0,
            limit: self.limit,
            trusted: is_trusted(&self.folder) || !self.folder.exists(),
        };
        for file in self.files() {
            if has_extension(&file.path, Kind::Result.extension()) {
                usage.entries += 1;
            }
            usage.bytes += file.bytes;
        }
        usage
    }

    /// Removes only files with the cache's own names, and the folders that this leaves empty.
    pub fn clear(&self) -> Result<(), NotRemoved> {
        for file in self.files() {
            remove(file.path)?;
        }
        remove_abandoned(&self.folder);
        for folder in self.folders() {
            remove(folder.join(TOTAL_FILE))?;
            for shard in shards(&folder) {
                let _ = fs::remove_dir(shard);
            }
            let _ = fs::remove_dir(folder);
        }
        Ok(())
    }

    /// Counts a new file, evicting others if it does not fit.
    pub(super) fn make_room(&self, bytes: u64) -> io::Result<()> {
        let start = Instant::now();
        // Without the lock a count may be lost, and the next eviction counts afresh.
        let give_up = |_: &File| start.elapsed() > TOTAL_LOCK_TIMEOUT;
        let mut total = FileLock::exclusive(&self.folder.join(TOTAL_FILE), give_up)?;
        self.add_to_total(&mut total.file, bytes.next_multiple_of(BLOCK_BYTES))
    }

    fn add_to_total(&self, file: &mut File, incoming: u64) -> io::Result<()> {
        let mut stored = [0; 8];
        let has_total = file.read_exact(&mut stored).is_ok();
        let mut total = u64::from_le_bytes(stored).saturating_add(incoming);
        if !has_total || total > self.limit {
            total = self.evict(incoming) + incoming;
        }
        file.rewind()?;
        file.write_all(&total.to_le_bytes())
    }

    /// Counts afresh. If `incoming` does not fit, removes the least recently used files until a
    /// fifth of the limit is free, so that listing the cache stays rare. Returns what is left.
    fn evict(&self, incoming: u64) -> u64 {
        let mut files = self.files();
        let mut total: u64 = files.iter().map(|file| file.bytes).sum();
        if total + incoming <= self.limit {
            return total;
        }
        files.sort_unstable_by_key(|file| file.used);
        for file in files {
            if total + incoming <= self.limit - self.limit / 5 {
                break;
            }
            if !is_being_written(&file.path) && fs::remove_file(&file.path).is_ok() {
                total -= file.bytes;
            }
        }
        total
    }

    fn folders(&self) -> [PathBuf; 3] {
        FOLDERS.map(|name| self.root.join(name))
    }

    fn files(&self) -> Vec<CacheFile> {
        let mut files = Vec::new();
        for shard in self.folders().iter().flat_map(|folder| shards(folder)) {
            for entry in entries_of(&shard) {
                let path = entry.path();
                if has_own_name(&path)
                    && let Ok(metadata) = entry.metadata()
                    && metadata.is_file()
                    && let Ok(used) = metadata.modified()
                {
                    let bytes = metadata.len().next_multiple_of(BLOCK_BYTES);
                    files.push(CacheFile { path, used, bytes });
                }
            }
        }
        files
    }
}

/// The folders that are named by the first two digits of a key.
fn shards(folder: &Path) -> Vec<PathBuf> {
    let mut shards = Vec::new();
    for entry in entries_of(folder) {
        if is_hex(&entry.file_name().to_string_lossy(), 2)
            && entry.file_type().is_ok_and(|kind| kind.is_dir())
        {
            shards.push(entry.path());
        }
    }
    shards
}

fn remove(path: PathBuf) -> Result<(), NotRemoved> {
    match fs::remove_file(&path) {
        Err(cause) if cause.kind() != io::ErrorKind::NotFound => Err(NotRemoved { path, cause }),
        _ => Ok(()),
    }
}

fn problem_with(folder: &Path) -> Option<String> {
    match fs::read_dir(folder) {
        Ok(_) if is_trusted(folder) => None,
        Ok(_) => Some(NOT_TRUSTED.to_owned()),
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => None,
        Err(cause) => Some(format!("{} cannot be read: {cause}", folder.display())),
    }
}

fn is_being_written(path: &Path) -> bool {
    has_extension(path, TEMPORARY_EXTENSION)
        && FileLock::existing(path).is_ok_and(|lock| lock.state == LockState::Busy)
}

/// A key and one of the cache's extensions, or a digest and the name of a source.
fn has_own_name(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let Some((digest, rest)) = name.split_at_checked(64) else {
        return false;
    };
    let has_own_ending = match rest.strip_prefix('.') {
        Some(TEMPORARY_EXTENSION) => true,
        Some(extension) => Kind::ALL.map(Kind::extension).contains(&extension),
        None => rest.starts_with('-'),
    };
    is_hex(digest, 64) && has_own_ending
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own == extension)
}
