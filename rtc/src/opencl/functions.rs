//! The part of OpenCL 1.2's C API that programs need.

use std::ffi::{c_char, c_void};

use rtc_loader::{Component, SharedObject, Table};

use crate::Result;

/// Every OpenCL object is an opaque pointer.
pub(super) type Handle = *mut c_void;

/// A `cl_int` that is a result code.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Status(pub(super) i32);

pub(super) const DEVICE_NOT_FOUND: i32 = -1;
pub(super) const PLATFORM_NOT_FOUND: i32 = -1001;
pub(super) const DEVICE_TYPE_ALL: u64 = 0xFFFF_FFFF;
pub(super) const PLATFORM_VERSION: u32 = 0x0901;
pub(super) const PLATFORM_NAME: u32 = 0x0902;
pub(super) const DEVICE_NAME: u32 = 0x102B;
pub(super) const DEVICE_VENDOR: u32 = 0x102C;
pub(super) const DRIVER_VERSION: u32 = 0x102D;
pub(super) const DEVICE_VERSION: u32 = 0x102F;
pub(super) const DEVICE_PLATFORM: u32 = 0x1031;
pub(super) const CONTEXT_DEVICES: u32 = 0x1081;
pub(super) const CONTEXT_PLATFORM: isize = 0x1084;
pub(super) const PROGRAM_DEVICES: u32 = 0x1163;
pub(super) const PROGRAM_BINARY_SIZES: u32 = 0x1165;
pub(super) const PROGRAM_BINARIES: u32 = 0x1166;
pub(super) const PROGRAM_KERNEL_NAMES: u32 = 0x1168;
pub(super) const PROGRAM_BUILD_STATUS: u32 = 0x1181;
pub(super) const PROGRAM_BUILD_LOG: u32 = 0x1183;

/// Callbacks are never used, so they are declared as plain pointers.
#[derive(Clone, Copy, Debug)]
#[allow(non_snake_case, clippy::type_complexity)]
pub(super) struct Functions {
    pub(super) clGetPlatformIDs: Option<
        unsafe extern "C" fn(capacity: u32, platforms: *mut Handle, count: *mut u32) -> Status,
    >,
    pub(super) clGetPlatformInfo: Option<
        unsafe extern "C" fn(
            platform: Handle,
            property: u32,
            capacity: usize,
            value: *mut c_void,
            size: *mut usize,
        ) -> Status,
    >,
    pub(super) clGetDeviceIDs: Option<
        unsafe extern "C" fn(
            platform: Handle,
            kind: u64,
            capacity: u32,
            devices: *mut Handle,
            count: *mut u32,
        ) -> Status,
    >,
    pub(super) clGetDeviceInfo: Option<
        unsafe extern "C" fn(
            device: Handle,
            property: u32,
            capacity: usize,
            value: *mut c_void,
            size: *mut usize,
        ) -> Status,
    >,
    pub(super) clCreateContext: Option<
        unsafe extern "C" fn(
            properties: *const isize,
            count: u32,
            devices: *const Handle,
            callback: *const c_void,
            payload: *mut c_void,
            status: *mut i32,
        ) -> Handle,
    >,
    pub(super) clRetainContext: Option<unsafe extern "C" fn(context: Handle) -> Status>,
    pub(super) clReleaseContext: Option<unsafe extern "C" fn(context: Handle) -> Status>,
    pub(super) clGetContextInfo: Option<
        unsafe extern "C" fn(
            context: Handle,
            property: u32,
            capacity: usize,
            value: *mut c_void,
            size: *mut usize,
        ) -> Status,
    >,
    pub(super) clCreateProgramWithSource: Option<
        unsafe extern "C" fn(
            context: Handle,
            count: u32,
            sources: *const *const c_char,
            lengths: *const usize,
            status: *mut i32,
        ) -> Handle,
    >,
    pub(super) clCreateProgramWithBinary: Option<
        unsafe extern "C" fn(
            context: Handle,
            count: u32,
            devices: *const Handle,
            lengths: *const usize,
            binaries: *const *const u8,
            binary_statuses: *mut i32,
            status: *mut i32,
        ) -> Handle,
    >,
    pub(super) clBuildProgram: Option<
        unsafe extern "C" fn(
            program: Handle,
            count: u32,
            devices: *const Handle,
            options: *const c_char,
            callback: *const c_void,
            payload: *mut c_void,
        ) -> Status,
    >,
    pub(super) clGetProgramInfo: Option<
        unsafe extern "C" fn(
            program: Handle,
            property: u32,
            capacity: usize,
            value: *mut c_void,
            size: *mut usize,
        ) -> Status,
    >,
    pub(super) clGetProgramBuildInfo: Option<
        unsafe extern "C" fn(
            program: Handle,
            device: Handle,
            property: u32,
            capacity: usize,
            value: *mut c_void,
            size: *mut usize,
        ) -> Status,
    >,
    pub(super) clReleaseProgram: Option<unsafe extern "C" fn(program: Handle) -> Status>,
}

