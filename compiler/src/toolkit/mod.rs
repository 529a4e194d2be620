//! What this machine has to compile with, and for.

pub(crate) mod archs;
mod libraries;
pub(crate) mod setup;
