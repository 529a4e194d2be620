#![doc = include_str!("../README.md")]

mod nvrtc;

pub use nvrtc::*;
pub use rtc_loader as loader;
