//! Characters, tokens and names.

pub(crate) mod decode;
pub(crate) mod names;
