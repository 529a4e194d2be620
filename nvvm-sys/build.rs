//! Finds libNVVM and binds it.

use rtc_build_support::{Component, NativeLibrary};

pub(crate) const NVVM: NativeLibrary = NativeLibrary {
    component: Component::Nvvm,
    stem: "nvvm",
    header: "nvvm.h",
    items: "nvvm.*",
    archives: &[],
};

fn main() {
    rtc_build_support::build(&[NVVM]);
}
