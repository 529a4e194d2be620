use std::ffi::c_void;
use std::ptr;

use super::functions::{self as cl, info};
use super::platform::Id;
use super::{Binary, Context, Device, OpenCl};
use crate::call::{call, call_raw, check, count};
use crate::strings::{CStrings, c_string, text};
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
    api: OpenCl,
    raw: Id,
}

/// A program that built.
#[derive(Debug)]
pub struct Built {
    program: Program,
    devices: Vec<Device>,
}

impl Program {
    /// Makes a program from pieces of source, which are joined with nothing between them.
    #[doc(alias = "clCreateProgramWithSource")]
    pub fn from_sources(context: &Context, sources: &[&str]) -> Result<Self> {
        if sources.is_empty() {
            return Err(Error::invalid("a program", "needs at least one source"));
        }
        let sources = CStrings::new("the source", sources)?;
        let (sources, mut status) = (sources.pointers(), 0);
        // SAFETY: the context is live; with no lengths, the array's strings end at their NULs.
        let raw = unsafe {
            call_raw!(
                context.api,
                clCreateProgramWithSource(
                    context.raw.0,
                    count(sources.len())?,
                    sources.as_ptr(),
                    ptr::null(),
                    &mut status
                )
            )
        }?;
        check("clCreateProgramWithSource", status, || {
            cl::error_name(status)
        })?;
        Ok(Self {
            api: context.api.clone(),
            raw: Id(raw),
        })
    }

    /// Makes a program from one binary for each of `devices` or, if none are named, for each of the
    /// context's. It still has to be built. An error has each binary's status in its `devices`.
    #[doc(alias = "clCreateProgramWithBinary")]
    pub fn from_binaries(
        context: &Context,
        devices: &[Device],
        binaries: &[Binary],
    ) -> Result<Self> {
        let devices = chosen(devices, context.devices()?)?;
        if devices.len() != binaries.len() {
            let problem = format!(
                "has {} for {} devices. Give one each.",
                binaries.len(),
                devices.len()
            );
            return Err(Error::invalid("the list of binaries", problem));
        }
        let handles: Vec<_> = devices.iter().map(Device::as_raw).collect();
        let (lengths, pointers): (Vec<_>, Vec<_>) = binaries
            .iter()
            .map(|binary| (binary.0.len(), binary.0.as_ptr()))
            .unzip();
        let (mut statuses, mut status) = (vec![0; devices.len()], 0);
        // SAFETY: all four arrays have one entry per device, and a `Binary` is whole.
        let raw = unsafe {
            call_raw!(
                context.api,
                clCreateProgramWithBinary(
                    context.raw.0,
                    count(handles.len())?,
                    handles.as_ptr(),
                    lengths.as_ptr(),
                    pointers.as_ptr(),
                    statuses.as_mut_ptr(),
                    &mut status,
                )
            )
        }?;
        check("clCreateProgramWithBinary", status, || {
            cl::error_name(status)
        })
        .map_err(|error| {
            let report = |(device, status): (&Device, i32)| DeviceReport {
                device: device.name().unwrap_or_default(),
                status,
                log: if status == 0 {
                    String::new()
                } else {
                    cl::error_name(status)
                },
            };
            with_reports(error, devices.iter().zip(statuses).map(report).collect())
        })?;
        Ok(Self {
            api: context.api.clone(),
            raw: Id(raw),
        })
    }

    /// Builds for `devices` or, if none are named, for all of the program's. An error has each
    /// device's status and log in its `devices`.
    ///
    /// # Limits
    ///
    /// PoCL crashes on a recursive function. Drivers split `options` at spaces, each in its own way,
    /// so put double quotes around a folder that has one.
    #[doc(alias = "clBuildProgram")]
    pub fn build(self, devices: &[Device], options: &str) -> Result<Built> {
        if let Some(bare @ ("-I" | "-D")) = options.split_whitespace().last() {
            return Err(Error::invalid(
                format!("the last option, {bare},"),
                "needs a value",
            ));
        }
        let options = c_string("the options", options)?;
        let devices = chosen(devices, self.devices()?)?;
        let (api, program, ids) = (
            self.api.clone(),
            self.raw,
            Vec::from_iter(devices.iter().map(|device| device.raw)),
        );
        let outcome = on_large_stack(move || {
            let (program, handles) = (program, Vec::from_iter(ids.iter().map(|id| id.0)));
            // SAFETY: the program is live while `self` waits, has never been built, and has these
            // devices. With no callback the call returns when the build has ended.
            unsafe {
                call!(
                    api,
                    clBuildProgram(
                        program.0,
                        count(handles.len())?,
                        handles.as_ptr(),
                        options.as_ptr(),
                        ptr::null(),
                        ptr::null_mut()
                    )
                )
            }
        });
        outcome.map_err(|error| with_reports(error, self.reports(&devices).unwrap_or_default()))?;
        Ok(Built {
            program: self,
            devices,
        })
    }

    fn devices(&self) -> Result<Vec<Device>> {
        Ok(self
            .api
            .devices(self.info(ptr::null_mut(), cl::PROGRAM_DEVICES)?))
    }

