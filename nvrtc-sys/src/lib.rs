//! Raw bindings to NVRTC, NVIDIA's run-time compiler for CUDA C++, from CUDA 11.8 on.
//!
//! The functions and types have their C names and are the same however the library is reached.
//! A crate that depends on this one needs no build script and no link flags.
//!
//! ```
//! let (mut major, mut minor) = (0, 0);
//! // SAFETY: both pointers are valid for writes.
//! let status = unsafe { nvrtc_sys::nvrtcVersion(&mut major, &mut minor) };
//! assert_eq!(status, nvrtc_sys::nvrtcResult::NVRTC_SUCCESS, "{:?}", nvrtc_sys::library().err());
//! ```
//!
//! | `RTC_LINK` | NVRTC is |
//! | --- | --- |
//! | unset or `auto` | linked statically if the header, the archives and libclang are there; otherwise as `load` |
//! | `static` | linked statically, or the build fails |
//! | `shared` | linked dynamically, or the build fails |
//! | `load` | opened at first use; the build needs no toolkit |
//!
//! [`BUILD_INFO`] tells which it was. The build scripts of direct dependents get
//! `DEP_NVRTC_LINKAGE` and, if a toolkit was found, `DEP_NVRTC_ROOT`, `DEP_NVRTC_INCLUDE`,
//! `DEP_NVRTC_LIB_DIR` and `DEP_NVRTC_VERSION`.

use core::ffi::{c_char, c_int, c_uint, c_void};

pub use rtc_loader as loader;

#[allow(
    missing_docs,
    non_camel_case_types,
    non_snake_case,
    non_upper_case_globals
)]
mod types {
    include!("../bindings/nvrtc_types.rs");
}
pub use types::*;

rtc_loader::sys_library! {
    Nvrtc from "nvrtc", unavailable: nvrtcResult = nvrtcResult::NVRTC_ERROR_INTERNAL_ERROR;

    fn nvrtcVersion(major: *mut c_int, minor: *mut c_int) -> nvrtcResult;
    fn nvrtcGetErrorString(result: nvrtcResult) -> *const c_char;
    fn nvrtcGetNumSupportedArchs(count: *mut c_int) -> nvrtcResult;
    fn nvrtcGetSupportedArchs(archs: *mut c_int) -> nvrtcResult;
    fn nvrtcCreateProgram(
        program: *mut nvrtcProgram,
        source: *const c_char,
        name: *const c_char,
        header_count: c_int,
        headers: *const *const c_char,
        include_names: *const *const c_char,
    ) -> nvrtcResult;
    fn nvrtcDestroyProgram(program: *mut nvrtcProgram) -> nvrtcResult;
    fn nvrtcCompileProgram(program: nvrtcProgram, count: c_int, options: *const *const c_char) -> nvrtcResult;
    fn nvrtcGetPTXSize(program: nvrtcProgram, size: *mut usize) -> nvrtcResult;
    fn nvrtcGetPTX(program: nvrtcProgram, buffer: *mut c_char) -> nvrtcResult;
    fn nvrtcGetCUBINSize(program: nvrtcProgram, size: *mut usize) -> nvrtcResult;
    fn nvrtcGetCUBIN(program: nvrtcProgram, buffer: *mut c_char) -> nvrtcResult;
    fn nvrtcGetLTOIRSize(program: nvrtcProgram, size: *mut usize) -> nvrtcResult;
    fn nvrtcGetLTOIR(program: nvrtcProgram, buffer: *mut c_char) -> nvrtcResult;
    fn nvrtcGetNVVMSize(program: nvrtcProgram, size: *mut usize) -> nvrtcResult;
    fn nvrtcGetNVVM(program: nvrtcProgram, buffer: *mut c_char) -> nvrtcResult;
    fn nvrtcGetOptiXIRSize(program: nvrtcProgram, size: *mut usize) -> nvrtcResult;
    fn nvrtcGetOptiXIR(program: nvrtcProgram, buffer: *mut c_char) -> nvrtcResult;
    fn nvrtcGetTileIRSize(program: nvrtcProgram, size: *mut usize) -> nvrtcResult;
    fn nvrtcGetTileIR(program: nvrtcProgram, buffer: *mut c_char) -> nvrtcResult;
    fn nvrtcGetProgramLogSize(program: nvrtcProgram, size: *mut usize) -> nvrtcResult;
    fn nvrtcGetProgramLog(program: nvrtcProgram, buffer: *mut c_char) -> nvrtcResult;
    fn nvrtcAddNameExpression(program: nvrtcProgram, expression: *const c_char) -> nvrtcResult;
    fn nvrtcGetLoweredName(program: nvrtcProgram, expression: *const c_char, name: *mut *const c_char) -> nvrtcResult;
    fn nvrtcGetPCHHeapSize(size: *mut usize) -> nvrtcResult;
    fn nvrtcSetPCHHeapSize(size: usize) -> nvrtcResult;
    fn nvrtcGetPCHCreateStatus(program: nvrtcProgram) -> nvrtcResult;
    fn nvrtcGetPCHHeapSizeRequired(program: nvrtcProgram, size: *mut usize) -> nvrtcResult;
    fn nvrtcSetFlowCallback(
        program: nvrtcProgram,
        callback: Option<unsafe extern "C" fn(*mut c_void, *mut c_void) -> c_int>,
        payload: *mut c_void,
    ) -> nvrtcResult;
    fn nvrtcInstallBundledHeaders(path: *const c_char, flags: c_uint, log: *mut *const c_char) -> nvrtcResult;
    fn nvrtcGetBundledHeadersInfo(info: *mut nvrtcBundledHeadersInfo, log: *mut *const c_char) -> nvrtcResult;
    fn nvrtcRemoveBundledHeaders(path: *const c_char, log: *mut *const c_char) -> nvrtcResult;
}
