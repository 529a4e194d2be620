//! Compiles the file that it is given, or a small kernel, to a cubin.

use std::ffi::CString;
use std::ptr;

use nvrtc_sys::*;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // The C-named functions can only return a status; this says why a library is missing.
    library().map_err(|error| error.to_string())?;
    let source = match std::env::args_os().nth(1) {
        Some(path) => CString::new(std::fs::read(path)?)?,
        None => c"__global__ void clear(int* v) { *v = 0; }".to_owned(),
    };
    let options = [c"-arch=sm_80".as_ptr()];
    let (mut program, mut size) = (ptr::null_mut(), 0);
    // SAFETY: the strings end in NUL, and the program is live until it is destroyed.
    let statuses = unsafe {
        [
            nvrtcCreateProgram(&mut program, source.as_ptr(), ptr::null(), 0, ptr::null(), ptr::null()),
            nvrtcCompileProgram(program, 1, options.as_ptr()),
            nvrtcGetCUBINSize(program, &mut size),
            nvrtcDestroyProgram(&mut program),
        ]
    };
    assert!(statuses == [nvrtcResult::NVRTC_SUCCESS; 4] && size > 0, "{statuses:?}");
    println!("linkage {}, header {}, a cubin of {size} bytes", env!("LINKAGE"), env!("HAS_HEADER"));
    Ok(())
}
