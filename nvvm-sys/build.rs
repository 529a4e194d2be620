//! Finds the CUDA toolkit, and runs bindgen over `nvvm.h`.

use rtc_build_support::libraries::NVVM;

fn main() {
    rtc_build_support::build(&[NVVM]);
}
