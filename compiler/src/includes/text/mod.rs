//! Characters, tokens and names.

pub(crate) mod code_page;
pub(crate) mod decode;
pub(crate) mod names;
