//! The tokens of PTX, without its comments.

use crate::error::Refusal;

/// The directives that start a definition, which no function's body can hold.
const DEFINITION_STARTS: [&str; 3] = [".visible", ".weak", ".entry"];

/// The tokens are ASCII, but comments and strings may be in any encoding, so the text is bytes.
#[derive(Clone, Copy)]
pub(super) struct Tokens<'a> {
    rest: &'a [u8],
}

impl<'a> Tokens<'a> {
    pub(super) fn new(text: &'a [u8]) -> Self {
        Self { rest: text }
    }

    pub(super) fn bytes_left(&self) -> usize {
        self.rest.len()
    }

    /// The next directive, name, number or mark, or `None` at the end of the text. A string is given as
    /// one quotation mark. An error also moves past its cause, so reading can go on.
    pub(super) fn next(&mut self) -> Result<Option<&'a str>, Refusal> {
        self.skip_space_and_comments()?;
        let text = self.rest;
        let Some(&first) = self.rest.split_off_first() else {
            return Ok(None);
        };
        match first {
            b'"' => {
                self.skip_string()?;
                return Ok(Some("\""));
            }
            b'0'..=b'9' => self.skip_while(is_in_number),
            // A dot starts a token, because `.ptr.global` needs no space between its two directives.
            _ if first == b'.' || is_in_name(first) => self.skip_while(is_in_name),
            _ if first.is_ascii_punctuation() => {}
            _ => return Err(Refusal::damaged("it has bytes that are not PTX")),
        }
        let token = &text[..text.len() - self.rest.len()];
        Ok(Some(str::from_utf8(token).expect("a token is ASCII")))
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
    pub(super) fn number<Number: TryFrom<u64>>(&mut self) -> Result<Number, Refusal> {
        let token = self.require()?;
        let literal = token.strip_suffix('U').unwrap_or(token);
        let parsed = match literal.as_bytes() {
            [b'0', b'x' | b'X', ..] => u64::from_str_radix(&literal[2..], 16),
            [b'0', b'b' | b'B', ..] => u64::from_str_radix(&literal[2..], 2),
            [b'0', ..] => u64::from_str_radix(literal, 8),
            _ => literal.parse(),
        };
        let number = parsed.ok().and_then(|number| number.try_into().ok());
        number.ok_or_else(|| misplaced(token, "a number"))
    }

    /// Moves past one or more tokens with commas between them.
    pub(super) fn skip_list(&mut self) -> Result<(), Refusal> {
        self.require()?;
        while self.accept(",")? {
            self.require()?;
        }
        Ok(())
    }

    /// Moves past the `}` that matches a `{` which was just read. If that is missing, it stops before the
    /// next definition. Blocks are nearly all of the text, so most of their bytes are not made into tokens.
    pub(super) fn skip_block(&mut self) -> Result<(), Refusal> {
        let mut depth = 1_usize;
        while depth > 0 {
            self.skip_while(is_plain_in_block);
            let before = *self;
            match self.require()? {
                "{" => depth += 1,
                "}" => depth -= 1,
                token if DEFINITION_STARTS.contains(&token) => {
                    *self = before;
                    return Err(misplaced(token, "`}`"));
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Moves to just before the next token that is `wanted`, or to the end of the text.
    pub(super) fn skip_to(&mut self, wanted: &[&str]) {
        while !self.rest.is_empty() {
            let before = *self;
            if let Ok(Some(token)) = self.next()
                && wanted.contains(&token)
            {
                *self = before;
                return;
            }
        }
    }

    fn skip_while(&mut self, belongs: impl Fn(u8) -> bool) {
        while let [first, rest @ ..] = self.rest
            && belongs(*first)
        {
            self.rest = rest;
        }
    }

    fn skip_space_and_comments(&mut self) -> Result<(), Refusal> {
        loop {
            self.rest = self.rest.trim_ascii_start();
            match self.rest {
                // The C preprocessor leaves lines that start with `#`, and ptxas passes over them.
                [b'/', b'/', ..] | [b'#', ..] => self.skip_while(|byte| !is_line_end(byte)),
                [b'/', b'*', comment @ ..] => {
                    let Some(length) = memchr::memmem::find(comment, b"*/") else {
                        self.rest = &[];
                        return Err(Refusal::damaged("the text ends inside a comment"));
                    };
                    self.rest = &comment[length + "*/".len()..];
                }
                _ => return Ok(()),
            }
        }
    }

    /// Moves past the rest of a string whose opening mark was just read.
    fn skip_string(&mut self) -> Result<(), Refusal> {
        let mut is_escaped = false;
        while let Some(&byte) = self.rest.split_off_first()
            && !is_line_end(byte)
        {
            if byte == b'"' && !is_escaped {
                return Ok(());
            }
            is_escaped = byte == b'\\' && !is_escaped;
        }
        Err(Refusal::damaged("a line ends inside a string"))
    }
}

pub(super) fn misplaced(token: &str, expected: &str) -> Refusal {
    Refusal::Damaged(format!("`{token:.200}` stands where {expected} belongs"))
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

fn is_line_end(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

/// Whether the byte is text that cannot open or close a block, a comment, a string or a line.
fn is_plain_in_block(byte: u8) -> bool {
    matches!(byte, b'\t' | b' '..=b'~') && !matches!(byte, b'{' | b'}' | b'/' | b'#' | b'"')
}
