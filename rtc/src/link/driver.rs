use std::path::Path;
use std::ptr;
use std::sync::Arc;

use super::sys::{self, CUdevice_attribute, CUresult};
use crate::call::{call, call_raw, version};
use crate::strings::{text, text_at};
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
    /// A machine without a usable GPU gives [`Error::NoDriver`], [`Error::StubDriver`] or
    /// [`Error::NoDevice`].
    #[doc(alias = "cuInit")]
    pub fn new() -> Result<Self> {
        Self::init(sys::library().map_err(Error::NoDriver)?.clone())
    }

    /// Opens and initialises the driver in the file at `path`, which is trusted as a program is.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::init(sys::Library::open(path)?)
    }

    fn init(library: sys::Library) -> Result<Self> {
        let driver = Self(Arc::new(library));
        // SAFETY: the flags must be zero, and it may be called any number of times.
        let Err(error) = (unsafe { call!(driver, cuInit(0)) }) else {
            return Ok(driver);
        };
        Err(match error.code().map(|code| CUresult(code as _)) {
            Some(CUresult::CUDA_ERROR_STUB_LIBRARY) => Error::StubDriver,
            Some(CUresult::CUDA_ERROR_NO_DEVICE) => Error::NoDevice,
            _ => error,
        })
    }

    /// How the library is reached.
    pub fn linkage(&self) -> Linkage {
        self.0.linkage()
    }

    /// The newest CUDA release whose PTX the driver reads.
    #[doc(alias = "cuDriverGetVersion")]
    pub fn version(&self) -> Result<Version> {
        let mut packed = 0;
        // SAFETY: the pointer is valid for writes.
        unsafe { call!(self, cuDriverGetVersion(&mut packed)) }?;
        Ok(Version::from_packed(packed.unsigned_abs()))
    }

    /// How many GPUs this process can see.
    #[doc(alias = "cuDeviceGetCount")]
    pub fn device_count(&self) -> Result<u32> {
        let mut count = 0;
        // SAFETY: the pointer is valid for writes.
        unsafe { call!(self, cuDeviceGetCount(&mut count)) }?;
        Ok(count.unsigned_abs())
    }

    /// The GPU with this number, counted from 0.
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
        let (status, mut description) = (CUresult(code as _), ptr::null());
        // SAFETY: the pointer is valid for writes, and is left null or set to a static string.
        let description = unsafe {
            let _ = call_raw!(self, cuGetErrorString(status, &mut description));
            text_at(description)
        };
        let name = self.error_name(status);
        description.map_or(name.clone(), |description| format!("{name}: {description}"))
    }

    pub(super) fn error_name(&self, status: CUresult) -> String {
        let mut name = ptr::null();
        // SAFETY: the pointer is valid for writes, and is left null or set to a static string.
        let name = unsafe {
            let _ = call_raw!(self, cuGetErrorName(status, &mut name));
            text_at(name)
        };
        name.unwrap_or_else(|| "an unknown error".to_owned())
    }

    pub(super) fn functions(&self) -> &sys::Functions {
        self.0.functions()
    }
}

impl Device {
    /// The product's name.
    #[doc(alias = "cuDeviceGetName")]
    pub fn name(&self) -> Result<String> {
        let mut name = [0u8; 256];
        // SAFETY: the buffer is longer than the size given.
        unsafe {
            call!(
                self.driver,
                cuDeviceGetName(name.as_mut_ptr().cast(), 255, self.raw)
            )
        }?;
        Ok(text(
            name.split(|&byte| byte == 0).next().unwrap_or_default(),
        ))
    }

    /// The compute capability: 9.0 for `sm_90`.
    #[doc(alias = "cuDeviceGetAttribute")]
    pub fn compute_capability(&self) -> Result<Version> {
        let read = |attribute| {
            let mut value = 0;
            // SAFETY: the pointer is valid for writes.
            unsafe {
                call!(
                    self.driver,
                    cuDeviceGetAttribute(&mut value, attribute, self.raw)
                )
            }
            .map(|()| value)
        };
        Ok(version(
            read(CUdevice_attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?,
            read(CUdevice_attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?,
        ))
    }
}
