//! Headers that the program or its NVRTC carries, for a toolkit that lacks its own.
//!
//! They are unpacked into a folder, and are from then on the toolkit's headers like any others.

mod embedded;
mod unpacked;

use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};
use std::{fmt, io};

use rtc::Version;
use rtc::nvrtc::{BundledHeaders, InstallOptions, Nvrtc};

use self::embedded::Embedded;
pub(crate) use self::unpacked::Unpacked;
use super::setup::Setup;
use crate::util::files::ensure_trusted_folder;
use crate::util::hash::{Digest, hex};
use crate::util::per_process::PerProcess;
use crate::util::scratch::{Scratch, TEMP_DIR_VARIABLE};
use crate::util::{ascii_paths, lock};
use crate::{Error, ErrorKind, Result};

/// The folder, within the cache's, that they are unpacked under.
const FOLDER: &str = "rtc-headers";
/// One header from each package that a toolkit's headers come in.
const LANDMARKS: [&str; 3] = ["cuda_fp16.h", "crt/host_defines.h", "cuda/std/type_traits"];
/// It keeps the folder apart from those of earlier releases, which take no lock on theirs.
const FORMAT: &str = "v3";
const FIRST_NVRTC_WITH_HEADERS: Version = Version::new(13, 3);
/// From CUDA 13 on, CUB and libcu++ have an include folder of their own.
const CCCL_FOLDER: &str = "cccl";

pub(super) struct Carried {
    carrier: Carrier,
    /// It tells these headers from any others.
    folder_name: String,
    unpacking: PerProcess<Unpacking>,
}

enum Carrier {
    Program(Embedded),
    Nvrtc(Nvrtc),
}

#[derive(Default)]
struct Unpacking {
    /// The folder that holds them, once there is one.
    folder: Mutex<Option<Unpacked>>,
    /// It stands in for a cache that is off, or cannot be written.
    scratch: OnceLock<Scratch>,
}

impl Carried {
    /// `None` if the toolkit has its own headers, or none are carried.
    pub(super) fn find(setup: &Setup) -> Option<Self> {
        if let Ok(toolkit) = &setup.toolkit
            && LANDMARKS.iter().all(|name| toolkit.header(name).is_ok())
        {
            return None;
        }
        let release = setup.release()?;
        if let Some(embedded) = Embedded::for_release(release) {
            return Some(Self::new(
                Carrier::Program(embedded),
                embedded.folder_name(),
            ));
        }
        if release < FIRST_NVRTC_WITH_HEADERS {
            return None;
        }
        // If NVRTC does not open, the compile says why.
        let nvrtc = setup.libraries.nvrtc().ok()?;
        let BundledHeaders {
            version,
            compressed_size,
            uncompressed_size,
            ..
        } = nvrtc.bundled_headers().ok()??;
        let folder_name = format!("nvrtc-{version}-{compressed_size}-{uncompressed_size}");
        Some(Self::new(Carrier::Nvrtc(nvrtc), folder_name))
    }

    pub(super) fn carrier_name(&self) -> &'static str {
        match self.carrier {
            Carrier::Program(_) => "embedded",
            Carrier::Nvrtc(_) => "nvrtc",
        }
    }

    /// Unpacks them if need be: the cache's folder may have been deleted since the last call.
    pub(super) fn include_dirs(&self, cache_dir: Option<&Path>) -> Result<Vec<PathBuf>> {
        let mut known = lock(&self.unpacking.get().folder);
        let unpacked = match known.take().filter(Unpacked::is_in_place) {
            Some(unpacked) => unpacked,
            None => self.unpack(cache_dir)?,
        };
        let folder = unpacked.folder.clone();
        *known = Some(unpacked);
        let cccl = Some(folder.join(CCCL_FOLDER)).filter(|cccl| cccl.is_dir());
        Ok([folder].into_iter().chain(cccl).collect())
    }

    fn new(carrier: Carrier, folder_name: String) -> Self {
        Self {
            carrier,
            folder_name,
            unpacking: PerProcess::new(),
        }
    }

    fn unpack(&self, cache_dir: Option<&Path>) -> Result<Unpacked> {
        if let Some(cache_dir) = cache_dir {
            match self.unpack_into_cache(cache_dir) {
                Ok(folder) => return Ok(folder),
                Err(cause) => {
                    tracing::info!("headers cannot be kept in {}: {cause}", cache_dir.display())
                }
            }
        }
        let scratch = &self.unpacking.get().scratch;
        let scratch = scratch.get_or_init(|| Scratch::new(Scratch::unused_path()));
        let unpacked = scratch
            .folder()
            .and_then(|parent| self.unpack_under(parent));
        unpacked.map_err(|cause| {
            let message = format!(
                "cannot unpack the toolkit's headers: {cause}. Set RTC_CACHE_DIR or \
                 {TEMP_DIR_VARIABLE} to a folder that can be written."
            );
            Error::new(ErrorKind::Io, message).with_source(cause)
        })
    }

    fn unpack_into_cache(&self, cache_dir: &Path) -> io::Result<Unpacked> {
        let parent = cache_dir.join(FOLDER);
        ensure_trusted_folder(&parent)?;
        self.unpack_under(&parent)
    }

    fn unpack_under(&self, parent: &Path) -> io::Result<Unpacked> {
        let name = format!("{}-{FORMAT}", self.folder_name);
        Unpacked::open_or_make(parent, &name, |folder| match &self.carrier {
            Carrier::Program(embedded) => embedded.unpack(folder),
            Carrier::Nvrtc(nvrtc) => nvrtc
                .install_bundled_headers(ascii_paths::alias(folder), InstallOptions::default())
                .map_err(io::Error::other),
        })
    }
}

/// Opens the folder in `cache_dir` that holds this crate's own headers, which `write_files` fills if need be.
pub(crate) fn supplied_folder(
    cache_dir: &Path,
    digest: &Digest,
    write_files: impl FnOnce(&Path) -> io::Result<()>,
) -> io::Result<Unpacked> {
    let parent = cache_dir.join(FOLDER);
    ensure_trusted_folder(&parent)?;
    Unpacked::open_or_make(&parent, &format!("supplied-{}", hex(digest)), write_files)
}

/// Removes the headers that were unpacked into `cache_dir`, but for those that a program is using.
pub(crate) fn clear(cache_dir: &Path) -> Result<()> {
    unpacked::remove_unused(&cache_dir.join(FOLDER))
}

impl fmt::Debug for Carried {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.folder_name)
    }
}
