//! Telling from a file's metadata whether it has changed, and whether two paths are one file.

use std::fs::{self, Metadata};
use std::io;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

const NANOSECONDS_PER_SECOND: u64 = 1_000_000_000;
/// The coarsest step in which a file system records times, which is FAT's.
const COARSE_CLOCK_STEP: Duration = Duration::from_secs(2);

/// What changes whenever a file's contents do. Times are in nanoseconds since 1970.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct FileMetadata {
    pub(crate) size: u64,
    inode: u64,
    modified: u64,
    /// Unix's ctime, which no program can set back. Elsewhere it is the later of the times of
    /// creation and of modification.
    changed: u64,
}

impl FileMetadata {
    /// `None` unless `path` is a regular file.
    pub(crate) fn of(path: &Path) -> Option<Self> {
        let metadata = fs::metadata(path).ok()?;
        if !metadata.is_file() {
            return None;
        }
        Some(Self::new(&metadata))
    }

    #[cfg(unix)]
    pub(crate) fn new(metadata: &Metadata) -> Self {
        use std::os::unix::fs::MetadataExt;

        let seconds = metadata.ctime().cast_unsigned();
        let changed = seconds.wrapping_mul(NANOSECONDS_PER_SECOND);
        Self {
            size: metadata.len(),
            inode: metadata.ino(),
            modified: nanoseconds(metadata.modified()),
            changed: changed.wrapping_add(metadata.ctime_nsec().cast_unsigned()),
        }
    }

    #[cfg(not(unix))]
    pub(crate) fn new(metadata: &Metadata) -> Self {
        let modified = nanoseconds(metadata.modified());
        Self {
            size: metadata.len(),
            inode: 0,
            modified,
            changed: modified.max(nanoseconds(metadata.created())),
        }
    }

    /// Whether the file is old enough that the next write is sure to change its metadata.
    pub(crate) fn is_settled(&self) -> bool {
        self.changed < nanoseconds(Ok(SystemTime::now() - COARSE_CLOCK_STEP))
    }

    /// Renaming a folder changes its ctime and not its mtime. So does changing its mode.
    pub(crate) fn may_have_been_renamed_since(&self, before: &Self) -> bool {
        self.changed != before.changed && self.modified == before.modified
    }

    /// A time that is still in the future comes from another clock, and does not count.
    pub(crate) fn may_have_changed_since(&self, mut start: SystemTime) -> bool {
        // A whole number of seconds is the sign of a file system that rounds its times down.
        if self.changed.is_multiple_of(NANOSECONDS_PER_SECOND) {
            start -= COARSE_CLOCK_STEP;
        }
        let end = SystemTime::now() + COARSE_CLOCK_STEP;
        nanoseconds(Ok(start)) < self.changed && self.changed < nanoseconds(Ok(end))
    }
}

fn nanoseconds(time: io::Result<SystemTime>) -> u64 {
    let time = time.unwrap_or(UNIX_EPOCH);
    let age = time.duration_since(UNIX_EPOCH).unwrap_or_default();
    age.as_nanos() as u64
}

/// What is equal for two paths to one file, as `#pragma once` tells files apart.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct FileIdentity(PlatformIdentity);

/// The device and the inode.
#[cfg(unix)]
type PlatformIdentity = [u64; 2];
#[cfg(not(unix))]
type PlatformIdentity = std::path::PathBuf;

impl FileIdentity {
    #[cfg(unix)]
    pub(crate) fn of(path: &Path) -> Option<Self> {
        use std::os::unix::fs::MetadataExt;

        let metadata = fs::metadata(path).ok()?;
        Some(Self([metadata.dev(), metadata.ino()]))
    }

    #[cfg(not(unix))]
    pub(crate) fn of(path: &Path) -> Option<Self> {
        Some(Self(path.canonicalize().ok()?))
    }
}
