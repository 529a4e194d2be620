//! Linker inputs, and the checks that keep NVIDIA's code from reading past their end.

use std::ffi::{CString, c_char, c_void};
use std::fmt;
use std::path::Path;

use crate::strings::c_string;
use crate::{Error, Result};

const ELF: &[u8] = b"\x7fELF";
const FATBIN: &[u8] = &0xBA55_ED50_u32.to_le_bytes();
const LTO_IR: &[u8] = &0x7F4E_43ED_u32.to_le_bytes();
const ARCHIVE: &[u8] = b"!<arch>\n";
const CUDA_MACHINE: u64 = 190;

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
        let is_version = |line: &[u8]| {
            line.windows(9)
                .any(|word| word.trim_ascii_end() == b".version")
        };
        Some(match bytes {
            _ if bytes.starts_with(ELF) && field::<2>(bytes, 18) == Some(CUDA_MACHINE) => {
                Self::Cubin
            }
            // Windows objects start with their processor's number: x86-64 or Arm64.
            [0x7f, b'E', b'L', b'F', ..] | [0x64, 0x86 | 0xaa, ..] => Self::Object,
            _ if bytes.starts_with(FATBIN) => Self::Fatbin,
            _ if bytes.starts_with(LTO_IR) => Self::LtoIr,
            _ if bytes.starts_with(ARCHIVE) => Self::Library,
            _ if bytes
                .split(|&byte| byte == 0)
                .next()
                .is_some_and(is_version) =>
            {
                Self::Ptx
            }
            _ => return None,
        })
    }

    /// Checks that `bytes` are of this kind and as long as their own header says, and returns the
    /// kind, worked out if it was [`Any`](Self::Any). Every method that takes an input does this.
    ///
    /// # Limits
    ///
    /// It does not find damage inside an image of the right length, which can still crash a linker.
    /// Nor does it stop a file from changing between the check and the library's own read.
    pub fn check(self, bytes: &[u8], name: &str) -> Result<Self> {
        let refuse = |problem: String| Err(Error::invalid(format!("the input `{name}`"), problem));
        if bytes.is_empty() {
            return refuse("is empty".into());
        }
        let kind = match (self, Self::detect(bytes)) {
            (Self::Index, _) => self,
            (Self::Any, Some(found)) => found,
            (_, Some(found)) if found == self => self,
            // libNVVM and early NVRTCs write LTO-IR as plain bitcode.
            (Self::LtoIr, None)
                if bytes.starts_with(b"BC\xC0\xDE") || bytes.starts_with(b"\xDE\xC0\x17\x0B") =>
            {
                self
            }
            (Self::Any, None) => {
                return refuse(
                    "is not PTX, a cubin, LTO-IR, a fatbin, an object or a library".into(),
                );
            }
            (_, Some(found)) => return refuse(format!("was given as {self} but is {found}")),
            (_, None) => return refuse(format!("is not {self}")),
        };
        let whole = match kind {
            Self::Cubin | Self::Object if bytes.starts_with(ELF) => elf_fits(bytes),
            Self::Fatbin => fatbin_fits(bytes),
            Self::Library => archive_fits(bytes),
            Self::Ptx => {
                let nul = bytes
                    .iter()
                    .position(|&byte| byte == 0)
                    .unwrap_or(bytes.len());
                if bytes[nul..].iter().any(|&byte| byte != 0) {
                    return refuse(format!(
                        "has a NUL at byte {nul}, where C would stop reading"
                    ));
                }
                Some(())
            }
            _ => Some(()),
        };
        match whole {
            Some(()) => Ok(kind),
            None => refuse(format!(
                "is {kind} that is cut short or damaged: its header describes more than its {} \
                 bytes. Build or copy it again.",
                bytes.len()
            )),
        }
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

/// A copy of an input that outlives the call: the libraries keep the pointers they are given, and
/// read text up to a NUL whatever its size.
#[derive(Debug)]
pub(crate) struct Kept {
    bytes: Vec<u8>,
    pub(crate) size: usize,
    name: CString,
}

impl Kept {
    pub(crate) fn new(bytes: &[u8], name: &str) -> Result<Self> {
        let name = c_string("the input's name", name)?;
        Ok(Self {
            bytes: [bytes, &[0]].concat(),
            size: bytes.len(),
            name,
        })
    }

    pub(crate) fn checked(kind: InputKind, bytes: &[u8], name: &str) -> Result<(InputKind, Self)> {
        let kind = kind.check(bytes, name)?;
        let mut kept = Self::new(bytes, name)?;
        // The size of PTX counts its NUL; for any other kind an extra byte would be damage.
        kept.size += usize::from(kind == InputKind::Ptx && bytes.last() != Some(&0));
        Ok((kind, kept))
    }

    pub(crate) fn data(&mut self) -> *mut c_void {
        self.bytes.as_mut_ptr().cast()
    }

    pub(crate) fn name(&self) -> *const c_char {
        self.name.as_ptr()
    }
}

/// Reads a file that is one: a pipe or a device might never end.
pub(crate) fn read_file(path: &Path) -> Result<Vec<u8>> {
    let read = || match std::fs::metadata(path)?.is_file() {
        true => std::fs::read(path),
        false => Err(std::io::Error::other("it is not a regular file")),
    };
    read().map_err(|source| Error::Read {
        path: path.to_owned(),
        source,
    })
}

/// The little-endian number of `N` bytes at `at`.
fn field<const N: usize>(bytes: &[u8], at: usize) -> Option<u64> {
    let mut number = [0; 8];
    number[..N].copy_from_slice(bytes.get(at..)?.get(..N)?);
    Some(u64::from_le_bytes(number))
}

fn part(bytes: &[u8], offset: u64, length: u64) -> Option<&[u8]> {
    bytes
        .get(usize::try_from(offset).ok()?..)?
        .get(..usize::try_from(length).ok()?)
}

fn elf_fits(bytes: &[u8]) -> Option<()> {
    const SECTION_HEADER: u64 = 64;
    const NO_BITS: u64 = 8;
    const CUDA_GLOBAL: u64 = 0x7000_0007;
    part(bytes, 0, 64)?;
    part(
        bytes,
        field::<8>(bytes, 32)?,
        field::<2>(bytes, 54)? * field::<2>(bytes, 56)?,
    )?;
    let table = field::<8>(bytes, 40)?;
    let count = match field::<2>(bytes, 60)? {
        // Too many for the header, so the first section holds the count.
        0 => field::<8>(part(bytes, table, SECTION_HEADER)?, 32)?,
        count => count,
    };
    for section in part(bytes, table, count.checked_mul(SECTION_HEADER)?)?.chunks(64) {
        // Some of CUDA's later types, shared memory for one, have a size but no bytes.
        let kind = field::<4>(section, 4)?;
        if kind != 0 && kind != NO_BITS {
            let size = if kind < CUDA_GLOBAL {
                field::<8>(section, 32)?
            } else {
                0
            };
            part(bytes, field::<8>(section, 24)?, size)?;
        }
    }
    Some(())
}

fn fatbin_fits(bytes: &[u8]) -> Option<()> {
    let mut entries = part(bytes, field::<2>(bytes, 6)?, field::<8>(bytes, 8)?)?;
    while !entries.is_empty() {
        let header = field::<4>(entries, 4).filter(|&size| size >= 16)?;
        let length = header.checked_add(field::<8>(entries, 8)?)?;
        entries = entries.get(usize::try_from(length).ok()?..)?;
    }
    Some(())
}

fn archive_fits(bytes: &[u8]) -> Option<()> {
    let mut members = &bytes[ARCHIVE.len()..];
    while !members.is_empty() {
        let size: u64 = str::from_utf8(members.get(48..58)?)
            .ok()?
            .trim_end()
            .parse()
            .ok()?;
        let member = part(members, 60, size)?;
        if member.starts_with(ELF) {
            elf_fits(member)?;
        }
        members = members
            .get(60 + member.len().next_multiple_of(2)..)
            .unwrap_or_default();
    }
    Some(())
}
