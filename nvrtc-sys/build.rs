//! Finds the CUDA toolkit, runs bindgen over `nvrtc.h`, and links NVRTC.

use rtc_build_support::libraries::NVRTC;

fn main() {
    rtc_build_support::build(&[NVRTC]);
}
