//! The records in a cubin's `.nv.info` and `.nv.compat` sections.
//!
//! A record starts with four bytes: its format, its id, and a 16-bit number. The number is the value
//! itself, or else the length of the value that follows. `cuobjdump -elf` prints each id's name.

use super::MOST_TABLE_BYTES;
use crate::error::Refusal;
use crate::number_at;

const FORMAT_NO_VALUE: u8 = 1;
const FORMAT_8_BITS: u8 = 2;
const FORMAT_16_BITS: u8 = 3;
const FORMAT_SIZED: u8 = 4;

pub(super) struct Attribute<'a> {
    pub(super) id: u8,
    pub(super) value: &'a [u8],
}

impl Attribute<'_> {
    /// The 32-bit word at `index` in the value.
    pub(super) fn word(&self, index: usize) -> Result<u32, Refusal> {
        Ok(number_at::<4>(self.value, index * 4)? as u32)
    }

    pub(super) fn extents(&self) -> Result<[u32; 3], Refusal> {
        Ok([self.word(0)?, self.word(1)?, self.word(2)?])
    }
}

pub(super) fn parse(section: &[u8]) -> Result<Vec<Attribute<'_>>, Refusal> {
    if section.len() > MOST_TABLE_BYTES {
        return Err(Refusal::TooManyFacts);
    }
    let overrun = || Refusal::damaged("an attribute runs past the end of its section");
    let mut attributes = Vec::new();
    let mut rest = section;
    while !rest.is_empty() {
        let (header, after_header) = rest.split_first_chunk::<4>().ok_or_else(overrun)?;
        let [format, id, low, high] = *header;
        rest = after_header;
        let value = match format {
            FORMAT_NO_VALUE => &[],
            FORMAT_8_BITS => &header[2..3],
            FORMAT_16_BITS => &header[2..4],
            FORMAT_SIZED => {
                let length = usize::from(u16::from_le_bytes([low, high]));
                rest.split_off(..length).ok_or_else(overrun)?
            }
            _ => return Err(Refusal::damaged("an attribute has no known format")),
        };
        attributes.push(Attribute { id, value });
    }
    Ok(attributes)
}
