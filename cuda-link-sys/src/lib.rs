#![doc = include_str!("../README.md")]

mod driver;

/// nvFatbin, which packs images for several archs into one, from CUDA 12.4 on.
#[cfg(feature = "nvfatbin")]
pub mod nvfatbin;

/// nvJitLink, the linker that needs no GPU, from CUDA 12.0 on.
///
/// CUDA 12 returns a general status for some faults that CUDA 13 has a code for.
#[cfg(feature = "nvjitlink")]
pub mod nvjitlink;

/// nvPTXCompiler, which is ptxas as a library. It exists only as a static archive.
#[cfg(feature = "nvptxcompiler")]
pub mod nvptxcompiler;

pub use driver::*;
pub use rtc_loader as loader;
