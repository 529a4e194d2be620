//! The context that programs belong to.

use std::ffi::c_void;
use std::ptr;

use super::constants::{CL_CONTEXT_DEVICES, CL_CONTEXT_PLATFORM};
use super::device::handles_of;
use super::functions::{SharedHandle, check_status};
use super::{Device, OpenCl, query};
use crate::call::{c_count, call, call_raw};
use crate::{Error, Result};

/// A reference to an OpenCL context.
#[derive(Debug)]
pub struct Context {
    pub(super) opencl: OpenCl,
    raw: SharedHandle,
}

impl Context {
    /// Makes a context for `devices`.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidInput`] if there is no device, or they are not all of one platform.
    #[doc(alias = "clCreateContext")]
    pub fn new(devices: &[Device]) -> Result<Self> {
        let Some(first) = devices.first() else {
            return Err(Error::invalid("a context", "needs a device"));
        };
        let platform = first.platform()?.as_raw();
        // The ICD loader would hand one vendor's device to another's driver.
        for device in devices {
            if device.platform()?.as_raw() != platform {
                return Err(Error::invalid(
                    "a context",
                    "cannot hold devices of two platforms",
                ));
            }
        }
        let properties = [
            CL_CONTEXT_PLATFORM,
            platform.expose_provenance().cast_signed(),
            0,
        ];
        let mut status = 0;
        // SAFETY: the properties end in zero, and the array has that many live devices.
        let raw = unsafe {
            call_raw!(
                first.opencl,
                clCreateContext(
                    properties.as_ptr(),
                    c_count(devices.len())?,
                    handles_of(devices).as_ptr(),
                    ptr::null(),
                    ptr::null_mut(),
                    &mut status
                )
            )
        }?;
        check_status("clCreateContext", status)?;
        Ok(Self {
            opencl: first.opencl.clone(),
            raw: SharedHandle(raw),
        })
    }

    /// Takes a new reference to another crate's context, such as opencl3's `Context::get()`.
    ///
    /// # Errors
    ///
    /// [`Error::Native`] if `raw` is null.
    ///
    /// # Safety
    ///
    /// `raw` must be a live `cl_context`. If it holds sub-devices, they must outlive every
    /// [`Device`] that is read from it or from its programs.
    #[doc(alias = "clRetainContext")]
    pub unsafe fn from_raw(opencl: &OpenCl, raw: *mut c_void) -> Result<Self> {
        // SAFETY: the caller promises a live context.
        unsafe { call!(opencl, clRetainContext(raw)) }?;
        Ok(Self {
            opencl: opencl.clone(),
            raw: SharedHandle(raw),
        })
    }

    /// The context's devices.
    ///
    /// # Errors
    ///
    /// Only those that [every call](crate#errors) has.
    #[doc(alias = "clGetContextInfo")]
    pub fn devices(&self) -> Result<Vec<Device>> {
        // SAFETY: the context is live, and `info` passes a buffer of the size that it states.
        let handles = query::info(|capacity, buffer, size| unsafe {
            call!(
                self.opencl,
                clGetContextInfo(self.as_raw(), CL_CONTEXT_DEVICES, capacity, buffer, size)
            )
        })?;
        Ok(Device::list(&self.opencl, handles))
    }

    /// The `cl_context`, which is valid for as long as `self` is.
    pub fn as_raw(&self) -> *mut c_void {
        self.raw.0
    }
}

impl Drop for Context {
    #[doc(alias = "clReleaseContext")]
    fn drop(&mut self) {
        // SAFETY: this gives up the one reference that `self` holds.
        let _ = unsafe { call!(self.opencl, clReleaseContext(self.as_raw())) };
    }
}
