//! Taking the wanted kind of image from a compiled program.
//!
//! NVRTC puts `__global__` kernels in one image and tile kernels in another, and succeeds whichever
//! of them is taken.

use rtc::nvrtc::Compiled;
use rtc_image::{Symbols, tile_ir};

use crate::backends::pieces::with_nul;
use crate::formats::log::ignores_tile_code;
use crate::{Emit, Error, Result};

pub(super) fn image(compiled: &Compiled, kind: Emit) -> Result<Vec<u8>> {
    let image = match kind {
        Emit::TileIr => return whole_tile_ir(compiled),
        Emit::Ptx => compiled.ptx().map(with_nul),
        Emit::OptixIr => compiled.optix_ir(),
        Emit::LtoIr => match compiled.lto_ir() {
            Err(rtc::Error::Unsupported { .. }) => compiled.nvvm(),
            ir => ir,
        },
        _ => compiled.cubin(),
    };
    if has_tile_code(compiled) && is_empty(&image) {
        return Err(Error::input(format!(
            "the source has only tile code, so its {kind} would be empty. Ask for Tile IR, with \
             `emit(Emit::TileIr)` (`--emit tileir`)."
        )));
    }
    Ok(image?)
}

fn has_tile_code(compiled: &Compiled) -> bool {
    match compiled.tile_ir() {
        Ok(ir) => tile_ir::has_kernel(&ir),
        Err(_) => compiled.log().is_ok_and(|log| ignores_tile_code(&log)),
    }
}

fn is_empty(image: &rtc::Result<Vec<u8>>) -> bool {
    match image {
        Ok(image) => Symbols::of(image)
            .is_some_and(|symbols| symbols.kernels.is_empty() && symbols.strong.is_empty()),
        Err(error) => matches!(error, rtc::Error::EmptyOutput { .. }),
    }
}

fn whole_tile_ir(compiled: &Compiled) -> Result<Vec<u8>> {
    let ir = compiled.tile_ir()?;
    if !tile_ir::has_kernel(&ir) {
        return Err(Error::input(
            "the source has no `__tile_global__` kernel, so its Tile IR would be empty. A kernel \
             template needs `instantiate` (`--instantiate`), and a `__global__` kernel needs a \
             cubin or PTX.",
        ));
    }
    // With `-tile-only` there is no PTX.
    if let Ok(ptx) = compiled.ptx()
        && let Some(symbols) = Symbols::of(ptx.as_bytes())
        && let Some(kernel) = symbols.kernels.first()
    {
        return Err(Error::input(format!(
            "Tile IR cannot hold the `__global__` kernel {kernel}. Compile the source twice: to \
             Tile IR with the option -tile-only, and to a cubin with -simt-only."
        )));
    }
    Ok(ir)
}
