//! Text that is not Unicode. Its code page has to be guessed, so the lines whose meaning depends on
//! the guess get a warning.

use std::collections::BTreeSet;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;

use super::decode::with_line_feeds;
use crate::model::finding::Finding;
use rtc_slicer::lexer::Lexer;
use rtc_slicer::splices::Joined;

/// Enough to tell a code page by.
const SAMPLE_BYTES: usize = 64 << 10;
const WARNINGS_PER_FILE: usize = 20;

/// Lines count from 1.
#[derive(Clone, Debug)]
pub(crate) struct Guess {
    code_page: &'static str,
    /// The lines that were read in the code page.
    lines: BTreeSet<u32>,
    /// Those that end in the byte of a backslash, after one that is not ASCII. In Shift JIS or GBK
    /// the two are one character, and otherwise the backslash joins the next line to this one.
    maybe_spliced: BTreeSet<u32>,
}

#[derive(Clone, Copy)]
pub(crate) enum CommentStyle {
    Cpp,
    Llvm,
}

/// Decodes each line that is not UTF-8, so that a stray byte leaves the other lines' literals alone.
pub(super) fn decode(bytes: &[u8]) -> (String, Guess) {
    let bytes = bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(bytes);
    let encoding = guess_encoding(bytes);
    let mut text = String::with_capacity(bytes.len());
    let mut guess = Guess {
        code_page: encoding.name(),
        lines: BTreeSet::new(),
        maybe_spliced: BTreeSet::new(),
    };
    let mut number = 1;
    for chunk in bytes.split_inclusive(|&byte| byte == b'\n') {
        let decoded = match str::from_utf8(chunk) {
            Ok(chunk) => chunk.into(),
            Err(_) => {
                guess.note_lines(chunk, number);
                encoding.decode_without_bom_handling(chunk).0
            }
        };
        let decoded = with_line_feeds(decoded);
        number += decoded.matches('\n').count() as u32;
        text += &decoded;
    }
    (text, guess)
}

fn guess_encoding(bytes: &[u8]) -> &'static Encoding {
    let first_invalid = Encoding::utf8_valid_up_to(bytes);
    let line_start = memchr::memrchr(b'\n', &bytes[..first_invalid]).unwrap_or(0);
    let sample_end = bytes.len().min(first_invalid + SAMPLE_BYTES);
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&bytes[line_start..sample_end], false);
    detector.guess(None, Utf8Detection::Deny)
}

impl Guess {
    /// `chunk` is one line, or several that end in a lone carriage return.
    fn note_lines(&mut self, chunk: &[u8], first_number: u32) {
        let lines = chunk.split(|&byte| byte == b'\r' || byte == b'\n');
        for (number, line) in (first_number..).zip(lines) {
            if !line.is_ascii() {
                self.lines.insert(number);
            }
            if let [.., 0x80..=0xFF, b'\\'] = line {
                self.maybe_spliced.insert(number);
            }
        }
    }

    /// A warning for each line of `text` that would be other code in another code page.
    pub(crate) fn findings(&self, file: &str, text: &str, style: CommentStyle) -> Vec<Finding> {
        let in_code = match style {
            CommentStyle::Cpp => non_ascii_lines_of_cpp(text),
            CommentStyle::Llvm => non_ascii_lines_of_llvm(text),
        };
        let mut lines = &in_code & &self.lines;
        lines.extend(&self.maybe_spliced);
        let mut findings = Vec::new();
        for line in lines.into_iter().take(WARNINGS_PER_FILE) {
            findings.push(Finding::GuessedCodePage {
                file: file.to_owned(),
                line,
                code_page: self.code_page.to_owned(),
            });
        }
        findings
    }
}

/// The lines that have a character outside ASCII, other than in a comment.
fn non_ascii_lines_of_cpp(text: &str) -> BTreeSet<u32> {
    let line_ends: Vec<_> = memchr::memchr_iter(b'\n', text.as_bytes()).collect();
    let joined = Joined::new(text);
    let mut lexer = Lexer::new(joined.text());
    let mut lines = BTreeSet::new();
    while lexer.next().is_some() {
        for (offset, character) in lexer.spelling().char_indices() {
            if !character.is_ascii() {
                // The offset of the character's end lies after any splice that comes before it.
                let end = joined.original_offset(lexer.start() + offset + 1);
                lines.insert(line_ends.partition_point(|&line_end| line_end < end) as u32 + 1);
            }
        }
    }
    lines
}

fn non_ascii_lines_of_llvm(text: &str) -> BTreeSet<u32> {
    let mut lines = BTreeSet::new();
    for (number, line) in (1..).zip(text.lines()) {
        let mut is_in_string = false;
        for character in line.chars() {
            match character {
                '"' => is_in_string = !is_in_string,
                ';' if !is_in_string => break,
                _ if !character.is_ascii() => _ = lines.insert(number),
                _ => {}
            }
        }
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    fn warned_lines(bytes: &[u8], style: CommentStyle) -> Vec<u32> {
        let (text, guess) = decode(bytes);
        let mut lines = Vec::new();
        for finding in guess.findings("k", &text, style) {
            lines.extend(finding.to_diagnostic().line);
        }
        lines
    }

    #[test]
    fn only_code_gets_a_warning() {
        let source =
            b"// \xb5\r\n/* \xb5\r\n\xb5 */ char a[] = \\\r\n\"\xb5\";\r\n\"\xc2\xb5\"\r\n";
        assert_eq!(warned_lines(source, CommentStyle::Cpp), [4]);
        assert_eq!(warned_lines(b"// \xb5\r'\xb5'\r", CommentStyle::Cpp), [2]);
        assert_eq!(
            warned_lines(b"; \xb5\nc\";\xb5\"\n", CommentStyle::Llvm),
            [2]
        );
    }

    #[test]
    fn a_comment_that_may_swallow_the_next_line_gets_a_warning() {
        let source = b"int a;\n// \x95\\\r\nint b;\n// \x95 \\\nint c;\n";
        assert_eq!(warned_lines(source, CommentStyle::Cpp), [2]);
    }
}
