use std::ffi::c_void;
use std::ptr;

use super::functions::{self as cl, info};
use super::platform::Id;
use super::{Device, OpenCl};
use crate::call::{call, call_raw, check, count};
use crate::{Error, Result};

/// A reference to an OpenCL context.
#[derive(Debug)]
pub struct Context {
    pub(super) api: OpenCl,
    pub(super) raw: Id,
}

impl Context {
    /// Makes a context for `devices`, which must be of one platform.
    #[doc(alias = "clCreateContext")]
    pub fn new(devices: &[Device]) -> Result<Self> {
        let first = devices
            .first()
            .ok_or_else(|| Error::invalid("a context", "needs a device"))?;
        let platform = first.platform()?.raw;
        // The ICD loader would hand one vendor's device to another's driver.
        for device in devices {
            if device.platform()?.raw != platform {
                return Err(Error::invalid(
                    "a context",
                    "cannot hold devices of two platforms",
                ));
            }
        }
        let properties = [
            cl::CONTEXT_PLATFORM,
            platform.0.expose_provenance().cast_signed(),
            0,
        ];
        let handles: Vec<_> = devices.iter().map(Device::as_raw).collect();
        let (count, mut status) = (count(handles.len())?, 0);
        // SAFETY: the properties end in zero, and the array has `count` live devices.
        let raw = unsafe {
            call_raw!(
                first.api,
                clCreateContext(
                    properties.as_ptr(),
                    count,
                    handles.as_ptr(),
                    ptr::null(),
                    ptr::null_mut(),
                    &mut status
                )
            )
        }?;
        check("clCreateContext", status, || cl::error_name(status))?;
        Ok(Self {
            api: first.api.clone(),
            raw: Id(raw),
        })
    }

    /// Takes a new reference to another crate's context, such as opencl3's `Context::get()`.
    ///
    /// # Safety
    ///
    /// `raw` must be a live `cl_context`. If it holds sub-devices, they must outlive every
    /// [`Device`] that is read from it or from its programs.
    #[doc(alias = "clRetainContext")]
    pub unsafe fn from_raw(opencl: &OpenCl, raw: *mut c_void) -> Result<Self> {
        // SAFETY: the caller's promise.
        unsafe { call!(opencl, clRetainContext(raw)) }?;
        Ok(Self {
            api: opencl.clone(),
            raw: Id(raw),
        })
    }

    /// The context's devices.
    #[doc(alias = "clGetContextInfo")]
    pub fn devices(&self) -> Result<Vec<Device>> {
        // SAFETY: the context is live, and `info` passes a buffer with the room that it states.
        let handles = info(ptr::null_mut(), |room, value, size| unsafe {
            call!(
                self.api,
                clGetContextInfo(self.raw.0, cl::CONTEXT_DEVICES, room, value, size)
            )
        })?;
        Ok(self.api.devices(handles))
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
        let _ = unsafe { call!(self.api, clReleaseContext(self.raw.0)) };
    }
}
