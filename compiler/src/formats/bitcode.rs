//! Reading the triple and the data layout out of LLVM bitcode, and checking that it is whole.

const MAGIC: &[u8] = b"BC\xC0\xDE";
const WRAPPER: &[u8] = b"\xDE\xC0\x17\x0B";
const MODULE_BLOCK: u64 = 8;
const TRIPLE: u64 = 2;
const DATA_LAYOUT: u64 = 3;

#[derive(Debug, Default)]
pub(super) struct Header {
    pub(super) triple: Option<String>,
    pub(super) layout: Option<String>,
}

pub(super) fn is_bitcode(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC) || bytes.starts_with(WRAPPER)
}

/// `None` if a block runs past the end, or there is no module.
pub(super) fn header(mut bytes: &[u8]) -> Option<Header> {
    if bytes.starts_with(WRAPPER) {
        let mut wrapper = Bits { bytes, at: 64 };
        let (offset, size) = (wrapper.fixed(32)? as usize, wrapper.fixed(32)? as usize);
        bytes = bytes.get(offset..)?.get(..size)?;
    }
    let mut bits = Bits {
        bytes: bytes.strip_prefix(MAGIC)?,
        at: 0,
    };
    let mut header = None;
    while bits.fixed(2) == Some(1) {
        let (id, width, body) = bits.block()?;
        if id == MODULE_BLOCK {
            header = Some(module(body, width)?);
        }
    }
    header
}

/// Writers put both records, unabbreviated, before any abbreviated one.
fn module(mut bits: Bits<'_>, width: u32) -> Option<Header> {
    let mut header = Header::default();
    loop {
        match bits.fixed(width)? {
            1 => _ = bits.block()?,
            2 => bits.skip_abbreviation()?,
            3 => {
                let (code, length) = (bits.variable(6)?, bits.variable(6)?);
                let text = (0..length)
                    .map(|_| Some(char::from(bits.variable(6)? as u8)))
                    .collect::<Option<String>>()?;
                match code {
                    TRIPLE => header.triple = Some(text),
                    DATA_LAYOUT => header.layout = Some(text),
                    _ => {}
                }
            }
            _ => return Some(header),
        }
    }
}

struct Bits<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl<'a> Bits<'a> {
    fn fixed(&mut self, width: u32) -> Option<u64> {
        (0..width).try_fold(0, |value, bit| {
            let set = self.bytes.get(self.at / 8)? >> (self.at % 8) & 1;
            self.at += 1;
            Some(value | u64::from(set) << bit)
        })
    }

    /// A number in chunks whose top bit says that another follows.
    fn variable(&mut self, width: u32) -> Option<u64> {
        let more = 1 << (width - 1);
        let mut value = 0;
        for shift in (0..64).step_by(width as usize - 1) {
            let chunk = self.fixed(width)?;
            value |= (chunk & (more - 1)) << shift;
            if chunk & more == 0 {
                return Some(value);
            }
        }
        None
    }

    /// Steps over a block, and gives its id, the width of its codes, and its body.
    fn block(&mut self) -> Option<(u64, u32, Bits<'a>)> {
        let (id, width) = (
            self.variable(8)?,
            self.variable(4).filter(|width| (2..=32).contains(width))?,
        );
        self.at = self.at.next_multiple_of(32);
        let length = self.fixed(32)? as usize * 4;
        let bytes = self.bytes.get(self.at / 8..)?.get(..length)?;
        self.at += length * 8;
        Some((id, width as u32, Bits { bytes, at: 0 }))
    }

    fn skip_abbreviation(&mut self) -> Option<()> {
        for _ in 0..self.variable(5)? {
            if self.fixed(1)? == 1 {
                self.variable(8)?;
            } else if matches!(self.fixed(3)?, 1 | 2) {
                self.variable(5)?;
            }
        }
        Some(())
    }
}
