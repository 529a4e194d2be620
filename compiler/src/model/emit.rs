//! The kinds of image that a request can produce.

use std::fmt;

use serde::{Deserialize, Serialize};

/// The kind of image that a request produces.
// Cache entries hold each variant's position, so add new ones at the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Emit {
    /// Text that the driver compiles when it is loaded. The default for a `compute_` arch.
    Ptx,
    /// Machine code for one arch. The default for an `sm_` arch.
    Cubin,
    /// IR for a [`Link`](crate::Link) with link-time optimisation.
    LtoIr,
    /// IR for OptiX.
    OptixIr,
    /// An image for each arch, from which the driver picks. The default for several archs.
    Fatbin,
    /// One device's OpenCL program binary.
    OpenClBinary,
    /// The bytecode of `__tile_global__` kernels, from CUDA 13.3 on. Its extension is `tilebc`.
    TileIr,
}

impl Emit {
    /// The usual extension for a file of this kind, without its dot.
    pub fn extension(self) -> &'static str {
        match self {
            Self::Ptx => "ptx",
            Self::Cubin => "cubin",
            Self::LtoIr => "ltoir",
            Self::OptixIr => "optixir",
            Self::Fatbin => "fatbin",
            Self::OpenClBinary => "clbin",
            Self::TileIr => "tilebc",
        }
    }
}

impl fmt::Display for Emit {
    /// The [`extension`](Self::extension).
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.extension())
    }
}
