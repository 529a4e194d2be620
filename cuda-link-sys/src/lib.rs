//! Raw bindings to CUDA's run-time linkers, from CUDA 11.8 on.
//!
//! The crate's root has the driver's JIT linker (`cuLink*`) and the few driver calls that it needs.
//! The features `nvjitlink` and `nvfatbin` each add a module; those two need no GPU. All the
//! functions and types have their C names.
//!
//! nvJitLink follows `RTC_LINK` as NVRTC does in `nvrtc-sys`. The driver and nvFatbin are opened at
//! first use unless `RTC_LINK=shared`, so a program starts on a machine with no GPU.
//!
//! The build scripts of direct dependents get `DEP_CUDA_LINK_LINKAGE` (the driver's),
//! `DEP_CUDA_LINK_NVJITLINK_LINKAGE`, `DEP_CUDA_LINK_NVFATBIN_LINKAGE` and, if a toolkit was found,
//! `DEP_CUDA_LINK_ROOT`, `DEP_CUDA_LINK_INCLUDE`, `DEP_CUDA_LINK_LIB_DIR` and
//! `DEP_CUDA_LINK_VERSION`.

use core::ffi::{c_char, c_int, c_uint, c_void};

pub use rtc_loader as loader;

#[cfg(feature = "nvfatbin")]
pub mod nvfatbin;
#[cfg(feature = "nvjitlink")]
pub mod nvjitlink;

#[allow(
    missing_docs,
    non_camel_case_types,
    non_snake_case,
    non_upper_case_globals
)]
mod types {
    include!("../bindings/driver_types.rs");
}
pub use types::*;

rtc_loader::sys_library! {
    Driver from "driver", unavailable: CUresult = CUresult::CUDA_ERROR_NOT_INITIALIZED;

    fn cuInit(flags: c_uint) -> CUresult;
    fn cuDriverGetVersion(version: *mut c_int) -> CUresult;
    fn cuGetErrorName(error: CUresult, name: *mut *const c_char) -> CUresult;
    fn cuGetErrorString(error: CUresult, text: *mut *const c_char) -> CUresult;
    fn cuDeviceGetCount(count: *mut c_int) -> CUresult;
    fn cuDeviceGet(device: *mut CUdevice, ordinal: c_int) -> CUresult;
    fn cuDeviceGetName(name: *mut c_char, size: c_int, device: CUdevice) -> CUresult;
    fn cuDeviceGetAttribute(value: *mut c_int, attribute: CUdevice_attribute, device: CUdevice) -> CUresult;
    fn cuDevicePrimaryCtxRetain(context: *mut CUcontext, device: CUdevice) -> CUresult;
    fn cuDevicePrimaryCtxRelease[cuDevicePrimaryCtxRelease_v2](device: CUdevice) -> CUresult;
    fn cuDevicePrimaryCtxGetState(device: CUdevice, flags: *mut c_uint, active: *mut c_int) -> CUresult;
    fn cuCtxGetCurrent(context: *mut CUcontext) -> CUresult;
    fn cuCtxGetDevice(device: *mut CUdevice) -> CUresult;
    fn cuCtxPushCurrent[cuCtxPushCurrent_v2](context: CUcontext) -> CUresult;
    fn cuCtxPopCurrent[cuCtxPopCurrent_v2](context: *mut CUcontext) -> CUresult;
    fn cuLinkCreate[cuLinkCreate_v2](
        count: c_uint,
        options: *mut CUjit_option,
        values: *mut *mut c_void,
        state: *mut CUlinkState,
    ) -> CUresult;
    fn cuLinkAddData[cuLinkAddData_v2](
        state: CUlinkState,
        kind: CUjitInputType,
        data: *mut c_void,
        size: usize,
        name: *const c_char,
        count: c_uint,
        options: *mut CUjit_option,
        values: *mut *mut c_void,
    ) -> CUresult;
    fn cuLinkAddFile[cuLinkAddFile_v2](
        state: CUlinkState,
        kind: CUjitInputType,
        path: *const c_char,
        count: c_uint,
        options: *mut CUjit_option,
        values: *mut *mut c_void,
    ) -> CUresult;
    fn cuLinkComplete(state: CUlinkState, cubin: *mut *mut c_void, size: *mut usize) -> CUresult;
    fn cuLinkDestroy(state: CUlinkState) -> CUresult;
}
