//! Finds the linkers, binds them and links them.

use rtc_build_support::{Component, NativeLibrary};

pub(crate) const DRIVER: NativeLibrary = NativeLibrary {
    component: Component::Driver,
    stem: "driver",
    header: "cuda.h",
    items: "cuLink.*|cuInit|cuDriverGetVersion|cuGetError(Name|String)|CUjit_.*\
            |cuDeviceGet(Count|Name|Attribute)?|cuDevicePrimaryCtx(Retain|Release_v2|GetState)\
            |cuCtx(GetCurrent|GetDevice|PushCurrent_v2|PopCurrent_v2)|CU_COMPUTE_.*_TARGET_BASE",
    archives: &[],
};

pub(crate) const NVJITLINK: NativeLibrary = NativeLibrary {
    component: Component::NvJitLink,
    stem: "nvjitlink",
    header: "nvJitLink.h",
    items: "_*nvJitLink.*",
    archives: &["nvJitLink_static"],
};

pub(crate) const NVFATBIN: NativeLibrary = NativeLibrary {
    component: Component::NvFatbin,
    stem: "nvfatbin",
    header: "nvFatbin.h",
    items: "nvFatbin.*",
    archives: &[],
};

fn main() {
    let mut libraries = vec![DRIVER];
    for (feature, library) in [("NVJITLINK", NVJITLINK), ("NVFATBIN", NVFATBIN)] {
        if std::env::var_os(format!("CARGO_FEATURE_{feature}")).is_some() {
            libraries.push(library);
        }
    }
    rtc_build_support::build(&libraries);
}
