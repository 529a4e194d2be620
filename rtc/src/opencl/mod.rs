//! OpenCL programs, through the system's ICD loader, which is opened at first use.
//!
//! ```no_run
//! use rtc::opencl::{Context, OpenCl, Program};
//!
//! let devices = OpenCl::new()?.platforms()?[0].devices()?;
//! let context = Context::new(&devices)?;
//! let source = "__kernel void zero(__global int* v) { v[get_global_id(0)] = 0; }";
//! let built = Program::from_sources(&context, &[source])?.build(&[], "")?;
//! assert_eq!(built.kernel_names()?, ["zero"]);
//! let again = Program::from_binaries(&context, &[], &built.binaries()?)?.build(&[], "")?;
//! # Ok::<(), rtc::Error>(())
//! ```
//!
//! Everything here is `Send` and `Sync`: OpenCL makes these calls thread-safe, and a program is
//! built only once, by its owner.

mod binary;
mod built;
mod constants;
mod context;
mod device;
mod functions;
mod icd_loader;
mod platform;
mod program;
mod query;

pub use binary::Binary;
pub use built::Built;
pub use context::Context;
pub use device::Device;
pub use icd_loader::OpenCl;
pub use platform::Platform;
pub use program::Program;
