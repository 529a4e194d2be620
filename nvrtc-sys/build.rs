//! Finds NVRTC, binds it and links it.

use rtc_build_support::{Component, NativeLibrary};

pub(crate) const NVRTC: NativeLibrary = NativeLibrary {
    component: Component::Nvrtc,
    stem: "nvrtc",
    header: "nvrtc.h",
    items: "nvrtc.*|NVRTC_.*",
    archives: &["nvrtc_static", "nvrtc-builtins_static"],
};

fn main() {
    rtc_build_support::build(&[NVRTC]);
}
