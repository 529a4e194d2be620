//! Reads facts out of cubins, fatbins, PTX and IR, with one parser for each. It needs no toolkit.
//!
//! This crate serves `gpu-rtc-compiler`, which pins its exact version. It has no stable interface.
//!
//! NVIDIA documents only PTX. The layouts of cubins and fatbins were found by compiling known kernels,
//! and the tests compare what is read here with cuobjdump, with ptxas's log and with the driver.

#![forbid(unsafe_code)]

mod arch;
mod bitcode;
mod budget;
mod constants;
mod cubin;
mod data_layout;
mod demangle;
mod error;
mod fatbin;
mod inspect;
pub mod ir;
mod kernel;
mod link_input;
pub mod lto_ir;
mod ptx;
mod spills;
mod symbols;
pub mod tile_ir;
mod variable;

pub use arch::Arch;
pub use constants::constants;
pub use cubin::{initial_value, section};
pub use demangle::{demangle_all, plain_name};
pub use error::Error;
pub use inspect::{inspect, inspect_variables};
pub use kernel::{Kernel, KernelParameter};
pub use link_input::LinkInput;
pub use ptx::{
    EMPTY_KERNEL_MARK, Prototype, calls_through_pointers, differ_in_dynamic_shared, join,
    share_written_variable,
};
pub use spills::add_spills;
pub use symbols::{Symbols, marks_unsupported};
pub use variable::{Variable, VariableMemory};

use error::Refusal;

/// The little-endian number of `N` bytes at `offset` in a header or a record.
fn number_at<const N: usize>(bytes: &[u8], offset: usize) -> Result<u64, Refusal> {
    let Some(field) = bytes.get(offset..).and_then(<[u8]>::first_chunk::<N>) else {
        return Err(Refusal::damaged("a record ends before its last field"));
    };
    let mut number = [0; 8];
    number[..N].copy_from_slice(field);
    Ok(u64::from_le_bytes(number))
}
