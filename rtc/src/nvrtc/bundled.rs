//! The toolkit headers that NVRTC carries inside its builtins.

use std::ffi::{CString, c_char};
use std::path::Path;
use std::{io, mem, ptr};

use super::{Nvrtc, sys};
use crate::call::{call, version};
use crate::strings::{c_path, text_at};
use crate::{Error, Result, Version};

/// NVRTC leaves this file in a folder that it has filled.
const INSTALL_MARKER: &str = ".nvrtc_headers_version";

/// What NVRTC's bundle of headers holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct BundledHeaders {
    /// The CUDA release that the headers are from.
    pub version: Version,
    /// How many files there are.
    pub files: u32,
    /// Their size in the library, in bytes.
    pub compressed_size: usize,
    /// Roughly their size on disk, in bytes.
    pub uncompressed_size: usize,
}

/// How to install the bundled headers. By default an install of the same version is kept, and one
/// that another process is making is waited for.
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct InstallOptions {
    flags: u32,
}

impl InstallOptions {
    /// Empties the folder first.
    pub fn force_overwrite(self) -> Self {
        Self {
            flags: self.flags | sys::NVRTC_INSTALL_HEADERS_FORCE_OVERWRITE,
        }
    }

    /// Fails with `NVRTC_ERROR_BUSY` rather than wait for another process.
    pub fn no_wait(self) -> Self {
        Self {
            flags: self.flags | sys::NVRTC_INSTALL_HEADERS_NO_WAIT,
        }
    }
}

impl Nvrtc {
    /// Describes the bundled headers, or gives `None` if this build has none.
    ///
    /// # Errors
    ///
    /// [`Error::Unsupported`] before CUDA 13.3.
    #[doc(alias = "nvrtcGetBundledHeadersInfo")]
    pub fn bundled_headers(&self) -> Result<Option<BundledHeaders>> {
        // The call takes no size, so there is room to spare in case a later NVRTC's struct grows.
        // SAFETY: the struct holds only integers.
        let mut room: [sys::nvrtcBundledHeadersInfo; 8] = unsafe { mem::zeroed() };
        // SAFETY: both pointers are valid for writes.
        with_error_log(|log| unsafe {
            call!(self, nvrtcGetBundledHeadersInfo(room.as_mut_ptr(), log))
        })?;
        let info = room[0];
        if info.available == 0 {
            return Ok(None);
        }
        Ok(Some(BundledHeaders {
            version: version(info.cudaVersionMajor, info.cudaVersionMinor),
            files: info.numFiles,
            compressed_size: info.compressedSize,
            uncompressed_size: info.uncompressedSize,
        }))
    }

    /// Writes the bundled headers into `folder`, which must be new, empty, or an earlier install:
    /// NVRTC treats the whole folder as its own to delete.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidInput`] if the folder holds other files, [`Error::Read`] if it cannot be
    /// listed, and [`Error::Unsupported`] before CUDA 13.3.
    #[doc(alias = "nvrtcInstallBundledHeaders")]
    pub fn install_bundled_headers(
        &self,
        folder: impl AsRef<Path>,
        options: InstallOptions,
    ) -> Result<()> {
        let folder = deletable_folder(folder.as_ref())?;
        // SAFETY: the path ends in NUL, and `log` is valid for writes.
        with_error_log(|log| unsafe {
            call!(
                self,
                nvrtcInstallBundledHeaders(folder.as_ptr(), options.flags, log)
            )
        })
    }

    /// Deletes a folder that [`install_bundled_headers`](Self::install_bundled_headers) filled, with
    /// everything in it.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidInput`] for any other folder that holds files, [`Error::Read`] if it cannot be
    /// listed, and [`Error::Unsupported`] before CUDA 13.3.
    #[doc(alias = "nvrtcRemoveBundledHeaders")]
    pub fn remove_bundled_headers(&self, folder: impl AsRef<Path>) -> Result<()> {
        let folder = deletable_folder(folder.as_ref())?;
        // SAFETY: the path ends in NUL, and `log` is valid for writes.
        with_error_log(|log| unsafe {
            call!(self, nvrtcRemoveBundledHeaders(folder.as_ptr(), log))
        })
    }
}

/// Makes a call that explains its failure through an `errorLog` parameter.
fn with_error_log(call: impl FnOnce(&mut *const c_char) -> Result<()>) -> Result<()> {
    let mut log = ptr::null();
    let Err(error) = call(&mut log) else {
        return Ok(());
    };
    // SAFETY: NVRTC left it null or set it to a C string, which asking for the error's name in
    // between does not replace.
    let log = unsafe { text_at(log) };
    Err(error.with_log(|| Ok(log.unwrap_or_default())))
}

/// The absolute path of `folder`, if NVRTC could delete it and lose nothing of the user's.
fn deletable_folder(folder: &Path) -> Result<CString> {
    let cannot_read = |source| Error::Read {
        path: folder.to_owned(),
        source,
    };
    let folder = std::path::absolute(folder).map_err(cannot_read)?;
    if holds_users_files(&folder).map_err(cannot_read)? {
        let problem = format!(
            "holds files but no {INSTALL_MARKER}, and NVRTC would delete them. \
             Name a folder of its own."
        );
        return Err(Error::invalid(folder.display().to_string(), problem));
    }
    c_path(&folder)
}

fn holds_users_files(folder: &Path) -> io::Result<bool> {
    if !folder.try_exists()? || folder.join(INSTALL_MARKER).try_exists()? {
        return Ok(false);
    }
    for entry in folder.read_dir()? {
        let name = entry?.file_name();
        let name = name.to_string_lossy();
        // Another process that is installing here has made its lock file, but no marker yet.
        if !(name.starts_with(".nvrtc") && name.ends_with("lock")) {
            return Ok(true);
        }
    }
    Ok(false)
}
