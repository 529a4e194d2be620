//! What a parent and its worker say to each other.
//!
//! A frame is a marker, a length and a sealed value. A worker's standard output and standard error
//! are one pipe, so whatever the libraries print arrives between frames, in order. The marker is a
//! secret of the two processes, which no printed text can contain.

use std::ffi::OsString;
use std::io::{BufRead, Read};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::ErrorKind;
use crate::job::{Finished, Job};
use crate::util::seal::{Digest, seal, unseal};

pub(super) const ARGUMENT: &str = "--rtc-worker";
pub(super) const MARKER_VARIABLE: &str = "RTC_WORKER_MARKER";
pub(super) const SCRATCH_VARIABLE: &str = "RTC_WORKER_SCRATCH";
/// Both sides must be the same release.
pub(super) const VERSION: &str = env!("CARGO_PKG_VERSION");

const KEY: Digest = *b"gpu-rtc worker protocol, first. ";
/// More than this of a library's printing is dropped.
const PRINTED_BYTES: usize = 1 << 20;

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Order {
    pub(super) job: Job,
    pub(super) current_dir: Option<OsString>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Reply {
    /// Must stay first and as it is, so that any two releases can tell that they differ.
    Hello {
        version: String,
        fingerprints: Vec<String>,
    },
    Taken,
    Done(Finished),
    Failed {
        kind: ErrorKind,
        message: String,
        log: String,
    },
}

pub(crate) fn frame(marker: &str, value: &impl Serialize) -> Vec<u8> {
    let sealed = seal(&KEY, value);
    [
        marker.as_bytes(),
        b"\n",
        &(sealed.len() as u64).to_le_bytes(),
        &sealed,
    ]
    .concat()
}

/// What was printed before the next frame, and the frame, unless the stream ends or is damaged.
pub(crate) fn read_frame<T: DeserializeOwned>(
    marker: &str,
    stream: &mut impl BufRead,
) -> (String, Option<T>) {
    let ending = [marker.as_bytes(), b"\n"].concat();
    let (mut printed, mut line) = (Vec::new(), Vec::new());
    let mut found = false;
    while !found
        && stream
            .by_ref()
            .take(PRINTED_BYTES as u64)
            .read_until(b'\n', &mut line)
            .is_ok_and(|count| count > 0)
    {
        found = line.ends_with(&ending);
        // A long line is read in parts, and the marker may straddle two.
        let kept = if found || !line.ends_with(b"\n") {
            ending.len().min(line.len())
        } else {
            0
        };
        let room = PRINTED_BYTES.saturating_sub(printed.len());
        printed.extend(line.drain(..line.len() - kept).take(room));
    }
    let mut value = || {
        let (mut length, mut sealed) = ([0; 8], Vec::new());
        stream.read_exact(&mut length).ok()?;
        stream
            .by_ref()
            .take(u64::from_le_bytes(length))
            .read_to_end(&mut sealed)
            .ok()?;
        unseal(&KEY, &sealed)
    };
    if !found {
        printed.extend(line);
    }
    (
        String::from_utf8_lossy(&printed).replace('\0', ""),
        found.then(&mut value).flatten(),
    )
}
