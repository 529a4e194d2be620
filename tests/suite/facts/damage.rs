//! Images that are cut short or damaged.

use object::{Object, ObjectSection};
use rtc_compiler::{Cuda, ErrorKind, inspect};

use super::*;
use crate::linkers::nvfatbin;

/// Where a fatbin's first entry states its kind, and its size when unpacked.
const FIRST_KIND: usize = 16;
const FIRST_UNPACKED_SIZE: usize = 72;

/// Small cubins and fatbins of each layout.
fn binary_images() -> Vec<Vec<u8>> {
    let saxpy = |arch| compile(Cuda::file(input("saxpy.cu")).arch(arch));
    let mut images = Vec::new();
    for arch in arch_of_each_layout() {
        images.push(saxpy(arch).image().to_vec());
    }
    if let Some(library) = nvfatbin() {
        let cubin = saxpy(ARCH);
        let ptx = saxpy(PTX_ARCH);
        for options in packings() {
            images.push(pack(&library, options, &cubin, &ptx));
        }
    }
    images
}

#[test]
fn a_cubin_or_a_fatbin_that_is_cut_anywhere_is_an_error() {
    for image in binary_images() {
        assert!(!inspect(&image).unwrap().is_empty());
        for length in 1..image.len() {
            let error = fails_with(inspect(&image[..length]), &["cut short"]);
            assert_eq!(error.kind(), ErrorKind::Input);
        }
    }
}

#[test]
fn ptx_that_is_cut_inside_a_kernel_is_an_error() {
    let output = compile(Cuda::file(input("saxpy.cu")).arch(PTX_ARCH));
    let ptx = output.ptx().unwrap();
    let start = ptx.find(".visible").unwrap();
    for length in start + 1..=ptx.rfind('}').unwrap() {
        fails_with(
            inspect(&ptx.as_bytes()[..length]),
            &["PTX that is cut short"],
        );
    }
}

#[test]
fn what_is_no_image_is_an_error() {
    fails_with(inspect(b""), &["is empty"]);
    let cuda = source("saxpy.cu");
    fails_with(inspect(cuda.as_bytes()), &["not a cubin, a fatbin or PTX"]);
    fails_with(
        inspect(b"The .version is 8."),
        &["where `.version` belongs"],
    );
    fails_with(
        inspect(b"!<arch>\nand the members"),
        &["a library", "no facts"],
    );
}

#[test]
fn a_cubin_whose_records_are_overwritten_is_an_error() {
    let elf = object::File::parse(CUBIN.image()).unwrap();
    for name in [
        ".symtab",
        ".strtab",
        ".shstrtab",
        ".nv.info",
        ".nv.info.mixed",
    ] {
        let (start, size) = elf.section_by_name(name).unwrap().file_range().unwrap();
        for filler in [0, 0xFF] {
            let mut image = CUBIN.image().to_vec();
            image[start as usize..][..size as usize].fill(filler);
            fails_with(inspect(&image), &["a cubin that is cut short or damaged"]);
        }
    }
}

#[test]
fn a_parameter_whose_size_was_changed_is_an_error() {
    // The record of `mixed`'s last parameter, up to the bytes that hold its size.
    let record = [4, 0x17, 12, 0, 0, 0, 0, 0, 6, 0, 56, 0];
    let mut image = CUBIN.image().to_vec();
    let start = image.windows(12).position(|bytes| bytes == record).unwrap();
    image[start + 15] = 1;
    fails_with(inspect(&image), &["`mixed`", "do not add up"]);
}

#[test]
fn a_fatbin_that_misstates_its_unpacked_size_is_an_error() {
    let Some(library) = nvfatbin() else { return };
    let true_size = CUBIN.image().len() as u64;
    for options in packings() {
        if !options.contains(&"-compress-all") {
            continue;
        }
        let mut fatbin = pack(&library, options, &CUBIN, &PTX);
        let mut inspect_with_size = |size: u64| {
            fatbin[FIRST_UNPACKED_SIZE..][..8].copy_from_slice(&size.to_le_bytes());
            inspect(&fatbin)
        };
        inspect_with_size(true_size).unwrap();
        for size in [0, true_size - 1, true_size + 1, 1 << 30] {
            fails_with(inspect_with_size(size), &["in entry 1", "does not unpack"]);
        }
        let error = fails_with(inspect_with_size(u64::MAX), &["1024 MiB"]);
        assert_eq!(error.kind(), ErrorKind::Limit);
    }
}

#[test]
fn a_fatbin_never_loses_an_entry_in_silence() {
    let Some(library) = nvfatbin() else { return };
    let mut fatbin = pack(&library, &[], &CUBIN, &PTX);
    let extended = [&fatbin[..], b"more"].concat();
    fails_with(inspect(&extended), &["other bytes follow"]);
    fatbin[FIRST_KIND] = 0x33;
    fails_with(inspect(&fatbin), &["unknown kind 0x33"]);
}

#[test]
fn a_symbol_that_would_spell_a_huge_name_stays_mangled() {
    let kernel_with = |levels: usize| {
        // Each further template argument is `B<T, T>`, where `T` is the argument before it.
        let mut symbol = "_Z1fI1A1BIS0_S0_E".to_owned();
        for previous in "23456789ABCDEFGHIJ".chars().take(levels) {
            symbol += &format!("S1_IS{previous}_S{previous}_E");
        }
        let ptx = format!(".version 8.0 .target sm_80 .entry {symbol}Evv() {{ ret; }}");
        inspect(ptx.as_bytes()).unwrap().remove(0)
    };
    assert_eq!(kernel_with(1).name, "f<A, B<A, A>, B<B<A, A>, B<A, A> > >");
    let huge = kernel_with(18);
    assert!(huge.name == huge.symbol, "it has {} bytes", huge.name.len());
}

fn change_random_bytes(rounds: usize) {
    let mut random = fastrand::Rng::with_seed(1);
    let mut images = binary_images();
    images.push(
        compile(Cuda::file(input("saxpy.cu")).arch(PTX_ARCH))
            .image()
            .to_vec(),
    );
    for image in images {
        let mut refused = 0;
        for _ in 0..rounds {
            let mut changed = image.clone();
            for _ in 0..random.usize(1..8) {
                let byte = [0, 0xFF, random.u8(..)][random.usize(..3)];
                changed[random.usize(..image.len())] = byte;
            }
            if let Err(error) = inspect(&changed) {
                assert!([ErrorKind::Input, ErrorKind::Limit].contains(&error.kind()));
                refused += 1;
            }
        }
        assert!(refused > 0, "no change reached the parser");
    }
}

#[test]
fn random_changes_never_cause_a_panic() {
    change_random_bytes(300);
}

#[test]
#[ignore = "takes minutes"]
fn long_run_of_random_changes() {
    change_random_bytes(30_000);
}
