//! Just enough of C++'s lexing to tell directives and identifiers from comments and literals.

use std::borrow::Cow;

use memchr::memmem;

/// The delimiter of a raw string has at most 16 characters.
const LONGEST_DELIMITER: usize = 16;

/// The marks of several characters that the slicer must not take apart, the longest first. `>>` is
/// not one, since it may close two lists of template arguments.
const LONG_MARKS: [&str; 16] = [
    "<<<", "<<=", "<=>", "...", "::", "->", "<<", "<=", ">=", "==", "!=", "&&", "<%", "%>", "<:",
    ":>",
];

/// A token. Blanks and comments make none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token<'a> {
    /// A line break outside a comment or a raw string.
    Newline,
    /// An identifier or a keyword.
    Word(&'a str),
    /// A number, a character or a string.
    Literal,
    /// One character of punctuation. The digraph `%:` is a `#`.
    Mark(u8),
}

/// What an `#include` names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HeaderName {
    /// The text between the quotes or the angle brackets.
    pub name: String,
    /// Whether it is in quotes.
    pub is_quoted: bool,
}

/// Reads text whose splices are [already gone](super::splices).
#[derive(Clone, Debug)]
pub struct Lexer<'a> {
    text: &'a str,
    /// Where the last token began.
    start: usize,
    position: usize,
    is_unsure: bool,
}

impl<'a> Lexer<'a> {
    /// Starts before the first token of `text`.
    pub fn new(text: &'a str) -> Self {
        Self {
            text,
            start: 0,
            position: 0,
            is_unsure: false,
        }
    }

    /// Where the last token began.
    pub fn start(&self) -> usize {
        self.start
    }

    /// Where the last token ended.
    pub fn end(&self) -> usize {
        self.position
    }

    /// Makes the last token, which is a mark, take in the rest of one of the [`LONG_MARKS`].
    pub(crate) fn finish_mark(&mut self) {
        let text = &self.text[self.start..];
        // In `a<::b>` the `<:` is no digraph.
        if text.starts_with("<::") && !text.starts_with("<:::") && !text.starts_with("<::>") {
            return;
        }
        if let Some(mark) = LONG_MARKS.iter().find(|&mark| text.starts_with(mark)) {
            self.position = self.start + mark.len();
        }
    }

    /// Makes the last token take in the rest of its line.
    pub(crate) fn finish_line(&mut self) {
        self.position += self.rest_of_line().len();
    }

