//! The words of a source line, from which a hint learns what an error's message leaves out.

use rtc_slicer::lexer::{Lexer, Token};

/// An identifier or a keyword.
pub(super) struct Word<'a> {
    pub(super) text: &'a str,
    /// Its offset in the line.
    pub(super) start: usize,
}

impl Word<'_> {
    pub(super) fn end(&self) -> usize {
        self.start + self.text.len()
    }
}

/// The words of `line` that are in no comment and no literal.
pub(super) fn words(line: &str) -> Vec<Word<'_>> {
    let mut words = Vec::new();
    let mut lexer = Lexer::new(line);
    while let Some(token) = lexer.next() {
        if let Token::Word(text) = token {
            let start = lexer.start();
            words.push(Word { text, start });
        }
    }
    words
}

pub(super) fn has_word(line: &str, word: &str) -> bool {
    line.contains(word) && Lexer::new(line).any(|token| token == Token::Word(word))
}
