//! One vendor's OpenCL.

use std::ffi::c_void;

use super::constants::{
    CL_DEVICE_NOT_FOUND, CL_DEVICE_TYPE_ALL, CL_PLATFORM_NAME, CL_PLATFORM_VERSION,
};
use super::functions::{Handle, SharedHandle};
use super::{Device, OpenCl, query};
use crate::Result;
use crate::call::call;
use crate::strings::text;

/// One vendor's OpenCL.
#[derive(Clone, Debug)]
pub struct Platform {
    opencl: OpenCl,
    raw: SharedHandle,
}

impl Platform {
    pub(super) fn new(opencl: &OpenCl, raw: Handle) -> Self {
        Self {
            opencl: opencl.clone(),
            raw: SharedHandle(raw),
        }
    }

    /// The platform's name.
    ///
    /// # Errors
    ///
    /// Only those that [every call](crate#errors) has.
    #[doc(alias = "clGetPlatformInfo")]
    pub fn name(&self) -> Result<String> {
        self.text(CL_PLATFORM_NAME)
    }

    /// Its OpenCL version, followed by the vendor's own.
    ///
    /// # Errors
    ///
    /// Only those that [every call](crate#errors) has.
    pub fn version(&self) -> Result<String> {
        self.text(CL_PLATFORM_VERSION)
    }

    /// Its devices, of which there may be none.
    ///
    /// # Errors
    ///
    /// Only those that [every call](crate#errors) has.
    #[doc(alias = "clGetDeviceIDs")]
    pub fn devices(&self) -> Result<Vec<Device>> {
        // SAFETY: platforms never die, and `list` passes an array of the length that it states.
        let handles = query::list(CL_DEVICE_NOT_FOUND, |length, array, count| unsafe {
            call!(
                self.opencl,
                clGetDeviceIDs(self.as_raw(), CL_DEVICE_TYPE_ALL, length, array, count)
            )
        })?;
        Ok(Device::list(&self.opencl, handles))
    }

    /// The `cl_platform_id`.
    pub fn as_raw(&self) -> *mut c_void {
        self.raw.0
    }

    fn text(&self, property: u32) -> Result<String> {
        // SAFETY: platforms never die, and `info` passes a buffer of the size that it states.
        let bytes = query::info::<u8>(|capacity, buffer, size| unsafe {
            call!(
                self.opencl,
                clGetPlatformInfo(self.as_raw(), property, capacity, buffer, size)
            )
        })?;
        Ok(text(bytes))
    }
}
