//! The work that needs bindgen, cc and pkg-config.

mod archives;
mod headers;
mod packages;

pub(crate) use archives::{fingerprint, fold};
pub(crate) use headers::bind;
pub use headers::committed_bindings;
pub(crate) use packages::pkg_config_folders;
