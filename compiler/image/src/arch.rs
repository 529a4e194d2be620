//! The arch that an image is for, and the spellings of archs.

const LONGEST_SPELLING: usize = "compute_999.9a".len();

/// A GPU architecture: real (`sm_90`, machine code) or virtual (`compute_90`, PTX).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Arch {
    /// The 90 of `sm_90a`.
    pub number: u32,
    /// `a` for code that runs on this arch only, `f` for code that runs on its family.
    pub suffix: Option<char>,
    /// Whether it is a `compute_` arch.
    pub is_virtual: bool,
}

impl Arch {
    /// Reads `sm_90`, `sm_90a`, `sm_100f`, `compute_80`, `90` or `9.0`, in any letter case.
    pub fn parse(text: &str) -> Option<Self> {
        // A token of PTX can be as long as its image, and is copied below.
        if text.trim().len() > LONGEST_SPELLING {
            return None;
        }
        let lower = text.trim().to_ascii_lowercase();
        let (digits, suffix) = split_suffix(without_prefix(&lower));
        Some(Self {
            number: parse_number(digits)?,
            suffix,
            is_virtual: lower.starts_with("compute"),
        })
    }

    /// Whether machine code for this arch can be a part of a cubin for `target`.
    pub(crate) fn links_into(self, target: Self) -> bool {
        if self.suffix == Some('a') {
            return self == target;
        }
        self.number / 10 == target.number / 10 && self.number <= target.number
    }
}

fn without_prefix(text: &str) -> &str {
    for prefix in ["compute_", "compute", "sm_", "sm"] {
        if let Some(rest) = text.strip_prefix(prefix) {
            return rest;
        }
    }
    text
}

fn split_suffix(text: &str) -> (&str, Option<char>) {
    for suffix in ['a', 'f'] {
        if let Some(digits) = text.strip_suffix(suffix) {
            return (digits, Some(suffix));
        }
    }
    (text, None)
}

/// Reads `90` or `9.0` as 90.
fn parse_number(text: &str) -> Option<u32> {
    let digits = match text.split_once('.') {
        Some((major, minor)) if minor.len() == 1 => format!("{major}{minor}"),
        _ => text.to_owned(),
    };
    // `str::parse` alone would accept `+90` and `090`.
    if digits.starts_with(['+', '0']) {
        return None;
    }
    match digits.parse() {
        Ok(number @ 20..=9999) => Some(number),
        _ => None,
    }
}
