//! From bytes to facts: images, IR, and what the compilers write.

pub(crate) mod bitcode;
pub(crate) mod log;
pub(crate) mod symbols;