    /// The text of the last token.
    pub fn spelling(&self) -> &'a str {
        &self.text[self.start..self.position]
    }

    /// Whether it has passed a place where compilers may disagree on what is a comment.
    pub fn is_unsure(&self) -> bool {
        self.is_unsure
    }

    /// Whether `byte` follows the last token with nothing between.
    pub fn touches(&self, byte: u8) -> bool {
        self.rest().first() == Some(&byte)
    }

    /// The next token, unless the line ends first. The end of the line stays unread.
    pub fn next_on_line(&mut self) -> Option<Token<'a>> {
        self.skip_blanks();
        if self.touches(b'\n') {
            return None;
        }
        self.next()
    }

    /// Reads the next token if it is `mark`.
    pub fn accept(&mut self, mark: u8) -> bool {
        self.skip_blanks();
        self.touches(mark) && self.next().is_some()
    }

    /// Reads `"name"` or `<name>`, in which nothing is an escape or a comment.
    pub fn header_name(&mut self) -> Option<HeaderName> {
        self.skip_blanks();
        let (opening, rest) = self.rest().split_first()?;
        let closing = match opening {
            b'"' => b'"',
            b'<' => b'>',
            _ => return None,
        };
        let length = memchr::memchr2(closing, b'\n', rest)?;
        if rest[length] != closing {
            return None;
        }
        self.start = self.position;
        self.position += length + 2;
        Some(HeaderName {
            name: self.text[self.start + 1..self.position - 1].to_owned(),
            is_quoted: closing == b'"',
        })
    }

    fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.position..]
    }

    fn rest_of_line(&self) -> &'a [u8] {
        let rest = self.rest();
        &rest[..memchr::memchr(b'\n', rest).unwrap_or(rest.len())]
    }

    fn skip_blanks(&mut self) {
        loop {
            let rest = self.rest();
            self.position += match rest {
                [b' ' | b'\t' | b'\x0b' | b'\x0c' | b'\r', ..] => 1,
                [b'/', b'/', ..] => self.rest_of_line().len(),
                [b'/', b'*', body @ ..] => match memmem::find(body, b"*/") {
                    Some(length) => length + "/**/".len(),
                    None => rest.len(),
                },
                _ => return,
            };
        }
    }

    fn quoted_length(&mut self, quote: u8) -> usize {
        let rest = self.rest();
        let mut length = 1;
        loop {
            match rest[length..] {
                [] | [b'\n', ..] => break,
                [byte, ..] if byte == quote => return length + 1,
                [b'\\', escaped, ..] if escaped != b'\n' => length += 2,
                _ => length += 1,
            }
        }
        // A quote that is never closed is an apostrophe in prose, after `#error` or under `#if 0`.
        self.is_unsure |= memmem::find(&rest[..length], b"/*").is_some();
        length
    }

    fn number_length(&self) -> usize {
        let rest = self.rest();
        let mut length = 0;
        loop {
            match rest[length..] {
                [byte, ..] if is_in_word(byte) || byte == b'.' => length += 1,
                // An apostrophe between digits is a separator.
                [b'\'', digit, ..] if digit.is_ascii_alphanumeric() => length += 1,
                _ => return length,
            }
        }
    }

    fn word_or_raw_string(&mut self) -> Token<'a> {
        let bytes = self.rest().iter();
        self.position += bytes.take_while(|&&byte| is_in_word(byte)).count();
        let word = self.spelling();
        if matches!(word, "R" | "LR" | "uR" | "UR" | "u8R")
            && let Some(length) = self.raw_string_length()
        {
            self.position += length;
            return Token::Literal;
        }
        Token::Word(word)
    }

    fn raw_string_length(&self) -> Option<usize> {
        let rest = self.rest().strip_prefix(b"\"")?;
        let mut start = rest.iter().take(LONGEST_DELIMITER + 1);
        let delimiter = &rest[..start.position(|&byte| byte == b'(')?];
        let ending = [b")", delimiter, b"\""].concat();
        match memmem::find(rest, &ending) {
            Some(at) => Some(1 + at + ending.len()),
            None => Some(1 + rest.len()),
        }
    }
}

impl<'a> Iterator for Lexer<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        self.skip_blanks();
        self.start = self.position;
        let (token, length) = match *self.rest() {
            [] => return None,
            [quote @ (b'"' | b'\''), ..] => (Token::Literal, self.quoted_length(quote)),
            [b'0'..=b'9', ..] => (Token::Literal, self.number_length()),
            [byte, ..] if is_in_word(byte) => return Some(self.word_or_raw_string()),
            [b'%', b':', ..] => (Token::Mark(b'#'), 2),
            [b'\n', ..] => (Token::Newline, 1),
            [byte, ..] => (Token::Mark(byte), 1),
        };
        self.position += length;
        Some(token)
    }
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$' || !byte.is_ascii()
}

/// Code pasted from a web page has no-break spaces. Outside comments and literals they become plain
/// ones.
pub fn with_plain_spaces(text: Cow<'_, str>) -> Cow<'_, str> {
    const NO_BREAK_SPACE: char = '\u{a0}';
    if !text.contains(NO_BREAK_SPACE) {
        return text;
    }
    let mut lexer = Lexer::new(&text);
    let mut plain = String::new();
    let mut copied = 0;
    while let Some(token) = lexer.next() {
        let spelling = lexer.spelling();
        if matches!(token, Token::Word(_)) || spelling.starts_with(|c: char| c.is_ascii_digit()) {
            plain += &text[copied..lexer.start()];
            plain += &spelling.replace(NO_BREAK_SPACE, " ");
            copied = lexer.end();
        }
    }
    plain += &text[copied..];
    plain.into()
}
