//! Plumbing that knows nothing of compilers.

pub(crate) mod files;
pub(crate) mod seal;
