//! Bundles: recorded outputs that answer their requests on a machine with no toolkit.
//!
//! A cache key holds the toolkit, and cannot tell which of its inputs differs. So a bundle keeps each
//! request's settings instead, with the manifest of its [`files`].

mod contents;
mod entry;
mod files;
pub(crate) mod format;
mod format_1;
mod latest;
mod listing;
mod lock;
mod look_up;
mod miss;
mod native;
mod quotes;
mod recorder;
#[cfg(test)]
pub(crate) mod tests;

use std::path::Path;
use std::sync::Arc;
use std::{fmt, fs};

use self::contents::Contents;
pub use self::listing::BundleEntry;
pub(crate) use self::look_up::{Hit, Search};
pub(crate) use self::recorder::{Provenance, Recorder};
use crate::util::files::{read, write_durably};
use crate::{Error, Result, limits};

/// Recorded outputs, with which a [`Compiler`](crate::Compiler) answers the same requests where there
/// is no toolkit. It is cheap to clone.
///
/// ```
/// use rtc_compiler::{Bundle, Compiler, Cuda};
///
/// # let folder = tempfile::tempdir().unwrap();
/// # let path = folder.path().join("kernels.rtcb");
/// let request = Cuda::new("k.cu", "__global__ void k() {}").arch("sm_80");
/// let recording = Compiler::builder().no_cache().record_bundle().build()?;
/// let compiled = recording.compile(&request)?;
/// recording.save_bundle(&path)?;
///
/// let deployed = Compiler::builder().bundle(Bundle::open(&path)?).no_compile().build()?;
/// assert_eq!(deployed.compile(&request)?.image(), compiled.image());
/// # Ok::<(), rtc_compiler::Error>(())
/// ```
///
/// Its images get run, so take a bundle only from where you would take a program.
#[derive(Clone, Default)]
pub struct Bundle(Arc<Contents>);

impl Bundle {
    /// Reads the bundle at `path`.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Io`](crate::ErrorKind::Io), and those of [`from_bytes`](Self::from_bytes).
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let name = path.display().to_string();
        let cannot_read = |cause| Error::io("read", path, cause);
        format::check_size(&name, fs::metadata(path).map_err(cannot_read)?.len())?;
        format::decode(
            &name,
            &read(path, limits::BUNDLE_BYTES).map_err(cannot_read)?,
        )
    }

    /// Reads a bundle from memory, such as `include_bytes!` gives.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Input`](crate::ErrorKind::Input) if it is damaged, is no bundle or is of a later
    /// format, and [`ErrorKind::Limit`](crate::ErrorKind::Limit) past [`limits::BUNDLE_BYTES`].
    pub fn from_bytes(bytes: impl AsRef<[u8]>) -> Result<Self> {
        format::decode("the data given as a bundle", bytes.as_ref())
    }

    /// What it holds, sorted by name.
    pub fn entries(&self) -> impl Iterator<Item = BundleEntry> + use<> {
        let mut entries: Vec<_> = self.0.entries().cloned().collect();
        entries.sort_by(|a, b| a.name.cmp(&b.name));
        entries.into_iter().map(BundleEntry)
    }

    /// Adds the entries of `newer`. Where both have an output for the same request and the same files,
    /// that of `newer` is kept.
    pub fn merge(&mut self, newer: &Self) {
        Arc::make_mut(&mut self.0).merge(&newer.0);
    }

    /// [Merges](Self::merge) it into the bundle at `path`, or makes one. Several processes may do so at
    /// once.
    ///
    /// # Errors
    ///
    /// Those of [`open`](Self::open) and [`write_to`](Self::write_to), which leave the file as it was.
    pub fn add_to(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let _lock = lock::acquire(path).map_err(|cause| Error::io("write", path, cause))?;
        let mut bundle = match fs::metadata(path) {
            // An empty file is what `mktemp` leaves, and holds nothing that could be lost.
            Ok(metadata) if metadata.len() > 0 || !metadata.is_file() => Self::open(path)?,
            _ => Self::default(),
        };
        bundle.merge(self);
        bundle.write_to(path)
    }

    /// Writes it to `path`, whole or not at all, in place of any file there.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Io`](crate::ErrorKind::Io), and [`ErrorKind::Limit`](crate::ErrorKind::Limit) past
    /// [`limits::BUNDLE_BYTES`]. Both leave an existing file as it was.
    pub fn write_to(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let bytes = format::encode(self);
        format::check_size(&path.display().to_string(), bytes.len() as u64)?;
        write_durably(path, &bytes).map_err(|cause| Error::io("write", path, cause))
    }
}

impl fmt::Debug for Bundle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Bundle of {} entries", self.0.entries().count())
    }
}
