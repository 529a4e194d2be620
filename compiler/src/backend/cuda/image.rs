//! Taking the wanted kind of image from a compiled program.

use rtc::nvrtc::Compiled;

use crate::Emit;
use crate::backend::pieces::with_nul;

pub(super) fn image(compiled: &Compiled, kind: Emit) -> rtc::Result<Vec<u8>> {
    match kind {
        Emit::Ptx => compiled.ptx().map(with_nul),
        Emit::OptixIr => compiled.optix_ir(),
        Emit::LtoIr => match compiled.lto_ir() {
            Err(rtc::Error::Unsupported { .. }) => compiled.nvvm(),
            ir => ir,
        },
        _ => compiled.cubin(),
    }
}
