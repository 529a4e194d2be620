//! The toolkit's headers, each read and scanned once in a process.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::path::Path;
use std::sync::{Arc, Mutex};

use super::scan::Scan;
use super::text::decode::decode_lossily;
use crate::limits;
use crate::util::hash::{Digest, digest_of_bytes};
use crate::util::metadata::FileMetadata;
use crate::util::{files, lock};

#[derive(Clone)]
pub(crate) struct ToolkitHeader {
    pub(crate) metadata: FileMetadata,
    pub(crate) digest: Digest,
    pub(crate) scan: Arc<Scan>,
}

impl ToolkitHeader {
    /// `None` if the file cannot be read.
    pub(crate) fn at(path: &Path) -> Option<Self> {
        static KNOWN: Mutex<BTreeMap<OsString, ToolkitHeader>> = Mutex::new(BTreeMap::new());

        let metadata = FileMetadata::of(path)?;
        if let Some(header) = lock(&KNOWN).get(path.as_os_str())
            && header.metadata == metadata
        {
            return Some(header.clone());
        }
        let is_settled = metadata.is_settled();
        let bytes = files::read(path, limits::SOURCE_BYTES).ok()?;
        let header = Self {
            metadata,
            digest: digest_of_bytes(&bytes),
            scan: Arc::new(Scan::new(&decode_lossily(&bytes))),
        };
        if is_settled {
            lock(&KNOWN).insert(path.into(), header.clone());
        }
        Some(header)
    }
}
