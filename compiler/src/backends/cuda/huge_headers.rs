//! Keeping NVRTC from reading a header that a macro names, and that is past the limit.
//!
//! NVRTC would read it until memory runs out, and cannot be interrupted. A name that a definition spells
//! out is checked beforehand. For any other, a thread looks at the files that the process has open, and
//! moves on to the end of any that is too large. NVRTC then lists the header like any other, and the
//! dependency scan refuses it.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{fs, thread};

use rtc_slicer::lexer::HeaderName;

use crate::includes::dependency_scan::DependencyScan;
use crate::includes::roots::Location;
use crate::{Result, limits};

/// NVRTC takes some ten megabytes in this time.
const WATCH_INTERVAL: Duration = Duration::from_millis(5);

/// Refuses a file that is too large, if an `#include NAME` leads to it by a plain definition of `NAME`.
pub(super) fn check_spelled_names(dependencies: &DependencyScan<'_>) -> Result<()> {
    for (header, folder) in dependencies.names_from_macros() {
        if let Some(header) = header {
            check_size_of(&header, &folder, dependencies)?;
        }
    }
    Ok(())
}

/// Checks the first of the user's files that an include of `header` in `folder` would find.
fn check_size_of(
    header: &HeaderName,
    folder: &Location,
    dependencies: &DependencyScan<'_>,
) -> Result<()> {
    let roots = &dependencies.unit.roots;
    let beside = header.is_quoted.then_some(folder);
    for place in dependencies.finder.places(&header.name, beside) {
        let path = roots.shown_path(&place);
        if roots[place.root].is_users_folder()
            && let Ok(metadata) = fs::metadata(&path)
        {
            let size = metadata.len() as usize;
            return limits::check_size(path.display(), size, limits::SOURCE_BYTES);
        }
    }
    Ok(())
}

/// Only a worker may call this, since any other process may have large files of its own open.
pub(super) fn while_skipping_them<T>(read: impl FnOnce() -> T) -> T {
    thread::scope(|scope| {
        let (_is_reading, end) = mpsc::channel::<()>();
        let builder = thread::Builder::new().name("rtc-header-limit".into());
        // Without the thread, a header that fits into memory is still refused.
        let _ = builder.spawn_scoped(scope, move || {
            while end.recv_timeout(WATCH_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                skip_open_ones();
            }
        });
        read()
    })
}

#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn skip_open_ones() {
    let Ok(descriptors) = fs::read_dir("/proc/self/fd") else {
        return;
    };
    for entry in descriptors.flatten() {
        if let Ok(metadata) = fs::metadata(entry.path())
            && metadata.len() > limits::SOURCE_BYTES
            && let Ok(descriptor) = entry.file_name().to_string_lossy().parse()
        {
            // SAFETY: the call touches no memory, and fails if the descriptor has been closed meanwhile.
            unsafe { libc::lseek(descriptor, 0, libc::SEEK_END) };
        }
    }
}

/// Other systems do not list a process's open files so simply.
#[cfg(not(target_os = "linux"))]
fn skip_open_ones() {}
