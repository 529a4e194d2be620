//! A bundle as bytes: a signature, the format's version, a BLAKE3 checksum, and then the entries in
//! postcard's encoding.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Bundle;
use super::contents::Contents;
use super::entry::Entry;
use crate::model::observed::FileState;
use crate::util::checksum;
use crate::util::hash::Digest;
use crate::{Error, ErrorKind, Result, limits};

/// The NUL tells tools such as Git that the file is not text.
pub(crate) const SIGNATURE: &[u8] = b"rtc bundle\0";
pub(crate) const VERSION: u32 = 1;
/// The checksum finds damage, and authenticates nothing.
pub(crate) const CHECKSUM_KEY: Digest = [0; 32];

#[derive(Serialize, Deserialize)]
struct Body {
    entries: Vec<Arc<Entry>>,
    latest_files: BTreeMap<String, FileState>,
}

pub(crate) fn encode(bundle: &Bundle) -> Vec<u8> {
    let body = Body {
        entries: bundle.0.entries().cloned().collect(),
        latest_files: bundle.0.latest_files.clone(),
    };
    let checked = checksum::encode(&VERSION.to_le_bytes(), &CHECKSUM_KEY, &body);
    [SIGNATURE, &checked].concat()
}

/// `name` is what errors call the bundle.
pub(super) fn decode(name: &str, bytes: &[u8]) -> Result<Bundle> {
    check_size(name, bytes.len() as u64)?;
    let Some(checked) = bytes.strip_prefix(SIGNATURE) else {
        return Err(Error::input(format!(
            "{name} is not a bundle. Make one with `save_bundle` (`--save-bundle`)."
        )));
    };
    if let Some(version) = checked.first_chunk().copied().map(u32::from_le_bytes)
        && version > VERSION
    {
        return Err(Error::input(format!(
            "{name} has bundle format {version}, and this release reads up to {VERSION}. Use a later \
             release, or record the bundle again with this one."
        )));
    }
    let body = checksum::decode(&VERSION.to_le_bytes(), &CHECKSUM_KEY, checked);
    let Some(body) = body.filter(is_consistent) else {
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
    body.entries.iter().all(|entry| {
        let mut files = entry.files.iter();
        files.all(|file| file.folder < entry.folders.len())
    })
}
