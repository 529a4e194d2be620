//! Text as people save it, turned into the UTF-8 that compilers want.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use super::code_page::{self, Guess};
use crate::util::hash::{Digest, digest_of_bytes};
use crate::{Error, Result};

const BYTE_ORDER_MARK: char = '\u{feff}';
const DOS_END_OF_FILE: char = '\x1a';
/// How much of a file with no byte order mark is looked at for signs of UTF-16.
const SAMPLE_BYTES: usize = 1024;

pub(crate) struct Decoded<'a> {
    /// UTF-8 with no byte order mark, and with `\n` line endings. Lines keep their numbers.
    pub(crate) text: Cow<'a, str>,
    pub(crate) guess: Option<Guess>,
}

pub(crate) fn decode<'a>(name: &str, bytes: &'a [u8]) -> Result<Decoded<'a>> {
    let mut guess = None;
    let text = match bytes {
        // encoding_rs has no UTF-32.
        [0xFF, 0xFE, 0, 0, ..] => from_utf32(bytes, u32::from_le_bytes),
        [0, 0, 0xFE, 0xFF, ..] => from_utf32(bytes, u32::from_be_bytes),
        _ => match unicode_encoding(bytes) {
            encoding if encoding == UTF_8 && str::from_utf8(bytes).is_err() => {
                let (text, its_guess) = code_page::decode(bytes);
                guess = Some(its_guess);
                Some(text.into())
            }
            encoding => encoding.decode_without_bom_handling_and_without_replacement(bytes),
        },
    };
    let Some(text) = text else {
        return Err(Error::input(format!(
            "{name} is UTF-16 or UTF-32 that is cut short or damaged. Save it again, as UTF-8."
        )));
    };
    let text = without_marks(with_line_feeds(text));
    if let Some(at) = text.find('\0') {
        let line = text[..at].matches('\n').count() + 1;
        return Err(Error::input(format!(
            "{name} has a NUL byte on line {line}. Remove it, or check that the file is text."
        )));
    }
    Ok(Decoded { text, guess })
}

fn from_utf32(bytes: &[u8], read: fn([u8; 4]) -> u32) -> Option<Cow<'_, str>> {
    let mut text = String::new();
    for unit in bytes.chunks(4) {
        text.push(char::from_u32(read(unit.try_into().ok()?))?);
    }
    Some(text.into())
}

fn unicode_encoding(bytes: &[u8]) -> &'static Encoding {
    if let Some((encoding, _)) = Encoding::for_bom(bytes) {
        return encoding;
    }
    // With no mark, UTF-16 shows in code's ASCII, where every other byte is zero.
    let (pairs, _) = bytes[..bytes.len().min(SAMPLE_BYTES)].as_chunks::<2>();
    let mostly = |is_match: fn(&&[u8; 2]) -> bool| {
        pairs.len() >= 2 && pairs.iter().filter(is_match).count() * 2 > pairs.len()
    };
    if mostly(|pair| matches!(pair, [1..=255, 0])) {
        UTF_16LE
    } else if mostly(|pair| matches!(pair, [0, 1..=255])) {
        UTF_16BE
    } else {
        UTF_8
    }
}

pub(super) fn with_line_feeds(text: Cow<'_, str>) -> Cow<'_, str> {
    if !text.contains('\r') {
        return text;
    }
    // Converting a file to CRLF twice gives `\r\r\n`.
    let text = text.replace("\r\r\n", "\n").replace("\r\n", "\n");
    text.replace('\r', "\n").into()
}

/// Joining files leaves a byte order mark at the start of each, and DOS ended a file with Ctrl-Z.
fn without_marks(text: Cow<'_, str>) -> Cow<'_, str> {
    if !text.contains(BYTE_ORDER_MARK) && !text.ends_with(DOS_END_OF_FILE) {
        return text;
    }
    let mut clean = String::with_capacity(text.len());
    for line in text.trim_end_matches(DOS_END_OF_FILE).split_inclusive('\n') {
        clean += line.trim_start_matches(BYTE_ORDER_MARK);
    }
    clean.into()
}

/// A digest in which a text's byte order mark and Windows line ends do not count, since Git and editors
/// add them to a checkout.
pub(crate) fn text_digest(bytes: &[u8]) -> Digest {
    const MARK: &str = "\u{feff}";

    let may_differ = bytes.starts_with(MARK.as_bytes()) || bytes.contains(&b'\r');
    if may_differ
        && let Ok(text) = str::from_utf8(bytes)
        && !text.contains('\0')
    {
        let text = text.strip_prefix(MARK).unwrap_or(text);
        return digest_of_bytes(text.replace("\r\n", "\n").as_bytes());
    }
    digest_of_bytes(bytes)
}

#[cfg(test)]
mod tests {
    fn decode(name: &str, bytes: &[u8]) -> crate::Result<String> {
        Ok(super::decode(name, bytes)?.text.into_owned())
    }

    const CLEAN: &str = "// Mesures de L'Haÿ-les-Roses, à côté, en µm\nint x;\n";

    #[test]
    fn every_way_of_saving_gives_the_clean_text() {
        let marked = format!("\u{feff}{CLEAN}");
        let utf16 =
            |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
        let forms: [Vec<u8>; 10] = [
            marked.clone().into(),
            CLEAN.replace('\n', "\r\n").into(),
            CLEAN.replace('\n', "\r").into(),
            format!("{CLEAN}\x1a").into(),
            CLEAN.chars().map(|c| c as u8).collect(),
            utf16(&marked, u16::to_le_bytes),
            utf16(&marked, u16::to_be_bytes),
            utf16(CLEAN, u16::to_le_bytes),
            utf16(CLEAN, u16::to_be_bytes),
            marked
                .chars()
                .flat_map(|c| u32::from(c).to_le_bytes())
                .collect(),
        ];
        for form in forms {
            assert_eq!(decode("k.cu", &form).unwrap(), CLEAN);
        }
    }

    #[test]
    fn half_a_japanese_character_is_not_a_backslash() {
        let text = "// これは計算の結果を示す表\nint x;\n";
        let bytes = encoding_rs::SHIFT_JIS.encode(text).0;
        assert!(bytes.windows(2).any(|pair| pair == b"\\\n"));
        assert_eq!(decode("k.cu", &bytes).unwrap(), text);
    }

    #[test]
    fn a_stray_byte_spoils_only_its_own_line() {
        let text = decode("k.cu", b"// caf\xe9\n\"\xc2\xb5\"").unwrap();
        let (first_line, second_line) = text.split_once('\n').unwrap();
        assert!(first_line.starts_with("// caf"), "{first_line}");
        assert_eq!(second_line, "\"µ\"");
    }

    #[test]
    fn a_nul_is_refused_with_its_line() {
        assert!(
            decode("k.cu", b"int x;\nint\0y;")
                .unwrap_err()
                .message()
                .contains("line 2")
        );
        assert!(
            decode("k.cu", b"\xFF\xFEi\0n")
                .unwrap_err()
                .message()
                .contains("cut short")
        );
    }
}
