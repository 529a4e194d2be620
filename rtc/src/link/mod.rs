//! The CUDA driver's JIT linker. It needs a GPU, but no toolkit.
//!
//! ```no_run
//! use rtc::InputKind;
//! use rtc::link::{Driver, JitOptions, Linker};
//!
//! let options = JitOptions::new();
//! let mut linker = Linker::on_device(&Driver::new()?.device(0)?, &options)?;
//! linker.add_file(InputKind::Ptx, "caller.ptx", &options)?;
//! linker.add_file(InputKind::Ptx, "callee.ptx", &options)?;
//! let cubin = linker.complete()?;
//! # Ok::<(), rtc::Error>(())
//! ```

mod context;
mod driver;
mod linker;
mod option_arrays;
mod options;

/// The raw bindings.
pub use cuda_link_sys as sys;
pub use driver::{Device, Driver};
pub use linker::Linker;
pub use options::{CacheMode, JitOptions, Target};
