//! nvFatbin, which packs images for several archs into one, from CUDA 12.4 on.

use core::ffi::{c_char, c_uint, c_void};

#[allow(
    missing_docs,
    non_camel_case_types,
    non_snake_case,
    non_upper_case_globals
)]
mod types {
    include!("../bindings/nvfatbin_types.rs");
}
pub use types::*;

rtc_loader::sys_library! {
    NvFatbin from "nvfatbin", unavailable: nvFatbinResult = nvFatbinResult::NVFATBIN_ERROR_INTERNAL;

    fn nvFatbinCreate(handle: *mut nvFatbinHandle, options: *mut *const c_char, count: usize) -> nvFatbinResult;
    fn nvFatbinDestroy(handle: *mut nvFatbinHandle) -> nvFatbinResult;
    fn nvFatbinVersion(major: *mut c_uint, minor: *mut c_uint) -> nvFatbinResult;
    fn nvFatbinGetErrorString(result: nvFatbinResult) -> *const c_char;
    fn nvFatbinAddPTX(
        handle: nvFatbinHandle,
        code: *const c_char,
        size: usize,
        arch: *const c_char,
        identifier: *const c_char,
        options: *const c_char,
    ) -> nvFatbinResult;
    fn nvFatbinAddCubin(
        handle: nvFatbinHandle,
        code: *const c_void,
        size: usize,
        arch: *const c_char,
        identifier: *const c_char,
    ) -> nvFatbinResult;
    fn nvFatbinAddLTOIR(
        handle: nvFatbinHandle,
        code: *const c_void,
        size: usize,
        arch: *const c_char,
        identifier: *const c_char,
        options: *const c_char,
    ) -> nvFatbinResult;
    fn nvFatbinAddIndex(handle: nvFatbinHandle, code: *const c_void, size: usize, identifier: *const c_char) -> nvFatbinResult;
    fn nvFatbinAddReloc(handle: nvFatbinHandle, code: *const c_void, size: usize) -> nvFatbinResult;
    fn nvFatbinAddTileIR(
        handle: nvFatbinHandle,
        code: *const c_void,
        size: usize,
        identifier: *const c_char,
        options: *const c_char,
    ) -> nvFatbinResult;
    fn nvFatbinSize(handle: nvFatbinHandle, size: *mut usize) -> nvFatbinResult;
    fn nvFatbinGet(handle: nvFatbinHandle, buffer: *mut c_void) -> nvFatbinResult;
}
