//! Words such as `__DATE__` that no text has, but that `##` could put together.
//!
//! A word counts if it can be cut into names that the user's texts have. Some libraries have `_` and every
//! letter as names, so a cut that needs both many single characters and a lone `_` does not count.

use std::collections::{BTreeSet, HashSet};

use rtc_slicer::lexer::{Lexer, Token};
use rtc_slicer::splices::Joined;

use super::scanner::CLOCK_MACROS;
use super::words::PATH_WORDS;
use crate::util::contains;

pub(crate) const PROBE_WORDS: [&str; 3] = ["__has_include", "__has_include_next", "__has_embed"];

/// How many names of one character a cut may have, if `_` is among them.
const MOST_SINGLES: usize = 2;

/// What some texts have that pasting could use.
#[derive(Debug, Default)]
pub(crate) struct Fragments {
    /// The names that are a part, but not the whole, of one of the words that matter.
    names: BTreeSet<&'static str>,
}

impl Fragments {
    pub(super) fn of(text: &str) -> Self {
        let joined = Joined::new(text);
        let mut fragments = Self::default();
        let mut seen = HashSet::new();
        for token in Lexer::new(joined.text()) {
            if let Token::Word(name) = token
                && seen.insert(name)
            {
                fragments.names.extend(as_part_of_word(name));
            }
        }
        fragments
    }

    pub(crate) fn extend(&mut self, other: &Self) {
        self.names.extend(&other.names);
    }

    pub(crate) fn make_any_of(&self, words: &[&str]) -> bool {
        words.iter().any(|word| self.complete(word, 0, false))
    }

    /// Whether names can make the `rest` of a word, whose start took this many `singles`.
    fn complete(&self, rest: &str, singles: usize, has_lone_underscore: bool) -> bool {
        if has_lone_underscore && singles > MOST_SINGLES {
            return false;
        }
        for &name in &self.names {
            let singles = singles + usize::from(name.len() == 1);
            if let Some(rest) = rest.strip_prefix(name)
                && self.complete(rest, singles, has_lone_underscore || name == "_")
            {
                return true;
            }
        }
        rest.is_empty()
    }
}

/// A line splice may stand within the operator.
pub(crate) fn may_have_operator(text: &str) -> bool {
    ["##", "%:%:", "#\\\n"]
        .iter()
        .any(|mark| contains(text, mark))
}

fn as_part_of_word(name: &str) -> Option<&'static str> {
    let words = CLOCK_MACROS.iter().chain(&PROBE_WORDS).chain(&PATH_WORDS);
    let mut part = None;
    for word in words {
        // The scanner deals with a word that is spelled out.
        if name == *word {
            return None;
        }
        if let Some(start) = word.find(name) {
            part = Some(&word[start..start + name.len()]);
        }
    }
    part
}
