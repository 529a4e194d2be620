//! Bundles that were stored with a release must go on answering their requests.

use super::{Bundle, Search, format};
use crate::backends::identity::{Identity, Purpose};
use crate::toolkit::Machine;
use crate::{Cuda, Dialect, Link, Nvvm, Request, Severity};

/// It holds [`requests`], each with the same made-up output.
pub(crate) const FORMAT_1: &[u8] = include_bytes!("format1.rtcb");

/// [`FORMAT_1`], converted.
pub(crate) const FORMAT_2: &[u8] = include_bytes!("format2.rtcb");

/// Between them they have every kind of setting. None of their files exists.
fn requests() -> [Request; 3] {
    let cuda = Cuda::file("absent/k.cu")
        .header("a.h", "int a;")
        .include_dir("absent/include")
        .define("N", 1)
        .option("-UM")
        .option("--pre-include=first.h")
        .option("-Xptxas=-v")
        .instantiate("k<1>")
        .dialect(Dialect::Cpp20)
        .default_device(true)
        .deny_host_code(true)
        .keep_ptx(true)
        .fast_math(true)
        .line_info(true)
        .debug(true)
        .relocatable(true)
        .max_registers(32);
    let nvvm = Nvvm::new("a.ll", "a")
        .module_file("absent/b.ll")
        .libdevice(false);
    let link = Link::new()
        .source(&cuda)
        .source(&nvvm)
        .image("c.ptx", "c")
        .lto(true);
    [
        cuda.arch("sm_90a").into(),
        nvvm.arch("compute_80").into(),
        link.arch("all-major").into(),
    ]
}

#[test]
fn each_format_answers_its_requests() {
    for bytes in [FORMAT_1, FORMAT_2] {
        let bundles = [Bundle::from_bytes(bytes).unwrap()];
        for request in requests() {
            let identity = Identity::of(&request, Purpose::KeyAndBundles).unwrap();
            let mut search = Search::new(&bundles, &identity, &Machine::new(None, None)).unwrap();
            let Some(hit) = search.find() else {
                panic!("{}", search.explain_miss());
            };
            assert_eq!(hit.output.image(), b"image");
            assert_eq!(hit.output.symbol("k<1>").unwrap(), "k1");
            assert_eq!(hit.output.diagnostics()[0].severity, Severity::Warning);
            assert_eq!(hit.entry.toolkit().unwrap().to_string(), "12.8");
        }
    }
}

#[test]
fn format_2_is_what_is_written() {
    let bundle = Bundle::from_bytes(FORMAT_1).unwrap();
    assert_eq!(format::encode(&bundle), FORMAT_2);
}

#[test]
fn a_field_of_a_later_release_is_passed_over() {
    // The body is a map, whose first byte counts its fields. The new one is `x: 1`.
    let mut body = FORMAT_2[format::HEADER_BYTES..].to_vec();
    body[0] += 1;
    body.extend(b"\xa1x\x01");
    let bundle = Bundle::from_bytes(format::with_header(2, &body)).unwrap();
    assert_eq!(bundle.entries().count(), requests().len());
}

#[test]
fn a_fatbin_of_format_1_answers_whatever_the_compression() {
    let bundles = [Bundle::from_bytes(FORMAT_1).unwrap()];
    let [_, _, Request::Link(link)] = requests() else {
        panic!("the last request is the link that gives a fatbin");
    };
    for flag in ["--no-compress", "-Xfatbin=-compress-all"] {
        let request = link.clone().option(flag).into();
        let identity = Identity::of(&request, Purpose::KeyAndBundles).unwrap();
        let mut search = Search::new(&bundles, &identity, &Machine::new(None, None)).unwrap();
        assert!(search.find().is_some(), "{flag}");
    }
}
