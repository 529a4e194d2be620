//! The toolkit headers that NVRTC carries inside its builtins.

use std::ffi::{CString, c_char};
use std::path::Path;
use std::ptr;

use super::{Nvrtc, sys};
use crate::call::{call, version};
use crate::strings::{c_path, text_at};
use crate::{Error, Result, Version};

/// NVRTC leaves this file in a folder that it has filled.
const MARKER: &str = ".nvrtc_headers_version";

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
    #[doc(alias = "nvrtcGetBundledHeadersInfo")]
    pub fn bundled_headers(&self) -> Result<Option<BundledHeaders>> {
        // SAFETY: the struct holds only integers. It has room to spare, should a later NVRTC's grow.
        let mut room: [sys::nvrtcBundledHeadersInfo; 8] = unsafe { std::mem::zeroed() };
        // SAFETY: both pointers are valid for writes.
        with_message(|log| unsafe {
            call!(self, nvrtcGetBundledHeadersInfo(room.as_mut_ptr(), log))
        })?;
        let info = room[0];
        Ok((info.available != 0).then(|| BundledHeaders {
            version: version(info.cudaVersionMajor, info.cudaVersionMinor),
            files: info.numFiles,
            compressed_size: info.compressedSize,
            uncompressed_size: info.uncompressedSize,
        }))
    }

    /// Writes the bundled headers into `folder`, which must be new, empty, or an earlier install:
    /// NVRTC treats the whole folder as its own to delete.
    #[doc(alias = "nvrtcInstallBundledHeaders")]
    pub fn install_bundled_headers(
        &self,
        folder: impl AsRef<Path>,
        options: InstallOptions,
    ) -> Result<()> {
        let folder = own_folder(folder.as_ref())?;
        // SAFETY: the path ends in NUL, and `log` is valid for writes.
        with_message(|log| unsafe {
            call!(
                self,
                nvrtcInstallBundledHeaders(folder.as_ptr(), options.flags, log)
            )
        })
    }

    /// Deletes a folder that [`install_bundled_headers`](Self::install_bundled_headers) filled, with
    /// everything in it. Any other folder that holds files is refused.
    #[doc(alias = "nvrtcRemoveBundledHeaders")]
    pub fn remove_bundled_headers(&self, folder: impl AsRef<Path>) -> Result<()> {
        let folder = own_folder(folder.as_ref())?;
        // SAFETY: the path ends in NUL, and `log` is valid for writes.
        with_message(|log| unsafe { call!(self, nvrtcRemoveBundledHeaders(folder.as_ptr(), log)) })
    }
}

fn with_message(call: impl FnOnce(&mut *const c_char) -> Result<()>) -> Result<()> {
    let mut message = ptr::null();
    let outcome = call(&mut message);
    // SAFETY: NVRTC sets a C string, and naming the error's code in between does not replace it.
    outcome.map_err(|error| error.with_log(|| Ok(unsafe { text_at(message) }.unwrap_or_default())))
}

fn own_folder(folder: &Path) -> Result<CString> {
    let read_error = |source| Error::Read {
        path: folder.to_owned(),
        source,
    };
    let folder = std::path::absolute(folder).map_err(read_error)?;
    let is_lock = |name: std::ffi::OsString| {
        name.to_str()
            .is_some_and(|name| name.starts_with(".nvrtc") && name.ends_with("lock"))
    };
    let holds_others = match folder.read_dir() {
        Ok(entries) => {
            let names: Vec<_> = entries.flatten().map(|entry| entry.file_name()).collect();
            !names.iter().any(|name| name == MARKER) && !names.into_iter().all(is_lock)
        }
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => false,
        Err(error) => return Err(read_error(error)),
    };
    if holds_others {
        let problem = format!(
            "holds files but no {MARKER}, and NVRTC would delete them. Name a folder of its own."
        );
        return Err(Error::invalid(folder.display().to_string(), problem));
    }
    c_path(&folder)
}
