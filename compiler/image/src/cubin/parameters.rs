//! A kernel's parameters, from the attributes in a cubin.

use super::attributes::Attribute;
use crate::KernelParameter;
use crate::error::Refusal;
use crate::number_at;

const EIATTR_KPARAM_INFO: u8 = 0x17;
/// The size of all the parameters together.
const EIATTR_CBANK_PARAM_SIZE: u8 = 0x19;
/// The form for a kernel with more than 4 KiB of parameters, which has more bits for the size.
const EIATTR_KPARAM_INFO_V2: u8 = 0x45;

const POSITION_FIELD: usize = 4;
const OFFSET_FIELD: usize = 6;
const SIZE_FIELD: usize = 8;
/// The first form keeps the size above this many bits of flags.
const SIZE_SHIFT: u32 = 18;
/// The offset of a texture, sampler or surface reference, which takes no room among the parameters.
const NO_OFFSET: u64 = 0xFFFF;

pub(super) fn parameters(attributes: &[Attribute<'_>]) -> Result<Vec<KernelParameter>, Refusal> {
    let mut numbered = Vec::new();
    let mut total_size = 0;
    for Attribute { id, value } in attributes {
        let size = match *id {
            EIATTR_KPARAM_INFO => number_at::<4>(value, SIZE_FIELD)? >> SIZE_SHIFT,
            EIATTR_KPARAM_INFO_V2 => number_at::<2>(value, SIZE_FIELD)?,
            EIATTR_CBANK_PARAM_SIZE => {
                total_size = number_at::<2>(value, 0)? as usize;
                continue;
            }
            _ => continue,
        };
        let offset = match number_at::<2>(value, OFFSET_FIELD)? {
            NO_OFFSET => None,
            offset => Some(offset as usize),
        };
        let position = number_at::<2>(value, POSITION_FIELD)? as usize;
        let size = size as usize;
        numbered.push((position, KernelParameter { offset, size }));
    }
    numbered.sort_by_key(|(position, _)| *position);

    let mut parameters = Vec::new();
    for (position, parameter) in numbered {
        if position != parameters.len() {
            return Err(Refusal::damaged("a parameter is missing or repeated"));
        }
        parameters.push(parameter);
    }
    check_layout(&parameters, total_size)?;
    Ok(parameters)
}

fn check_layout(parameters: &[KernelParameter], total_size: usize) -> Result<(), Refusal> {
    let mut end = 0;
    for parameter in parameters {
        let Some(offset) = parameter.offset else {
            continue;
        };
        if offset < end {
            return Err(Refusal::damaged("two parameters overlap"));
        }
        end = offset + parameter.size;
    }
    // A texture or a sampler reference can add padding at the end.
    let may_be_padded = parameters.iter().any(|each| each.offset.is_none());
    if end > total_size || (end < total_size && !may_be_padded) {
        return Err(Refusal::damaged(
            "the parameters do not add up to their recorded size",
        ));
    }
    Ok(())
}
