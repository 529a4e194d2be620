//! What a link would take from a fatbin.

use super::{Image, KIND_CUBIN, KIND_PTX, OPTIONS_FIELD, for_each_image};
use crate::{Arch, Symbols, cubin, number_at};

const ARCH_FIELD: usize = 28;
const KIND_LTO_IR: u64 = 0x8;
/// The PTX that `nvFatbinAddReloc` keeps for a later link.
const KIND_RELOCATABLE_PTX: u64 = 0x40;

/// The entries of a fatbin, as a link for one arch sees them.
#[derive(Debug, Default)]
pub struct FatbinForLink {
    /// The arch of each entry, such as `sm_80`, `compute_80` or `lto_80`.
    pub archs: Vec<String>,
    /// The symbols of the cubin that suits the link best or, if none does, of the PTX.
    pub code: Option<Symbols>,
    /// The options of the LTO-IR that suits the link best.
    pub lto_options: Option<String>,
    /// Whether the fatbin is damaged or has an entry that only the linker can read.
    pub has_unknown: bool,
}

/// The greater of two entries is the one that a linker prefers.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
struct Rank {
    is_cubin: bool,
    number: u32,
    has_same_suffix: bool,
}

impl FatbinForLink {
    /// Reads `fatbin` for a link whose arch is `target`.
    pub fn read(fatbin: &[u8], target: Arch) -> Self {
        let mut found = Self::default();
        let mut code_rank = None;
        let mut lto_number = None;
        let result = for_each_image(fatbin, |image| {
            let number = number_at::<4>(image.header, ARCH_FIELD)? as u32;
            found.archs.extend(arch_name(&image, number));
            let rank = rank(&image, number, target);
            if rank > code_rank {
                code_rank = rank;
                found.code = Symbols::of(image.bytes);
                found.has_unknown |= found.code.is_none();
            }
            if image.kind == KIND_LTO_IR && number <= target.number && Some(number) > lto_number {
                lto_number = Some(number);
                found.lto_options = Some(options_of(image.header).unwrap_or_default());
            }
            found.has_unknown |= image.kind == KIND_RELOCATABLE_PTX;
            Ok(())
        });
        found.has_unknown |= result.is_err();
        found
    }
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
