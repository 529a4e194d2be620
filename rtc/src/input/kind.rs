//! Telling the kinds of input apart, and refusing those that NVIDIA's code would misread.

use std::fmt;

use super::lengths::{self, ARCHIVE_MAGIC, ELF_MAGIC, number_at};
use crate::{Error, Result};

const FATBIN_MAGIC: &[u8] = &0xBA55_ED50_u32.to_le_bytes();
const LTO_IR_MAGIC: &[u8] = &0x7F4E_43ED_u32.to_le_bytes();
/// LLVM bitcode, bare and in its wrapper.
const BITCODE_MAGICS: [&[u8]; 2] = [b"BC\xC0\xDE", b"\xDE\xC0\x17\x0B"];
/// A Windows object starts with its processor's number: x86-64 or Arm64.
const COFF_MAGICS: [&[u8]; 2] = [b"\x64\x86", b"\x64\xAA"];

const ELF_MACHINE_OFFSET: usize = 18;
const ELF_MACHINE_CUDA: u64 = 190;

/// What a linker's input is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum InputKind {
    /// Machine code for one arch.
    Cubin,
    /// PTX text, with or without a closing NUL.
    Ptx,
    /// IR for link-time optimisation.
    LtoIr,
    /// Images for several archs.
    Fatbin,
    /// A host object file with device code in it.
    Object,
    /// An archive of such objects.
    Library,
    /// An index file, for nvJitLink.
    Index,
    /// Whatever the contents say.
    Any,
}

impl InputKind {
    /// The kind that `bytes` begin as, if any.
    pub fn detect(bytes: &[u8]) -> Option<Self> {
        if bytes.starts_with(ELF_MAGIC) {
            match number_at::<2>(bytes, ELF_MACHINE_OFFSET) {
                Some(ELF_MACHINE_CUDA) => Some(Self::Cubin),
                _ => Some(Self::Object),
            }
        } else if starts_with_any(bytes, COFF_MAGICS) {
            Some(Self::Object)
        } else if bytes.starts_with(FATBIN_MAGIC) {
            Some(Self::Fatbin)
        } else if bytes.starts_with(LTO_IR_MAGIC) {
            Some(Self::LtoIr)
        } else if bytes.starts_with(ARCHIVE_MAGIC) {
            Some(Self::Library)
        } else if has_ptx_version(bytes) {
            Some(Self::Ptx)
        } else {
            None
        }
    }

    /// Checks that `bytes` are of this kind and as long as their own header says, and returns the
    /// kind, worked out if it was [`Any`](Self::Any). Every method that takes an input does this.
    ///
    /// # Errors
    ///
    /// [`Error::InvalidInput`], which calls the input `name`, if it is empty, of another kind, or cut
    /// short, or if it is PTX with a NUL inside.
    ///
    /// # Limits
    ///
    /// It does not find damage inside an image of the right length, which can still crash a linker.
    /// Nor does it stop a file from changing between the check and the library's own read.
    pub fn check(self, bytes: &[u8], name: &str) -> Result<Self> {
        let refusal = |problem| Error::invalid(format!("the input `{name}`"), problem);
        let kind = self.confirm(bytes).map_err(refusal)?;
        match kind.damage_in(bytes) {
            Some(problem) => Err(refusal(problem)),
            None => Ok(kind),
        }
    }

    /// The kind that `bytes` are, if `self` allows it, or else what is wrong with them.
    fn confirm(self, bytes: &[u8]) -> Result<Self, String> {
        if bytes.is_empty() {
            return Err("is empty".to_owned());
        }
        match (self, Self::detect(bytes)) {
            (Self::Index, _) => Ok(self),
            (Self::Any, Some(found)) => Ok(found),
            (_, Some(found)) if found == self => Ok(self),
            // libNVVM and early NVRTCs write LTO-IR as plain bitcode.
            (Self::LtoIr, None) if starts_with_any(bytes, BITCODE_MAGICS) => Ok(self),
            (Self::Any, None) => {
                Err("is not PTX, a cubin, LTO-IR, a fatbin, an object or a library".to_owned())
            }
            (_, Some(found)) => Err(format!("was given as {self} but is {found}")),
            (_, None) => Err(format!("is not {self}")),
        }
    }

    fn damage_in(self, bytes: &[u8]) -> Option<String> {
        if self == Self::Ptx {
            let text = before_nul(bytes);
            if bytes[text.len()..].iter().any(|&byte| byte != 0) {
                let offset = text.len();
                return Some(format!(
                    "has a NUL at byte {offset}, where C would stop reading"
                ));
            }
        }
        let is_whole = match self {
            Self::Cubin | Self::Object if bytes.starts_with(ELF_MAGIC) => {
                lengths::elf_is_whole(bytes)
            }
            Self::Fatbin => lengths::fatbin_is_whole(bytes),
            Self::Library => lengths::archive_is_whole(bytes),
            _ => true,
        };
        if is_whole {
            return None;
        }
        Some(format!(
            "is {self} that is cut short or damaged: its header describes more than its {} bytes. \
             Build or copy it again.",
            bytes.len()
        ))
    }
}

impl fmt::Display for InputKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Cubin => "a cubin",
            Self::Ptx => "PTX",
            Self::LtoIr => "LTO-IR",
            Self::Fatbin => "a fatbin",
            Self::Object => "a host object",
            Self::Library => "a library",
            Self::Index => "an index",
            Self::Any => "any input",
        })
    }
}

fn starts_with_any(bytes: &[u8], magics: [&[u8]; 2]) -> bool {
    magics.iter().any(|magic| bytes.starts_with(magic))
}

/// Whether the text has the directive `.version`, followed by white space.
fn has_ptx_version(bytes: &[u8]) -> bool {
    let mut words = before_nul(bytes).windows(".version ".len());
    words.any(|word| word.trim_ascii_end() == b".version")
}

fn before_nul(bytes: &[u8]) -> &[u8] {
    bytes.split(|&byte| byte == 0).next().unwrap_or_default()
}
