//! Characters, tokens and names.

pub(crate) mod code_page;
pub(crate) mod decode;
pub(crate) mod lexer;
pub(crate) mod names;
pub(crate) mod splices;
