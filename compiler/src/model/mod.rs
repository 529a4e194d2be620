//! The data that callers give and get. It holds no logic for compiling.

pub(crate) mod arch;
pub(crate) mod arch_list;
pub(crate) mod argument;
pub(crate) mod artifact;
pub(crate) mod diagnostic;
pub(crate) mod emit;
pub(crate) mod error;
pub(crate) mod facts;
pub(crate) mod finding;
pub mod limits;
pub(crate) mod mode;
pub(crate) mod not_cached;
pub(crate) mod output;
pub(crate) mod packing;
mod render;
pub mod signature;
pub(crate) mod sweep;
pub(crate) mod target;
pub(crate) mod timings;
pub(crate) mod variant;
pub(crate) mod write;
