//! GPU architectures and their spellings.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Error, ErrorKind};

/// A GPU architecture: real (`sm_90`, machine code) or virtual (`compute_90`, PTX).
///
/// It parses from `sm_90`, `sm_90a`, `sm_100f`, `compute_80`, `90` and `9.0`, in any letter case. A
/// bare number is a real arch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Arch {
    pub(crate) number: u32,
    /// `a` for code that runs on this arch only, `f` for code that runs on its family.
    pub(crate) suffix: Option<char>,
    pub(crate) is_virtual: bool,
}

impl Arch {
    pub(crate) fn real(number: u32) -> Self {
        Self {
            number,
            suffix: None,
            is_virtual: false,
        }
    }

    pub(crate) fn from_image(arch: rtc_image::Arch) -> Self {
        Self {
            number: arch.number,
            suffix: arch.suffix,
            is_virtual: arch.is_virtual,
        }
    }

    pub(crate) fn to_image(self) -> rtc_image::Arch {
        rtc_image::Arch {
            number: self.number,
            suffix: self.suffix,
            is_virtual: self.is_virtual,
        }
    }

    /// The 90 of `sm_90a`.
    pub fn number(self) -> u32 {
        self.number
    }

    /// Whether it is a `compute_` arch.
    pub fn is_virtual(self) -> bool {
        self.is_virtual
    }

    pub(crate) fn to_real(self) -> Self {
        Self {
            is_virtual: false,
            ..self
        }
    }

    pub(crate) fn to_virtual(self) -> Self {
        Self {
            is_virtual: true,
            ..self
        }
    }

    /// The arch with the suffix `a`, if it is new enough to have features of its own.
    pub(crate) fn to_specific(self) -> Self {
        if self.number < 90 {
            return self;
        }
        Self {
            suffix: Some('a'),
            ..self
        }
    }

    /// The `90a` of `sm_90a`.
    pub(crate) fn bare(self) -> String {
        match self.suffix {
            Some(suffix) => format!("{}{suffix}", self.number),
            None => self.number.to_string(),
        }
    }
}

impl FromStr for Arch {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let Some(arch) = rtc_image::Arch::parse(text) else {
            let message = format!(
                "{text:?} is not an arch. Write sm_90, sm_90a, compute_80, 90, 9.0 or native."
            );
            return Err(Error::new(ErrorKind::Arch, message));
        };
        Ok(Self::from_image(arch))
    }
}

impl fmt::Display for Arch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let prefix = if self.is_virtual { "compute" } else { "sm" };
        write!(f, "{prefix}_{}", self.bare())
    }
}

#[cfg(test)]
mod tests {
    use super::Arch;

    #[test]
    fn every_spelling_gives_the_canonical_one() {
        for (text, canonical) in [
            ("sm_90", "sm_90"),
            ("SM_90A", "sm_90a"),
            ("sm_100f", "sm_100f"),
            ("Compute_80", "compute_80"),
            ("90", "sm_90"),
            ("9.0", "sm_90"),
            ("12.0a", "sm_120a"),
            ("sm86", "sm_86"),
        ] {
            let arch: Arch = text.parse().unwrap();
            assert_eq!(arch.to_string(), canonical);
        }
    }

    #[test]
    fn other_text_is_not_an_arch() {
        for text in [
            "", "sm_8", "9", "sm_", "9.10", "+90", "sm_090", "sm_90b", "sm_90 -G", "hopper",
        ] {
            assert!(text.parse::<Arch>().is_err(), "{text}");
        }
    }
}
