//! What many tests need.

// Some of it serves only the tests that run on Linux alone.
#![cfg_attr(not(target_os = "linux"), allow(dead_code))]

mod assertions;
mod commands;
mod compilers;
mod folder;
mod kernels;
#[cfg(target_os = "linux")]
mod linux;
mod traces;

pub use assertions::*;
pub use commands::*;
pub use compilers::*;
pub use folder::*;
pub use gpu_rtc_tests::*;
pub use kernels::*;
#[cfg(target_os = "linux")]
pub use linux::*;
pub use traces::*;
