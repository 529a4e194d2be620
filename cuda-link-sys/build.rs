//! Finds the CUDA toolkit, runs bindgen over `cuda.h` and the header of each further library, and
//! links those libraries.

use rtc_build_support::libraries::{DRIVER, NVFATBIN, NVJITLINK, NVPTXCOMPILER};

fn main() {
    let mut libraries = vec![DRIVER];
    if cfg!(feature = "nvjitlink") {
        libraries.push(NVJITLINK);
    }
    if cfg!(feature = "nvfatbin") {
        libraries.push(NVFATBIN);
    }
    if cfg!(feature = "nvptxcompiler") {
        libraries.push(NVPTXCOMPILER);
    }
    rtc_build_support::build(&libraries);
}
