//! Reading files within a limit, and writing them whole.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

pub use rtc_store::files::write_whole;
pub(crate) use rtc_store::files::{
    create_private_folder, ensure_trusted_folder, entries_of, write_durably,
};
use walkdir::WalkDir;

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

/// Writes a file that must not exist yet, and the folders above it.
pub(crate) fn write_new(path: &Path, text: &str) -> io::Result<()> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    File::create_new(path)?.write_all(text.as_bytes())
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
