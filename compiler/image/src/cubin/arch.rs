//! The arch that a cubin is for.

use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSection};

use super::attributes;
use crate::error::Refusal;
use crate::{Arch, number_at};

const ABI_VERSION_FIELD: usize = 8;
const FLAGS_FIELD: usize = 48;

/// CUDA 12.8 and 12.9 write this ABI from `sm_100` on, and CUDA 13 for every arch. It moved the arch's
/// number from the first byte of the flags to the second.
const NEW_ABI: u64 = 8;

/// The flags that mark the `a` of `sm_90a`.
const OLD_ABI_IS_SPECIFIC: u64 = 0x800;
const NEW_ABI_IS_SPECIFIC: u64 = 0x8;
/// CUDA 13 marks the `a` with this attribute in `.nv.compat`, and not with a flag.
const EICOMPAT_ATTR_CUDA_ACCELERATOR_TARGET: u8 = 0x09;

pub(super) fn arch(elf: &ElfFile64<'_, Endianness>) -> Result<Arch, Refusal> {
    let flags = number_at::<4>(elf.data(), FLAGS_FIELD)?;
    let is_new_abi = number_at::<1>(elf.data(), ABI_VERSION_FIELD)? >= NEW_ABI;
    let (number, specific_flag) = if is_new_abi {
        ((flags >> 8) & 0xFF, NEW_ABI_IS_SPECIFIC)
    } else {
        (flags & 0xFF, OLD_ABI_IS_SPECIFIC)
    };
    let Some(mut arch) = Arch::parse(&number.to_string()) else {
        return Err(Refusal::damaged("its header names no arch"));
    };
    if flags & specific_flag != 0 || has_specific_attribute(elf)? {
        arch.suffix = Some('a');
    } else if was_built_for_family(elf, arch)? {
        arch.suffix = Some('f');
    }
    Ok(arch)
}

fn has_specific_attribute(elf: &ElfFile64<'_, Endianness>) -> Result<bool, Refusal> {
    let Some(section) = elf.section_by_name(".nv.compat") else {
        return Ok(false);
    };
    for attribute in attributes::parse(section.data()?)? {
        if attribute.id == EICOMPAT_ATTR_CUDA_ACCELERATOR_TARGET {
            return Ok(attribute.value == [1]);
        }
    }
    Ok(false)
}

/// The `f` of `sm_100f` shows only in the options that each tool leaves in a note. A linker puts its own
/// note before those of its inputs, so the first `-arch` is the cubin's.
fn was_built_for_family(elf: &ElfFile64<'_, Endianness>, arch: Arch) -> Result<bool, Refusal> {
    let Some(section) = elf.section_by_name(".note.nv.tkinfo") else {
        return Ok(false);
    };
    let notes = section.data()?;
    let option = format!("-arch sm_{}", arch.number);
    let Some(start) = memchr::memmem::find(notes, option.as_bytes()) else {
        return Ok(false);
    };
    Ok(notes.get(start + option.len()) == Some(&b'f'))
}
