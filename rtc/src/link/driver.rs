//! The driver, and its GPUs.

use std::ffi::CStr;
use std::path::Path;
use std::ptr;
use std::sync::Arc;

use super::sys::{self, CUdevice_attribute, CUresult};
use crate::call::{call, call_raw, version};
use crate::strings::{UNKNOWN_ERROR, text, text_at};
use crate::{Error, Linkage, Result, Version};

/// The CUDA driver, initialised. It is cheap to clone, and any thread may use it.
#[derive(Clone, Debug)]
pub struct Driver(Arc<sys::Library>);

/// A GPU.
#[derive(Clone, Debug)]
pub struct Device {
    pub(super) driver: Driver,
    pub(super) raw: sys::CUdevice,
}

impl Driver {
    /// Opens and initialises the system's driver.
    ///
    /// # Errors
    ///
    /// A machine without a usable GPU gives [`Error::NoDriver`], [`Error::StubDriver`] or
    /// [`Error::NoDevice`].
    #[doc(alias = "cuInit")]
    pub fn new() -> Result<Self> {
        let library = sys::library().map_err(Error::NoDriver)?;
        Self::initialise(library.clone())
    }

    /// Opens and initialises the driver in the file at `path`, which is trusted as a program is.
    ///
    /// # Errors
    ///
    /// [`Error::Load`] if the file is not a driver, [`Error::StubDriver`] if it is the toolkit's stub,
    /// and [`Error::NoDevice`] if it sees no GPU.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::initialise(sys::Library::open(path)?)
    }

    fn initialise(library: sys::Library) -> Result<Self> {
        let driver = Self(Arc::new(library));
        // SAFETY: the flags must be zero, and it may be called any number of times.
        let outcome = unsafe { call!(driver, cuInit(0)) };
        let Err(error) = outcome else {
            return Ok(driver);
        };
        match error.code().map(|code| CUresult(code as _)) {
            Some(CUresult::CUDA_ERROR_STUB_LIBRARY) => Err(Error::StubDriver),
            Some(CUresult::CUDA_ERROR_NO_DEVICE) => Err(Error::NoDevice),
            _ => Err(error),
        }
    }

    /// How the library is reached.
    pub fn linkage(&self) -> Linkage {
        self.0.linkage()
    }

    /// This driver's C functions, for use with the raw handles that came from it.
    pub fn functions(&self) -> &sys::Functions {
        self.0.functions()
    }

    /// The newest CUDA release whose PTX the driver reads.
    ///
    /// # Errors
    ///
    /// Only those that [every call](crate#errors) has.
    #[doc(alias = "cuDriverGetVersion")]
    pub fn version(&self) -> Result<Version> {
        let mut packed = 0;
        // SAFETY: the pointer is valid for writes.
        unsafe { call!(self, cuDriverGetVersion(&mut packed)) }?;
        Ok(Version::from_packed(packed.unsigned_abs()))
    }

    /// How many GPUs this process can see.
    ///
    /// # Errors
    ///
    /// Only those that [every call](crate#errors) has.
    #[doc(alias = "cuDeviceGetCount")]
    pub fn device_count(&self) -> Result<u32> {
        let mut count = 0;
        // SAFETY: the pointer is valid for writes.
        unsafe { call!(self, cuDeviceGetCount(&mut count)) }?;
        Ok(count.unsigned_abs())
    }

    /// The GPU with this number, counted from 0.
    ///
    /// # Errors
    ///
    /// [`Error::Native`] if there is no such GPU.
    #[doc(alias = "cuDeviceGet")]
    pub fn device(&self, ordinal: u32) -> Result<Device> {
        let mut raw = 0;
        // SAFETY: the pointer is valid for writes, and the driver checks the number.
        unsafe { call!(self, cuDeviceGet(&mut raw, ordinal.cast_signed())) }?;
        Ok(Device {
            driver: self.clone(),
            raw,
        })
    }

    /// The name of a result code, with its description.
    #[doc(alias = "cuGetErrorName", alias = "cuGetErrorString")]
    pub fn error_string(&self, code: i32) -> String {
        let status = CUresult(code as _);
        let name = self.error_name(status);
        let mut description = ptr::null();
        // SAFETY: the pointer is valid for writes, and is left null or set to a static string.
        let description = unsafe {
            let _ = call_raw!(self, cuGetErrorString(status, &mut description));
            text_at(description)
        };
        match description {
            Some(description) => format!("{name}: {description}"),
            None => name,
        }
    }

    pub(super) fn error_name(&self, status: CUresult) -> String {
        let mut name = ptr::null();
        // SAFETY: the pointer is valid for writes, and is left null or set to a static string.
        let name = unsafe {
            let _ = call_raw!(self, cuGetErrorName(status, &mut name));
            text_at(name)
        };
        name.unwrap_or_else(|| UNKNOWN_ERROR.to_owned())
    }
}

impl Device {
    /// The product's name.
    ///
    /// # Errors
    ///
    /// Only those that [every call](crate#errors) has.
    #[doc(alias = "cuDeviceGetName")]
    pub fn name(&self) -> Result<String> {
        let mut buffer = [0u8; 256];
        // SAFETY: the buffer is longer than the size given.
        unsafe {
            call!(
                self.driver,
                cuDeviceGetName(buffer.as_mut_ptr().cast(), 255, self.raw)
            )
        }?;
        let name = CStr::from_bytes_until_nul(&buffer).unwrap_or_default();
        Ok(text(name.to_bytes()))
    }

    /// The compute capability: 9.0 for `sm_90`.
    ///
    /// # Errors
    ///
    /// Only those that [every call](crate#errors) has.
    #[doc(alias = "cuDeviceGetAttribute")]
    pub fn compute_capability(&self) -> Result<Version> {
        let major =
            self.attribute(CUdevice_attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
        let minor =
            self.attribute(CUdevice_attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
        Ok(version(major, minor))
    }

    /// The `CUdevice`.
    pub fn as_raw(&self) -> sys::CUdevice {
        self.raw
    }

    fn attribute(&self, attribute: CUdevice_attribute) -> Result<i32> {
        let mut value = 0;
        // SAFETY: the pointer is valid for writes.
        unsafe {
            call!(
                self.driver,
                cuDeviceGetAttribute(&mut value, attribute, self.raw)
            )
        }?;
        Ok(value)
    }
}
