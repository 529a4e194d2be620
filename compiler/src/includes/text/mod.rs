//! Characters, tokens and names.

pub(crate) mod code_page;
pub(crate) mod decode;
pub(crate) mod names;

pub(crate) use rtc_slicer::{lexer, splices};
