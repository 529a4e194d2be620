//! The includes that a source starts with, which are what a precompiled header holds.

use rtc_slicer::lexer::{Lexer, Token};
use rtc_slicer::splices::Joined;

/// The offset after the last include among the leading directives, outside any conditional.
pub(crate) fn end(text: &str) -> Option<usize> {
    let joined = Joined::new(text);
    let mut lexer = Lexer::new(joined.text());
    let mut end = None;
    let mut depth = 0;
    let mut has_new_include = false;
    while let Some(first) = lexer.next() {
        match first {
            Token::Newline if depth == 0 && has_new_include => {
                has_new_include = false;
                end = Some(joined.original_offset(lexer.end()));
            }
            Token::Newline => {}
            Token::Mark(b'#') => {
                match lexer.next_on_line() {
                    Some(Token::Word("if" | "ifdef" | "ifndef")) => depth += 1,
                    Some(Token::Word("endif")) => depth -= 1,
                    Some(Token::Word("include" | "include_next")) => {
                        has_new_include = true;
                        lexer.header_name();
                    }
                    // A precompiled header ends with a `#line` of its own, which would undo this.
                    Some(Token::Word("line") | Token::Literal) => return None,
                    _ => {}
                }
                while lexer.next_on_line().is_some() {}
            }
            _ => break,
        }
    }
    end
}

/// The lines of `prefix` without the comments and blanks around them, less those that this leaves
/// empty. Files that share their includes seldom share the comment above them.
pub(crate) fn directives(prefix: &str) -> Vec<&str> {
    if prefix.contains("\\\n") {
        return vec![prefix];
    }
    let mut lexer = Lexer::new(prefix);
    let mut lines = Vec::new();
    while let Some(first) = lexer.next() {
        if first == Token::Newline {
            continue;
        }
        let start = lexer.start();
        let mut end = lexer.end();
        while let Some(token) = lexer.next_on_line() {
            // `//` in a header's name starts no comment.
            if token == Token::Word("include") {
                lexer.header_name();
            }
            end = lexer.end();
        }
        lines.push(&prefix[start..end]);
    }
    lines
}
