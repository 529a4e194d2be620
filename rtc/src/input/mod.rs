//! The inputs of the linkers and of libNVVM.

mod kind;
mod lengths;
mod owned;

pub use kind::InputKind;
pub(crate) use owned::{OwnedInput, check_file, read_file};
