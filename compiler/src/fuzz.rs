//! What must hold for each of this crate's parsers on any bytes. The fuzz targets and the property
//! tests both call these, and a panic is a failure.

use rtc::InputKind;

use crate::Arch;
use crate::cache::{Entry, MAGIC, Manifest};
use crate::executor::protocol::{Order, Reply, frame, read_frame};
use crate::formats::ir;
use crate::formats::listing::Listing;
use crate::formats::log::{SourceFile, diagnostics, rename_files};
use crate::source::scan::{Scan, prefix, words};
use crate::source::text::code_page::CommentStyle;
use crate::source::text::decode::decode;
use crate::util::checksum;
use crate::util::hash::random_word;

pub fn log(bytes: &[u8]) {
    let log = String::from_utf8_lossy(bytes);
    let source = SourceFile {
        name: "k.cu".into(),
        shown: "é.cu".into(),
        text: "#include <é>\n\tint é;\n".into(),
    };
    let same_name = [("k.cu".to_owned(), "k.cu".to_owned())];
    assert_eq!(rename_files(&log, &same_name.into()), log);
    assert!(Listing::parse(&log).entries.len() <= log.lines().count());
    let diagnostics = diagnostics(&log, &[source]);
    assert!(diagnostics.len() <= log.lines().count());
    for diagnostic in diagnostics {
        assert!(
            diagnostic
                .to_string()
                .starts_with(&diagnostic.severity.to_string())
        );
    }
}

pub fn includes(bytes: &[u8]) {
    let Ok(decoded) = decode("k.cu", bytes) else {
        return;
    };
    let text = &*decoded.text;
    assert!(!text.contains(['\0', '\r']));
    if let Some(guess) = &decoded.guess {
        guess.findings("k.cu", text, CommentStyle::Cpp);
        guess.findings("k.ll", text, CommentStyle::Llvm);
    }
    let mut end = 0;
    for include in Scan::new(text).includes {
        assert!(include.span.start >= end);
        end = include.span.end;
        let directive = text[include.span].replace("\\\n", "");
        assert!(directive.contains(&include.header.name));
    }
    prefix::directives(&text[..prefix::end(text).unwrap_or(0)]);
    words::has_lasting_pragma(text);
    words::may_compute_with_path(text);
}

pub fn arch(bytes: &[u8]) {
    if let Ok(arch) = String::from_utf8_lossy(bytes).parse::<Arch>() {
        assert_eq!(arch.to_string().parse::<Arch>().unwrap(), arch);
    }
}

pub fn image(bytes: &[u8]) {
    if let Ok(kind) = InputKind::Any.check(bytes, "input") {
        assert_eq!(InputKind::detect(bytes), Some(kind));
    }
    crate::formats::symbols::Symbols::of(bytes);
    crate::formats::constants::constants(bytes, crate::Emit::Cubin);
    crate::formats::constants::constants(bytes, crate::Emit::Ptx);
    ir::declared_version(bytes);
    let _ = match ir::is_text("input", bytes) {
        Ok(false) => ir::check_bitcode("input", bytes),
        _ => ir::check_text("input", &String::from_utf8_lossy(bytes)),
    };
}

pub fn cache_entry(bytes: &[u8]) {
    const KEY: [u8; 32] = [1; 32];
    assert!(checksum::decode::<Entry>(&MAGIC, &KEY, bytes).is_none());
    // No search finds a checksum, so also go to what is behind it.
    let _ = postcard::from_bytes::<Manifest>(bytes);
    let Ok(entry) = postcard::from_bytes::<Entry>(bytes) else {
        return;
    };
    let mut encoded = checksum::encode(&MAGIC, &KEY, &entry);
    assert_eq!(checksum::decode(&MAGIC, &KEY, &encoded), Some(entry));
    let at = bytes.iter().map(|&byte| usize::from(byte)).sum::<usize>() % encoded.len();
    encoded[at] ^= 1;
    assert!(checksum::decode::<Entry>(&MAGIC, &KEY, &encoded).is_none());
}

pub fn worker_message(bytes: &[u8]) {
    let marker = random_word();
    let stream = [bytes, &frame(&marker, &Reply::Taken)].concat();
    let received = read_frame(&marker, &mut &stream[..]);
    assert!(matches!(received.value, Some(Reply::Taken)));
    assert_eq!(
        received.printed,
        String::from_utf8_lossy(bytes).replace('\0', "")
    );

    let forged = [b"m\n", bytes].concat();
    assert!(read_frame::<Reply>("m", &mut &forged[..]).value.is_none());
    let _ = postcard::from_bytes::<Reply>(bytes);
    let _ = postcard::from_bytes::<Order>(bytes);
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    /// Random bytes mixed with the pieces of a format, so that the parser gets past its first check.
    fn mixture(pieces: &'static [u8]) -> impl Strategy<Value = Vec<u8>> {
        let pieces: Vec<_> = pieces
            .split(|&byte| byte == b'|')
            .map(<[u8]>::to_vec)
            .collect();
        let piece = prop_oneof![9 => prop::sample::select(pieces), 1 => prop::collection::vec(any::<u8>(), 0..4)];
        prop::collection::vec(piece, 0..40).prop_map(|parts| parts.concat())
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn logs(bytes in mixture(b"k.cu|(1): |(2): | (2, 0): parse |:2:9: |error: |warning #1-D: |\n|\n  |  ^\n|\t|\xc3\xa9|ptxas |, line 1; |_Z1fv|#include")) {
            super::log(&bytes);
        }

        #[test]
        fn includes(bytes in mixture(b"\n#include |\n#if 0|\n#endif|\n#define |\"|'|<a>|\"b\"|\\\n|\\|/*|*/|//|R\"(|)\"|__has_include(|)|\n|\r|\xc3\xa9|1")) {
            super::includes(&bytes);
        }

        #[test]
        fn archs(bytes in mixture(b"sm_|compute_|9|0|.|a|F").prop_map(|bytes| bytes[..bytes.len().min(bytes.len() % 12)].to_vec())) {
            super::arch(&bytes);
        }

        #[test]
        fn images(start in prop::sample::select(vec![&b"\x7fELF\x02\x01\x01\0\0\0\0\0\0\0\0\0\x01\0\xbe\0"[..], b"\x50\xed\x55\xba\x01\0\x10\0", b"!<arch>\n", b"BC\xc0\xde\x21\x0c\0\0", b".version 8.0\n"]),
                  rest in mixture(b"\0|\0\0\0\0|\x01|\x40|\xff\xff\xff\xff|\n.visible |.func |.entry |f|(|)|;|{|/*|2 ")) {
            super::image(&[start, &rest].concat());
        }

        #[test]
        fn cache_entries(bytes in mixture(b"\0|\0|\x01|\x02|a")) {
            super::cache_entry(&bytes);
        }

        #[test]
        fn worker_messages(bytes in mixture(b"\0|\x01|\n|rtc1|text|\xff")) {
            super::worker_message(&bytes);
        }
    }
}
