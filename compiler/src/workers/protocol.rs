//! What a parent and its worker say to each other.
//!
//! A frame is a marker, a length and a value with a checksum. A worker's standard output and standard
//! error are one pipe, so whatever the libraries print arrives between frames, in order. The marker is
//! a secret of the two processes, which no printed text can contain.

use std::error::Error as _;
use std::ffi::OsString;
use std::io::{BufRead, Read};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::backends::{CodeUse, HeaderUse, Job, Outcome, RESULT_VERSION};
use crate::includes::header_set;
use crate::includes::tracker::Tracked;
use crate::model::artifact::Artifact;
use crate::model::finding::Finding;
use crate::util::checksum::{self, Magic};
use crate::util::hash::{Digest, hex};
use crate::{Error, ErrorKind};

/// Asks `init_workers` to serve.
pub(super) const ARGUMENT: &str = "--rtc-worker";
/// Asks the constructor to serve. It is given only to the running program.
pub(super) const BEFORE_MAIN_ARGUMENT: &str = "--rtc-worker-before-main";
pub(super) const MARKER_VARIABLE: &str = "RTC_WORKER_MARKER";
pub(super) const SCRATCH_VARIABLE: &str = "RTC_WORKER_SCRATCH";

/// Raise this when the encoding of a [`Message`] or a [`Reply`] changes.
const PROTOCOL: u32 = 9;
/// These two never change, so that any two releases can read each other's greeting.
const MAGIC: Magic = *b"rtc1";
const KEY: Digest = *b"gpu-rtc worker protocol, first. ";
/// More than this of a library's printing is dropped.
const PRINTED_BYTES: usize = 1 << 20;

/// What a parent says.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Message {
    Order(Box<Order>),
    /// Whether it lends the core that the worker [wants](Reply::WantsCore).
    Loan(bool),
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Order {
    /// The outcome repeats it, so that it cannot be taken for the answer to another order.
    pub(super) id: String,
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
    Finished {
        id: String,
        outcome: Box<SentOutcome>,
    },
    WantsCore,
    ReturnsCore,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct SentOutcome {
    result: Result<Artifact, SentError>,
    tracked: Tracked,
    header_use: HeaderUse,
    code_use: CodeUse,
}

#[derive(Debug, Serialize, Deserialize)]
struct SentError {
    kind: ErrorKind,
    message: String,
    log: String,
    findings: Vec<Finding>,
    source: Option<String>,
}

/// A frame's value, and what was printed before it.
pub(crate) struct Received<T> {
    pub(crate) printed: String,
    /// `None` if the stream has ended or is damaged.
    pub(crate) value: Option<T>,
}

/// Both sides must have the same, since the parent's keys stand for what the worker does.
pub(super) fn version() -> String {
    let release = env!("CARGO_PKG_VERSION");
    let headers = &hex(header_set::digest())[..8];
    format!("{release}+{PROTOCOL}.{RESULT_VERSION}.{headers}")
}

pub(crate) fn frame(marker: &str, value: &impl Serialize) -> Vec<u8> {
    let encoded = checksum::encode(&MAGIC, &KEY, value);
    let length = (encoded.len() as u64).to_le_bytes();
    [marker.as_bytes(), b"\n", &length, &encoded].concat()
}

pub(crate) fn read_frame<T: DeserializeOwned>(
    marker: &str,
    stream: &mut impl BufRead,
) -> Received<T> {
    let mut printed = Vec::new();
    let mut value = None;
    if skip_to_marker(marker, stream, &mut printed) {
        value = read_value(stream);
    }
    let printed = String::from_utf8_lossy(&printed).replace('\0', "");
    Received { printed, value }
}

/// Reads up to the end of the marker's line. Returns false if the stream ends first.
fn skip_to_marker(marker: &str, stream: &mut impl BufRead, printed: &mut Vec<u8>) -> bool {
    let ending = [marker.as_bytes(), b"\n"].concat();
    let mut keep = |bytes: &[u8]| {
        let room = PRINTED_BYTES - printed.len();
        printed.extend_from_slice(&bytes[..bytes.len().min(room)]);
    };
    let mut line = Vec::new();
    loop {
        let read = stream
            .by_ref()
            .take(PRINTED_BYTES as u64)
            .read_until(b'\n', &mut line);
        if let Some(before) = line.strip_suffix(ending.as_slice()) {
            keep(before);
            return true;
        }
        if !matches!(read, Ok(1..)) {
            keep(&line);
            return false;
        }
        // A long line is read in parts, and the marker may straddle two.
        let finished = line.len().saturating_sub(ending.len());
        keep(&line[..finished]);
        line.drain(..finished);
    }
}

fn read_value<T: DeserializeOwned>(stream: &mut impl BufRead) -> Option<T> {
    let mut length = [0; 8];
    stream.read_exact(&mut length).ok()?;
    let mut encoded = Vec::new();
    stream
        .by_ref()
        .take(u64::from_le_bytes(length))
        .read_to_end(&mut encoded)
        .ok()?;
    checksum::decode(&MAGIC, &KEY, &encoded)
}

impl From<Outcome> for SentOutcome {
    fn from(outcome: Outcome) -> Self {
        let result = outcome.result.map_err(|error| SentError {
            source: error.source().map(ToString::to_string),
            kind: error.kind,
            message: error.message,
            log: error.log,
            findings: error.findings,
        });
        Self {
            result,
            tracked: outcome.tracked,
            header_use: outcome.header_use,
            code_use: outcome.code_use,
        }
    }
}

impl From<SentOutcome> for Outcome {
    fn from(sent: SentOutcome) -> Self {
        let result = sent.result.map_err(|sent| {
            let error = Error::new(sent.kind, sent.message)
                .with_log(sent.log)
                .with_findings(sent.findings);
            match sent.source {
                Some(text) => error.with_source(text),
                None => error,
            }
        });
        Self {
            result,
            tracked: sent.tracked,
            header_use: sent.header_use,
            code_use: sent.code_use,
        }
    }
}
