//! Random classes have nvcc's sizes, alignments and offsets, or are refused.

use std::ops::Range;

use rtc_compiler::Cuda;

use super::cases::{Cases, compile_what_can_be, variables};
use super::generator::Generator;
use super::{HEADERS, checks_of_layouts};
use crate::support::*;

/// How many cases share a file.
const BATCH: usize = 50;

#[test]
#[ignore = "needs nvcc"]
fn the_expected_layouts_are_nvccs() {
    let folder = Folder::new();
    let file = folder.write("k.cu", format!("{HEADERS}\n{}", checks_of_layouts()));
    nvcc::compile(&file, &["-ptx".to_owned()]).unwrap();
}

#[test]
#[ignore = "needs nvcc"]
fn random_classes_have_nvccs_layouts() {
    compare(0..300);
}

#[test]
#[ignore = "needs nvcc"]
fn long_run_of_random_classes() {
    compare(300..2000);
}

fn compare(seeds: Range<usize>) {
    let folder = Folder::new();
    let compiler = uncached();
    let mut valid_count = 0;
    let mut refused_count = 0;
    let mut faults = Vec::new();
    for start in seeds.clone().step_by(BATCH) {
        let mut cases = Cases::new();
        for seed in start..start + BATCH {
            cases.insert(seed, Generator::case(seed));
        }
        let theirs = compile_what_can_be(&mut cases, &|source| {
            let options = ["-ptx".to_owned(), format!("-arch={PTX_ARCH}")];
            let ptx = nvcc::compile(&folder.write("k.cu", source), &options)?;
            Ok(String::from_utf8(ptx).unwrap())
        });
        let count = cases.len();
        let ours = compile_what_can_be(&mut cases, &|source| {
            let request = Cuda::new("k.cu", source).arch(PTX_ARCH).like_nvcc(true);
            match compiler.compile(request.option("-w")) {
                Ok(output) => Ok(output.ptx().unwrap().to_owned()),
                Err(error) => {
                    println!("{error}");
                    // An older NVRTC lacks anonymous structs that hold more than plain data.
                    if since(12, 8) {
                        assert_lacks(&error, "has no member");
                    }
                    Err(format!("{error}\n{:?}", error.diagnostics()))
                }
            }
        });
        valid_count += count;
        refused_count += count - cases.len();
        for (&seed, text) in &cases {
            let expected = variables(&theirs, seed);
            let found = variables(&ours, seed);
            assert!(!expected.is_empty(), "{text}");
            if found != expected {
                faults.push(format!("{text}nvcc: {expected:?}\nours: {found:?}"));
            }
        }
    }
    println!("{refused_count} of the {valid_count} cases that nvcc takes were refused");
    assert!(
        faults.is_empty(),
        "{} differ:\n{}",
        faults.len(),
        faults.join("\n\n")
    );
    assert!(
        valid_count * 2 > seeds.len(),
        "nvcc takes only {valid_count}"
    );
    assert!(refused_count * 3 < valid_count, "too many were refused");
}
