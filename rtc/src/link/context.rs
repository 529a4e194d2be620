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
    /// The driver's number for it. A new context can get the address of a destroyed one, but never
    /// its number. Drivers for CUDA 11 have no such numbers.
    id: Option<u64>,
    ownership: Ownership,
}

#[derive(Debug)]
enum Ownership {
    /// It is this device's primary context, and we hold a reference to it.
    Retained(Device),
    /// It is the caller's own, which has no count of references.
    Borrowed,
}

// SAFETY: the handle is only passed to the driver, which shares contexts among threads.
unsafe impl Send for Context {}
// SAFETY: the same holds for a shared reference, through which nothing changes.
unsafe impl Sync for Context {}

impl Context {
    pub(super) fn primary(device: &Device) -> Result<Self> {
        let driver = &device.driver;
        let mut raw = ptr::null_mut();
        // SAFETY: the pointer is valid for writes, and `drop` releases the context.
        unsafe { call!(driver, cuDevicePrimaryCtxRetain(&mut raw, device.raw)) }?;
        let mut context = Self {
            driver: driver.clone(),
            raw,
            id: None,
            ownership: Ownership::Retained(device.clone()),
        };
        context.id = id_of(driver, raw)?;
        Ok(context)
    }

    /// The calling thread's current context.
    pub(super) fn current(driver: &Driver) -> Result<Self> {
        let raw = current_raw(driver)?;
        let mut device = Device {
            driver: driver.clone(),
            raw: 0,
        };
        // SAFETY: the pointer is valid for writes.
        unsafe { call!(driver, cuCtxGetDevice(&mut device.raw)) }?;

        // Without a number, nothing tells whether the caller's context still lives. The device's
        // primary context gives the same cubin, and can be kept alive.
        let Some(id) = id_of(driver, raw)? else {
            return Self::primary(&device);
        };
        // The owner of a primary context may let go of it at any time, in safe code.
        if has_active_primary_context(&device)? {
            let primary = Self::primary(&device)?;
            if primary.id == Some(id) {
                return Ok(primary);
            }
        }
        Ok(Self {
            driver: driver.clone(),
            raw,
            id: Some(id),
            ownership: Ownership::Borrowed,
        })
    }

    /// Checks that this is still the context in which the link began. A primary one can have been
    /// reset. A borrowed one is safe to ask about only while it is the calling thread's current one.
    pub(super) fn check_alive(&self) -> Result<()> {
        let raw = match self.ownership {
            Ownership::Retained(_) => self.raw,
            Ownership::Borrowed => current_raw(&self.driver)?,
        };
        match id_of(&self.driver, raw) {
            Ok(id) if id == self.id => Ok(()),
            Ok(_) | Err(Error::Native { .. }) => Err(Error::NoContext),
            Err(error) => Err(error),
        }
    }

    /// Makes this context current on this thread, until the guard is dropped.
    ///
    /// # Safety
    ///
    /// A thread that has just [checked](Self::check_alive) the context must be waiting for this one.
    pub(super) unsafe fn enter(&self) -> Result<Entered> {
        // SAFETY: the caller has checked that the context is alive.
        unsafe { call!(self.driver, cuCtxPushCurrent(self.raw)) }?;
        Ok(Entered(self.driver.clone()))
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        if let Ownership::Retained(device) = &self.ownership {
            // SAFETY: this undoes the retain in `primary`.
            let _ = unsafe { call!(self.driver, cuDevicePrimaryCtxRelease(device.raw)) };
        }
    }
}

/// Keeps a context current on the thread that [entered](Context::enter) it.
pub(super) struct Entered(Driver);

impl Drop for Entered {
    fn drop(&mut self) {
        let mut popped = ptr::null_mut();
        // SAFETY: this undoes the push in `enter`, and the pointer is valid for writes.
        let _ = unsafe { call!(self.0, cuCtxPopCurrent(&mut popped)) };
    }
}

fn current_raw(driver: &Driver) -> Result<CUcontext> {
    let mut raw = ptr::null_mut();
    // SAFETY: the pointer is valid for writes.
    unsafe { call!(driver, cuCtxGetCurrent(&mut raw)) }?;
    if raw.is_null() {
        return Err(Error::NoContext);
    }
    Ok(raw)
}

/// `raw` is a retained context, or the calling thread's current one.
fn id_of(driver: &Driver, raw: CUcontext) -> Result<Option<u64>> {
    let mut id = 0;
    // SAFETY: the driver keeps such a handle valid, and reports it if the context was destroyed.
    match unsafe { call!(driver, cuCtxGetId(raw, &mut id)) } {
        Ok(()) => Ok(Some(id)),
        Err(Error::Unsupported { .. }) => Ok(None),
        Err(error) => Err(error),
    }
}

fn has_active_primary_context(device: &Device) -> Result<bool> {
    let mut flags = 0;
    let mut active = 0;
    // SAFETY: both pointers are valid for writes.
    unsafe {
        call!(
            device.driver,
            cuDevicePrimaryCtxGetState(device.raw, &mut flags, &mut active)
        )
    }?;
    Ok(active != 0)
}
