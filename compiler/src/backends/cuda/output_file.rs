//! Somewhere for NVRTC to write its listing, or its preprocessed text.

use std::fs::{self, File};
use std::path::Path;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;
use std::{io, thread};

use tempfile::TempPath;

use super::staging::folder_for_nvrtc;
use crate::util::files;
use crate::util::scratch::Scratch;

/// NVRTC writes about a megabyte in this time.
const WATCH_INTERVAL: Duration = Duration::from_millis(5);

pub(super) enum OutputFile {
    /// It needs no temporary folder, and is reached through `/proc`.
    #[cfg(target_os = "linux")]
    InMemory {
        path: std::path::PathBuf,
        file: File,
    },
    OnDisk(TempPath),
}

/// What was written to a file that has a limit.
pub(super) enum Written {
    Text(String),
    TooMuch,
}

impl OutputFile {
    pub(super) fn new(scratch: &Scratch) -> io::Result<Self> {
        #[cfg(target_os = "linux")]
        if let Some(file) = Self::in_memory() {
            return Ok(file);
        }
        let file = tempfile::NamedTempFile::new_in(folder_for_nvrtc(scratch)?)?;
        Ok(Self::OnDisk(file.into_temp_path()))
    }

    #[cfg(target_os = "linux")]
    fn in_memory() -> Option<Self> {
        use rustix::fs::{MemfdFlags, memfd_create};

        let flags = MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING;
        let file = File::from(memfd_create("rtc-output", flags).ok()?);
        let path = files::path_of_open(&file)?;
        // A file that NVRTC cannot open fails the compile.
        File::options().write(true).open(&path).ok()?;
        Some(Self::InMemory { path, file })
    }

    pub(super) fn path(&self) -> &Path {
        match self {
            #[cfg(target_os = "linux")]
            Self::InMemory { path, .. } => path,
            Self::OnDisk(path) => path,
        }
    }

    pub(super) fn read(&self, limit: u64) -> io::Result<String> {
        let bytes = files::read(self.path(), limit)?;
        Ok(String::from_utf8_lossy(&bytes).replace("\r\n", "\n"))
    }

    /// Runs `write`, and makes its writes to this file fail once that is past `limit`. NVRTC's
    /// preprocessor stops at the first write that fails.
    ///
    /// A thread watches the size, because the limit cannot be set beforehand: NVRTC truncates the file
    /// as it opens it, and closing a pipe on it would raise SIGPIPE in the caller's process.
    pub(super) fn capture<T>(
        &self,
        limit: u64,
        write: impl FnOnce() -> T,
    ) -> io::Result<(T, Written)> {
        thread::scope(|scope| {
            let (is_writing, end) = mpsc::channel();
            let watcher = thread::Builder::new()
                .name("rtc-size-limit".into())
                .spawn_scoped(scope, move || self.watch(limit, &end))?;
            let value = write();
            drop(is_writing);
            let was_cut_off = watcher.join().expect("the watcher does not panic");
            if was_cut_off || self.is_past(limit) {
                return Ok((value, Written::TooMuch));
            }
            Ok((value, Written::Text(self.read(limit)?)))
        })
    }

    /// Says, once the sender of `end` is gone, whether the file was cut off.
    fn watch(&self, limit: u64, end: &Receiver<()>) -> bool {
        let mut was_cut_off = false;
        let mut lock = None;
        while end.recv_timeout(WATCH_INTERVAL) == Err(RecvTimeoutError::Timeout) {
            if lock.is_none() && self.is_past(limit) {
                was_cut_off = true;
                lock = self.cut_off().unwrap_or(None);
            }
        }
        was_cut_off
    }

    fn is_past(&self, limit: u64) -> bool {
        fs::metadata(self.path()).is_ok_and(|metadata| metadata.len() > limit)
    }

    /// Keeps the file from taking more room. Gives the lock that does so, if it takes one.
    fn cut_off(&self) -> io::Result<Option<File>> {
        #[cfg(target_os = "linux")]
        if let Self::InMemory { file, .. } = self {
            rustix::fs::fcntl_add_seals(file, rustix::fs::SealFlags::GROW)?;
        }
        let file = File::options().write(true).open(self.path())?;
        if cfg!(windows) {
            // On Windows a lock makes the writes of every other handle fail.
            file.try_lock()?;
            return Ok(Some(file));
        }
        // Nothing makes a write to a file on disk fail here, so that file is emptied each time instead.
        file.set_len(0)?;
        Ok(None)
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_file_on_disk_is_emptied_once_it_is_past_its_limit() {
        let file = OutputFile::OnDisk(tempfile::NamedTempFile::new().unwrap().into_temp_path());
        let write = || {
            fs::write(file.path(), "12345").unwrap();
            while file.is_past(0) {
                thread::yield_now();
            }
        };
        let ((), written) = file.capture(4, write).unwrap();
        assert!(matches!(written, Written::TooMuch));
    }
}
