//! Text as people save it, turned into the UTF-8 that compilers want. No encoding is guessed.

use std::borrow::Cow;

use encoding_rs::UTF_8;
use rtc_slicer::lexer::Lexer;
use rtc_slicer::splices::Joined;

use crate::util::hash::{Digest, digest_of_bytes};
use crate::{Error, Result};

const BYTE_ORDER_MARK: char = '\u{feff}';
const DOS_END_OF_FILE: char = '\x1a';
/// What the decoder puts in place of bytes that are not UTF-8.
const UNDECODED: char = char::REPLACEMENT_CHARACTER;

#[derive(Clone, Copy)]
pub(crate) enum Language {
    Cpp,
    Llvm,
}

/// Gives UTF-8 with no byte order mark, and with `\n` line endings. Bytes that are not UTF-8 are an error
/// wherever they could change the program.
pub(crate) fn decode<'a>(name: &str, bytes: &'a [u8], language: Language) -> Result<Cow<'a, str>> {
    let (text, _, has_errors) = UTF_8.decode(bytes);
    let text = without_marks(with_line_feeds(text));
    let error_at = |offset: usize, what: &str| {
        let line = text[..offset].matches('\n').count() + 1;
        Error::input(format!(
            "{name} has {what} on line {line}. Save it as UTF-8, or check that the file is text."
        ))
    };
    if let Some(offset) = text.find('\0') {
        return Err(error_at(offset, "a NUL byte"));
    }
    let undecoded = match language {
        _ if !has_errors => None,
        Language::Cpp => undecoded_in_cpp(&text),
        Language::Llvm => undecoded_in_llvm(&text),
    };
    match undecoded {
        Some(offset) => Err(error_at(offset, "bytes that are not UTF-8")),
        None => Ok(text),
    }
}

/// For text that is only shown or searched, or in which nothing but ASCII has a meaning.
pub(crate) fn decode_lossily(bytes: &[u8]) -> Cow<'_, str> {
    without_marks(with_line_feeds(UTF_8.decode(bytes).0))
}

fn undecoded_in_cpp(text: &str) -> Option<usize> {
    // In Shift JIS and GBK, a character's second byte may be that of a backslash. At the end of a comment
    // it would then swallow the next line.
    let mut offset = 0;
    for line in text.split_inclusive('\n') {
        if let Some(start) = line.trim_end().strip_suffix('\\')
            && start.ends_with(|c: char| !c.is_ascii())
            && start.contains(UNDECODED)
        {
            return Some(offset);
        }
        offset += line.len();
    }
    let joined = Joined::new(text);
    let mut lexer = Lexer::new(joined.text());
    while lexer.next().is_some() {
        if let Some(within) = lexer.spelling().find(UNDECODED) {
            // The offset of the character's end lies after any splice that comes before it.
            return Some(joined.original_offset(lexer.start() + within + 1) - 1);
        }
    }
    None
}

fn undecoded_in_llvm(text: &str) -> Option<usize> {
    let mut is_in_string = false;
    let mut is_in_comment = false;
    for (offset, character) in text.char_indices() {
        match character {
            '\n' => is_in_comment = false,
            _ if is_in_comment => {}
            '"' => is_in_string = !is_in_string,
            ';' if !is_in_string => is_in_comment = true,
            UNDECODED => return Some(offset),
            _ => {}
        }
    }
    None
}

fn with_line_feeds(text: Cow<'_, str>) -> Cow<'_, str> {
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
    use super::{Language, decode};

    const CLEAN: &str = "// Mesures de L'Haÿ-les-Roses, à côté, en µm\nint x;\n";

    fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
        text.encode_utf16().flat_map(bytes).collect()
    }

    #[track_caller]
    fn assert_refused(bytes: &[u8], language: Language, line: u32) {
        let error = decode("k", bytes, language).unwrap_err();
        let ending = format!("on line {line}. Save it as UTF-8, or check that the file is text.");
        assert!(error.message().ends_with(&ending), "{error}");
    }

    #[test]
    fn every_way_of_saving_unicode_gives_the_clean_text() {
        let marked = format!("\u{feff}{CLEAN}");
        let forms: [Vec<u8>; 6] = [
            marked.clone().into(),
            CLEAN.replace('\n', "\r\n").into(),
            CLEAN.replace('\n', "\r").into(),
            format!("{CLEAN}\x1a").into(),
            utf16(&marked, u16::to_le_bytes),
            utf16(&marked, u16::to_be_bytes),
        ];
        for form in forms {
            assert_eq!(decode("k", &form, Language::Cpp).unwrap(), CLEAN);
        }
    }

    #[test]
    fn other_bytes_are_harmless_in_a_comment_and_refused_in_code() {
        let comments = b"// \xb5\r\n/* \xb5\r\n\xb5 */ char a[] = \\\r\n";
        let with = |literal: &[u8]| [comments, literal].concat();
        let source = with("\"µ\";".as_bytes());
        assert!(
            decode("k", &source, Language::Cpp)
                .unwrap()
                .ends_with("\"µ\";")
        );
        assert_refused(&with(b"\"\xb5\";"), Language::Cpp, 4);
        assert_refused(b"// \xb5\r\xb5", Language::Cpp, 2);

        assert!(decode("k", b"; \"\xb5\nc\"\xc2\xb5\"", Language::Llvm).is_ok());
        assert_refused(b"; \xb5\nc\";\xb5\"\n", Language::Llvm, 2);
    }

    #[test]
    fn half_a_japanese_character_is_not_taken_for_a_backslash() {
        let text = "int a;\n// これは計算の結果を示す表\nint x;\n";
        let bytes = encoding_rs::SHIFT_JIS.encode(text).0;
        assert!(bytes.windows(2).any(|pair| pair == b"\\\n"));
        assert_refused(&bytes, Language::Cpp, 2);
        assert!(decode("k", b"// \x95 \\\nint c;\n", Language::Cpp).is_ok());
    }

    #[test]
    fn a_nul_is_refused_as_are_utf_16_with_no_mark_and_utf_32() {
        assert_refused(b"int x;\nint\0y;", Language::Cpp, 2);
        assert_refused(&utf16(CLEAN, u16::to_le_bytes), Language::Cpp, 1);
        assert_refused(b"\xFF\xFE\0\0i\0\0\0", Language::Cpp, 1);
        assert_refused(b"\xFF\xFEi\0n", Language::Cpp, 1);
    }
}
