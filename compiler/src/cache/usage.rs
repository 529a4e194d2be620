//! How much the cache on disk holds in all formats, keeping that under its limit, and emptying it.

use std::ffi::OsStr;
use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use super::disk::{Disk, Kind, NOT_TRUSTED};
use super::slot::{TEMPORARY_EXTENSION, is_in_use};
use crate::toolkit::carried;
use crate::util::files::is_trusted;
use crate::{Error, Result};

/// The file with a running total of the sizes, so that a store need not list the cache.
const TOTAL_FILE: &str = "total";
const BLOCK_BYTES: u64 = 4096;
const TOTAL_LOCK_TIMEOUT: Duration = Duration::from_secs(2);
const TOTAL_POLL_INTERVAL: Duration = Duration::from_micros(100);
const OWN_EXTENSIONS: [&str; 5] = [
    Kind::Result.extension(),
    Kind::Manifest.extension(),
    Kind::Variant.extension(),
    Kind::Toolkit.extension(),
    TEMPORARY_EXTENSION,
];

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

struct CacheFile {
    path: PathBuf,
    used: SystemTime,
    bytes: u64,
}

impl Disk {
    pub(crate) fn usage(&self) -> CacheUsage {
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

    /// Removes only files with the cache's own names, the folders that this leaves empty, and the
    /// unpacked headers.
    pub(crate) fn clear(&self) -> Result<()> {
        for file in self.files() {
            remove(&file.path)?;
        }
        for folder in self.folders() {
            remove(&folder.join(TOTAL_FILE))?;
            for shard in shards(folder) {
                let _ = fs::remove_dir(shard);
            }
            let _ = fs::remove_dir(folder);
        }
        let headers = self.root.join(carried::FOLDER);
        match fs::remove_dir_all(&headers) {
            Err(cause) if headers.exists() => Err(Error::io("remove", &headers, cause)),
            _ => Ok(()),
        }
    }

    /// Counts a new file, evicting others if it does not fit.
    pub(super) fn make_room(&self, bytes: u64) -> io::Result<()> {
        let mut file = self.open_for_writing(&self.folder.join(TOTAL_FILE))?;
        let start = Instant::now();
        // Without the lock a count may be lost, and the next eviction counts afresh.
        while matches!(file.try_lock(), Err(TryLockError::WouldBlock))
            && start.elapsed() < TOTAL_LOCK_TIMEOUT
        {
            thread::sleep(TOTAL_POLL_INTERVAL);
        }
        let counted = self.add_to_total(&mut file, bytes.next_multiple_of(BLOCK_BYTES));
        let _ = file.unlock();
        counted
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

    fn folders(&self) -> [&Path; 3] {
        [&self.folder, &self.old_folders[0], &self.old_folders[1]]
    }

    fn files(&self) -> Vec<CacheFile> {
        let mut files = Vec::new();
        for shard in self.folders().into_iter().flat_map(shards) {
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
        if is_hex(&entry.file_name(), 2) && entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            shards.push(entry.path());
        }
    }
    shards
}

/// What cannot be listed is taken to be absent.
fn entries_of(folder: &Path) -> impl Iterator<Item = fs::DirEntry> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}

fn remove(path: &Path) -> Result<()> {
    match fs::remove_file(path) {
        Err(cause) if cause.kind() != io::ErrorKind::NotFound => {
            Err(Error::io("remove", path, cause))
        }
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
    has_extension(path, TEMPORARY_EXTENSION) && is_in_use(path)
}

/// A key and one of the cache's extensions, or a digest and the name of a source.
fn has_own_name(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let Some((digest, rest)) = name.split_at_checked(64) else {
        return false;
    };
    let has_own_extension = rest
        .strip_prefix('.')
        .is_some_and(|extension| OWN_EXTENSIONS.contains(&extension));
    is_hex(digest.as_ref(), 64) && (has_own_extension || rest.starts_with('-'))
}

fn is_hex(name: &OsStr, length: usize) -> bool {
    name.len() == length && name.as_encoded_bytes().iter().all(u8::is_ascii_hexdigit)
}

fn has_extension(path: &Path, extension: &str) -> bool {
    path.extension().is_some_and(|own| own == extension)
}
