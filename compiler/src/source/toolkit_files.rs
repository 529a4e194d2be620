//! What is known of the toolkit's files, so that an unchanged one is not read and hashed again.

use std::collections::HashMap;
use std::fs::File;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, PoisonError, RwLock};

use serde::{Deserialize, Serialize};

use super::decode;
use super::scan::scan_toolkit_header;
use crate::limits;
use crate::util::files::{self, Stamp};
use crate::util::seal::{Bytes, Digest};

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Known {
    pub(crate) stamp: Stamp,
    pub(crate) digest: Bytes,
    /// A line for each include: `"` or `<`, then the name. One string loads faster than many.
    includes: String,
    pub(crate) system_headers: Vec<String>,
    pub(crate) unsure: bool,
    pub(crate) uses_clock: bool,
}

impl Known {
    /// Each include's name, and whether it is quoted.
    pub(crate) fn includes(&self) -> impl Iterator<Item = (&str, bool)> {
        self.includes
            .split_terminator('\n')
            .filter_map(|line| Some((line.get(1..)?, line.starts_with('"'))))
    }
}

type ByPath = HashMap<String, Arc<Known>>;

#[derive(Debug, Default)]
pub(crate) struct ToolkitFiles {
    known: RwLock<ByPath>,
    unsaved: AtomicBool,
}

impl ToolkitFiles {
    pub(crate) fn restored(known: Option<ByPath>) -> Self {
        Self {
            known: RwLock::new(known.unwrap_or_default()),
            unsaved: false.into(),
        }
    }

    /// Hands over what is known, if any of it is new since the last time.
    pub(crate) fn save_with(&self, save: impl FnOnce(&ByPath)) {
        if self.unsaved.swap(false, Ordering::Relaxed) {
            save(&self.known.read().unwrap_or_else(PoisonError::into_inner));
        }
    }

    /// `None` if there is no such file.
    pub(crate) fn header(&self, path: &str) -> Option<Arc<Known>> {
        self.get(path, |stamp| {
            let bytes = files::read(path.as_ref(), limits::SOURCE_BYTES).ok()?.0;
            let scan = decode(path, &bytes)
                .map(|text| scan_toolkit_header(&text))
                .unwrap_or_default();
            let line = |include: &super::scan::Include| {
                format!(
                    "{}{}\n",
                    if include.quoted { '"' } else { '<' },
                    include.name
                )
            };
            Some(Known {
                stamp,
                digest: blake3::hash(&bytes).as_bytes().into(),
                includes: scan.includes.iter().map(line).collect(),
                system_headers: scan.system_headers,
                unsure: scan.unsure,
                uses_clock: scan.uses_clock,
            })
        })
    }

    /// A library or libdevice.
    pub(crate) fn binary(&self, path: &Path) -> Option<Arc<Known>> {
        self.get(path.to_str()?, |stamp| {
            let digest: Digest = blake3::Hasher::new()
                .update_reader(File::open(path).ok()?)
                .ok()?
                .finalize()
                .into();
            Some(Known {
                stamp,
                digest: digest.into(),
                includes: String::new(),
                system_headers: Vec::new(),
                unsure: false,
                uses_clock: false,
            })
        })
    }

    fn get(&self, path: &str, read: impl FnOnce(Stamp) -> Option<Known>) -> Option<Arc<Known>> {
        let stamp = Stamp::of(path.as_ref())?;
        let known = self
            .known
            .read()
            .unwrap_or_else(PoisonError::into_inner)
            .get(path)
            .cloned();
        known.filter(|known| known.stamp == stamp).or_else(|| {
            let settled = stamp.is_settled();
            let known = Arc::new(read(stamp)?);
            if settled {
                self.known
                    .write()
                    .unwrap_or_else(PoisonError::into_inner)
                    .insert(path.to_owned(), known.clone());
                self.unsaved.store(true, Ordering::Relaxed);
            }
            Some(known)
        })
    }
}
