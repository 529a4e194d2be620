//! nvJitLink, the linker that needs no GPU, from CUDA 12.0 on.
//!
//! CUDA 12 returns a general [`nvJitLinkResult`] for some faults that CUDA 13 has a code for.

use core::ffi::{c_char, c_uint, c_void};

#[allow(
    missing_docs,
    non_camel_case_types,
    non_snake_case,
    non_upper_case_globals
)]
mod types {
    include!("../bindings/nvjitlink_types.rs");
}
pub use types::*;

// Early releases of 12 export only the versioned symbols.
rtc_loader::sys_library! {
    NvJitLink from "nvjitlink", unavailable: nvJitLinkResult = nvJitLinkResult::NVJITLINK_ERROR_INTERNAL;

    fn nvJitLinkCreate[nvJitLinkCreate, __nvJitLinkCreate_12_0](handle: *mut nvJitLinkHandle, count: u32, options: *mut *const c_char) -> nvJitLinkResult;
    fn nvJitLinkDestroy[nvJitLinkDestroy, __nvJitLinkDestroy_12_0](handle: *mut nvJitLinkHandle) -> nvJitLinkResult;
    fn nvJitLinkAddData[nvJitLinkAddData, __nvJitLinkAddData_12_0](handle: nvJitLinkHandle, kind: nvJitLinkInputType, data: *const c_void, size: usize, name: *const c_char) -> nvJitLinkResult;
    fn nvJitLinkAddFile[nvJitLinkAddFile, __nvJitLinkAddFile_12_0](handle: nvJitLinkHandle, kind: nvJitLinkInputType, path: *const c_char) -> nvJitLinkResult;
    fn nvJitLinkComplete[nvJitLinkComplete, __nvJitLinkComplete_12_0](handle: nvJitLinkHandle) -> nvJitLinkResult;
    fn nvJitLinkGetLinkedCubinSize[nvJitLinkGetLinkedCubinSize, __nvJitLinkGetLinkedCubinSize_12_0](handle: nvJitLinkHandle, size: *mut usize) -> nvJitLinkResult;
    fn nvJitLinkGetLinkedCubin[nvJitLinkGetLinkedCubin, __nvJitLinkGetLinkedCubin_12_0](handle: nvJitLinkHandle, buffer: *mut c_void) -> nvJitLinkResult;
    fn nvJitLinkGetLinkedPtxSize[nvJitLinkGetLinkedPtxSize, __nvJitLinkGetLinkedPtxSize_12_0](handle: nvJitLinkHandle, size: *mut usize) -> nvJitLinkResult;
    fn nvJitLinkGetLinkedPtx[nvJitLinkGetLinkedPtx, __nvJitLinkGetLinkedPtx_12_0](handle: nvJitLinkHandle, buffer: *mut c_char) -> nvJitLinkResult;
    fn nvJitLinkGetErrorLogSize[nvJitLinkGetErrorLogSize, __nvJitLinkGetErrorLogSize_12_0](handle: nvJitLinkHandle, size: *mut usize) -> nvJitLinkResult;
    fn nvJitLinkGetErrorLog[nvJitLinkGetErrorLog, __nvJitLinkGetErrorLog_12_0](handle: nvJitLinkHandle, buffer: *mut c_char) -> nvJitLinkResult;
    fn nvJitLinkGetInfoLogSize[nvJitLinkGetInfoLogSize, __nvJitLinkGetInfoLogSize_12_0](handle: nvJitLinkHandle, size: *mut usize) -> nvJitLinkResult;
    fn nvJitLinkGetInfoLog[nvJitLinkGetInfoLog, __nvJitLinkGetInfoLog_12_0](handle: nvJitLinkHandle, buffer: *mut c_char) -> nvJitLinkResult;
    fn nvJitLinkGetLinkedLTOIRSize(handle: nvJitLinkHandle, size: *mut usize) -> nvJitLinkResult;
    fn nvJitLinkGetLinkedLTOIR(handle: nvJitLinkHandle, buffer: *mut c_void) -> nvJitLinkResult;
    fn nvJitLinkVersion(major: *mut c_uint, minor: *mut c_uint) -> nvJitLinkResult;
}
