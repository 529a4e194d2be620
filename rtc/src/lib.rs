//! Compiles GPU code at run time, through a safe layer that mirrors the C APIs one to one.
//!
//! | module and feature | library | needs a GPU |
//! | --- | --- | --- |
//! | `nvrtc` | NVRTC: CUDA C++ to PTX, cubin or LTO-IR | no |
//! | `nvvm` | libNVVM and libdevice: NVVM IR to PTX | no |
//! | `link` | the driver's JIT linker | yes |
//! | `nvjitlink` | nvJitLink: linking and LTO | no |
//! | `nvfatbin` | nvFatbin: several archs in one image | no |
//! | `nvptxcompiler` | nvPTXCompiler: PTX to a cubin, as ptxas does | no |
//! | `opencl` | OpenCL programs | any OpenCL device |
//!
//! One method is one C call, or one pair that asks for a size and then the data. Search these docs
//! for a C function's name to find its method. There are no defaults, no cache and no retries: the
//! crate `gpu-rtc-compiler` adds those, with headers, parsed diagnostics and worker processes that
//! contain a crash in NVIDIA's code.
//!
//! # How the libraries are found
//!
//! The build scripts of the `-sys` crates find the CUDA toolkit, run bindgen over its headers, and
//! link NVRTC, nvJitLink, nvFatbin and nvPTXCompiler statically if it has their archives. A program
//! holds only those that it calls. The other libraries are opened at first use. `RTC_LINK` (`auto`,
//! `static`, `shared` or `load`) changes that at build time, and [`loader`] describes the search.
//!
//! # What this crate does beyond the C calls
//!
//! Called as they are, the libraries can crash a program that has no `unsafe` of its own. Each of
//! these prevents one such crash, or one wrong result that is reported as a success.
//!
//! - **It compiles on a helper thread with a 256 MiB stack.** The compilers recurse as deeply as the
//!   source nests, which overflows a Rust thread's 2 MiB. Each calling thread gets its own helper,
//!   and waits for it.
//! - **It runs all links on one thread.** nvJitLink and the driver's linker keep state in
//!   thread-local storage, and corrupt memory or hang if a link changes threads.
//! - **With glibc, it registers an exit handler**, from a constructor that runs before `main`. The
//!   libraries' destructors would crash a call that is still running, so the handler waits for such
//!   calls. After five seconds it ends the process, with its status, and skips the remaining
//!   handlers. Once the handler has begun, calls return [`Error::Exiting`] and drops leak.
//! - **It checks inputs.** The libraries read past the end of an image that is cut short, and stop
//!   without a word at a NUL in text. See [`InputKind::check`].
//! - **It copies inputs**, because the libraries keep the pointers that they are given.
//! - **It turns an empty output into [`Error::EmptyOutput`]**, and a link that goes on after a
//!   refused input into [`Error::Finished`].
//!
//! # When a function is `unsafe`
//!
//! A function is `unsafe` if, and only if, it takes a raw handle, whose life this crate cannot know.
//! Every other way to break a C API's contract is ruled out by the types, or is an error.
//!
//! Code never makes a function `unsafe`, whether it is a source, IR, an image, an OpenCL binary or the
//! path of a library. Trust it as you would a program that you run. The libraries are not hardened
//! against damaged or hostile code, and no check can make them so. This crate refuses the damage that
//! it can see, and a method's `# Limits` name what can still crash its library. The worker processes
//! of `gpu-rtc-compiler` contain such crashes.
//!
//! # Calling C functions yourself
//!
//! Each type that owns a C handle lends it through `as_raw`, or through `with_raw` if the handle
//! must stay on one thread. The `sys` of each CUDA module has the functions by their C names, and
//! `link::sys` has the driver's for loading and launching too. For a library that was opened by its
//! path, call through its `functions()` instead. `sys::Library::symbol` looks up any other function,
//! and `sys::bindings` declares all that your toolkit's header does.
//!
//! # Errors
//!
//! Besides the errors that its own docs name, any method that calls a library can return
//! [`Error::Native`] with the library's status, or [`Error::Exiting`].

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
mod flow;
mod input;
mod library;
mod strings;
mod threads;

#[cfg(feature = "link")]
pub mod link;
#[cfg(feature = "nvfatbin")]
pub mod nvfatbin;
#[cfg(feature = "nvjitlink")]
pub mod nvjitlink;
#[cfg(feature = "nvptxcompiler")]
pub mod nvptxcompiler;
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
