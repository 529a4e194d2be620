//! Checking a target against what the toolkit supports. The libraries' own errors do not name the
//! arch, and some end the process over it.

use rtc::Version;

use crate::job::{Libraries, Target};
use crate::{Arch, Emit, Error, ErrorKind, Result};

pub(crate) fn settle(target: &Target, libraries: &Libraries) -> Result<Target> {
    // A toolkit with only libNVVM has nothing to ask.
    let Ok(nvrtc) = libraries.nvrtc() else {
        return Ok(target.clone());
    };
    fit(target, &nvrtc.supported_archs()?, nvrtc.version()?)
}

fn fit(target: &Target, supported: &[u32], release: Version) -> Result<Target> {
    let mut target = target.clone();
    for arch in &mut target.archs {
        let suffix_exists = match arch.suffix {
            Some('a') => arch.number >= 90 && release >= Version::new(12, 0),
            Some(_) => arch.number >= 100 && release >= Version::new(12, 9),
            None => true,
        };
        if supported.contains(&arch.number) && suffix_exists {
            continue;
        }
        let older = supported
            .iter()
            .filter(|&&number| number < arch.number)
            .max();
        let Some(&older) = older.filter(|_| target.may_fall_back) else {
            let names: Vec<_> = supported
                .iter()
                .map(|&number| Arch::real(number).to_string())
                .collect();
            let message = format!(
                "CUDA {release} does not support {arch}. It supports {}. The suffix `a` needs sm_90 and \
                 CUDA 12.0; `f` needs sm_100 and CUDA 12.9.",
                names.join(", ")
            );
            return Err(Error::new(ErrorKind::Arch, message));
        };
        *arch = Arch::real(older).to_virtual();
        if target.emit == Emit::Cubin {
            target.emit = Emit::Ptx;
        }
    }
    target.archs.dedup();
    Ok(target)
}
