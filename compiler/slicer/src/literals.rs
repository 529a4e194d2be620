//! Giving strings and characters the values that nvcc with GCC gives them.
//!
//! NVRTC takes each byte of the source for a character, and gives `\u00b5` one byte in a plain string.
//! Both compilers agree on octal escapes in a literal of bytes, and on `\U` in a wide one. NVRTC also
//! lacks GCC's `\e`, and does not drop the first characters of a constant that has too many.

use std::ops::Range;

use super::edits::Edits;
use super::tokens::Tokens;

const PREFIXES: [&str; 4] = ["u8", "u", "U", "L"];

#[derive(Clone, Copy, PartialEq)]
enum Encoding {
    Plain,
    Utf8,
    Wide,
}

/// A string or a character.
struct Literal<'a> {
    /// With its prefix and its suffix, which are words of their own unless the string is raw.
    tokens: Range<usize>,
    prefix: &'a str,
    quote: char,
    is_raw: bool,
    content: &'a str,
    suffix: &'a str,
}

pub(super) fn respell(tokens: &Tokens<'_>, users: &[Range<usize>], edits: &mut Edits) {
    let mut index = 0;
    for range in users {
        index = index.max(range.start);
        while index < range.end {
            // Adjacent strings are joined, and a prefix on one holds for all.
            let mut joined = Vec::new();
            while let Some(literal) = literal_at(tokens, index)
                && !edits.is_dropped[index]
            {
                index = literal.tokens.end;
                joined.push(literal);
            }
            if joined.is_empty() {
                index += 1;
            }
            let mut prefixes = joined.iter().map(|literal| literal.prefix);
            let encoding = match prefixes.find(|prefix| !prefix.is_empty()) {
                None => Encoding::Plain,
                Some("u8") => Encoding::Utf8,
                Some(_) => Encoding::Wide,
            };
            for literal in joined {
                if let Some(text) = literal.respelled(encoding) {
                    edits.replace(literal.tokens, text);
                }
            }
        }
    }
}

fn literal_at<'a>(tokens: &Tokens<'a>, start: usize) -> Option<Literal<'a>> {
    let touches_next = |index| tokens.span(index).end == tokens.span(index + 1).start;
    let mut index = start;
    if tokens.is_literal(start + 1) && PREFIXES.contains(&tokens.text(start)) && touches_next(start)
    {
        index += 1;
    }
    if !tokens.is_literal(index) || tokens.text(index).starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let text = &tokens.source[tokens.span(start).start..tokens.span(index).end];
    let (mut prefix, quoted) = text.split_at(text.find(['"', '\''])?);
    let quote = quoted.chars().next()?;
    let mut content = quoted[1..].strip_suffix(quote)?;
    let is_raw = prefix.ends_with('R');
    if is_raw {
        prefix = prefix.trim_end_matches('R');
        let (delimiter, rest) = content.split_once('(')?;
        content = rest.strip_suffix(delimiter)?.strip_suffix(')')?;
    }
    let mut suffix = "";
    if tokens.is_word(index + 1) && touches_next(index) {
        index += 1;
        suffix = tokens.text(index);
    }
    Some(Literal {
        tokens: start..index + 1,
        prefix,
        quote,
        is_raw,
        content,
        suffix,
    })
}

impl Literal<'_> {
    /// Gives `None` if NVRTC reads it rightly as it is.
    fn respelled(&self, encoding: Encoding) -> Option<String> {
        let mut is_misread = encoding != Encoding::Plain && !self.content.is_ascii();
        let mut content = String::new();
        let mut rest = self.content;
        while let Some(character) = rest.chars().next() {
            let mut length = character.len_utf8();
            if !character.is_ascii() {
                content += &escaped(character, encoding);
            } else if self.is_raw {
                match character {
                    '\n' => content += "\\n",
                    '"' | '\\' | '?' => content.extend(['\\', character]),
                    _ => content.push(character),
                }
            } else if let Some((named, name_length)) = universal_character(rest) {
                is_misread |= encoding == Encoding::Plain;
                content += &escaped(named, encoding);
                length = name_length;
            } else if rest.starts_with("\\e") || rest.starts_with("\\E") {
                is_misread = true;
                content += "\\033";
                length = "\\e".len();
            } else {
                length = element_length(rest);
                content += &rest[..length];
            }
            rest = &rest[length..];
        }
        let excess = match (self.quote, self.prefix) {
            ('\'', "") => length_before_last(4, &content),
            ('\'', "L") => length_before_last(1, &content),
            _ => 0,
        };
        is_misread |= excess > 0;
        let content = &content[excess..];
        let Self {
            prefix,
            quote,
            suffix,
            ..
        } = self;
        is_misread.then(|| format!("{prefix}{quote}{content}{quote}{suffix}"))
    }
}

/// The character outside ASCII that a `\u` or a `\U` at the start of `text` names, and that name's length.
fn universal_character(text: &str) -> Option<(char, usize)> {
    let length = match text.get(..2)? {
        "\\u" => "\\u0000".len(),
        "\\U" => "\\U00000000".len(),
        _ => return None,
    };
    let character = char::from_u32(u32::from_str_radix(text.get(2..length)?, 16).ok()?)?;
    (!character.is_ascii()).then_some((character, length))
}

/// The length of the ASCII character or the escape sequence that `text` starts with.
fn element_length(text: &str) -> usize {
    let count_digits = |start: usize, radix: u32| {
        let characters = text[start..].chars();
        characters.take_while(|c| c.is_digit(radix)).count()
    };
    match text.as_bytes() {
        [b'\\', b'x', ..] => 2 + count_digits(2, 16),
        [b'\\', b'0'..=b'7', ..] => 1 + count_digits(1, 8).min(3),
        [b'\\', b'u', ..] => 2 + count_digits(2, 16).min(4),
        [b'\\', b'U', ..] => 2 + count_digits(2, 16).min(8),
        [b'\\', next, ..] if next.is_ascii() => 2,
        _ => 1,
    }
}

/// The length of what the ASCII `content` of a literal has before its last `count` elements.
fn length_before_last(count: usize, content: &str) -> usize {
    let mut starts = Vec::new();
    let mut start = 0;
    while start < content.len() {
        starts.push(start);
        start += element_length(&content[start..]);
    }
    match starts.len().checked_sub(count) {
        Some(first_kept) => starts[first_kept],
        None => 0,
    }
}

fn escaped(character: char, encoding: Encoding) -> String {
    if encoding == Encoding::Wide {
        return format!("\\U{:08X}", u32::from(character));
    }
    let mut text = String::new();
    for byte in character.to_string().bytes() {
        text += &format!("\\{byte:03o}");
    }
    text
}
