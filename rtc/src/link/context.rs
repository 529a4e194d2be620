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

// SAFETY: the handle is only compared and passed to the driver, which shares contexts among threads.
unsafe impl Send for Context {}
// SAFETY: likewise.
unsafe impl Sync for Context {}

impl Context {
    pub(super) fn primary(device: &Device) -> Result<Self> {
        let mut raw = ptr::null_mut();
        // SAFETY: the pointer is valid for writes, and `drop` releases the context.
        unsafe {
            call!(
                device.driver,
                cuDevicePrimaryCtxRetain(&mut raw, device.raw)
            )
        }?;
        Ok(Self {
            driver: device.driver.clone(),
            raw,
            retained: Some(device.clone()),
        })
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
            call!(
                driver,
                cuDevicePrimaryCtxGetState(device, &mut flags, &mut active)
            )?;
        }
        // The owner of a primary context may let go of it at any time, in safe code.
        if active != 0 {
            let primary = Self::primary(&Device {
                driver: driver.clone(),
                raw: device,
            })?;
            if primary.raw == raw {
                return Ok(primary);
            }
        }
        Ok(Self {
            driver: driver.clone(),
            raw,
            retained: None,
        })
    }

    /// A context that cannot be kept alive is known to be so only while it is the caller's current one.
    pub(super) fn check_alive(&self) -> Result<()> {
        if self.retained.is_some() {
            return Ok(());
        }
        let mut current = ptr::null_mut();
        // SAFETY: the pointer is valid for writes.
        unsafe { call!(self.driver, cuCtxGetCurrent(&mut current)) }?;
        if current == self.raw {
            Ok(())
        } else {
            Err(Error::NoContext)
        }
    }

    /// Runs `work` with this context current on this thread, while the caller who has just
    /// [checked](Self::check_alive) it waits.
    pub(super) fn enter<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        // SAFETY: the context is retained, or current on the waiting thread.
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
