//! Checking a target against what the toolkit supports. The libraries' own errors do not name the
//! arch, and some end the process over it.

use rtc::Version;

use super::libraries::Libraries;
use crate::model::target::Target;
use crate::{Arch, Emit, Error, ErrorKind, Result};

const FIRST_WITH_TILE_KERNELS: Version = Version::new(13, 3);

/// `target`, with older PTX in place of a native arch that is newer than the toolkit.
pub(crate) fn supported_target(target: &Target, libraries: &Libraries) -> Result<Target> {
    let mut target = target.clone();
    // A toolkit with only libNVVM has nothing to ask.
    let Ok(nvrtc) = libraries.nvrtc() else {
        return Ok(target);
    };
    let supported = nvrtc.supported_archs()?;
    let release = nvrtc.version()?;
    if target.emit == Emit::TileIr && release < FIRST_WITH_TILE_KERNELS {
        let message = format!(
            "Tile IR needs CUDA {FIRST_WITH_TILE_KERNELS} or later, and this toolkit is CUDA {release}"
        );
        return Err(Error::new(ErrorKind::Unavailable, message));
    }
    for arch in &mut target.archs {
        if supported.contains(&arch.number) && has_suffix(*arch, release) {
            continue;
        }
        let older = supported.iter().filter(|&&number| number < arch.number);
        match older.max() {
            Some(&older) if target.may_fall_back => *arch = Arch::real(older).to_virtual(),
            _ => return Err(unsupported(*arch, &supported, release)),
        }
        if target.emit == Emit::Cubin {
            target.emit = Emit::Ptx;
        }
    }
    target.archs.dedup();
    Ok(target)
}

fn has_suffix(arch: Arch, release: Version) -> bool {
    match arch.suffix {
        Some('a') => arch.number >= 90 && release >= Version::new(12, 0),
        Some(_) => arch.number >= 100 && release >= Version::new(12, 9),
        None => true,
    }
}

fn unsupported(arch: Arch, supported: &[u32], release: Version) -> Error {
    let mut names = Vec::new();
    for &number in supported {
        names.push(Arch::real(number).to_string());
    }
    let message = format!(
        "CUDA {release} does not support {arch}. It supports {}. The suffix `a` needs sm_90 and \
         CUDA 12.0; `f` needs sm_100 and CUDA 12.9.",
        names.join(", ")
    );
    Error::new(ErrorKind::Arch, message)
}
