//! Loading the cubin and running its kernel, with the driver.

use std::ptr;

use cuda_link_sys::*;

use crate::{Result, check};

pub struct Gpu {
    device: CUdevice,
    /// 90 stands for `sm_90`.
    pub arch: i32,
}

impl Gpu {
    pub fn first() -> Result<Self> {
        library().map_err(|error| error.to_string())?;
        let mut device = 0;
        let mut major = 0;
        let mut minor = 0;
        // SAFETY: the flags must be zero, and each pointer is valid for writes.
        unsafe {
            check!(cuInit(0));
            check!(cuDeviceGet(&mut device, 0));
            check!(cuDeviceGetAttribute(
                &mut major,
                CUdevice_attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
                device
            ));
            check!(cuDeviceGetAttribute(
                &mut minor,
                CUdevice_attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
                device
            ));
        }
        Ok(Self {
            device,
            arch: major * 10 + minor,
        })
    }

    /// Sets the cubin's variable `factor`, and runs its kernel `apply` over `values`.
    pub fn apply(&self, cubin: &[u8], factor: f32, values: &mut [f32]) -> Result<()> {
        let mut context = ptr::null_mut();
        let mut module = ptr::null_mut();
        let mut kernel = ptr::null_mut();
        let mut stream = ptr::null_mut();
        let mut variable = 0;
        let mut array = 0;
        let bytes = size_of_val(values);
        let threads = values.len() as u32;
        // SAFETY: the cubin is whole, each handle is live while it is used, and each copy stays within
        // both of its buffers. The kernel takes one pointer, and each thread touches one element.
        unsafe {
            check!(cuDevicePrimaryCtxRetain(&mut context, self.device));
            check!(cuCtxSetCurrent(context));
            check!(cuModuleLoadData(&mut module, cubin.as_ptr().cast()));
            check!(cuModuleGetFunction(&mut kernel, module, c"apply".as_ptr()));
            check!(cuModuleGetGlobal(
                &mut variable,
                ptr::null_mut(),
                module,
                c"factor".as_ptr()
            ));
            check!(cuMemcpyHtoD(
                variable,
                (&raw const factor).cast(),
                size_of::<f32>()
            ));

            check!(cuMemAlloc(&mut array, bytes));
            check!(cuMemcpyHtoD(array, values.as_ptr().cast(), bytes));
            check!(cuStreamCreate(
                &mut stream,
                CUstream_flags::CU_STREAM_DEFAULT.0 as _
            ));
            let mut arguments = [(&raw mut array).cast()];
            check!(cuLaunchKernel(
                kernel,
                1,
                1,
                1,
                threads,
                1,
                1,
                0,
                stream,
                arguments.as_mut_ptr(),
                ptr::null_mut()
            ));
            check!(cuStreamSynchronize(stream));
            check!(cuMemcpyDtoH(values.as_mut_ptr().cast(), array, bytes));

            check!(cuStreamDestroy(stream));
            check!(cuMemFree(array));
            check!(cuModuleUnload(module));
            check!(cuDevicePrimaryCtxRelease(self.device));
        }
        Ok(())
    }
}
