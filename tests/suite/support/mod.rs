//! What many tests need.

mod assertions;
mod commands;
mod compilers;
mod folder;
mod kernels;
#[cfg(target_os = "linux")]
mod linux;

pub use assertions::*;
pub use commands::*;
pub use compilers::*;
pub use folder::*;
pub use gpu_rtc_tests::*;
pub use kernels::*;
#[cfg(target_os = "linux")]
pub use linux::*;
