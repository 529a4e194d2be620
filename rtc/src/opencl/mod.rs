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
mod context;
mod functions;
mod platform;
mod program;

pub use binary::Binary;
pub use context::Context;
pub use platform::{Device, OpenCl, Platform};
pub use program::{Built, Program};
