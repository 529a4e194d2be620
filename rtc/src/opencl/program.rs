//! A program before its build.

use std::ffi::c_void;
use std::ptr;

use super::constants::{
    CL_BUILD_NONE, CL_PROGRAM_BUILD_LOG, CL_PROGRAM_BUILD_STATUS, CL_PROGRAM_DEVICES, CL_SUCCESS,
    error_name,
};
use super::device::handles_of;
use super::functions::{Handle, SharedHandle, check_status};
use super::{Binary, Built, Context, Device, OpenCl, query};
use crate::call::{c_count, call, call_raw};
use crate::strings::{c_string, c_strings, pointers_to, text};
use crate::threads::on_large_stack;
use crate::{DeviceReport, Error, Result};

/// A program that has yet to be built. It keeps its context alive.
///
/// ```compile_fail,E0382
/// fn twice(program: rtc::opencl::Program) {
///     let _ = program.build(&[], "");
///     let _ = program.build(&[], "");
/// }
/// ```
#[derive(Debug)]
pub struct Program {
    pub(super) opencl: OpenCl,
    raw: SharedHandle,
}

impl Program {
    /// Makes a program from pieces of source, which are joined with nothing between them.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidInput`] if there is no piece, or one has a NUL.
    #[doc(alias = "clCreateProgramWithSource")]
    pub fn from_sources(context: &Context, sources: &[&str]) -> Result<Self> {
        if sources.is_empty() {
            return Err(Error::invalid("a program", "needs at least one source"));
        }
        let sources = c_strings("the source", sources)?;
        let mut status = 0;
        // SAFETY: the context is live. With no lengths, the array's strings end at their NULs.
        let raw = unsafe {
            call_raw!(
                context.opencl,
                clCreateProgramWithSource(
                    context.as_raw(),
                    c_count(sources.len())?,
                    pointers_to(&sources).as_ptr(),
                    ptr::null(),
                    &mut status
                )
            )
        }?;
        check_status("clCreateProgramWithSource", status)?;
        Ok(Self::owning(context, raw))
    }

    /// Makes a program from one binary for each of `devices` or, if none are named, for each of the
    /// context's. It still has to be built.
    ///
    /// # Errors
    ///
    /// [`Error::Native`], with each binary's status in its `devices`, if the driver refuses one.
    /// [`Error::InvalidInput`] if the counts differ, or a device is repeated or not the context's.
    ///
    /// # Limits
    ///
    /// A [damaged binary](Binary::from_bytes) can crash the driver.
    #[doc(alias = "clCreateProgramWithBinary")]
    pub fn from_binaries(
        context: &Context,
        devices: &[Device],
        binaries: &[Binary],
    ) -> Result<Self> {
        let devices = named_or_all(devices, context.devices()?)?;
        if devices.len() != binaries.len() {
            let problem = format!(
                "has {} for {} devices. Give one each.",
                binaries.len(),
                devices.len()
            );
            return Err(Error::invalid("the list of binaries", problem));
        }
        let lengths: Vec<_> = binaries.iter().map(|binary| binary.0.len()).collect();
        let pointers: Vec<_> = binaries.iter().map(|binary| binary.0.as_ptr()).collect();
        let mut binary_statuses = vec![0; devices.len()];
        let mut status = 0;
        // SAFETY: all four arrays have one entry for each device, and each binary has its length.
        let raw = unsafe {
            call_raw!(
                context.opencl,
                clCreateProgramWithBinary(
                    context.as_raw(),
                    c_count(devices.len())?,
                    handles_of(&devices).as_ptr(),
                    lengths.as_ptr(),
                    pointers.as_ptr(),
                    binary_statuses.as_mut_ptr(),
                    &mut status,
                )
            )
        }?;
        match check_status("clCreateProgramWithBinary", status) {
            Ok(()) => Ok(Self::owning(context, raw)),
            Err(error) => Err(with_reports(
                error,
                binary_reports(&devices, &binary_statuses),
            )),
        }
    }

