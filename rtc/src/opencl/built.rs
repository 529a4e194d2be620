//! A program after its build.

use std::ffi::c_void;
use std::ptr;

use super::constants::{CL_PROGRAM_BINARIES, CL_PROGRAM_BINARY_SIZES, CL_PROGRAM_KERNEL_NAMES};
use super::{Binary, Device, Program};
use crate::call::call;
use crate::strings::text;
use crate::{DeviceReport, Error, Result};

/// A program that built.
#[derive(Debug)]
pub struct Built {
    pub(super) program: Program,
    pub(super) devices: Vec<Device>,
}

impl Built {
    /// The devices that it was built for.
    pub fn devices(&self) -> &[Device] {
        &self.devices
    }

    /// The status and log of each of [`devices`](Self::devices).
    ///
    /// # Errors
    ///
    /// Only those that [every call](crate#errors) has.
    #[doc(alias = "clGetProgramBuildInfo")]
    pub fn reports(&self) -> Result<Vec<DeviceReport>> {
        self.program.build_reports(&self.devices)
    }

    /// The binary for each of [`devices`](Self::devices).
    ///
    /// # Errors
    ///
    /// [`Error::EmptyOutput`] if the driver keeps no binary for one of them.
    #[doc(alias = "clGetProgramInfo")]
    pub fn binaries(&self) -> Result<Vec<Binary>> {
        let all_devices = self.program.devices()?;
        let all_binaries = self.all_binaries()?;
        let mut binaries = Vec::new();
        for device in &self.devices {
            let index = all_devices.iter().position(|other| other == device);
            match index.and_then(|index| all_binaries.get(index)) {
                Some(bytes) if !bytes.is_empty() => binaries.push(Binary(bytes.clone())),
                _ => {
                    return Err(Error::EmptyOutput {
                        function: "clGetProgramInfo",
                        reason: "the driver keeps no binary for this device",
                    });
                }
            }
        }
        Ok(binaries)
    }

    /// The names of the program's kernels.
    ///
    /// # Errors
    ///
    /// [`Error::Native`] before OpenCL 1.2.
    pub fn kernel_names(&self) -> Result<Vec<String>> {
        let list = text(self.program.info::<u8>(CL_PROGRAM_KERNEL_NAMES)?);
        let names = list.split(';').filter(|name| !name.is_empty());
        Ok(names.map(str::to_owned).collect())
    }

    /// The `cl_program`, which is valid for as long as `self` is. It must not be built again.
    ///
    /// In opencl3, `Kernel::new(create_kernel(built.as_raw(), name)?)` gives one of its kernels.
    pub fn as_raw(&self) -> *mut c_void {
        self.program.as_raw()
    }

    /// The binary for each of the program's devices, which is empty where it was not built.
    fn all_binaries(&self) -> Result<Vec<Vec<u8>>> {
        let sizes = self.program.info::<usize>(CL_PROGRAM_BINARY_SIZES)?;
        // A driver may end text with a NUL that it did not count, so there is one byte to spare.
        let mut buffers: Vec<_> = sizes.iter().map(|&size| vec![0u8; size + 1]).collect();
        let mut pointers: Vec<_> = buffers.iter_mut().map(Vec::as_mut_ptr).collect();
        // SAFETY: the array has a buffer for each of the program's devices, of the size asked for.
        unsafe {
            call!(
                self.program.opencl,
                clGetProgramInfo(
                    self.as_raw(),
                    CL_PROGRAM_BINARIES,
                    size_of_val(pointers.as_slice()),
                    pointers.as_mut_ptr().cast(),
                    ptr::null_mut()
                )
            )
        }?;
        for (buffer, size) in buffers.iter_mut().zip(sizes) {
            buffer.truncate(size);
        }
        Ok(buffers)
    }
}
