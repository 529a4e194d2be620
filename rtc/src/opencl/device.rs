//! A device that programs are built for.

use std::ffi::c_void;

use super::constants::{
    CL_DEVICE_NAME, CL_DEVICE_PLATFORM, CL_DEVICE_VENDOR, CL_DEVICE_VERSION, CL_DRIVER_VERSION,
};
use super::functions::{Handle, SharedHandle};
use super::{OpenCl, Platform, query};
use crate::call::call;
use crate::strings::text;
use crate::{Error, Result};

/// A device that programs are built for.
#[derive(Clone, Debug)]
pub struct Device {
    pub(super) opencl: OpenCl,
    raw: SharedHandle,
}

impl Device {
    pub(super) fn list(opencl: &OpenCl, handles: Vec<Handle>) -> Vec<Self> {
        let device = |raw| Self {
            opencl: opencl.clone(),
            raw: SharedHandle(raw),
        };
        handles.into_iter().map(device).collect()
    }

    /// The device's name.
    ///
    /// # Errors
    ///
    /// Only those that [every call](crate#errors) has.
    #[doc(alias = "clGetDeviceInfo")]
    pub fn name(&self) -> Result<String> {
        self.text(CL_DEVICE_NAME)
    }

    /// Its maker.
    ///
    /// # Errors
    ///
    /// Only those that [every call](crate#errors) has.
    pub fn vendor(&self) -> Result<String> {
        self.text(CL_DEVICE_VENDOR)
    }

    /// Its OpenCL version, followed by the vendor's own.
    ///
    /// # Errors
    ///
    /// Only those that [every call](crate#errors) has.
    pub fn version(&self) -> Result<String> {
        self.text(CL_DEVICE_VERSION)
    }

    /// Its driver's version.
    ///
    /// # Errors
    ///
    /// Only those that [every call](crate#errors) has.
    pub fn driver_version(&self) -> Result<String> {
        self.text(CL_DRIVER_VERSION)
    }

    /// Its platform.
    ///
    /// # Errors
    ///
    /// [`Error::EmptyOutput`] if the driver names none.
    pub fn platform(&self) -> Result<Platform> {
        match self.info::<Handle>(CL_DEVICE_PLATFORM)?.first() {
            Some(&raw) => Ok(Platform::new(&self.opencl, raw)),
            None => Err(Error::EmptyOutput {
                function: "clGetDeviceInfo",
                reason: "the device has no platform",
            }),
        }
    }

    /// The `cl_device_id`.
    pub fn as_raw(&self) -> *mut c_void {
        self.raw.0
    }

    fn text(&self, property: u32) -> Result<String> {
        Ok(text(self.info::<u8>(property)?))
    }

    fn info<T: Clone + Default>(&self, property: u32) -> Result<Vec<T>> {
        // SAFETY: the device is live, and `info` passes a buffer of the size that it states.
        query::info(|capacity, buffer, size| unsafe {
            call!(
                self.opencl,
                clGetDeviceInfo(self.as_raw(), property, capacity, buffer, size)
            )
        })
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        self.raw == other.raw
    }
}

impl Eq for Device {}

/// The array of handles that C takes.
pub(super) fn handles_of(devices: &[Device]) -> Vec<Handle> {
    devices.iter().map(Device::as_raw).collect()
}
