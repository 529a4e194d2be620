//! A bundle as bytes: a signature, the format's version, a BLAKE3 checksum, and then the body.
//!
//! Format 2's body is MessagePack with named fields, so a later release can add one without a new format.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::contents::Contents;
use super::entry::Entry;
use super::latest::LatestFiles;
use super::{Bundle, format_1, quotes};
use crate::util::hash::Digest;
use crate::{Error, ErrorKind, Result, limits};

/// The NUL tells tools such as Git that the file is not text.
const SIGNATURE: &[u8] = b"rtc bundle\0";
const VERSION: u32 = 2;
/// The checksum finds damage, and authenticates nothing.
const CHECKSUM_KEY: Digest = [0; 32];
#[cfg(any(test, fuzzing))]
pub(crate) const HEADER_BYTES: usize = SIGNATURE.len() + size_of::<u32>() + size_of::<Digest>();

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Body {
    pub(super) entries: Vec<Arc<Entry>>,
    pub(super) latest_files: LatestFiles,
}

pub(crate) fn encode(bundle: &Bundle) -> Vec<u8> {
    let body = Body {
        entries: bundle.0.entries().map(quotes::removed).collect(),
        latest_files: bundle.0.latest_files.clone(),
    };
    let body = rmp_serde::to_vec_named(&body).expect("a vector has room for any value");
    with_header(VERSION, &body)
}

pub(crate) fn with_header(version: u32, body: &[u8]) -> Vec<u8> {
    let checksum = blake3::keyed_hash(&CHECKSUM_KEY, body);
    [SIGNATURE, &version.to_le_bytes(), checksum.as_bytes(), body].concat()
}

/// `name` is what errors call the bundle.
pub(super) fn decode(name: &str, bytes: &[u8]) -> Result<Bundle> {
    check_size(name, bytes.len() as u64)?;
    let Some(versioned) = bytes.strip_prefix(SIGNATURE) else {
        return Err(Error::input(format!(
            "{name} is not a bundle. Make one with `save_bundle` (`--save-bundle`)."
        )));
    };
    if let Some(version) = versioned.first_chunk().copied().map(u32::from_le_bytes)
        && version > VERSION
    {
        return Err(Error::input(format!(
            "{name} has bundle format {version}, and this release reads up to {VERSION}. Use a later \
             release, or record the bundle again with this one."
        )));
    }
    let Some(body) = decode_body(versioned).filter(is_consistent) else {
        return Err(Error::input(format!(
            "{name} is damaged or cut short. Copy it again as a binary file, or delete it and record \
             it again."
        )));
    };
    let mut contents = Contents::default();
    contents.latest_files = body.latest_files;
    for entry in body.entries {
        contents.insert(entry);
    }
    Ok(Bundle(Arc::new(contents)))
}

fn decode_body(versioned: &[u8]) -> Option<Body> {
    let (version, checked) = versioned.split_first_chunk()?;
    let (checksum, body) = checked.split_first_chunk::<32>()?;
    if blake3::keyed_hash(&CHECKSUM_KEY, body) != *checksum {
        return None;
    }
    match u32::from_le_bytes(*version) {
        1 => format_1::decode(body),
        2 => rmp_serde::from_slice(body).ok(),
        _ => None,
    }
}

pub(super) fn check_size(name: &str, bytes: u64) -> Result<()> {
    if bytes > limits::BUNDLE_BYTES {
        let mebibytes = limits::BUNDLE_BYTES >> 20;
        let message = format!(
            "{name} is past a bundle's limit of {mebibytes} MiB. Record into several bundles."
        );
        return Err(Error::new(ErrorKind::Limit, message));
    }
    Ok(())
}

fn is_consistent(body: &Body) -> bool {
    let mut entries = body.entries.iter();
    entries.all(|entry| entry.manifest.fits_roots(entry.folders.len()))
}
