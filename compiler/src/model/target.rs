//! What a request is to be compiled into.

use serde::{Deserialize, Serialize};

use crate::{Arch, Emit};

/// The archs and the kind of image, with `native` and the defaults resolved.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Target {
    pub(crate) archs: Vec<Arch>,
    pub(crate) emit: Emit,
    /// The archs are this machine's, and older PTX will do for one that the toolkit does not know.
    pub(crate) may_fall_back: bool,
    /// Whether the image is LTO-IR, or a fatbin of it.
    pub(crate) lto: bool,
    pub(crate) relocatable: bool,
    /// nvFatbin's options. Any other image has none, so that flags for a fatbin leave its key as it is.
    pub(crate) fatbin_options: Vec<String>,
}

impl Target {
    /// What is made for one arch: the whole output, or an entry of the fatbin.
    pub(crate) fn piece_for(&self, arch: Arch) -> Emit {
        match self.emit {
            Emit::Fatbin if self.lto => Emit::LtoIr,
            Emit::Fatbin if arch.is_virtual => Emit::Ptx,
            Emit::Fatbin => Emit::Cubin,
            emit => emit,
        }
    }

    pub(crate) fn has_piece(&self, kind: Emit) -> bool {
        self.archs.iter().any(|&arch| self.piece_for(arch) == kind)
    }
}

/// A target in terms that need no toolkit. Bundles store this.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct PortableTarget {
    /// `native` is resolved, but `all` and `all-major` stay words.
    pub(crate) archs: Vec<String>,
    pub(crate) emit: Emit,
}

/// The typed options that every CUDA library has in some spelling.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Tuning {
    pub(crate) fast_math: bool,
    pub(crate) line_info: bool,
    pub(crate) debug: bool,
    pub(crate) max_registers: Option<u32>,
}
