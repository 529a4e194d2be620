//! Writing files whole, and folders that can be trusted.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Write};
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use crate::file_lock::FileLock;

pub(crate) const NOT_TRUSTED: &str = "another user owns it, or everyone can write to it";
/// The umask narrows it.
pub(crate) const USUAL_MODE: u32 = 0o666;
const PRIVATE_MODE: u32 = 0o600;
const BUSY_TIMEOUT: Duration = Duration::from_secs(2);

/// Replaces the file at `path` in one step. The new file has the old one's permissions.
pub fn write_whole(path: &Path, bytes: &[u8]) -> io::Result<()> {
    write_and_replace(path, bytes, |_| Ok(()))
}

/// Like [`write_whole`], but not even a power cut leaves a part of the file.
pub fn write_durably(path: &Path, bytes: &[u8]) -> io::Result<()> {
    write_and_replace(path, bytes, File::sync_all)
}

fn write_and_replace(
    path: &Path,
    bytes: &[u8],
    before_replacing: fn(&File) -> io::Result<()>,
) -> io::Result<()> {
    if must_be_written_in_place(path) {
        let mut file = File::options().append(true).create(true).open(path)?;
        return file.write_all(bytes);
    }
    // A link keeps pointing where it did.
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let old = fs::metadata(&path).ok();
    let mode = if old.is_some() {
        PRIVATE_MODE
    } else {
        USUAL_MODE
    };
    let mut temporary = FileLock::temporary(path.parent().unwrap_or(&path), mode)?;
    temporary.file.write_all(bytes)?;
    before_replacing(&temporary.file)?;
    if let Some(old) = old {
        copy_permissions(&old, &temporary.file);
    }
    replace(temporary, &path)
}

/// Whether `path` is a device, a pipe, a link to a file that is yet to be made, or a stream such as
/// `/dev/stdout`, which may lead to someone's log.
fn must_be_written_in_place(path: &Path) -> bool {
    let Ok(metadata) = fs::metadata(path) else {
        return path.is_symlink();
    };
    let is_stream = path.is_symlink() && (path.starts_with("/dev") || path.starts_with("/proc"));
    is_stream || !metadata.is_file()
}

/// A file system that refuses this has no modes, or else the file stays private.
#[cfg(unix)]
fn copy_permissions(old: &Metadata, new: &File) {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};

    let mut mode = old.mode() & 0o777;
    if fchown(new, None, Some(old.gid())).is_err() {
        // The file is in another group now, which gets only what everyone had.
        mode = (mode & 0o707) | ((mode & 0o007) << 3);
    }
    let _ = new.set_permissions(fs::Permissions::from_mode(mode));
    // Only root can give a file away, and its private file would shut the old owner out.
    let _ = fchown(new, Some(old.uid()), None);
}

/// Here a file gets its permissions from its folder.
#[cfg(not(unix))]
fn copy_permissions(_old: &Metadata, _new: &File) {}

/// Renames `temporary` to `path`, in place of any file there.
pub(crate) fn replace(temporary: FileLock, path: &Path) -> io::Result<()> {
    // On Windows a lock keeps readers out.
    if cfg!(windows) {
        let _ = temporary.file.unlock();
    }
    retry_while_busy(|| fs::rename(&temporary.path, path))
}

/// Windows denies access to a file that is being deleted, or that a virus scanner has open.
pub(crate) fn retry_while_busy<T>(action: impl Fn() -> io::Result<T>) -> io::Result<T> {
    let start = Instant::now();
    loop {
        match action() {
            Err(error)
                if cfg!(windows)
                    && error.kind() == ErrorKind::PermissionDenied
                    && start.elapsed() < BUSY_TIMEOUT =>
            {
                thread::sleep(Duration::from_millis(1));
            }
            result => return result,
        }
    }
}

/// Sets the time of modification to now, if the file can be written.
pub(crate) fn touch(path: &Path) {
    if let Ok(file) = File::options().write(true).open(path) {
        let _ = file.set_modified(SystemTime::now());
    }
}

/// What is in `folder`. What cannot be listed is taken to be absent.
pub fn entries_of(folder: &Path) -> impl Iterator<Item = fs::DirEntry> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}

/// Creates a folder that only this user can enter. It must not exist yet.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::DirBuilderExt::mode(&mut fs::DirBuilder::new(), 0o700).create(path);
    #[cfg(not(unix))]
    fs::create_dir(path)
}

/// Makes `folder` and its parent as private folders if need be. It fails if `folder` cannot be trusted.
pub fn ensure_trusted_folder(folder: &Path) -> io::Result<()> {
    if is_trusted(folder) {
        return Ok(());
    }
    if let Some(parent) = folder.parent() {
        fs::create_dir_all(parent.parent().unwrap_or(parent))?;
        or_existing(create_private_folder(parent))?;
    }
    or_existing(create_private_folder(folder))?;
    if !is_trusted(folder) {
        return Err(io::Error::other(NOT_TRUSTED));
    }
    Ok(())
}

pub(crate) fn or_existing(created: io::Result<()>) -> io::Result<()> {
    match created {
        Err(cause) if cause.kind() == ErrorKind::AlreadyExists => Ok(()),
        other => other,
    }
}

/// Whether `path` still names the open `file`.
#[cfg(unix)]
pub(crate) fn is_at(file: &File, path: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;

    match (file.metadata(), path.metadata()) {
        (Ok(open), Ok(named)) => open.ino() == named.ino(),
        _ => false,
    }
}

#[cfg(not(unix))]
pub(crate) fn is_at(file: &File, path: &Path) -> bool {
    use same_file::Handle;

    match (
        file.try_clone().and_then(Handle::from_file),
        Handle::from_path(path),
    ) {
        (Ok(open), Ok(named)) => open == named,
        // Some file systems give their files no identity.
        _ => path.exists(),
    }
}

/// What is cached gets run, so a folder that a stranger could fill is neither read nor written.
#[cfg(unix)]
pub(crate) fn is_trusted(folder: &Path) -> bool {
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
pub(crate) fn is_trusted(folder: &Path) -> bool {
    folder.is_dir()
}
