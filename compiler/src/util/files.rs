//! Reading files within a limit, and writing them whole.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use walkdir::WalkDir;

const REPLACE_TIMEOUT: Duration = Duration::from_secs(2);

/// A regular file's contents. One of more than `limit` bytes is [`ErrorKind::FileTooLarge`].
pub(crate) fn read(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    // The file is looked at before it is opened, since opening a pipe can wait for ever.
    let metadata = fs::metadata(path)?;
    if metadata.is_dir() {
        return Err(io::Error::other("it is a folder"));
    }
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if metadata.len() > limit {
        return Err(ErrorKind::FileTooLarge.into());
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
    File::open(path)?.take(limit + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit {
        return Err(ErrorKind::FileTooLarge.into());
    }
    Ok(bytes)
}

/// Replaces the file at `path` in one step.
pub fn write_whole(path: &Path, bytes: &[u8]) -> io::Result<()> {
    write_and_replace(path, bytes, |_| Ok(()))
}

/// Like [`write_whole`], but not even a power cut leaves a part of the file.
pub(crate) fn write_durably(path: &Path, bytes: &[u8]) -> io::Result<()> {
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
    let mut builder = tempfile::Builder::new();
    builder.prefix(".rtc-");
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    // tempfile's own message would name the temporary file, which the user has never heard of.
    let mut file = builder
        .tempfile_in(path.parent().unwrap_or(&path))
        .map_err(|error| io::Error::from(error.kind()))?;
    file.as_file_mut().write_all(bytes)?;
    before_replacing(file.as_file())?;
    let mut temporary = file.into_temp_path();
    replace(&temporary, &path)?;
    temporary.disable_cleanup(true);
    Ok(())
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

/// Renames `from` to `to`, in place of any file there.
pub(crate) fn replace(from: &Path, to: &Path) -> io::Result<()> {
    let start = Instant::now();
    loop {
        match fs::rename(from, to) {
            // Windows refuses while another writer, a reader or a virus scanner has the old file open.
            Err(error)
                if cfg!(windows)
                    && error.kind() == ErrorKind::PermissionDenied
                    && start.elapsed() < REPLACE_TIMEOUT =>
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

/// Writes a file that must not exist yet, and the folders above it.
pub(crate) fn write_new(path: &Path, text: &str) -> io::Result<()> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    File::create_new(path)?.write_all(text.as_bytes())
}

/// Creates a folder that only this user can enter. It must not exist yet.
pub(crate) fn create_private_folder(path: &Path) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::DirBuilderExt::mode(&mut fs::DirBuilder::new(), 0o700).create(path);
    #[cfg(not(unix))]
    fs::create_dir(path)
}

/// `path` with the links to its folder resolved, but not a link that is the file itself.
pub(crate) fn with_real_folder(path: &Path) -> PathBuf {
    let path = Path::new(".").join(path);
    if let Some(Ok(folder)) = path.parent().map(Path::canonicalize)
        && let Some(file_name) = path.file_name()
    {
        return folder.join(file_name);
    }
    path
}

/// Every file under `folder`, sorted. Links to folders are not followed.
pub(crate) fn all_under(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in WalkDir::new(folder).min_depth(1).sort_by_file_name() {
        let entry = entry?;
        if !entry.file_type().is_dir() {
            files.push(entry.into_path());
        }
    }
    Ok(files)
}

/// The number that follows `label` in a file such as those of `/proc`.
pub(crate) fn number_after(path: &Path, label: &str) -> Option<u64> {
    let text = fs::read_to_string(path).ok()?;
    let (_, rest) = text.split_once(label)?;
    rest.split_whitespace().next()?.parse().ok()
}

/// How many more bytes fit on the file system of `folder`, if the system tells.
#[cfg(unix)]
pub(crate) fn free_bytes(folder: &Path) -> Option<u64> {
    let usage = rustix::fs::statvfs(folder).ok()?;
    Some(usage.f_bavail.saturating_mul(usage.f_frsize))
}

#[cfg(not(unix))]
pub(crate) fn free_bytes(_folder: &Path) -> Option<u64> {
    None
}

/// A path that leads to `file` for as long as it is open, if the system has such paths.
#[cfg(target_os = "linux")]
pub(crate) fn path_of_open(file: &File) -> Option<PathBuf> {
    use std::os::fd::AsRawFd;

    let path = PathBuf::from(format!("/proc/self/fd/{}", file.as_raw_fd()));
    path.exists().then_some(path)
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn path_of_open(_file: &File) -> Option<PathBuf> {
    None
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

/// Here it cannot be told whether `path` names another file now, only whether it names one.
#[cfg(not(unix))]
pub(crate) fn is_at(_file: &File, path: &Path) -> bool {
    path.exists()
}

pub(crate) fn or_existing(created: io::Result<()>) -> io::Result<()> {
    match created {
        Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => Ok(()),
        other => other,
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
