//! Reading the triple and the data layout out of LLVM bitcode, and checking that it is whole.

const MAGIC: &[u8] = b"BC\xC0\xDE";
const WRAPPER_MAGIC: &[u8] = b"\xDE\xC0\x17\x0B";

/// The width in bits of an abbreviation id outside any block.
const TOP_LEVEL_ID_WIDTH: u32 = 2;

// The abbreviation ids that every block has.
const ENTER_SUBBLOCK: u64 = 1;
const DEFINE_ABBREV: u64 = 2;
const UNABBREV_RECORD: u64 = 3;

// The encodings of an abbreviation's operand that are followed by a width.
const ENCODING_FIXED: u64 = 1;
const ENCODING_VBR: u64 = 2;

const MODULE_BLOCK_ID: u64 = 8;
const MODULE_CODE_TRIPLE: u64 = 2;
const MODULE_CODE_DATALAYOUT: u64 = 3;

#[derive(Debug, Default)]
pub(crate) struct Header {
    pub(crate) triple: Option<String>,
    pub(crate) layout: Option<String>,
}

pub(crate) fn is_bitcode(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC) || bytes.starts_with(WRAPPER_MAGIC)
}

/// Returns `None` if a block runs past the end, or there is no module.
pub(crate) fn header(bytes: &[u8]) -> Option<Header> {
    let stream = strip_wrapper(bytes)?.strip_prefix(MAGIC)?;
    let mut reader = BitReader::new(stream);
    let mut header = None;
    while reader.read_fixed(TOP_LEVEL_ID_WIDTH) == Some(ENTER_SUBBLOCK) {
        let block = reader.read_block()?;
        if block.id == MODULE_BLOCK_ID {
            header = Some(read_module_header(&block)?);
        }
    }
    header
}

/// The bitcode inside the wrapper, or all of `bytes` if there is no wrapper.
fn strip_wrapper(bytes: &[u8]) -> Option<&[u8]> {
    let Some(fields) = bytes.strip_prefix(WRAPPER_MAGIC) else {
        return Some(bytes);
    };
    let mut reader = BitReader::new(fields);
    let _version = reader.read_fixed(32)?;
    let offset = reader.read_fixed(32)? as usize;
    let size = reader.read_fixed(32)? as usize;
    bytes.get(offset..)?.get(..size)
}

fn read_module_header(module: &Block<'_>) -> Option<Header> {
    let mut reader = BitReader::new(module.body);
    let mut header = Header::default();
    loop {
        match reader.read_fixed(module.abbreviation_id_width)? {
            ENTER_SUBBLOCK => {
                reader.read_block()?;
            }
            DEFINE_ABBREV => reader.skip_abbreviation()?,
            UNABBREV_RECORD => {
                let code = reader.read_vbr(6)?;
                let text = reader.read_operands_as_text()?;
                match code {
                    MODULE_CODE_TRIPLE => header.triple = Some(text),
                    MODULE_CODE_DATALAYOUT => header.layout = Some(text),
                    _ => {}
                }
            }
            // Writers put the triple and the data layout before any abbreviated record.
            _ => return Some(header),
        }
    }
}

struct Block<'a> {
    id: u64,
    abbreviation_id_width: u32,
    body: &'a [u8],
}

/// Reads a bitstream. Each method returns `None` if the stream is cut short or malformed.
struct BitReader<'a> {
    bytes: &'a [u8],
    bit_offset: usize,
}

impl<'a> BitReader<'a> {
    fn new(bytes: &'a [u8]) -> Self {
        Self {
            bytes,
            bit_offset: 0,
        }
    }

    fn read_fixed(&mut self, width: u32) -> Option<u64> {
        let mut value = 0;
        for shift in 0..width {
            let byte = self.bytes.get(self.bit_offset / 8)?;
            let bit = (byte >> (self.bit_offset % 8)) & 1;
            value |= u64::from(bit) << shift;
            self.bit_offset += 1;
        }
        Some(value)
    }

    /// Reads a variable bit rate number: chunks whose top bit says that another follows.
    fn read_vbr(&mut self, width: u32) -> Option<u64> {
        let continuation_bit = 1 << (width - 1);
        let mut value = 0;
        for shift in (0..64).step_by(width as usize - 1) {
            let chunk = self.read_fixed(width)?;
            value |= (chunk & (continuation_bit - 1)) << shift;
            if chunk & continuation_bit == 0 {
                return Some(value);
            }
        }
        None
    }

    /// Reads the operands of an unabbreviated record, as one character each.
    fn read_operands_as_text(&mut self) -> Option<String> {
        let operand_count = self.read_vbr(6)?;
        let mut text = String::new();
        for _ in 0..operand_count {
            let operand = self.read_vbr(6)?;
            text.push(char::from(operand as u8));
        }
        Some(text)
    }

    /// Reads a block's header and steps over its body.
    fn read_block(&mut self) -> Option<Block<'a>> {
        let id = self.read_vbr(8)?;
        let width = self.read_vbr(4)?;
        if !(2..=32).contains(&width) {
            return None;
        }
        self.bit_offset = self.bit_offset.next_multiple_of(32);
        let word_count = self.read_fixed(32)? as usize;
        let body = self
            .bytes
            .get(self.bit_offset / 8..)?
            .get(..word_count * 4)?;
        self.bit_offset += body.len() * 8;
        Some(Block {
            id,
            abbreviation_id_width: width as u32,
            body,
        })
    }

    fn skip_abbreviation(&mut self) -> Option<()> {
        let operand_count = self.read_vbr(5)?;
        for _ in 0..operand_count {
            let is_literal = self.read_fixed(1)? == 1;
            if is_literal {
                let _value = self.read_vbr(8)?;
                continue;
            }
            let encoding = self.read_fixed(3)?;
            if matches!(encoding, ENCODING_FIXED | ENCODING_VBR) {
                let _width = self.read_vbr(5)?;
            }
        }
        Some(())
    }
}
