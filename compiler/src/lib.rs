//! Compiles GPU code at run time, with no nvcc and no flags.
//!
//! ```
//! use rtc_compiler::{Compiler, Cuda};
//!
//! let source = "template <int N> __global__ void fill(int* v) { v[threadIdx.x] = N; }";
//! let request = Cuda::new("fill.cu", source).instantiate("fill<3>").arch("sm_80");
//! let output = Compiler::builder().no_cache().build()?.compile(&request)?;
//! assert_eq!(output.symbol("fill<3>")?, "_Z4fillILi3EEvPi");
//! assert!(output.image().starts_with(b"\x7fELF"));
//! # Ok::<(), rtc_compiler::Error>(())
//! ```
//!
//! A request ([`Cuda`], [`Nvvm`], [`Link`] or [`OpenCl`]) is plain data, and a [`Compiler`] turns it
//! into an [`Output`] or an [`Error`] with [`Diagnostic`]s. With no arch, the output is for this
//! machine's GPU; in cudarc, load it with `Ptx::from_binary(output.image().to_vec())`.
//!
//! - The toolkit's headers and the standard ones that device code uses need no include folder.
//! - Results are cached in memory and on disk. A hit is what a fresh compile would give.
//! - Compiles run in worker processes: on every core, and a crash in NVIDIA's code fails one request
//!   rather than your program. That needs no set-up on Linux, and [`init_workers`] elsewhere.
//! - [`Compiler::sweep`] compiles many variants of a kernel, and [`Compiler::submit`] gives a job that
//!   can be awaited or cancelled.
//! - A [`Bundle`] takes outputs to machines that have no toolkit, and a [`RemoteCache`] shares them
//!   across a fleet.
//! - [`Bindings`] are Rust types for a kernel's arguments, made from its [`signature`].
//! - In a `build.rs`, [`build::Kernels`] compiles a folder of `.cu` files.

#![deny(unsafe_code)]

mod backends;
mod bindings;
pub mod build;
mod cache;
mod formats;
#[doc(hidden)]
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod includes;
mod model;
mod pipeline;
mod request;
mod toolkit;
mod util;
mod workers;

pub use bindings::Bindings;
pub use cache::bundle::{Bundle, BundleEntry};
pub use model::arch::Arch;
pub use model::arch_list::check_arch_list;
pub use model::argument::Argument;
pub use model::diagnostic::{Diagnostic, Severity};
pub use model::emit::Emit;
pub use model::error::{Error, ErrorKind, Result};
pub use model::facts::{KernelFacts, VariableFacts, inspect, inspect_variables};
pub use model::limits;
pub use model::mode::Mode;
pub use model::output::Output;
pub use model::signature;
pub use model::sweep::Sweep;
pub use model::timings::Timings;
pub use model::variant::Variant;
pub use model::write::write_whole;
pub use pipeline::builder::CompilerBuilder;
pub use pipeline::compiler::{Compiler, Stats};
pub use pipeline::submit::JobHandle;
pub use request::{Cuda, Dialect, Link, Nvvm, OpenCl, Request};
/// The thin layer beneath this crate.
pub use rtc;
pub use rtc_image::{KernelParameter, VariableMemory};
pub use rtc_store::disk::CacheUsage;
pub use rtc_store::remote::{RemoteCache, RemoteCacheStatus};
pub use workers::init_workers;
