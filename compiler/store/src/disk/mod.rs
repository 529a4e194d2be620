//! The store on disk: `rtc-v3/ab/abcd….result` and its like, each a value with a checksum.

mod usage;

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

pub use self::usage::{CacheUsage, NotRemoved};
use crate::checksum::{self, Magic};
use crate::file_lock::FileLock;
use crate::files::{self, is_trusted, or_existing};
use crate::hash::{Digest, digest_of_bytes, hex};
use crate::{Kind, Store, Value};

/// A new format gets a new folder, so releases can share a cache.
const FOLDER: &str = "rtc-v3";
/// The first bytes of each value's file.
pub const MAGIC: Magic = *b"rtc3";
const LARGEST_FILE: u64 = 2 << 30;

/// A folder that many processes may share, from which the least recently used files go first.
#[derive(Clone, Debug)]
pub struct Disk {
    /// The folder that the user named, which may hold other files too.
    pub root: PathBuf,
    folder: PathBuf,
    /// How many bytes it may hold.
    pub limit: u64,
}

impl Disk {
    /// A store of at most `limit` bytes. Nothing is created until something is written.
    pub fn new(root: PathBuf, limit: u64) -> Self {
        Self {
            folder: root.join(FOLDER),
            root,
            limit,
        }
    }

    /// Keeps `contents` as a plain file that other programs can open, and gives its path. The file is
    /// named by its digest and `name`, and is counted, evicted and cleared as any other.
    pub fn save_copy(&self, name: &str, contents: &[u8]) -> io::Result<PathBuf> {
        let name = name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '.', "_");
        let path = self.path_ending_in(&digest_of_bytes(contents), &format!("-{name}"));
        if fs::metadata(&path).is_ok_and(|metadata| metadata.len() == contents.len() as u64) {
            files::touch(&path);
        } else if contents.len() as u64 > self.limit / 2 {
            // Storing the result that names it would evict it at once.
            return Err(io::Error::other("it is larger than half the cache"));
        } else {
            self.write(&path, contents)?;
        }
        Ok(path)
    }

    /// The folder for the locks and the temporary files, where those that a killed process has left
    /// are found without listing the whole store.
    pub(crate) fn writable_folder(&self) -> io::Result<&Path> {
        files::ensure_trusted_folder(&self.folder)?;
        Ok(&self.folder)
    }

    pub(crate) fn path(&self, kind: Kind, key: &Digest) -> PathBuf {
        self.path_ending_in(key, &format!(".{}", kind.extension()))
    }

    fn path_ending_in(&self, key: &Digest, ending: &str) -> PathBuf {
        let name = hex(key);
        self.folder.join(&name[..2]).join(name + ending)
    }

    fn write(&self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        let mut temporary = FileLock::temporary(self.writable_folder()?, files::USUAL_MODE)?;
        // It is counted first, so that a kill in between can only make the count too high.
        self.make_room(bytes.len() as u64)?;
        temporary.file.write_all(bytes)?;
        if let Some(shard) = path.parent() {
            or_existing(fs::create_dir(shard))?;
        }
        files::replace(temporary, path)
    }
}

impl Store for Disk {
    fn get<V: Value>(&self, key: &Digest) -> Option<Arc<V>> {
        if !is_trusted(&self.folder) {
            return None;
        }
        let path = self.path(V::KIND, key);
        let file = File::open(&path).ok()?;
        let size = file.metadata().ok()?.len();
        if size > LARGEST_FILE {
            return None;
        }
        let mut bytes = Vec::with_capacity(size as usize + 1);
        (&file).take(LARGEST_FILE).read_to_end(&mut bytes).ok()?;
        let value = checksum::decode(&MAGIC, key, &bytes)?;
        // Windows sets the time only of a file that is open for writing.
        if file.set_modified(SystemTime::now()).is_err() {
            files::touch(&path);
        }
        Some(Arc::new(value))
    }

    fn put<V: Value>(&self, key: &Digest, value: Arc<V>) -> io::Result<()> {
        let bytes = checksum::encode(&MAGIC, key, &*value);
        if bytes.len() as u64 > self.limit.min(LARGEST_FILE) {
            return Err(io::Error::other("it is larger than the cache may be"));
        }
        self.write(&self.path(V::KIND, key), &bytes)
    }
}
