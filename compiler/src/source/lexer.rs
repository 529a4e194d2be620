//! Just enough of C++'s lexing to tell directives and identifiers from comments and literals.

use std::ops::Range;
use std::sync::Arc;

use memchr::memmem;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Token<'a> {
    Newline,
    Word(&'a str),
    /// A number, a character or a string.
    Literal,
    Mark(u8),
}

/// Reads text whose line splices are already gone.
#[derive(Clone)]
pub(super) struct Lexer<'a> {
    text: &'a str,
    pub(super) at: usize,
    /// Where the last token began.
    pub(super) start: usize,
    /// Set where compilers may disagree on what is a comment.
    pub(super) unsure: bool,
}

fn in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$' || !byte.is_ascii()
}

impl<'a> Lexer<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        Self {
            text,
            at: 0,
            start: 0,
            unsure: false,
        }
    }

    /// Whether `byte` follows the last token with nothing between.
    pub(super) fn touches(&self, byte: u8) -> bool {
        self.rest().first() == Some(&byte)
    }

    /// The text of the last token.
    pub(super) fn spelling(&self) -> &'a str {
        &self.text[self.start..self.at]
    }

    fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }

    fn line_length(&self) -> usize {
        memchr::memchr(b'\n', self.rest()).unwrap_or(self.rest().len())
    }

    fn skip_blanks(&mut self) {
        loop {
            let rest = self.rest();
            self.at += match rest {
                [b' ' | b'\t' | b'\x0b' | b'\x0c' | b'\r', ..] => 1,
                [b'/', b'/', ..] => self.line_length(),
                [b'/', b'*', body @ ..] => {
                    memmem::find(body, b"*/").map_or(rest.len(), |end| end + 4)
                }
                _ => return,
            };
        }
    }

    /// The next byte that is not a blank or in a comment.
    pub(super) fn peek(&mut self) -> &'a [u8] {
        self.skip_blanks();
        self.rest()
    }

    /// Reads `"name"` or `<name>`, in which nothing is an escape or a comment.
    pub(super) fn header_name(&mut self) -> Option<(&'a str, bool, Range<usize>)> {
        let quoted = match self.peek().first()? {
            b'"' => true,
            b'<' => false,
            _ => return None,
        };
        let end = if quoted { b'"' } else { b'>' };
        let length = memchr::memchr2(end, b'\n', &self.rest()[1..])
            .filter(|&at| self.rest()[1 + at] == end)?;
        let span = self.at..self.at + length + 2;
        self.at = span.end;
        Some((&self.text[span.start + 1..span.end - 1], quoted, span))
    }

    fn quoted(&mut self, quote: u8) -> Token<'a> {
        let (rest, mut at) = (self.rest(), 1);
        while let Some(&byte) = rest.get(at).filter(|&&byte| byte != b'\n') {
            if byte == quote {
                self.at += at + 1;
                return Token::Literal;
            }
            at += if byte == b'\\' && rest.get(at + 1) != Some(&b'\n') {
                2
            } else {
                1
            };
        }
        // An apostrophe in prose, after `#error` or under `#if 0`.
        let line = &rest[..self.line_length()];
        self.unsure |= memmem::find(line, b"/*").is_some();
        self.at += line.len();
        Token::Literal
    }

    fn raw_string(&mut self) -> Option<Token<'a>> {
        let rest = &self.rest()[1..];
        let open = rest.iter().take(17).position(|&byte| byte == b'(')?;
        let end = [b")", &rest[..open], b"\""].concat();
        self.at += 1 + memmem::find(rest, &end).map_or(rest.len(), |at| at + end.len());
        Some(Token::Literal)
    }
}

impl<'a> Iterator for Lexer<'a> {
    type Item = Token<'a>;

    fn next(&mut self) -> Option<Token<'a>> {
        let rest = self.peek();
        self.start = self.at;
        Some(match *rest.first()? {
            quote @ (b'"' | b'\'') => self.quoted(quote),
            b'0'..=b'9' => {
                // An apostrophe between digits is a separator.
                let in_number = |at: &usize| {
                    in_word(rest[*at])
                        || rest[*at] == b'.'
                        || (rest[*at] == b'\''
                            && rest.get(at + 1).is_some_and(u8::is_ascii_alphanumeric))
                };
                self.at += (0..rest.len()).take_while(in_number).count();
                Token::Literal
            }
            byte if in_word(byte) => {
                self.at += rest.iter().take_while(|&&byte| in_word(byte)).count();
                let word = &self.text[self.start..self.at];
                let is_raw = self.rest().starts_with(b"\"")
                    && matches!(word, "R" | "LR" | "uR" | "UR" | "u8R");
                is_raw
                    .then(|| self.raw_string())
                    .flatten()
                    .unwrap_or(Token::Word(word))
            }
            b'%' if rest.starts_with(b"%:") => {
                self.at += 2;
                Token::Mark(b'#')
            }
            byte => {
                self.at += 1;
                if byte == b'\n' {
                    Token::Newline
                } else {
                    Token::Mark(byte)
                }
            }
        })
    }
}

/// The lines of `text` without the comments and blanks around them, less the ones that leaves empty.
pub(crate) fn without_comments(text: &str) -> Vec<&str> {
    if text.contains("\\\n") {
        return vec![text];
    }
    let (mut lexer, mut lines, mut line) = (Lexer::new(text), Vec::new(), None::<Range<usize>>);
    while let Some(token) = lexer.next() {
        match token {
            Token::Newline => lines.extend(line.take().map(|line| &text[line])),
            _ => line.get_or_insert(lexer.start..lexer.at).end = lexer.at,
        }
        // `//` in a header's name starts no comment.
        if let (Token::Word("include"), Some(line)) = (token, &mut line) {
            line.end = lexer
                .header_name()
                .map_or(line.end, |(_, _, span)| span.end);
        }
    }
    lines.extend(line.map(|line| &text[line]));
    lines
}

/// Code pasted from a web page has no-break spaces. Outside literals they become plain ones.
pub(super) fn with_plain_spaces(text: Arc<str>) -> Arc<str> {
    const NO_BREAK: char = '\u{a0}';
    if !text.contains(NO_BREAK) {
        return text;
    }
    let (mut lexer, mut plain, mut copied) = (Lexer::new(&text), String::new(), 0);
    while let Some(token) = lexer.next() {
        let spelling = lexer.spelling();
        if matches!(token, Token::Word(_)) || spelling.starts_with(|c: char| c.is_ascii_digit()) {
            plain += &text[copied..lexer.start];
            plain += &spelling.replace(NO_BREAK, " ");
            copied = lexer.at;
        }
    }
    (plain + &text[copied..]).into()
}
