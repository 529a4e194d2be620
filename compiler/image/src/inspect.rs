//! The kernels and the variables of an image of any kind.

use std::collections::HashSet;

use encoding_rs::{Encoding, UTF_8};
use rtc::InputKind;

use crate::budget::Budget;
use crate::error::Refusal;
use crate::{Error, Kernel, Variable, cubin, fatbin, ptx, tile_ir};

/// The bytes that an ELF file needs to say which processor it is for.
const ELF_IDENTITY_BYTES: usize = 20;

/// Reads one kind of fact from a cubin, or from PTX.
type Reader<Fact> = fn(&[u8], &mut Budget) -> Result<Vec<Fact>, Refusal>;

/// The readers of one kind of fact.
pub(crate) struct Readers<Fact> {
    pub(crate) cubin: Reader<Fact>,
    pub(crate) ptx: Reader<Fact>,
}

/// The kernels of a cubin, a fatbin or PTX. The archs are in the fatbin's order, and the kernels of
/// each are sorted by symbol.
pub fn inspect(image: &[u8]) -> Result<Vec<Kernel>, Error> {
    let readers = Readers {
        cubin: cubin::kernels,
        ptx: ptx::kernels,
    };
    let mut kernels = read(image, &readers)?;
    // Two images for one arch can both hold the instantiation of a template.
    if InputKind::detect(image) == Some(InputKind::Fatbin) {
        let mut seen = HashSet::new();
        kernels.retain(|kernel| seen.insert((kernel.arch, kernel.symbol.clone())));
    }
    Ok(kernels)
}

/// The variables of a cubin, a fatbin or PTX, in the same order.
pub fn inspect_variables(image: &[u8]) -> Result<Vec<Variable>, Error> {
    let readers = Readers {
        cubin: cubin::variables,
        ptx: ptx::variables,
    };
    read(image, &readers)
}

fn read<Fact>(image: &[u8], readers: &Readers<Fact>) -> Result<Vec<Fact>, Error> {
    let budget = &mut Budget::default();
    // PowerShell saves text as UTF-16.
    if Encoding::for_bom(image).is_some() {
        let (text, _, _) = UTF_8.decode(image);
        let facts = (readers.ptx)(text.as_bytes(), budget);
        return facts.map_err(|refusal| refusal.into_error(InputKind::Ptx));
    }
    if image.starts_with(tile_ir::MAGIC) {
        return Err(Error::tells_nothing("Tile IR"));
    }
    let Some(kind) = InputKind::detect(image) else {
        return Err(unrecognised(image));
    };
    let facts = match kind {
        InputKind::Cubin => (readers.cubin)(image, budget),
        InputKind::Fatbin => fatbin::facts(image, readers, budget),
        InputKind::Ptx => (readers.ptx)(image, budget),
        // The two start with the same bytes.
        InputKind::LtoIr => return Err(Error::tells_nothing("LTO-IR or OptiX IR")),
        _ if image.len() < ELF_IDENTITY_BYTES => return Err(unrecognised(image)),
        _ => return Err(Error::tells_nothing(&kind.to_string())),
    };
    facts.map_err(|refusal| refusal.into_error(kind))
}

fn unrecognised(image: &[u8]) -> Error {
    if image.is_empty() {
        return Error::input("the image is empty");
    }
    Error::input("the image is not a cubin, a fatbin or PTX, or its start is cut short or damaged")
}
