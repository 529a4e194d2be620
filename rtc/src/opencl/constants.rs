//! The constants of OpenCL's C API that this module uses, under their C names.

use crate::strings::UNKNOWN_ERROR;

pub(super) const CL_SUCCESS: i32 = 0;
pub(super) const CL_DEVICE_NOT_FOUND: i32 = -1;
pub(super) const CL_PLATFORM_NOT_FOUND_KHR: i32 = -1001;
pub(super) const CL_BUILD_NONE: i32 = -1;

pub(super) const CL_DEVICE_TYPE_ALL: u64 = 0xFFFF_FFFF;

pub(super) const CL_PLATFORM_VERSION: u32 = 0x0901;
pub(super) const CL_PLATFORM_NAME: u32 = 0x0902;
pub(super) const CL_DEVICE_NAME: u32 = 0x102B;
pub(super) const CL_DEVICE_VENDOR: u32 = 0x102C;
pub(super) const CL_DRIVER_VERSION: u32 = 0x102D;
pub(super) const CL_DEVICE_VERSION: u32 = 0x102F;
pub(super) const CL_DEVICE_PLATFORM: u32 = 0x1031;
pub(super) const CL_CONTEXT_DEVICES: u32 = 0x1081;
pub(super) const CL_CONTEXT_PLATFORM: isize = 0x1084;
pub(super) const CL_PROGRAM_DEVICES: u32 = 0x1163;
pub(super) const CL_PROGRAM_BINARY_SIZES: u32 = 0x1165;
pub(super) const CL_PROGRAM_BINARIES: u32 = 0x1166;
pub(super) const CL_PROGRAM_KERNEL_NAMES: u32 = 0x1168;
pub(super) const CL_PROGRAM_BUILD_STATUS: u32 = 0x1181;
pub(super) const CL_PROGRAM_BUILD_LOG: u32 = 0x1183;

/// OpenCL has no function that names its codes.
pub(super) fn error_name(code: i32) -> &'static str {
    match code {
        -1 => "CL_DEVICE_NOT_FOUND",
        -2 => "CL_DEVICE_NOT_AVAILABLE",
        -3 => "CL_COMPILER_NOT_AVAILABLE",
        -5 => "CL_OUT_OF_RESOURCES",
        -6 => "CL_OUT_OF_HOST_MEMORY",
        -11 => "CL_BUILD_PROGRAM_FAILURE",
        -30 => "CL_INVALID_VALUE",
        -32 => "CL_INVALID_PLATFORM",
        -33 => "CL_INVALID_DEVICE",
        -34 => "CL_INVALID_CONTEXT",
        -42 => "CL_INVALID_BINARY",
        -43 => "CL_INVALID_BUILD_OPTIONS",
        -44 => "CL_INVALID_PROGRAM",
        -45 => "CL_INVALID_PROGRAM_EXECUTABLE",
        -59 => "CL_INVALID_OPERATION",
        _ => UNKNOWN_ERROR,
    }
}
