//! What must hold for each of this crate's parsers on any bytes. The fuzz targets and the property
//! tests both call these, and a panic is a failure.

use rtc::InputKind;
use rtc_image::{add_spills, ir};
use rtc_slicer::{Cut, Reference, Settings, slice};
use rtc_store::Kind;
use rtc_store::disk::MAGIC;
use rtc_store::remote::object::{Authenticator, ObjectName};

use crate::cache::bundle::format;
use crate::cache::{Candidates, Entry, ProgramsByVariant};
use crate::formats::listing::Listing;
use crate::formats::log::{SourceFile, diagnostics, rename_files};
use crate::includes::scan::directives::Directives;
use crate::includes::scan::shape::{self, Shape};
use crate::includes::scan::{Scan, words};
use crate::includes::text::decode::{Language, decode};
use crate::util::checksum;
use crate::util::hash::random_word;
use crate::workers::protocol::{Order, Reply, frame, read_frame};
use crate::{Arch, Bundle};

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
    add_spills(&log, &mut []);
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
    let _ = decode("k.ll", bytes, Language::Llvm);
    let Ok(decoded) = decode("k.cu", bytes, Language::Cpp) else {
        return;
    };
    let text = &*decoded;
    assert!(!text.contains(['\0', '\r']));
    let mut end = 0;
    for include in Scan::new(text).includes {
        assert!(include.span.start >= end);
        end = include.span.end;
        let directive = text[include.span].replace("\\\n", "");
        assert!(directive.contains(&include.header.name));
    }
    shape::directives(&text[..Shape::of(text).prefix_end]);
    Directives::of(text);
    words::may_compute_with_path(text);
}

pub fn slicer(bytes: &[u8]) {
    let settings = Settings {
        expressions: &[],
        is_relocatable: bytes.len().is_multiple_of(2),
        default_device: false,
        knows_nvrtc: false,
        cut: Cut::Everywhere,
        verbatim_from: None,
        has_cpp20: false,
        reference: Reference::Nvcc,
        is_system_file: &|file| file == "f",
    };
    let text = String::from_utf8_lossy(bytes);
    rtc_slicer::canonical(&text);
    let _ = rtc_slicer::kernels(&text, settings.is_system_file);
    let Ok(first) = slice(&text, &settings) else {
        return;
    };
    // The lexer ends these at a line break or at the end of the text, which the slicer may move.
    if text.contains(['"', '\'', '/', '#']) {
        return;
    }
    let second = slice(&first.text, &settings).expect("a slice can be sliced");
    assert!(
        second.summary.has_kernel || !first.summary.has_kernel,
        "a kernel was lost"
    );
}

pub fn arch(bytes: &[u8]) {
    if let Ok(arch) = String::from_utf8_lossy(bytes).parse::<Arch>() {
        assert_eq!(arch.to_string().parse::<Arch>().unwrap(), arch);
    }
    let _ = crate::check_arch_list(&String::from_utf8_lossy(bytes));
}

pub fn image(bytes: &[u8]) {
    if let Ok(kind) = InputKind::Any.check(bytes, "input") {
        assert_eq!(InputKind::detect(bytes), Some(kind));
    }
    kernel_facts(bytes);
    rtc_image::Symbols::of(bytes);
    rtc_image::constants(bytes);
    rtc_image::calls_through_pointers(bytes);
    rtc_image::LinkInput::read(bytes, Arch::real(80).to_image());
    rtc_image::differ_in_dynamic_shared(bytes, &["k"]);
    rtc_image::lto_ir::options(bytes);
    rtc_image::lto_ir::with_options(bytes, "-fmad=0");
    rtc_image::tile_ir::has_kernel(&[b"\x7fTileIR\0", bytes].concat());
    let text = String::from_utf8_lossy(bytes);
    let _ = rtc_image::join(&[&text, &text], &["k"]);
    if let Some(versions) = ir::declared_versions(&text) {
        ir::completed(&text, versions.ir, versions.ir);
    }
    let _ = match ir::is_text("input", bytes) {
        Ok(false) => ir::check_bitcode("input", bytes),
        _ => ir::check_text("input", &text),
    };
}

fn kernel_facts(image: &[u8]) {
    let _ = crate::inspect_variables(image);
    let Ok(kernels) = crate::inspect(image) else {
        return;
    };
    for kernel in kernels {
        let mut end = 0;
        let mut sizes = Vec::new();
        for parameter in &kernel.parameters {
            if let Some(offset) = parameter.offset {
                assert!(offset >= end, "two parameters overlap");
                end = offset + parameter.size;
            }
            sizes.push(parameter.size);
        }
        assert!(kernel.check_arguments(&sizes).is_ok());
        sizes.push(1);
        assert!(kernel.check_arguments(&sizes).is_err());
    }
}

