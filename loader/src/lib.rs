//! Finds a CUDA toolkit and opens its libraries, at build time and at run time alike.
//!
//! A [`Toolkit`] is one coherent set of libraries, headers and libdevice. [`Toolkit::find`] takes
//! the first from these places:
//!
//! 1. `CUDA_HOME`, `CUDA_PATH` or `CUDA_ROOT`. The first one set decides: if it holds no toolkit,
//!    that is an error.
//! 2. The active conda environment or virtualenv.
//! 3. The toolkit seen when the program was built ([`Search::built_with`]).
//! 4. The toolkit of the `nvcc` on `PATH`.
//! 5. pkg-config, at build time.
//! 6. The system's usual places, then the folder that [`install_command`] fills.
//! 7. Python's site-packages.
//! 8. The dynamic loader's own folders.
//!
//! ```no_run
//! let toolkit = rtc_loader::Toolkit::find()?;
//! println!("{toolkit}");
//! # Ok::<(), rtc_loader::Error>(())
//! ```

mod build_info;
mod component;
mod error;
mod folders;
mod host;
mod install;
mod layout;
mod library;
mod macros;
mod places;
mod search;
mod shared_object;
#[cfg(test)]
mod tests;
mod toolkit;
mod version;

pub use build_info::{BuildInfo, Linkage};
pub use component::Component;
pub use error::{Attempt, Error};
pub use install::install_command;
pub use library::Library;
pub use search::Search;
pub use toolkit::Toolkit;
pub use version::Version;

#[doc(hidden)]
pub use {library::Table, shared_object::SharedObject};