impl Table for Functions {
    const COMPONENT: Component = Component::OpenCl;
    const PROBE: &[&str] = &["clGetPlatformIDs"];

    fn resolve(object: &SharedObject) -> Self {
        // SAFETY: each field has the signature that the OpenCL specification gives its function.
        unsafe {
            Self {
                clGetPlatformIDs: object.function(&["clGetPlatformIDs"]),
                clGetPlatformInfo: object.function(&["clGetPlatformInfo"]),
                clGetDeviceIDs: object.function(&["clGetDeviceIDs"]),
                clGetDeviceInfo: object.function(&["clGetDeviceInfo"]),
                clCreateContext: object.function(&["clCreateContext"]),
                clRetainContext: object.function(&["clRetainContext"]),
                clReleaseContext: object.function(&["clReleaseContext"]),
                clGetContextInfo: object.function(&["clGetContextInfo"]),
                clCreateProgramWithSource: object.function(&["clCreateProgramWithSource"]),
                clCreateProgramWithBinary: object.function(&["clCreateProgramWithBinary"]),
                clBuildProgram: object.function(&["clBuildProgram"]),
                clGetProgramInfo: object.function(&["clGetProgramInfo"]),
                clGetProgramBuildInfo: object.function(&["clGetProgramBuildInfo"]),
                clReleaseProgram: object.function(&["clReleaseProgram"]),
            }
        }
    }

    fn releases_with(_function: &str) -> &'static str {
        "OpenCL 1.0 and later"
    }
}

/// Asks a `clGet*Info` function for a value's size, then for the value, as an array of `T`.
pub(super) fn info<T: Clone>(
    zero: T,
    ask: impl Fn(usize, *mut c_void, *mut usize) -> Result<()>,
) -> Result<Vec<T>> {
    let mut size = 0;
    ask(0, std::ptr::null_mut(), &mut size)?;
    let mut value = vec![zero; size.div_ceil(size_of::<T>())];
    if size > 0 {
        ask(size, value.as_mut_ptr().cast(), std::ptr::null_mut())?;
    }
    Ok(value)
}

pub(super) fn error_name(code: i32) -> String {
    let name = match code {
        -1 => "DEVICE_NOT_FOUND",
        -2 => "DEVICE_NOT_AVAILABLE",
        -3 => "COMPILER_NOT_AVAILABLE",
        -5 => "OUT_OF_RESOURCES",
        -6 => "OUT_OF_HOST_MEMORY",
        -11 => "BUILD_PROGRAM_FAILURE",
        -30 => "INVALID_VALUE",
        -32 => "INVALID_PLATFORM",
        -33 => "INVALID_DEVICE",
        -34 => "INVALID_CONTEXT",
        -42 => "INVALID_BINARY",
        -43 => "INVALID_BUILD_OPTIONS",
        -44 => "INVALID_PROGRAM",
        -45 => "INVALID_PROGRAM_EXECUTABLE",
        -59 => "INVALID_OPERATION",
        _ => return "an unknown error".to_owned(),
    };
    format!("CL_{name}")
}