pub fn cache_entry(bytes: &[u8]) {
    const KEY: [u8; 32] = [1; 32];
    assert!(checksum::decode::<Entry>(&MAGIC, &KEY, bytes).is_none());
    // No search finds a checksum, so also go to what is behind it.
    let _ = postcard::from_bytes::<Candidates>(bytes);
    let Ok(entry) = postcard::from_bytes::<Entry>(bytes) else {
        return;
    };
    let mut encoded = checksum::encode(&MAGIC, &KEY, &entry);
    assert_eq!(checksum::decode(&MAGIC, &KEY, &encoded), Some(entry));
    let at = bytes.iter().map(|&byte| usize::from(byte)).sum::<usize>() % encoded.len();
    encoded[at] ^= 1;
    assert!(checksum::decode::<Entry>(&MAGIC, &KEY, &encoded).is_none());
}

pub fn remote_object(bytes: &[u8]) {
    let name = |kind| ObjectName::new(kind, &[1; 32]);
    let authenticator = Authenticator::new(Some(b"secret"));
    assert!(
        authenticator
            .decode::<Entry>(&name(Kind::Result), bytes)
            .is_none()
    );
    assert!(
        authenticator
            .decode::<Candidates>(&name(Kind::Manifest), bytes)
            .is_none()
    );
    // No search finds a checksum, so also go to what is behind it.
    let _ = postcard::from_bytes::<Entry>(bytes);
    let _ = postcard::from_bytes::<ProgramsByVariant>(bytes);
    let encoded = authenticator.encode(&name(Kind::Result), &bytes);
    assert_eq!(
        authenticator
            .decode::<Vec<u8>>(&name(Kind::Result), &encoded)
            .as_deref(),
        Some(bytes)
    );
    assert!(
        authenticator
            .decode::<Vec<u8>>(&name(Kind::Manifest), &encoded)
            .is_none()
    );
    assert!(
        Authenticator::new(None)
            .decode::<Vec<u8>>(&name(Kind::Result), &encoded)
            .is_none()
    );
}

