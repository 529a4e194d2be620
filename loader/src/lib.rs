//! Finds a CUDA toolkit and opens its libraries, at build time and at run time alike.
//!
//! A [`Toolkit`] is one coherent set of libraries, headers and libdevice. If `CUDA_HOME`,
//! `CUDA_PATH` or `CUDA_ROOT` is set, [`Toolkit::find`] takes the toolkit in the first of them, and
//! it is an error if there is none. Otherwise it looks in these places:
//!
//! 1. The active conda environment or virtualenv.
//! 2. The toolkit seen when the program was built ([`Search::built_with`]).
//! 3. The toolkit of the `nvcc` on `PATH`.
//! 4. pkg-config, at build time.
//! 5. The system's usual places.
//! 6. The folder that [`install_command`] fills.
//! 7. Python's site-packages.
//! 8. The dynamic loader's own folders.
//!
//! It takes the first toolkit that is complete, and whose code the GPU's driver can load. Failing
//! that, it takes the one that comes closest.
//!
//! ```no_run
//! let toolkit = rtc_loader::Toolkit::find()?;
//! println!("{toolkit}");
//! # Ok::<(), rtc_loader::Error>(())
//! ```

mod build_info;
mod component;
mod driver;
mod error;
mod folders;
mod host;
mod install;
mod layout;
mod library;
mod parts;
mod places;
mod ranking;
mod search;
mod shared_object;
mod symbols;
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

// Only the other crates of this workspace use the hidden items, and they pin this one's version.
#[doc(hidden)]
pub use {
    install::{driver_mismatch, header_remedy, other_release_remedy},
    library::Table,
    search::BuildSearch,
    symbols::{LinkedSymbols, Symbols},
};
