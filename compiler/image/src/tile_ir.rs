//! Whether Tile IR has a kernel.
//!
//! Its sections are the same in every release, but the fields of a function are not. So only the
//! number of functions and the name of the first are read.

pub(crate) const MAGIC: &[u8] = b"\x7fTileIR\0";
const VERSION_BYTES: usize = 4;
const END_OF_SECTIONS: u8 = 0;
const STRINGS: u8 = 1;
const FUNCTIONS: u8 = 2;
/// The bit of a section's id which says that an alignment follows its length.
const IS_ALIGNED: u8 = 0x80;
/// The one function that NVRTC writes for a source with no tile kernel.
const PLACEHOLDER: &[u8] = b"__$dummy_kernel";

/// IR that cannot be read counts as having a kernel, so that none is ever dropped in silence.
pub fn has_kernel(ir: &[u8]) -> bool {
    is_empty(ir) != Some(true)
}

fn is_empty(ir: &[u8]) -> Option<bool> {
    let mut functions = Reader::new(section(ir, FUNCTIONS)?);
    match functions.number()? {
        0 => Some(true),
        1 => Some(string(section(ir, STRINGS)?, functions.number()?)? == PLACEHOLDER),
        _ => Some(false),
    }
}

fn section(ir: &[u8], wanted: u8) -> Option<&[u8]> {
    let mut reader = Reader::new(ir);
    if reader.take(MAGIC.len())? != MAGIC {
        return None;
    }
    reader.take(VERSION_BYTES)?;
    loop {
        let id = reader.take(1)?[0];
        if id == END_OF_SECTIONS {
            return None;
        }
        let length = reader.number()?;
        if id & IS_ALIGNED != 0 {
            let alignment = reader.number()?;
            reader.align(alignment)?;
        }
        let contents = reader.take(length)?;
        if id & !IS_ALIGNED == wanted {
            return Some(contents);
        }
    }
}

/// The table is a count, the offset of each string in four bytes, and then the text of them all.
fn string(table: &[u8], index: usize) -> Option<&[u8]> {
    let mut reader = Reader::new(table);
    let count = reader.number()?;
    reader.align(4)?;
    let (offsets, _) = reader.take(count.checked_mul(4)?)?.as_chunks::<4>();
    let text = &table[reader.position..];
    let start = u32::from_le_bytes(*offsets.get(index)?) as usize;
    match offsets.get(index + 1) {
        Some(&end) => text.get(start..u32::from_le_bytes(end) as usize),
        None => text.get(start..),
    }
}

struct Reader<'a> {
    bytes: &'a [u8],
    position: usize,
}

impl<'a> Reader<'a> {
    fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0 }
    }

    fn take(&mut self, length: usize) -> Option<&'a [u8]> {
        let end = self.position.checked_add(length)?;
        let taken = self.bytes.get(self.position..end)?;
        self.position = end;
        Some(taken)
    }

    fn align(&mut self, alignment: usize) -> Option<()> {
        self.position = self.position.checked_next_multiple_of(alignment)?;
        Some(())
    }

    /// Reads seven bits from each byte, the lowest first, until a byte's top bit is clear.
    fn number(&mut self) -> Option<usize> {
        let mut number = 0;
        for shift in [0, 7, 14, 21] {
            let byte = self.take(1)?[0];
            number |= usize::from(byte & 0x7f) << shift;
            if byte & 0x80 == 0 {
                return Some(number);
            }
        }
        None
    }
}
