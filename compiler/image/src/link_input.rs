//! What a link would take from one of its inputs.

use object::read::archive::ArchiveFile;
use object::{Object, ObjectSection};
use rtc::InputKind;

use crate::fatbin::{self, Image, KIND_CUBIN, KIND_PTX, OPTIONS_FIELD};
use crate::{Arch, Symbols, cubin, lto_ir, number_at};

const ARCH_FIELD: usize = 28;
const KIND_LTO_IR: u64 = 0x8;
/// The PTX that `nvFatbinAddReloc` keeps for a later link.
const KIND_RELOCATABLE_PTX: u64 = 0x40;

/// Where a host object has its relocatable device code. The second is the name on Windows.
const SECTIONS: [&str; 2] = ["__nv_relfatbin", ".nvFatBi"];

/// An input, as a link for one arch sees it.
#[derive(Debug, Default)]
pub struct LinkInput {
    /// The arch of each of a fatbin's entries, such as `sm_80`, `compute_80` or `lto_80`.
    pub archs: Vec<String>,
    /// Whether it has a cubin or PTX that suits the link.
    pub has_code: bool,
    /// The symbols of that code, if all of it goes into the link.
    pub symbols: Option<Symbols>,
    /// The options of each piece of LTO-IR that suits the link.
    pub lto_options: Vec<String>,
    /// Whether one of its fatbins has only LTO-IR for the link.
    pub needs_lto: bool,
    /// Whether it has no single list of symbols. It is then a library, has several fatbins, is damaged,
    /// or has PTX from `nvFatbinAddReloc`.
    pub is_opaque: bool,
}

/// The greater of two entries is the one that a linker prefers.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct Rank {
    is_cubin: bool,
    number: u32,
    has_same_suffix: bool,
}

impl LinkInput {
    /// Reads `bytes` for a link whose arch is `target`.
    pub fn read(bytes: &[u8], target: Arch) -> Self {
        let mut input = Self::default();
        match InputKind::detect(bytes) {
            Some(InputKind::LtoIr) => {
                input.needs_lto = true;
                input.lto_options.push(lto_ir::options(bytes).to_owned());
            }
            Some(kind @ (InputKind::Fatbin | InputKind::Object | InputKind::Library)) => {
                let fatbins = Self::fatbins(bytes);
                input.is_opaque = kind == InputKind::Library || fatbins.len() != 1;
                for fatbin in fatbins {
                    input.add_fatbin(fatbin, target);
                }
            }
            _ => {
                input.has_code = true;
                input.symbols = Symbols::of(bytes);
            }
        }
        if input.is_opaque {
            input.symbols = None;
        }
        input
    }

    /// Each fatbin in `bytes`, which are a library, a host object or fatbins.
    pub fn fatbins(bytes: &[u8]) -> Vec<&[u8]> {
        Vec::from_iter(sections_of(bytes).into_iter().flat_map(fatbin::split))
    }

    /// Whether `bytes`, or a member of them, have several fatbins, as an object from `ld -r` does.
    pub fn is_merged(bytes: &[u8]) -> bool {
        let mut sections = sections_of(bytes).into_iter();
        sections.any(|section| fatbin::split(section).len() > 1)
    }

    fn add_fatbin(&mut self, bytes: &[u8], target: Arch) {
        let mut code_rank = None;
        let mut lto_number = None;
        let mut lto_options = None;
        let result = fatbin::for_each_image(bytes, |image| {
            let number = number_at::<4>(image.header, ARCH_FIELD)? as u32;
            self.archs.extend(arch_name(&image, number));
            let rank = rank(&image, number, target);
            if rank > code_rank {
                code_rank = rank;
                self.has_code = true;
                self.symbols = Symbols::of(image.bytes);
            }
            if image.kind == KIND_LTO_IR && number <= target.number && Some(number) > lto_number {
                lto_number = Some(number);
                lto_options = Some(options_of(image.header).unwrap_or_default());
            }
            self.is_opaque |= image.kind == KIND_RELOCATABLE_PTX;
            Ok(())
        });
        self.needs_lto |= code_rank.is_none() && lto_options.is_some();
        self.lto_options.extend(lto_options);
        self.is_opaque |= result.is_err();
    }
}

/// The relocatable device code of each object in `input`. A section holds one fatbin or several.
fn sections_of(input: &[u8]) -> Vec<&[u8]> {
    match InputKind::detect(input) {
        Some(InputKind::Fatbin) => vec![input],
        Some(InputKind::Object) => Vec::from_iter(section_of(input)),
        Some(InputKind::Library) => {
            let mut sections = Vec::new();
            if let Ok(archive) = ArchiveFile::parse(input) {
                for member in archive.members().map_while(Result::ok) {
                    sections.extend(section_of(member.data(input).unwrap_or_default()));
                }
            }
            sections
        }
        _ => Vec::new(),
    }
}

fn section_of(object: &[u8]) -> Option<&[u8]> {
    let file = object::File::parse(object).ok()?;
    let section = SECTIONS
        .iter()
        .find_map(|name| file.section_by_name(name))?;
    section.data().ok()
}

fn arch_name(image: &Image<'_>, number: u32) -> Option<String> {
    match image.kind {
        KIND_CUBIN => {
            let suffix = cubin::arch_of(image.bytes).and_then(|arch| arch.suffix);
            Some(format!("sm_{number}{}", String::from_iter(suffix)))
        }
        KIND_PTX => Some(format!("compute_{number}")),
        KIND_LTO_IR => Some(format!("lto_{number}")),
        _ => None,
    }
}

/// `None` unless the image is a cubin or PTX that suits `target`.
fn rank(image: &Image<'_>, number: u32, target: Arch) -> Option<Rank> {
    let mut rank = Rank {
        is_cubin: image.kind == KIND_CUBIN,
        number,
        has_same_suffix: false,
    };
    let suits = match image.kind {
        KIND_CUBIN => {
            let arch = cubin::arch_of(image.bytes)?;
            rank.has_same_suffix = arch.suffix == target.suffix;
            arch.links_into(target)
        }
        KIND_PTX => number <= target.number,
        _ => false,
    };
    suits.then_some(rank)
}

fn options_of(header: &[u8]) -> Option<String> {
    let field = number_at::<4>(header, OPTIONS_FIELD).ok()? as usize;
    if field == 0 {
        return None;
    }
    let start = number_at::<4>(header, field).ok()? as usize;
    let length = number_at::<4>(header, field + 4).ok()? as usize;
    let text = header.get(start..)?.get(..length)?;
    Some(String::from_utf8_lossy(text).replace('\0', ""))
}
