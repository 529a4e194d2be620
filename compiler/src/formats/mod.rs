//! From bytes to facts: images, IR, and what the compilers write.

mod bitcode;
pub(crate) mod constants;
pub(crate) mod facts;
pub(crate) mod ir;
pub(crate) mod listing;
pub(crate) mod log;
pub(crate) mod symbols;
pub(crate) mod tile_ir;