    fn info<T: Clone>(&self, zero: T, what: u32) -> Result<Vec<T>> {
        // SAFETY: the program is live, and `info` passes a buffer with the room that it states.
        info(zero, |room, value, size| unsafe {
            call!(
                self.api,
                clGetProgramInfo(self.raw.0, what, room, value, size)
            )
        })
    }

    fn build_info<T: Clone>(&self, zero: T, device: &Device, what: u32) -> Result<Vec<T>> {
        // SAFETY: the program and its device are live; the buffer has the room that `info` states.
        info(zero, |room, value, size| unsafe {
            call!(
                self.api,
                clGetProgramBuildInfo(self.raw.0, device.raw.0, what, room, value, size)
            )
        })
    }

    fn reports(&self, devices: &[Device]) -> Result<Vec<DeviceReport>> {
        let report = |device: &Device| {
            Ok(DeviceReport {
                device: device.name()?,
                status: self
                    .build_info(0, device, cl::PROGRAM_BUILD_STATUS)?
                    .pop()
                    .unwrap_or(-1),
                log: text(self.build_info(0u8, device, cl::PROGRAM_BUILD_LOG)?),
            })
        };
        devices.iter().map(report).collect()
    }
}

impl Drop for Program {
    #[doc(alias = "clReleaseProgram")]
    fn drop(&mut self) {
        // SAFETY: this gives up the one reference that `self` holds.
        let _ = unsafe { call!(self.api, clReleaseProgram(self.raw.0)) };
    }
}

impl Built {
    /// The devices that it was built for.
    pub fn devices(&self) -> &[Device] {
        &self.devices
    }

    /// The status and log of each of [`devices`](Self::devices).
    #[doc(alias = "clGetProgramBuildInfo")]
    pub fn reports(&self) -> Result<Vec<DeviceReport>> {
        self.program.reports(&self.devices)
    }

    /// The binary for each of [`devices`](Self::devices).
    #[doc(alias = "clGetProgramInfo")]
    pub fn binaries(&self) -> Result<Vec<Binary>> {
        let program = &self.program;
        let sizes = program.info(0usize, cl::PROGRAM_BINARY_SIZES)?;
        // One byte to spare for a driver that ends text with a NUL that it did not count.
        let mut buffers: Vec<_> = sizes.iter().map(|&size| vec![0u8; size + 1]).collect();
        let mut pointers: Vec<_> = buffers.iter_mut().map(Vec::as_mut_ptr).collect();
        // SAFETY: the array has a buffer for each of the program's devices, of the size asked for.
        unsafe {
            let room = size_of_val(pointers.as_slice());
            call!(
                program.api,
                clGetProgramInfo(
                    program.raw.0,
                    cl::PROGRAM_BINARIES,
                    room,
                    pointers.as_mut_ptr().cast(),
                    ptr::null_mut()
                )
            )
        }?;
        let all: Vec<_> = program
            .devices()?
            .into_iter()
            .zip(buffers.iter().zip(sizes))
            .collect();
        let binary = |device| {
            let found = all
                .iter()
                .find(|(other, (_, size))| other == device && *size > 0);
            let reason = "the driver keeps no binary for this device";
            let (_, (bytes, size)) = found.ok_or(Error::EmptyOutput {
                function: "clGetProgramInfo",
                reason,
            })?;
            Ok(Binary(bytes[..*size].to_vec()))
        };
        self.devices.iter().map(binary).collect()
    }

    /// The names of the program's kernels.
    pub fn kernel_names(&self) -> Result<Vec<String>> {
        let names = text(self.program.info(0u8, cl::PROGRAM_KERNEL_NAMES)?);
        Ok(names
            .split(';')
            .filter(|name| !name.is_empty())
            .map(str::to_owned)
            .collect())
    }

    /// The `cl_program`, which is valid for as long as `self` is. It must not be built again.
    ///
    /// In opencl3, `Kernel::new(create_kernel(built.as_raw(), name)?)` gives one of its kernels.
    pub fn as_raw(&self) -> *mut c_void {
        self.program.raw.0
    }
}

/// `named`, or all if there are none. Drivers do not all check that a device is theirs.
fn chosen(named: &[Device], all: Vec<Device>) -> Result<Vec<Device>> {
    for (index, device) in named.iter().enumerate() {
        if !all.contains(device) || named[..index].contains(device) {
            let problem = "is named twice, or is not one of this context's or program's";
            return Err(Error::invalid(
                format!("the device `{}`", device.name()?),
                problem,
            ));
        }
    }
    Ok(if named.is_empty() {
        all
    } else {
        named.to_vec()
    })
}

fn with_reports(mut error: Error, reports: Vec<DeviceReport>) -> Error {
    if let Error::Native { log, devices, .. } = &mut error {
        let logs = reports
            .iter()
            .map(|report| report.log.trim_end())
            .filter(|log| !log.is_empty());
        *log = logs.collect::<Vec<_>>().join("\n");
        *devices = reports;
    }
    error
}
