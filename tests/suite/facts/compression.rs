//! Which of a fatbin's entries are compressed, and how.

use rtc_compiler::{Link, inspect};

use super::*;
use crate::linkers::nvfatbin;

const LZ4: u64 = 0x2000;
const ZSTD: u64 = 0x8000;

/// The flags of each entry, which tell its compression and whether it has debug information.
pub(super) fn entry_flags(fatbin: &[u8]) -> Vec<u64> {
    let number_at = |at: usize| u64::from_le_bytes(fatbin[at..at + 8].try_into().unwrap());
    let mut flags = Vec::new();
    let mut start = 16;
    while start < fatbin.len() {
        flags.push(number_at(start + 40));
        start += ((number_at(start) >> 32) + number_at(start + 8)) as usize;
    }
    flags
}

/// A request for a cubin and PTX, with the raw options in `line`.
pub(super) fn fatbin_with(line: &str) -> Cuda {
    let mut request = Cuda::file(input("saxpy.cu")).arch("8.0+PTX");
    for option in line.split_whitespace() {
        request = request.option(option);
    }
    request
}

fn are_compressed(output: &Output) -> Vec<bool> {
    let flags = entry_flags(output.image()).into_iter();
    flags.map(|flags| flags & (LZ4 | ZSTD) != 0).collect()
}

#[test]
fn the_cubin_and_the_ptx_are_compressed_when_nvcc_s_are() {
    if nvfatbin().is_none() {
        return;
    }
    for (line, expected) in [
        ("", [false, true]),
        ("-G", [true, true]),
        ("-rdc=true", [true, true]),
        ("-ewp", [true, true]),
        ("-Xfatbin -compress-all", [true, true]),
        ("--no-compress", [false, false]),
        ("--no-compress -G -rdc=true", [false, false]),
        ("--no-compress -Xfatbin -compress=true", [false, false]),
        ("-Xfatbin=-compress=false,-compress-all", [false, false]),
        ("--compress-mode none", [false, false]),
        ("--compress-mode=default", [false, true]),
    ] {
        let output = compile(fatbin_with(line));
        assert_eq!(are_compressed(&output), expected, "{line}");
        assert_eq!(inspect(output.image()).unwrap().len(), 2, "{line}");
    }
    for typed in [
        fatbin_with("").debug(true),
        fatbin_with("").relocatable(true),
    ] {
        assert_eq!(are_compressed(&compile(typed)), [true, true]);
    }
}

#[test]
fn a_link_obeys_the_flags_too() {
    if nvfatbin().is_some() {
        let source = Cuda::file(input("saxpy.cu"));
        let link = Link::new().source(source).arch("sm_80,sm_90");
        let plain = uncached().compile(&link).unwrap();
        assert_eq!(are_compressed(&plain), [false, false]);
        let packed = uncached().compile(link.option("-Xfatbin=-compress-all"));
        assert_eq!(are_compressed(&packed.unwrap()), [true, true]);
    }
}

#[test]
fn a_mode_is_obeyed_or_is_refused_by_a_toolkit_that_has_none() {
    if nvfatbin().is_none() {
        return;
    }
    for (mode, expected) in [("size", [ZSTD, ZSTD]), ("speed", [0, LZ4])] {
        let result = in_process().compile(fatbin_with(&format!("--compress-mode={mode}")));
        if since(12, 8) {
            let flags = entry_flags(result.unwrap().image());
            let methods: Vec<_> = flags.iter().map(|flags| flags & (LZ4 | ZSTD)).collect();
            assert_eq!(methods, expected, "{mode}");
        } else {
            fails_with(result, &["-compress-mode", "12.8"]);
        }
    }
}

#[test]
fn a_misspelt_flag_is_refused() {
    for line in ["--compress-mode=small", "-Xfatbin=-compress-al"] {
        fails_with(in_process().compile(fatbin_with(line)), &["balance"]);
    }
}

#[test]
fn other_compression_is_a_miss_in_the_cache() {
    if nvfatbin().is_some() {
        let folder = Folder::new();
        let compiler = folder.cached();
        let is_cached = |line| compiler.compile(fatbin_with(line)).unwrap().is_cached();
        assert!(!is_cached(""));
        assert!(!is_cached("--no-compress"));
        assert!(is_cached("--compress-mode=none"));
    }
}
