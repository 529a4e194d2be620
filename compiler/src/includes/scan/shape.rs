//! Where a source's includes end, and what it has outside any conditional.

use rtc_slicer::lexer::{HeaderName, Lexer, Token};
use rtc_slicer::splices::Joined;

#[derive(Debug, Default)]
pub(crate) struct Shape {
    /// The offset after the last include, or after the outermost conditional that holds it.
    pub(crate) prefix_end: usize,
    /// Whether the prefix has code, a pragma or a computed condition, which may depend on their lines.
    pub(crate) has_code_in_prefix: bool,
    /// Whether the text after the prefix could not be read by itself, with the right lines.
    pub(crate) is_indivisible: bool,
    pub(crate) unconditional_includes: Vec<HeaderName>,
    pub(crate) has_unconditional_launch: bool,
}

impl Shape {
    pub(crate) fn of(text: &str) -> Self {
        let joined = Joined::new(text);
        let mut lexer = Lexer::new(joined.text());
        let mut shape = Self::default();
        let mut depth = 0usize;
        let mut has_new_include = false;
        let mut has_code = false;
        let mut open_parentheses = 0usize;
        let mut previous = Token::Newline;
        while let Some(token) = lexer.next() {
            match token {
                Token::Newline if depth == 0 && has_new_include => {
                    has_new_include = false;
                    shape.prefix_end = joined.original_offset(lexer.end());
                    shape.has_code_in_prefix = has_code;
                }
                Token::Newline => {}
                Token::Mark(b'#') if previous == Token::Newline => {
                    match lexer.next_on_line() {
                        Some(Token::Word(keyword @ ("if" | "ifdef" | "ifndef"))) => {
                            depth += 1;
                            has_code |= keyword == "if";
                        }
                        Some(Token::Word("endif")) => depth = depth.saturating_sub(1),
                        Some(Token::Word("include" | "include_next" | "import" | "embed")) => {
                            has_new_include = true;
                            if let Some(header) = lexer.header_name()
                                && depth == 0
                            {
                                shape.unconditional_includes.push(header);
                            }
                        }
                        Some(Token::Word("line") | Token::Literal) => shape.is_indivisible = true,
                        Some(Token::Word("pragma" | "elif")) => has_code = true,
                        _ => {}
                    }
                    while lexer.next_on_line().is_some() {}
                }
                _ => {
                    has_code = true;
                    match token {
                        Token::Mark(b'(') => open_parentheses += 1,
                        Token::Mark(b')') => open_parentheses = open_parentheses.saturating_sub(1),
                        _ => {}
                    }
                    // A macro may drop its arguments.
                    shape.has_unconditional_launch |= depth == 0
                        && open_parentheses == 0
                        && previous != Token::Word("operator")
                        && joined.text()[lexer.start()..].starts_with("<<<");
                }
            }
            previous = token;
        }
        if has_new_include {
            shape.prefix_end = text.len();
            shape.has_code_in_prefix = has_code;
        }
        // Older dialects read these trigraphs as `#` and as a backslash.
        shape.is_indivisible |= lexer.is_unsure() || text.contains("??=") || text.contains("??/");
        shape
    }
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
