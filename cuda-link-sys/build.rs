//! Finds the CUDA toolkit, runs bindgen over `cuda.h`, `nvJitLink.h` and `nvFatbin.h`, and links
//! the last two.

use rtc_build_support::libraries::{DRIVER, NVFATBIN, NVJITLINK};

fn main() {
    let mut libraries = vec![DRIVER];
    if cfg!(feature = "nvjitlink") {
        libraries.push(NVJITLINK);
    }
    if cfg!(feature = "nvfatbin") {
        libraries.push(NVFATBIN);
    }
    rtc_build_support::build(&libraries);
}
