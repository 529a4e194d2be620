//! The names that nvcc's mode gives a program, as far as they can be read from this crate's headers.

use std::collections::HashSet;
use std::sync::LazyLock;

use rtc_slicer::lexer::{Lexer, Token};

use super::{header_set, host_headers};

/// The host compiler's preprocessor has this built in.
const COUNTER: &str = "__COUNTER__";

/// Whether one of the headers defines the macro `name`.
pub(crate) fn has_macro(name: &str) -> bool {
    static MACROS: LazyLock<HashSet<&str>> = LazyLock::new(|| {
        let mut names = HashSet::from([COUNTER]);
        for text in texts() {
            names.extend(host_headers::macros_in(text));
        }
        names
    });
    MACROS.contains(name)
}

/// Whether `word` is anywhere in the headers' code, so that they may declare it.
pub(crate) fn has_word(word: &str) -> bool {
    static WORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| {
        let mut words = HashSet::from([COUNTER]);
        for text in texts() {
            for token in Lexer::new(text) {
                if let Token::Word(word) = token {
                    words.insert(word);
                }
            }
        }
        words
    });
    WORDS.contains(word)
}

fn texts() -> impl Iterator<Item = &'static str> {
    let headers = header_set::all().into_values();
    headers.chain([host_headers::PRELUDE])
}