pub fn bundle(bytes: &[u8]) {
    let _ = Bundle::from_bytes(bytes);
    // No search finds a checksum, so the bytes that follow a header are given a right one.
    let body = bytes.get(format::HEADER_BYTES..).unwrap_or_default();
    let in_format = |version| Bundle::from_bytes(format::with_header(version, body));
    let Ok(bundle) = in_format(2).or_else(|_| in_format(1)) else {
        return;
    };
    let encoded = format::encode(&bundle);
    let mut merged = Bundle::from_bytes(&encoded).expect("what was written can be read");
    assert_eq!(format::encode(&merged), encoded);
    merged.merge(&bundle);
    assert_eq!(merged.entries().count(), bundle.entries().count());
    for entry in bundle.entries() {
        let output = entry.output();
        assert!(output.file_contents().len() <= output.image().len());
        for diagnostic in output.diagnostics() {
            assert!(!diagnostic.to_string().is_empty());
        }
    }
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
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::sample::{Index, select};
    use proptest::test_runner::RngSeed;

    const LOG_PIECES: &[&[u8]] = &[
        b"k.cu",
        b"(1): ",
        b"(2): ",
        b" (2, 0): parse ",
        b":2:9: ",
        b"error: ",
        b"warning #1-D: ",
        b"\n",
        b"\n  ",
        b"  ^\n",
        b"\t",
        b"\xc3\xa9",
        b"ptxas ",
        b", line 1; ",
        b"_Z1fv",
        b"#include",
    ];

    const SOURCE_PIECES: &[&[u8]] = &[
        b"\n#include ",
        b"\n#if 0",
        b"\n#endif",
        b"\n#define ",
        b"\"",
        b"'",
        b"<a>",
        b"\"b\"",
        b"\\\n",
        b"\\",
        b"/*",
        b"*/",
        b"//",
        b"R\"(",
        b")\"",
        b"__has_include(",
        b")",
        b"\n",
        b"\r",
        b"\xc3\xa9",
        b"1",
    ];

    const DECLARATION_PIECES: &[&[u8]] = &[
        b"__attribute__((global)) ",
        b"__attribute__((device)) ",
        b"void k() {}",
        b"template ",
        b"struct ",
        b"namespace ",
        b"operator ",
        b"using ",
        b"int ",
        b"a ",
        b"b ",
        b"(a)",
        b"{ b; }",
        b"<",
        b">",
        b"::",
        b":",
        b"=",
        b",",
        b";",
        b";",
        b"<<<",
        b"\n#pragma pack(1)\n",
        b"\n#line 7 \"f\"\n",
    ];

    const ARCH_PIECES: &[&[u8]] = &[b"sm_", b"compute_", b"9", b"0", b".", b"a", b"F"];

    const IMAGE_PIECES: &[&[u8]] = &[
        b"\0",
        b"\0\0\0\0",
        b"\x01",
        b"\x40",
        b"\xff\xff\xff\xff",
        b"\n.visible ",
        b".func ",
        b".entry ",
        b"f",
        b"(",
        b")",
        b";",
        b"{",
        b"/*",
        b"2 ",
    ];

    const PTX_PARAMETER_PIECES: &[&[u8]] = &[
        b", .param .u8 a",
        b", .param .f64 b",
        b", .param .u64 .ptr .align 1 c",
        b", .param .align 16 .b8 d",
        b", .param .align 0 .b16 e",
        b", .param .align 64 .b32 f",
        b", .param .texref g",
        b"[3]",
        b"[0xffffffff]",
        b" /* ) */",
        b") .maxntid 4294967295, 2 { } .entry h(.param .u16 i",
    ];

    const CACHE_ENTRY_PIECES: &[&[u8]] = &[b"\0", b"\0", b"\x01", b"\x02", b"a"];

    const MESSAGE_PIECES: &[&[u8]] = &[b"\0", b"\x01", b"\n", b"rtc1", b"text", b"\xff"];

    /// The first bytes of a cubin, a fatbin, a library, bitcode and PTX.
    const IMAGE_STARTS: &[&[u8]] = &[
        b"\x7fELF\x02\x01\x01\0\0\0\0\0\0\0\0\0\x01\0\xbe\0",
        b"\x50\xed\x55\xba\x01\0\x10\0",
        b"!<arch>\n",
        b"BC\xc0\xde\x21\x0c\0\0",
        b".version 8.0\n",
    ];

    /// Random bytes mixed with the pieces of a format, so that the parser gets past its first check.
    fn mixture(pieces: &'static [&'static [u8]]) -> impl Strategy<Value = Vec<u8>> {
        let piece = select(pieces).prop_map(<[u8]>::to_vec);
        let noise = vec(any::<u8>(), 0..4);
        let part = prop_oneof![9 => piece, 1 => noise];
        vec(part, 0..40).prop_map(|parts| parts.concat())
    }

    /// The seed is fixed so that every run tries the same cases.
    fn config() -> ProptestConfig {
        ProptestConfig {
            cases: 2000,
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        }
    }

    proptest! {
        #![proptest_config(config())]

        #[test]
        fn any_log_is_parsed_and_rendered(bytes in mixture(LOG_PIECES)) {
            super::log(&bytes);
        }

        #[test]
        fn includes_are_found_in_order(bytes in mixture(SOURCE_PIECES)) {
            super::includes(&bytes);
        }

        #[test]
        fn any_text_is_sliced_or_refused(bytes in mixture(DECLARATION_PIECES)) {
            super::slicer(&bytes);
        }

        #[test]
        fn an_arch_parses_from_its_own_name(bytes in mixture(ARCH_PIECES)) {
            // Only a short text has a chance of being an arch.
            let length = bytes.len() % 12;
            super::arch(&bytes[..length]);
        }

        #[test]
        fn any_image_is_read_without_a_panic(
            start in select(IMAGE_STARTS),
            rest in mixture(IMAGE_PIECES),
        ) {
            super::image(&[start, &rest].concat());
        }

        #[test]
        fn the_parameters_of_ptx_never_overlap(parameters in mixture(PTX_PARAMETER_PIECES)) {
            let start = b".version 8.0 .target sm_80 .entry k(.param .u8 first";
            super::kernel_facts(&[&start[..], &parameters, b") { }"].concat());
        }

        #[test]
        fn a_cache_entry_decodes_only_if_it_is_intact(bytes in mixture(CACHE_ENTRY_PIECES)) {
            super::cache_entry(&bytes);
        }

        #[test]
        fn a_remote_object_opens_only_under_its_name_and_secret(bytes in mixture(CACHE_ENTRY_PIECES)) {
            super::remote_object(&bytes);
        }

        #[test]
        fn an_altered_bundle_is_read_or_refused(edits in vec((any::<Index>(), any::<u8>()), 0..4)) {
            let mut bytes = crate::cache::bundle::tests::FORMAT_1.to_vec();
            for (position, byte) in edits {
                *position.get_mut(&mut bytes) = byte;
            }
            super::bundle(&bytes);
        }

        #[test]
        fn printed_text_is_never_taken_for_a_message(bytes in mixture(MESSAGE_PIECES)) {
            super::worker_message(&bytes);
        }
    }
}
