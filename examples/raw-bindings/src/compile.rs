//! CUDA C++ to a relocatable cubin, with NVRTC.

use std::ffi::{CStr, CString};
use std::ptr;

use nvrtc_sys::*;

use crate::{Result, check};

pub fn relocatable(source: &CStr, arch: i32) -> Result<Vec<u8>> {
    let arch = CString::new(format!("-arch=sm_{arch}")).expect("a number has no NUL");
    let options = [arch.as_ptr(), c"-rdc=true".as_ptr()];
    let mut program = ptr::null_mut();
    let mut size = 0;
    // SAFETY: the strings end in NUL, the buffer has the size that NVRTC gave, and the program is
    // live until it is destroyed.
    unsafe {
        check!(nvrtcCreateProgram(
            &mut program,
            source.as_ptr(),
            ptr::null(),
            0,
            ptr::null(),
            ptr::null()
        ));
        check!(nvrtcCompileProgram(program, 2, options.as_ptr()));
        check!(nvrtcGetCUBINSize(program, &mut size));
        let mut cubin = vec![0u8; size];
        check!(nvrtcGetCUBIN(program, cubin.as_mut_ptr().cast()));
        check!(nvrtcDestroyProgram(&mut program));
        Ok(cubin)
    }
}
