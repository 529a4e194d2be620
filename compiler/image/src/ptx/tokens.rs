//! The tokens of PTX, without its comments.

use crate::error::Refusal;

#[derive(Clone, Copy)]
pub(super) struct Tokens<'a> {
    rest: &'a str,
}

impl<'a> Tokens<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        Self { rest: text }
    }

    /// The next directive, name, number, string or mark, or `None` at the end of the text.
    pub(super) fn next(&mut self) -> Result<Option<&'a str>, Refusal> {
        self.skip_space_and_comments()?;
        let length = match self.rest.as_bytes() {
            [] => return Ok(None),
            [b'"', ..] => string_length(self.rest)?,
            [first, ..] if first.is_ascii_digit() => 1 + run_length(&self.rest[1..], is_in_number),
            // A dot starts a token, because `.ptr.global` needs no space between its two directives.
            [first, ..] if is_in_name(*first) || *first == b'.' => {
                1 + run_length(&self.rest[1..], is_in_name)
            }
            [first, ..] if first.is_ascii_punctuation() => 1,
            _ => return Err(Refusal::damaged("it has bytes that are not PTX")),
        };
        let (token, rest) = self.rest.split_at(length);
        self.rest = rest;
        Ok(Some(token))
    }

    /// The next token, in a place where the text cannot end.
    pub(super) fn require(&mut self) -> Result<&'a str, Refusal> {
        self.next()?
            .ok_or_else(|| Refusal::damaged("the text ends inside a declaration"))
    }

    /// Moves past the next token if it is `wanted`, and tells whether it was.
    pub(super) fn accept(&mut self, wanted: &str) -> Result<bool, Refusal> {
        let mut ahead = *self;
        if ahead.next()? != Some(wanted) {
            return Ok(false);
        }
        *self = ahead;
        Ok(true)
    }

    pub(super) fn expect(&mut self, wanted: &str) -> Result<(), Refusal> {
        match self.require()? {
            token if token == wanted => Ok(()),
            token => Err(misplaced(token, &format!("`{wanted}`"))),
        }
    }

    /// The next token as an integer, which PTX writes as C does.
    pub(super) fn number(&mut self) -> Result<u32, Refusal> {
        let token = self.require()?;
        let literal = token.strip_suffix('U').unwrap_or(token);
        let parsed = match literal.as_bytes() {
            [b'0', b'x' | b'X', ..] => u32::from_str_radix(&literal[2..], 16),
            [b'0', b'b' | b'B', ..] => u32::from_str_radix(&literal[2..], 2),
            [b'0', ..] => u32::from_str_radix(literal, 8),
            _ => literal.parse(),
        };
        parsed.map_err(|_| misplaced(token, "a number"))
    }

    fn skip_space_and_comments(&mut self) -> Result<(), Refusal> {
        loop {
            self.rest = self.rest.trim_ascii_start();
            // The C preprocessor leaves lines that start with `#`, and ptxas passes over them.
            if self.rest.starts_with("//") || self.rest.starts_with('#') {
                let end = self.rest.find(['\n', '\r']).unwrap_or(self.rest.len());
                self.rest = &self.rest[end..];
            } else if let Some(comment) = self.rest.strip_prefix("/*") {
                let Some((_, after_comment)) = comment.split_once("*/") else {
                    return Err(Refusal::damaged("the text ends inside a comment"));
                };
                self.rest = after_comment;
            } else {
                return Ok(());
            }
        }
    }
}

pub(super) fn misplaced(token: &str, expected: &str) -> Refusal {
    Refusal::Damaged(format!("{token:?} stands where {expected} belongs"))
}

pub(super) fn is_name(token: &str) -> bool {
    token.bytes().all(is_in_name) && !token.starts_with(|c: char| c.is_ascii_digit())
}

fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'%')
}

fn is_in_number(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'.'
}

fn run_length(text: &str, belongs: fn(u8) -> bool) -> usize {
    text.bytes().take_while(|&byte| belongs(byte)).count()
}

/// The length of the string that `text` starts with, quotes included.
fn string_length(text: &str) -> Result<usize, Refusal> {
    let mut is_escaped = false;
    for (offset, byte) in text.bytes().enumerate().skip(1) {
        if byte == b'"' && !is_escaped {
            return Ok(offset + 1);
        }
        is_escaped = byte == b'\\' && !is_escaped;
    }
    Err(Refusal::damaged("the text ends inside a string"))
}
