//! Keeping NVRTC from reading a header that is past the limit, and whose name only NVRTC knows.
//!
//! NVRTC would read it until memory runs out, and cannot be interrupted. So a thread looks at the files
//! that the process has open, and moves on to the end of any that is too large. NVRTC then lists the
//! header like any other, and the dependency scan refuses it.

use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

/// NVRTC takes some ten megabytes in this time.
const WATCH_INTERVAL: Duration = Duration::from_millis(5);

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
    use std::fs;

    let Ok(descriptors) = fs::read_dir("/proc/self/fd") else {
        return;
    };
    for entry in descriptors.flatten() {
        if let Ok(metadata) = fs::metadata(entry.path())
            && metadata.len() > crate::limits::SOURCE_BYTES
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
