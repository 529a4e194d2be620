//! The data that callers give and get. It holds no logic for compiling.

pub(crate) mod arch;
pub(crate) mod emit;
pub(crate) mod error;
pub mod limits;
pub(crate) mod output;
pub(crate) mod request;
