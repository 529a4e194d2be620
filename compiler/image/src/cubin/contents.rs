//! The bytes of a cubin's sections and variables.

use object::{Object, ObjectSection, ObjectSymbol};

use super::open;

/// The contents of the section with this name, before any relocation.
pub fn section<'a>(cubin: &'a [u8], name: &str) -> Option<&'a [u8]> {
    open(cubin).ok()?.section_by_name(name)?.data().ok()
}

/// The first value of a variable of up to eight bytes, as a little-endian number.
pub fn initial_value(cubin: &[u8], symbol: &str) -> Option<u64> {
    let elf = open(cubin).ok()?;
    let variable = elf.symbol_by_name(symbol)?;
    let section = elf.section_by_index(variable.section_index()?).ok()?;
    // This section has the variables that start as zero, and takes no room in the file.
    if section.name().ok()? == ".nv.global" {
        return Some(0);
    }
    let start = usize::try_from(variable.address()).ok()?;
    let size = usize::try_from(variable.size()).ok()?;
    let bytes = section.data().ok()?.get(start..)?.get(..size)?;
    let mut number = [0; 8];
    number.get_mut(..size)?.copy_from_slice(bytes);
    Some(u64::from_le_bytes(number))
}
