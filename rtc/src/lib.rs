//! Compiles GPU code at run time, through a safe layer that mirrors the C APIs one to one.
//!
//! | module and feature | library | needs a GPU |
//! | --- | --- | --- |
//! | `nvrtc` | NVRTC: CUDA C++ to PTX, cubin or LTO-IR | no |
//! | `nvvm` | libNVVM and libdevice: NVVM IR to PTX | no |
//! | `link` | the driver's JIT linker | yes |
//! | `nvjitlink` | nvJitLink: linking and LTO | no |
//! | `nvfatbin` | nvFatbin: several archs in one image | no |
//! | `opencl` | OpenCL programs | any OpenCL device |
//!
//! One method is one C call, or one pair that asks for a size and then the data. Search these docs
//! for a C function's name to find its method. There are no defaults, no cache and no retries: the
//! crate `gpu-rtc-compiler` adds those, with headers, parsed diagnostics and worker processes that
//! contain a crash in NVIDIA's code.
//!
//! `RTC_LINK` (`auto`, `static`, `shared` or `load`) decides at build time how the libraries are
//! reached, and [`loader`] describes how a toolkit is found.

// Each library uses its own part of the shared helpers.
#![cfg_attr(
    not(all(
        feature = "nvrtc",
        feature = "link",
        feature = "nvjitlink",
        feature = "opencl"
    )),
    allow(unused)
)]

mod call;
mod error;
mod exit;
mod input;
mod strings;
mod threads;

#[cfg(feature = "link")]
pub mod link;
#[cfg(feature = "nvfatbin")]
pub mod nvfatbin;
#[cfg(feature = "nvjitlink")]
pub mod nvjitlink;
#[cfg(feature = "nvrtc")]
pub mod nvrtc;
#[cfg(feature = "nvvm")]
pub mod nvvm;
#[cfg(feature = "opencl")]
pub mod opencl;

pub use error::{DeviceReport, Error, Result};
pub use input::InputKind;
pub use rtc_loader as loader;
pub use rtc_loader::{Linkage, Version};
