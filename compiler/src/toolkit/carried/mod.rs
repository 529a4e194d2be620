//! Headers that the program or its NVRTC carries, for a toolkit that lacks its own.
//!
//! They are unpacked into a folder, and are from then on the toolkit's headers like any others.

mod embedded;

use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};
use std::{fmt, fs, io};

use rtc::Version;
use rtc::nvrtc::{BundledHeaders, InstallOptions, Nvrtc};

use self::embedded::Embedded;
use super::setup::Setup;
use crate::util::files::{all_under, create_private_folder, is_trusted, or_existing};
use crate::util::hash::random_word;
use crate::util::per_process::PerProcess;
use crate::util::scratch::{Scratch, TEMP_DIR_VARIABLE};
use crate::util::{ascii_paths, lock};
use crate::{Error, ErrorKind, Result};

/// The folder, within the cache's, that they are unpacked under.
pub(crate) const FOLDER: &str = "rtc-headers";
/// One header from each package that a toolkit's headers come in.
const LANDMARKS: [&str; 3] = ["cuda_fp16.h", "crt/host_defines.h", "cuda/std/type_traits"];
/// It holds the number of the other files in its folder.
const COUNT_FILE: &str = ".rtc-file-count";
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
    folder: Mutex<Option<PathBuf>>,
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

    /// Unpacks them if need be: the cache may have been cleared since the last call.
    pub(super) fn include_dirs(&self, cache_dir: Option<&Path>) -> Result<Vec<PathBuf>> {
        let mut known = lock(&self.unpacking.get().folder);
        let folder = match known.take() {
            Some(folder) if folder.join(COUNT_FILE).is_file() => folder,
            _ => self.unpack(cache_dir)?,
        };
        *known = Some(folder.clone());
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

    fn unpack(&self, cache_dir: Option<&Path>) -> Result<PathBuf> {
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

    fn unpack_into_cache(&self, cache_dir: &Path) -> io::Result<PathBuf> {
        let parent = cache_dir.join(FOLDER);
        if !parent.exists() {
            fs::create_dir_all(cache_dir.parent().unwrap_or(cache_dir))?;
            or_existing(create_private_folder(cache_dir))?;
            or_existing(create_private_folder(&parent))?;
        }
        if !is_trusted(&parent) {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        self.unpack_under(&parent)
    }

    /// The folder gets its name only when it is whole, so processes may do this side by side.
    fn unpack_under(&self, parent: &Path) -> io::Result<PathBuf> {
        let folder = parent.join(&self.folder_name);
        if is_whole(&folder) {
            return Ok(folder);
        }
        let partial = parent.join(format!("{}.part", random_word()));
        let result = self.write_files(&partial).and_then(|()| {
            let count = all_under(&partial)?.len();
            fs::write(partial.join(COUNT_FILE), count.to_string())?;
            if folder.exists() && !is_whole(&folder) {
                fs::remove_dir_all(&folder)?;
            }
            fs::rename(&partial, &folder)
        });
        let _ = fs::remove_dir_all(&partial);
        match result {
            Err(cause) if !is_whole(&folder) => Err(cause),
            _ => Ok(folder),
        }
    }

    fn write_files(&self, folder: &Path) -> io::Result<()> {
        fs::create_dir(folder)?;
        match &self.carrier {
            Carrier::Program(embedded) => embedded.unpack(folder),
            Carrier::Nvrtc(nvrtc) => nvrtc
                .install_bundled_headers(ascii_paths::alias(folder), InstallOptions::default())
                .map_err(io::Error::other),
        }
    }
}

/// A cleaner of old files may have removed some.
fn is_whole(folder: &Path) -> bool {
    match (
        fs::read_to_string(folder.join(COUNT_FILE)),
        all_under(folder),
    ) {
        (Ok(count), Ok(files)) => count.parse() == Ok(files.len().saturating_sub(1)),
        _ => false,
    }
}

impl fmt::Debug for Carried {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.folder_name)
    }
}
