//! Questions about single words of a text. Each is answered at once if the text lacks the word.

use std::collections::BTreeSet;

use crate::util::contains;
use rtc_slicer::lexer::{HeaderName, Lexer, Token};
use rtc_slicer::splices::Joined;

/// The words that stand for the path of a source file.
pub(crate) const PATH_WORDS: [&str; 4] = [
    "__FILE__",
    "__BASE_FILE__",
    "__builtin_FILE",
    "source_location",
];

/// Whether `word` is in the text, other than in a comment or a literal.
pub(crate) fn mentions(text: &str, word: &str) -> bool {
    let joined = Joined::new(text);
    contains(joined.text(), word)
        && Lexer::new(joined.text()).any(|token| token == Token::Word(word))
}

/// Takes out of `names` each one that is a word of `text`.
pub(crate) fn remove_mentioned(names: &mut BTreeSet<&str>, text: &str) {
    if names.is_empty() {
        return;
    }
    let joined = Joined::new(text);
    for token in Lexer::new(joined.text()) {
        if let Token::Word(word) = token {
            names.remove(word);
        }
    }
}

/// What each `#define` of the macro `name` makes it: the name of a header, or else `None`.
pub(crate) fn header_definitions(text: &str, name: &str) -> Vec<Option<HeaderName>> {
    let joined = Joined::new(text);
    let mut definitions = Vec::new();
    if !contains(joined.text(), name) {
        return definitions;
    }
    let mut lexer = Lexer::new(joined.text());
    while let Some(token) = lexer.next() {
        if token == Token::Word("define") && lexer.next_on_line() == Some(Token::Word(name)) {
            definitions.push(lexer.header_name());
        }
    }
    definitions
}

/// Whether the path of a file may reach the image other than as a whole string, as it does in
/// `sizeof(__FILE__)`. A path that is only printed can be looked for in the image.
pub(crate) fn may_compute_with_path(text: &str) -> bool {
    let joined = Joined::new(text);
    if !PATH_WORDS.iter().any(|word| contains(joined.text(), word)) {
        return false;
    }
    let mut lexer = Lexer::new(joined.text());
    let mut previous = Token::Newline;
    // For each open parenthesis, whether it holds the arguments of a function that prints.
    let mut open_calls = Vec::new();
    while let Some(token) = lexer.next() {
        match token {
            Token::Mark(b'(') => {
                open_calls.push(matches!(previous, Token::Word(name) if prints(name)));
            }
            Token::Mark(b')') => _ = open_calls.pop(),
            Token::Word(word) if PATH_WORDS.contains(&word) => {
                let is_printed = open_calls.last() == Some(&true)
                    || joined.text()[..lexer.start()].trim_end().ends_with("<<");
                let is_whole = !lexer.accept(b'[') && !lexer.accept(b'+');
                if !(is_printed && is_whole) {
                    return true;
                }
            }
            _ => {}
        }
        previous = token;
    }
    false
}

fn prints(function: &str) -> bool {
    ["printf", "fprintf", "sprintf", "snprintf"].contains(&function)
        || function.starts_with("__assert")
}
