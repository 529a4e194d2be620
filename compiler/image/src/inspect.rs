//! The kernels of an image of any kind.

use encoding_rs::{Encoding, UTF_8};
use rtc::InputKind;

use crate::budget::Budget;
use crate::{Error, Kernel, cubin, fatbin, ptx, tile_ir};

/// The bytes that an ELF file needs to say which processor it is for.
const ELF_IDENTITY_BYTES: usize = 20;

/// The kernels of a cubin, a fatbin or PTX. The archs are in the fatbin's order, and the kernels of
/// each are sorted by symbol.
pub fn inspect(image: &[u8]) -> Result<Vec<Kernel>, Error> {
    let budget = &mut Budget::default();
    // PowerShell saves text as UTF-16.
    if Encoding::for_bom(image).is_some() {
        let (text, _, _) = UTF_8.decode(image);
        let kernels = ptx::kernels(text.as_bytes(), budget);
        return kernels.map_err(|refusal| refusal.into_error(InputKind::Ptx));
    }
    if image.starts_with(tile_ir::MAGIC) {
        return Err(Error::tells_nothing("Tile IR"));
    }
    let Some(kind) = InputKind::detect(image) else {
        return Err(unrecognised(image));
    };
    let kernels = match kind {
        InputKind::Cubin => cubin::kernels(image, budget),
        InputKind::Fatbin => fatbin::kernels(image, budget),
        InputKind::Ptx => ptx::kernels(image, budget),
        // The two start with the same bytes.
        InputKind::LtoIr => return Err(Error::tells_nothing("LTO-IR or OptiX IR")),
        _ if image.len() < ELF_IDENTITY_BYTES => return Err(unrecognised(image)),
        _ => return Err(Error::tells_nothing(&kind.to_string())),
    };
    kernels.map_err(|refusal| refusal.into_error(kind))
}

fn unrecognised(image: &[u8]) -> Error {
    if image.is_empty() {
        return Error::input("the image is empty");
    }
    Error::input("the image is not a cubin, a fatbin or PTX, or its start is cut short or damaged")
}
