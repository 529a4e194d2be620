//! What must hold for each of this crate's parsers on any bytes. The fuzz targets and the property
//! tests both call these, and a panic is a failure.

use rtc::InputKind;

use crate::executor::protocol::{Order, Reply, frame, read_frame};
use crate::formats::log as diagnostics;
use crate::job::Artifact;
use crate::source::{SourceFile, decode, scan, without_comments};
use crate::util::seal::{seal, unseal};
use crate::{Arch, resolve};

pub fn log(bytes: &[u8]) {
    let log = String::from_utf8_lossy(bytes);
    let source = SourceFile {
        name: "k.cu".into(),
        shown: "é.cu".into(),
        text: "#include <é>\n\tint é;\n".into(),
    };
    let diagnostics = diagnostics::from_log(&log, &[source]);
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
    let Ok(text) = decode("k.cu", bytes) else {
        return;
    };
    assert!(!text.contains(['\0', '\r']));
    let scanned = scan(&text);
    let mut end = 0;
    for include in scanned.includes {
        assert!(include.span.start >= end);
        end = include.span.end;
        assert!(
            text[include.span]
                .replace("\\\n", "")
                .contains(&include.name)
        );
    }
    without_comments(&text[..scanned.prefix_end.unwrap_or(0)]);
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
    resolve::declared_version(bytes);
    let _ = resolve::check_module("input", bytes);
}

pub fn cache_entry(bytes: &[u8]) {
    assert!(unseal::<Artifact>(&[1; 32], bytes).is_none());
    // No search finds a checksum, so also go to what is behind it.
    let Ok(artifact) = postcard::from_bytes::<Artifact>(bytes) else {
        return;
    };
    let mut sealed = seal(&[1; 32], &artifact);
    assert_eq!(unseal(&[1; 32], &sealed), Some(artifact));
    let at = bytes.iter().map(|&byte| usize::from(byte)).sum::<usize>() % sealed.len();
    sealed[at] ^= 1;
    assert!(unseal::<Artifact>(&[1; 32], &sealed).is_none());
}

pub fn worker_message(bytes: &[u8]) {
    let marker = crate::util::seal::random_word();
    let stream = [bytes, &frame(&marker, &Reply::Taken)].concat();
    let (printed, reply) = read_frame(&marker, &mut &stream[..]);
    assert!(matches!(reply, Some(Reply::Taken)));
    assert_eq!(printed, String::from_utf8_lossy(bytes).replace('\0', ""));
    assert!(
        read_frame::<Reply>("m", &mut &[b"m\n", bytes].concat()[..])
            .1
            .is_none()
    );
    let _ = (
        postcard::from_bytes::<Reply>(bytes),
        postcard::from_bytes::<Order>(bytes),
    );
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
