//! A folder of unpacked headers: telling that it is sound, and keeping it while a program uses it.
//!
//! Each user of the folder holds a shared lock on a file beside it, and whoever removes the folder
//! needs that lock alone. Without it, a compile could find a header missing and take another branch.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use rtc_store::file_lock::{FileLock, LockState};

use crate::util::files::{self, all_under, entries_of};
use crate::util::hash::{Digest, digest_of, is_hex};
use crate::util::metadata::FileMetadata;
use crate::util::scratch::{self, Scratch};
use crate::{Error, Result};

/// How the names of our own files in the folder start.
const OWN_PREFIX: &str = ".rtc-";
/// It holds a digest of the headers' contents, and then one of their metadata.
const DIGESTS_FILE: &str = ".rtc-digests";
/// Earlier releases marked their folders with this.
const COUNT_FILE: &str = ".rtc-file-count";
/// How long to wait for a process that is removing the folder.
const LOCK_TIMEOUT: Duration = Duration::from_secs(5);

/// A folder that was sound when it was opened, and that no `clear` removes.
pub(crate) struct Unpacked {
    pub(crate) folder: PathBuf,
    lock: FileLock,
}

impl Unpacked {
    /// Opens the folder `name` in `parent`. If it is absent or damaged, `write_files` fills a new one.
    /// That gets its name only when it is whole, so processes may do this side by side.
    pub(super) fn open_or_make(
        parent: &Path,
        name: &str,
        write_files: impl FnOnce(&Path) -> io::Result<()>,
    ) -> io::Result<Self> {
        scratch::remove_abandoned_in(parent);
        let folder = parent.join(name);
        if let Ok(unpacked) = Self::open(&folder) {
            return Ok(unpacked);
        }
        let scratch = Scratch::new(Scratch::unused_path_in(parent));
        let new = scratch.folder()?.join("new");
        fs::create_dir(&new)?;
        write_files(&new)?;
        let digests = [contents_digest(&new)?, metadata_digest(&new)?];
        fs::write(new.join(DIGESTS_FILE), digests.concat())?;

        if folder.exists() && !is_sound(&folder) {
            let lock = FileLock::exclusive(&lock_path(&folder), |_| true)?;
            if lock.state != LockState::Busy {
                let _ = fs::rename(&folder, scratch.folder()?.join("damaged"));
            }
        }
        // This fails if another process was quicker, and then its folder serves.
        let _ = fs::rename(&new, &folder);
        Self::open(&folder)
    }

    /// False if something that takes no lock has removed the folder.
    pub(super) fn is_in_place(&self) -> bool {
        self.lock.is_in_place() && self.folder.join(DIGESTS_FILE).is_file()
    }

    fn open(folder: &Path) -> io::Result<Self> {
        fs::metadata(folder)?;
        let start = Instant::now();
        let lock = FileLock::shared(&lock_path(folder), |_| start.elapsed() > LOCK_TIMEOUT)?;
        if lock.state == LockState::Busy || !is_sound(folder) {
            return Err(io::Error::other("they are damaged, or are being removed"));
        }
        let folder = folder.to_owned();
        Ok(Self { folder, lock })
    }
}

/// Removes from `parent` the folders that were unpacked there, and that are known not to be in use.
pub(super) fn remove_unused(parent: &Path) -> Result<()> {
    scratch::remove_abandoned_in(parent);
    for entry in entries_of(parent) {
        let folder = entry.path();
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) && is_own(&folder) {
            remove_if_unused(parent, &folder)
                .map_err(|cause| Error::io("remove", &folder, cause))?;
            // This fails while anything else is in it.
            let _ = fs::remove_dir(parent);
        }
    }
    Ok(())
}

fn remove_if_unused(parent: &Path, folder: &Path) -> io::Result<()> {
    let lock_path = lock_path(folder);
    let lock = FileLock::exclusive(&lock_path, |_| true)?;
    if lock.state != LockState::Held {
        return Ok(());
    }
    // What a kill leaves of a scratch folder is removed by a later run.
    let scratch = Scratch::new(Scratch::unused_path_in(parent));
    match fs::rename(folder, scratch.folder()?.join("old")) {
        Err(cause) if cause.kind() != io::ErrorKind::NotFound => Err(cause),
        _ => fs::remove_file(lock_path),
    }
}

/// Whether it has one of our marks, or is one that an earlier release did not finish.
fn is_own(folder: &Path) -> bool {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    let is_unfinished = name
        .strip_suffix(".part")
        .is_some_and(|word| is_hex(word, 32));
    let is_named_so = ["nvrtc-", "embedded-", "supplied-"]
        .iter()
        .any(|start| name.starts_with(start));
    let is_marked = folder.join(DIGESTS_FILE).exists() || folder.join(COUNT_FILE).exists();
    is_unfinished || (is_named_so && is_marked)
}

fn lock_path(folder: &Path) -> PathBuf {
    let name = folder.file_name().unwrap_or_default().display();
    folder.with_file_name(format!("{OWN_PREFIX}{name}.lock"))
}

/// The headers are read only if their metadata has changed, as it does when a cache is copied.
fn is_sound(folder: &Path) -> bool {
    let path = folder.join(DIGESTS_FILE);
    let (Ok(recorded), Ok(metadata)) = (fs::read(&path), metadata_digest(folder)) else {
        return false;
    };
    if recorded.ends_with(&metadata) {
        return true;
    }
    match contents_digest(folder) {
        Ok(contents) if recorded.starts_with(&contents) => {
            let _ = files::write_whole(&path, &[contents, metadata].concat());
            true
        }
        _ => false,
    }
}

fn metadata_digest(folder: &Path) -> io::Result<Digest> {
    digest_of_headers(folder, |path| Ok(digest_of(&FileMetadata::of(path))))
}

fn contents_digest(folder: &Path) -> io::Result<Digest> {
    digest_of_headers(folder, |path| {
        let mut hasher = blake3::Hasher::new();
        Ok(hasher.update_reader(File::open(path)?)?.finalize().into())
    })
}

/// A digest of each header's name, and of what `describe` makes of its file.
fn digest_of_headers(
    folder: &Path,
    describe: fn(&Path) -> io::Result<Digest>,
) -> io::Result<Digest> {
    let mut headers = Vec::new();
    for path in all_under(folder)? {
        let name = path.strip_prefix(folder).unwrap_or(&path).to_string_lossy();
        if !name.starts_with(OWN_PREFIX) {
            headers.push((name.into_owned(), describe(&path)?));
        }
    }
    Ok(digest_of(&headers))
}
