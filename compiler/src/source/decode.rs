//! Text as people save it, turned into the UTF-8 that compilers want.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_16BE, UTF_16LE};

use crate::{Error, Result};

const BOM: char = '\u{feff}';
/// Enough to tell a code page by.
const SAMPLE: usize = 64 << 10;

/// UTF-8 with no byte order mark and with `\n` line endings. Lines keep their numbers.
pub(crate) fn decode<'a>(name: &str, bytes: &'a [u8]) -> Result<Cow<'a, str>> {
    let mut text = match wide_encoding(bytes) {
        Some(Wide::Utf32(read)) => {
            let character = |unit: &[u8]| char::from_u32(read(unit.try_into().ok()?));
            bytes
                .chunks(4)
                .map(character)
                .collect::<Option<String>>()
                .map(Cow::Owned)
        }
        Some(Wide::Utf16(encoding)) => {
            encoding.decode_without_bom_handling_and_without_replacement(bytes)
        }
        None => Some(
            str::from_utf8(bytes)
                .map_or_else(|error| legacy(bytes, error.valid_up_to()), Cow::Borrowed),
        ),
    }
    .ok_or_else(|| {
        Error::input(format!(
            "{name} is UTF-16 or UTF-32 that is cut short or damaged. Save it again, as UTF-8."
        ))
    })?;

    if text.contains('\r') {
        // `\r\r\n` is what converting twice gives.
        text = text
            .replace("\r\r\n", "\n")
            .replace("\r\n", "\n")
            .replace('\r', "\n")
            .into();
    }
    // Joining files leaves a mark at the start of each, and DOS ended one with Ctrl-Z.
    if text.contains(BOM) || text.ends_with('\x1a') {
        let lines = text.trim_end_matches('\x1a').split_inclusive('\n');
        text = lines
            .map(|line| line.trim_start_matches(BOM))
            .collect::<String>()
            .into();
    }
    if let Some(at) = text.find('\0') {
        let line = text[..at].matches('\n').count() + 1;
        return Err(Error::input(format!(
            "{name} has a NUL byte on line {line}. Remove it, or check that the file is text."
        )));
    }
    Ok(text)
}

enum Wide {
    Utf16(&'static Encoding),
    Utf32(fn([u8; 4]) -> u32),
}

fn wide_encoding(bytes: &[u8]) -> Option<Wide> {
    // With no mark, UTF-16 shows in code's ASCII: every other byte is zero.
    let zeros_at = |parity: usize| {
        let pairs = bytes.chunks_exact(2).take(512);
        let (count, zeros) = (
            pairs.len(),
            pairs
                .filter(|pair| pair[parity] == 0 && pair[1 - parity] != 0)
                .count(),
        );
        count >= 2 && zeros * 2 > count
    };
    Some(match bytes {
        [0xFF, 0xFE, 0, 0, ..] => Wide::Utf32(u32::from_le_bytes),
        [0, 0, 0xFE, 0xFF, ..] => Wide::Utf32(u32::from_be_bytes),
        [0xFF, 0xFE, ..] => Wide::Utf16(UTF_16LE),
        [0xFE, 0xFF, ..] => Wide::Utf16(UTF_16BE),
        _ if zeros_at(1) => Wide::Utf16(UTF_16LE),
        _ if zeros_at(0) => Wide::Utf16(UTF_16BE),
        _ => return None,
    })
}

/// The code page has to be guessed: in Shift JIS or GBK, half of a character can be a backslash,
/// which at the end of a comment would swallow the next line.
fn legacy(bytes: &[u8], first_invalid: usize) -> Cow<'_, str> {
    let line_start = memchr::memrchr(b'\n', &bytes[..first_invalid]).unwrap_or(0);
    let sample = &bytes[line_start..bytes.len().min(first_invalid + SAMPLE)];
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(sample, false);
    let encoding = detector.guess(None, Utf8Detection::Deny);
    // Line by line, so that a stray byte in a UTF-8 file leaves the other lines' literals alone.
    let decode_line = |line| {
        str::from_utf8(line).map_or_else(
            |_| encoding.decode_without_bom_handling(line).0,
            Cow::Borrowed,
        )
    };
    let lines = bytes
        .strip_prefix(b"\xEF\xBB\xBF")
        .unwrap_or(bytes)
        .split_inclusive(|&byte| byte == b'\n');
    lines.map(decode_line).collect::<String>().into()
}

#[cfg(test)]
mod tests {
    use super::decode;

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
