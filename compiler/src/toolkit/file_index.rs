//! The digests of the toolkit's files, so that an unchanged one is not read and hashed again.

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsString;
use std::fs::File;
use std::path::Path;
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use rtc_store::{Disk, Kind, Store, Value};
use serde::{Deserialize, Serialize};

use super::libraries::{Libraries, Origin};
use crate::model::not_cached::NotCached;
use crate::util::hash::{Digest, digest_of, digest_of_bytes};
use crate::util::lock;
use crate::util::metadata::FileMetadata;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct IndexedFile {
    metadata: FileMetadata,
    digest: Digest,
}

/// By the bytes of each file's path.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct IndexedFiles(HashMap<Bytes, IndexedFile>);

impl Value for IndexedFiles {
    const KIND: Kind = Kind::Toolkit;

    fn bytes_in_memory(&self) -> usize {
        self.0.len() * size_of::<(Bytes, IndexedFile)>()
    }
}

#[derive(Debug, Default)]
pub(crate) struct FileIndex(Mutex<State>);

#[derive(Debug, Default)]
struct State {
    files: IndexedFiles,
    is_unsaved: bool,
}

impl FileIndex {
    /// The index that `disk` has for the toolkit of these `libraries`, or else an empty one.
    pub(crate) fn load(disk: &Disk, libraries: &Libraries) -> Self {
        let saved = disk.get(&key_for(libraries)).unwrap_or_default();
        Self(Mutex::new(State {
            files: Arc::unwrap_or_clone(saved),
            is_unsaved: false,
        }))
    }

    /// Does nothing unless a file has been hashed since the last call. If saving fails, the next process
    /// only has to hash the files again.
    pub(crate) fn save(&self, disk: &Disk, libraries: &Libraries) {
        let mut state = lock(&self.0);
        if !state.is_unsaved {
            return;
        }
        state.is_unsaved = false;
        let files = Arc::new(state.files.clone());
        drop(state);
        let _ = disk.put(&key_for(libraries), files);
    }

    /// `None` if there is no such file, or it cannot be read.
    pub(crate) fn digest(&self, path: &Path) -> Option<Digest> {
        let metadata = FileMetadata::of(path)?;
        let name = path.as_os_str().as_encoded_bytes();
        if let Some(file) = lock(&self.0).files.0.get(name)
            && file.metadata == metadata
        {
            return Some(file.digest);
        }
        // This is asked before the file is read, since a write could follow the read at once.
        let is_settled = metadata.is_settled();
        let mut hasher = blake3::Hasher::new();
        hasher.update_reader(File::open(path).ok()?).ok()?;
        let digest = hasher.finalize().into();
        if is_settled {
            let mut state = lock(&self.0);
            state.files.0.insert(
                Bytes::copy_from_slice(name),
                IndexedFile { metadata, digest },
            );
            state.is_unsaved = true;
        }
        Some(digest)
    }

    /// What tells this build of a library from any other, wherever it is installed.
    pub(crate) fn fingerprint(&self, library: &Origin) -> Result<Digest, NotCached> {
        static FIRST_SEEN: Mutex<BTreeMap<OsString, Digest>> = Mutex::new(BTreeMap::new());

        let path = match library {
            Origin::Linked(fingerprint) => return Ok(digest_of_bytes(fingerprint.as_bytes())),
            Origin::File(path) => path,
            Origin::Missing(_) => return Err(NotCached::UnknownLibrary),
        };
        let digest = self
            .digest(path.as_ref())
            .ok_or(NotCached::UnknownLibrary)?;
        // A library that was replaced on disk may still be the old one in this process or a worker.
        let first_digest = *lock(&FIRST_SEEN).entry(path.clone()).or_insert(digest);
        if digest != first_digest {
            let file = path.display().to_string();
            return Err(NotCached::LibraryReplaced { file });
        }
        Ok(digest)
    }
}

/// The index is this machine's own, so its key may hold the toolkit's paths.
fn key_for(libraries: &Libraries) -> Digest {
    digest_of(&("toolkit", libraries))
}
