//! The ICD loader, which passes each call on to the right vendor's driver.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::Path;
use std::sync::{Arc, OnceLock};

use rtc_loader::Library;

use super::constants::{CL_PLATFORM_NOT_FOUND_KHR, error_name};
use super::functions::{Functions, Status};
use super::{Platform, query};
use crate::Result;
use crate::call::call;

/// `OCL_ICD_FILENAMES`, as it was before the first listing of the platforms.
static ICD_FILENAMES: OnceLock<Option<OsString>> = OnceLock::new();

/// The OpenCL ICD loader. It is cheap to clone.
#[derive(Clone, Debug)]
pub struct OpenCl(Arc<Library<Functions>>);

impl OpenCl {
    /// Opens the system's ICD loader.
    ///
    /// # Errors
    ///
    /// [`Error::Load`](crate::Error::Load) if none is installed.
    pub fn new() -> Result<Self> {
        static DEFAULT: OnceLock<OpenCl> = OnceLock::new();
        if let Some(opencl) = DEFAULT.get() {
            return Ok(opencl.clone());
        }
        let opencl = Self(Arc::new(Library::from_system()?));
        Ok(DEFAULT.get_or_init(|| opencl).clone())
    }

    /// Opens the ICD loader in the file at `path`, which is trusted as a program is.
    ///
    /// # Errors
    ///
    /// [`Error::Load`](crate::Error::Load) if the file is not an OpenCL library.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Ok(Self(Arc::new(Library::open(path)?)))
    }

    /// The installed platforms, of which there may be none.
    ///
    /// # Errors
    ///
    /// Only those that [every call](crate#errors) has.
    ///
    /// # Limits
    ///
    /// NVIDIA's ICD loader cuts the variable `OCL_ICD_FILENAMES` short, in the process's environment,
    /// after its first entry. To give a child process the whole list, read it before this call.
    #[doc(alias = "clGetPlatformIDs")]
    pub fn platforms(&self) -> Result<Vec<Platform>> {
        ICD_FILENAMES.get_or_init(|| env::var_os("OCL_ICD_FILENAMES"));
        // SAFETY: `list` passes an array of the length that it states.
        let handles = query::list(CL_PLATFORM_NOT_FOUND_KHR, |length, array, count| unsafe {
            call!(self, clGetPlatformIDs(length, array, count))
        })?;
        Ok(handles
            .into_iter()
            .map(|raw| Platform::new(self, raw))
            .collect())
    }

    /// The whole of `OCL_ICD_FILENAMES`, if it was set when [`platforms`](Self::platforms) was first
    /// called. Worker processes are given this, so that they see the same platforms.
    #[doc(hidden)]
    pub fn icd_filenames() -> Option<&'static OsStr> {
        ICD_FILENAMES.get()?.as_deref()
    }

    pub(super) fn functions(&self) -> &Functions {
        self.0.functions()
    }

    pub(super) fn error_name(&self, status: Status) -> String {
        error_name(status.0).to_owned()
    }
}
