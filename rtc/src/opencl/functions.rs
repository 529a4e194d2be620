//! The part of OpenCL 1.2's C API that programs need. It is declared by hand, so that building needs
//! no OpenCL header.

use std::ffi::{c_char, c_void};

use rtc_loader::{Component, Symbols, Table};

use super::constants::{CL_SUCCESS, error_name};
use crate::{Error, Result};

/// Every OpenCL object is an opaque pointer.
pub(super) type Handle = *mut c_void;

/// A handle that threads may share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct SharedHandle(pub(super) Handle);

// SAFETY: since OpenCL 1.1, any thread may use any object.
unsafe impl Send for SharedHandle {}
// SAFETY: since OpenCL 1.1, every call that this module makes is thread-safe.
unsafe impl Sync for SharedHandle {}

/// A `cl_int` that is a result code.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub(super) struct Status(pub(super) i32);

/// Checks the code that a `clCreate` function wrote to its last argument.
pub(super) fn check_status(function: &'static str, code: i32) -> Result<()> {
    if code == CL_SUCCESS {
        return Ok(());
    }
    Err(Error::native(function, code, error_name(code).to_owned()))
}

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

    fn resolve(symbols: &Symbols) -> Self {
        // SAFETY: each field has the signature that the OpenCL specification gives its function.
        unsafe {
            Self {
                clGetPlatformIDs: symbols.first_of(&["clGetPlatformIDs"]),
                clGetPlatformInfo: symbols.first_of(&["clGetPlatformInfo"]),
                clGetDeviceIDs: symbols.first_of(&["clGetDeviceIDs"]),
                clGetDeviceInfo: symbols.first_of(&["clGetDeviceInfo"]),
                clCreateContext: symbols.first_of(&["clCreateContext"]),
                clRetainContext: symbols.first_of(&["clRetainContext"]),
                clReleaseContext: symbols.first_of(&["clReleaseContext"]),
                clGetContextInfo: symbols.first_of(&["clGetContextInfo"]),
                clCreateProgramWithSource: symbols.first_of(&["clCreateProgramWithSource"]),
                clCreateProgramWithBinary: symbols.first_of(&["clCreateProgramWithBinary"]),
                clBuildProgram: symbols.first_of(&["clBuildProgram"]),
                clGetProgramInfo: symbols.first_of(&["clGetProgramInfo"]),
                clGetProgramBuildInfo: symbols.first_of(&["clGetProgramBuildInfo"]),
                clReleaseProgram: symbols.first_of(&["clReleaseProgram"]),
            }
        }
    }

    fn releases_with(_function: &str) -> &'static str {
        "OpenCL 1.0 and later"
    }
}
