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

    /// The 90 of `sm_90a`.
    pub fn number(self) -> u32 {
        self.number
    }

    /// Whether it is a `compute_` arch.
    pub fn is_virtual(self) -> bool {
        self.is_virtual
    }

    pub(crate) fn to_virtual(self) -> Self {
        Self {
            is_virtual: true,
            ..self
        }
    }

    /// The `90a` of `sm_90a`.
    pub(crate) fn bare(self) -> String {
        format!("{}{}", self.number, String::from_iter(self.suffix))
    }
}

impl FromStr for Arch {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let lower = text.trim().to_ascii_lowercase();
        let virtual_tail = lower.strip_prefix("compute");
        let tail = virtual_tail.or(lower.strip_prefix("sm"));
        let tail = tail.map_or(&*lower, |tail| tail.strip_prefix('_').unwrap_or(tail));
        let (digits, suffix) = match tail.strip_suffix(['a', 'f']) {
            Some(digits) => (digits, tail.chars().last()),
            None => (tail, None),
        };
        let digits = match digits.split_once('.') {
            Some((major, minor)) if minor.len() == 1 => format!("{major}{minor}"),
            _ => digits.to_owned(),
        };
        let plain = digits.bytes().all(|byte| byte.is_ascii_digit()) && !digits.starts_with('0');
        match digits.parse() {
            Ok(number @ 20..=9999) if plain => Ok(Self {
                number,
                suffix,
                is_virtual: virtual_tail.is_some(),
            }),
            _ => Err(Error::new(
                ErrorKind::Arch,
                format!(
                    "{text:?} is not an arch. Write sm_90, sm_90a, compute_80, 90, 9.0 or native."
                ),
            )),
        }
    }
}

impl fmt::Display for Arch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}_{}",
            if self.is_virtual { "compute" } else { "sm" },
            self.bare()
        )
    }
}

#[cfg(test)]
mod tests {
    use super::Arch;

    #[test]
    fn every_spelling_gives_the_canonical_one() {
        let cases = "sm_90=sm_90 SM_90A=sm_90a sm_100f=sm_100f Compute_80=compute_80 90=sm_90 9.0=sm_90 12.0a=sm_120a sm86=sm_86";
        for case in cases.split(' ') {
            let (text, canonical) = case.split_once('=').unwrap();
            assert_eq!(text.parse::<Arch>().unwrap().to_string(), canonical);
        }
        for text in [
            "", "sm_8", "9", "sm_", "9.10", "+90", "sm_090", "sm_90b", "sm_90 -G", "hopper",
        ] {
            assert!(text.parse::<Arch>().is_err(), "{text}");
        }
    }
}
