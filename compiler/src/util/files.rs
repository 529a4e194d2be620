//! Reading files within a limit, writing them whole, and noticing that they changed.

use std::fs::{self, File, Metadata};
use std::io::{self, Read, Write};
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use crate::{Error, ErrorKind, Result};

/// File systems round their clocks, FAT to two seconds.
const CLOCK_STEP: Duration = Duration::from_secs(2);

/// What changes whenever a file's contents do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Stamp {
    pub(crate) size: u64,
    inode: u64,
    modified: u64,
    changed: u64,
}

impl Stamp {
    pub(crate) fn of(path: &Path) -> Option<Self> {
        fs::metadata(path)
            .ok()
            .filter(Metadata::is_file)
            .map(|metadata| Self::new(&metadata))
    }

    fn new(metadata: &Metadata) -> Self {
        #[cfg(unix)]
        let (inode, changed) = {
            use std::os::unix::fs::MetadataExt;
            let nanoseconds = metadata
                .ctime()
                .wrapping_mul(1_000_000_000)
                .wrapping_add(metadata.ctime_nsec());
            (metadata.ino(), nanoseconds.cast_unsigned())
        };
        #[cfg(not(unix))]
        let (inode, changed) = (0, nanoseconds(metadata.created()));
        Self {
            size: metadata.len(),
            inode,
            modified: nanoseconds(metadata.modified()),
            changed,
        }
    }

    /// Whether the next write is sure to give another stamp.
    pub(crate) fn is_settled(&self) -> bool {
        self.changed < nanoseconds(Ok(SystemTime::now() - CLOCK_STEP))
    }
}

fn nanoseconds(time: io::Result<SystemTime>) -> u64 {
    time.ok()
        .and_then(|time| time.duration_since(UNIX_EPOCH).ok())
        .map_or(0, |age| age.as_nanos() as u64)
}

/// A regular file's contents, and its stamp from before they were read.
pub(crate) fn read(path: &Path, limit: u64) -> Result<(Vec<u8>, Stamp)> {
    let failed = |cause| Error::io("read", path, &cause);
    // Looked at before it is opened, since opening a pipe can wait for ever.
    let metadata = fs::metadata(path).map_err(failed)?;
    if !metadata.is_file() {
        let what = if metadata.is_dir() {
            "it is a folder"
        } else {
            "it is not a regular file"
        };
        return Err(failed(io::Error::other(what)));
    }
    within(limit, metadata.len(), path.display())?;
    let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
    File::open(path)
        .and_then(|file| file.take(limit + 1).read_to_end(&mut bytes))
        .map_err(failed)?;
    within(limit, bytes.len() as u64, path.display())?;
    Ok((bytes, Stamp::new(&metadata)))
}

pub(crate) fn within(limit: u64, size: u64, name: impl std::fmt::Display) -> Result<()> {
    if size <= limit {
        return Ok(());
    }
    let message = format!(
        "{name} is past the limit of {} MiB. Split it up.",
        limit >> 20
    );
    Err(Error::new(ErrorKind::Limit, message))
}

/// Replaces the file at `path` in one step.
pub(crate) fn write_whole(path: &Path, bytes: &[u8]) -> Result<()> {
    let write = || {
        // A device or a pipe is written to, not replaced; a link keeps pointing where it did.
        if fs::metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
            return fs::write(path, bytes);
        }
        let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        let mut file = builder
            .prefix(".rtc-")
            .tempfile_in(path.parent().unwrap_or(&path))
            .map_err(|error| io::Error::from(error.kind()))?;
        file.as_file_mut().write_all(bytes)?;
        file.persist(path).map(drop).map_err(|error| error.error)
    };
    write().map_err(|cause| Error::io("write", path, &cause))
}

/// Creates a folder that only this user can enter. It must not exist yet.
pub(crate) fn create_private_folder(path: &Path) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::DirBuilderExt::mode(&mut fs::DirBuilder::new(), 0o700).create(path);
    #[cfg(not(unix))]
    fs::create_dir(path)
}

/// Every file under `folder`, sorted. Links to folders are not followed.
pub(crate) fn all_under(folder: &Path) -> io::Result<Vec<std::path::PathBuf>> {
    let (mut files, mut folders) = (Vec::new(), vec![folder.to_owned()]);
    while let Some(folder) = folders.pop() {
        for entry in folder.read_dir()? {
            let entry = entry?;
            (if entry.file_type()?.is_dir() {
                &mut folders
            } else {
                &mut files
            })
            .push(entry.path());
        }
    }
    files.sort();
    Ok(files)
}
