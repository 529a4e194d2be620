#![doc = include_str!("../README.md")]

mod nvvm;

pub use nvvm::*;
pub use rtc_loader as loader;
