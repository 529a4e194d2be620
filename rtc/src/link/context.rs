//! The context that a link runs in.

use std::ptr;

use super::sys::CUcontext;
use super::{Device, Driver};
use crate::call::call;
use crate::{Error, Result};

#[derive(Debug)]
pub(super) struct Context {
    pub(super) driver: Driver,
    raw: CUcontext,
    /// The device whose primary context this is and keeps alive. `None` for any other context.
    retained: Option<Device>,
}

impl Context {
    pub(super) fn primary(device: &Device) -> Result<Self> {
        let mut raw = ptr::null_mut();
        // SAFETY: the pointer is valid for writes, and `drop` releases the context.
        unsafe { call!(device.driver, cuDevicePrimaryCtxRetain(&mut raw, device.raw)) }?;
        Ok(Self { driver: device.driver.clone(), raw, retained: Some(device.clone()) })
    }

    pub(super) fn current(driver: &Driver) -> Result<Self> {
        let (mut raw, mut device, mut flags, mut active) = (ptr::null_mut(), 0, 0, 0);
        // SAFETY: the pointer is valid for writes.
        unsafe { call!(driver, cuCtxGetCurrent(&mut raw)) }?;
        if raw.is_null() {
            return Err(Error::NoContext);
        }
        // SAFETY: the pointers are valid for writes.
        unsafe {
            call!(driver, cuCtxGetDevice(&mut device))?;
            call!(driver, cuDevicePrimaryCtxGetState(device, &mut flags, &mut active))?;
        }
        // The owner of a primary context may let go of it at any time, in safe code.
        if active != 0 {
            let primary = Self::primary(&Device { driver: driver.clone(), raw: device })?;
            if primary.raw == raw {
                return Ok(primary);
            }
        }
        Ok(Self { driver: driver.clone(), raw, retained: None })
    }

    /// Runs `work` with this context current, and leaves the thread's as it was.
    pub(super) fn enter<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        if self.retained.is_none() {
            // It cannot be kept alive, so its handle is never given back to the driver.
            let mut current = ptr::null_mut();
            // SAFETY: the pointer is valid for writes.
            unsafe { call!(self.driver, cuCtxGetCurrent(&mut current)) }?;
            return if current == self.raw { work() } else { Err(Error::NoContext) };
        }
        // SAFETY: the context is retained.
        unsafe { call!(self.driver, cuCtxPushCurrent(self.raw)) }?;
        let outcome = work();
        // SAFETY: this undoes the push above, and the pointer is valid for writes.
        unsafe { call!(self.driver, cuCtxPopCurrent(&mut ptr::null_mut())) }?;
        outcome
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        if let Some(device) = &self.retained {
            // SAFETY: this undoes the retain in `primary`.
            let _ = unsafe { call!(self.driver, cuDevicePrimaryCtxRelease(device.raw)) };
        }
    }
}