    /// Builds for `devices` or, if none are named, for all of the program's.
    ///
    /// # Errors
    ///
    /// [`Error::Native`], with each device's status and log in its `devices`, if the build fails.
    /// [`Error::InvalidInput`] if a device is repeated or not the program's, or if the options have a
    /// NUL or end in a bare `-I` or `-D`. [`Error::Thread`] if the thread cannot be started.
    ///
    /// # Limits
    ///
    /// PoCL crashes on a recursive function. Drivers split `options` at spaces, each in its own way,
    /// so put double quotes around a folder that has one.
    #[doc(alias = "clBuildProgram")]
    pub fn build(self, devices: &[Device], options: &str) -> Result<Built> {
        // PoCL crashes on these.
        if let Some(bare @ ("-I" | "-D")) = options.split_whitespace().last() {
            return Err(Error::invalid(
                format!("the last option, {bare},"),
                "needs a value",
            ));
        }
        let options = c_string("the options", options)?;
        let devices = named_or_all(devices, self.devices()?)?;
        // SAFETY: the program is live, has never been built, and has these devices. With no
        // callback, the call returns when the build has ended.
        let outcome = on_large_stack(|| unsafe {
            call!(
                self.opencl,
                clBuildProgram(
                    self.as_raw(),
                    c_count(devices.len())?,
                    handles_of(&devices).as_ptr(),
                    options.as_ptr(),
                    ptr::null(),
                    ptr::null_mut()
                )
            )
        });
        match outcome {
            Ok(()) => Ok(Built {
                program: self,
                devices,
            }),
            Err(error) => {
                let reports = self.build_reports(&devices).unwrap_or_default();
                Err(with_reports(error, reports))
            }
        }
    }

    /// The `cl_program`, which is valid for as long as `self` is. Do not build or release it.
    pub fn as_raw(&self) -> *mut c_void {
        self.raw.0
    }

    fn owning(context: &Context, raw: Handle) -> Self {
        Self {
            opencl: context.opencl.clone(),
            raw: SharedHandle(raw),
        }
    }

    pub(super) fn devices(&self) -> Result<Vec<Device>> {
        Ok(Device::list(&self.opencl, self.info(CL_PROGRAM_DEVICES)?))
    }

    pub(super) fn info<T: Clone + Default>(&self, property: u32) -> Result<Vec<T>> {
        // SAFETY: the program is live, and `info` passes a buffer of the size that it states.
        query::info(|capacity, buffer, size| unsafe {
            call!(
                self.opencl,
                clGetProgramInfo(self.as_raw(), property, capacity, buffer, size)
            )
        })
    }

    pub(super) fn build_reports(&self, devices: &[Device]) -> Result<Vec<DeviceReport>> {
        let mut reports = Vec::new();
        for device in devices {
            let status = self.build_info(device, CL_PROGRAM_BUILD_STATUS)?.pop();
            reports.push(DeviceReport {
                device: device.name()?,
                status: status.unwrap_or(CL_BUILD_NONE),
                log: text(self.build_info::<u8>(device, CL_PROGRAM_BUILD_LOG)?),
            });
        }
        Ok(reports)
    }

    fn build_info<T: Clone + Default>(&self, device: &Device, property: u32) -> Result<Vec<T>> {
        let program = self.as_raw();
        let device = device.as_raw();
        // SAFETY: the program and its device are live, and `info` passes a buffer of the size that
        // it states.
        query::info(|capacity, buffer, size| unsafe {
            call!(
                self.opencl,
                clGetProgramBuildInfo(program, device, property, capacity, buffer, size)
            )
        })
    }
}

impl Drop for Program {
    #[doc(alias = "clReleaseProgram")]
    fn drop(&mut self) {
        // SAFETY: this gives up the one reference that `self` holds.
        let _ = unsafe { call!(self.opencl, clReleaseProgram(self.as_raw())) };
    }
}

/// `named`, or `all` if there are none. Drivers do not all check that a device is theirs.
fn named_or_all(named: &[Device], all: Vec<Device>) -> Result<Vec<Device>> {
    if named.is_empty() {
        return Ok(all);
    }
    for (index, device) in named.iter().enumerate() {
        if !all.contains(device) || named[..index].contains(device) {
            return Err(Error::invalid(
                format!("the device `{}`", device.name()?),
                "is named twice, or is not one of this context's or program's",
            ));
        }
    }
    Ok(named.to_vec())
}

fn binary_reports(devices: &[Device], statuses: &[i32]) -> Vec<DeviceReport> {
    let mut reports = Vec::new();
    for (device, &status) in devices.iter().zip(statuses) {
        let log = match status {
            CL_SUCCESS => "",
            _ => error_name(status),
        };
        reports.push(DeviceReport {
            device: device.name().unwrap_or_default(),
            status,
            log: log.to_owned(),
        });
    }
    reports
}

/// Gives a driver's error the reports, and their logs as its own.
fn with_reports(mut error: Error, reports: Vec<DeviceReport>) -> Error {
    if let Error::Native { log, devices, .. } = &mut error {
        let mut logs: Vec<_> = reports.iter().map(|report| report.log.trim_end()).collect();
        logs.retain(|log| !log.is_empty());
        *log = logs.join("\n");
        *devices = reports;
    }
    error
}
