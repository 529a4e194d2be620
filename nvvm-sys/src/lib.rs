//! Raw bindings to libNVVM, NVIDIA's compiler for NVVM IR, from CUDA 11.8 on.
//!
//! The functions and types have their C names. NVIDIA ships no static libNVVM, so it is opened at
//! first use unless `RTC_LINK=shared`.
//!
//! ```
//! let (mut major, mut minor) = (0, 0);
//! // SAFETY: both pointers are valid for writes.
//! let status = unsafe { nvvm_sys::nvvmVersion(&mut major, &mut minor) };
//! assert_eq!(status, nvvm_sys::nvvmResult::NVVM_SUCCESS, "{:?}", nvvm_sys::library().err());
//! ```
//!
//! The build scripts of direct dependents get `DEP_NVVM_LINKAGE` and, if a toolkit was found,
//! `DEP_NVVM_ROOT`, `DEP_NVVM_INCLUDE`, `DEP_NVVM_LIB_DIR`, `DEP_NVVM_VERSION` and
//! `DEP_NVVM_LIBDEVICE`.

use core::ffi::{c_char, c_int};

pub use rtc_loader as loader;

#[allow(
    missing_docs,
    non_camel_case_types,
    non_snake_case,
    non_upper_case_globals
)]
mod types {
    include!("../bindings/nvvm_types.rs");
}
pub use types::*;

rtc_loader::sys_library! {
    Nvvm from "nvvm", unavailable: nvvmResult = nvvmResult::NVVM_ERROR_PROGRAM_CREATION_FAILURE;

    fn nvvmVersion(major: *mut c_int, minor: *mut c_int) -> nvvmResult;
    fn nvvmGetErrorString(result: nvvmResult) -> *const c_char;
    fn nvvmIRVersion(major: *mut c_int, minor: *mut c_int, debug_major: *mut c_int, debug_minor: *mut c_int) -> nvvmResult;
    fn nvvmLLVMVersion(arch: *const c_char, major: *mut c_int) -> nvvmResult;
    fn nvvmCreateProgram(program: *mut nvvmProgram) -> nvvmResult;
    fn nvvmDestroyProgram(program: *mut nvvmProgram) -> nvvmResult;
    fn nvvmAddModuleToProgram(program: nvvmProgram, buffer: *const c_char, size: usize, name: *const c_char) -> nvvmResult;
    fn nvvmLazyAddModuleToProgram(program: nvvmProgram, buffer: *const c_char, size: usize, name: *const c_char) -> nvvmResult;
    fn nvvmCompileProgram(program: nvvmProgram, count: c_int, options: *mut *const c_char) -> nvvmResult;
    fn nvvmVerifyProgram(program: nvvmProgram, count: c_int, options: *mut *const c_char) -> nvvmResult;
    fn nvvmGetCompiledResultSize(program: nvvmProgram, size: *mut usize) -> nvvmResult;
    fn nvvmGetCompiledResult(program: nvvmProgram, buffer: *mut c_char) -> nvvmResult;
    fn nvvmGetProgramLogSize(program: nvvmProgram, size: *mut usize) -> nvvmResult;
    fn nvvmGetProgramLog(program: nvvmProgram, buffer: *mut c_char) -> nvvmResult;
}
