//! Images whose facts would take far more memory or time than their size suggests.

use rtc_compiler::{ErrorKind, inspect};

use super::*;

const PTX_HEADER: &str = ".version 7.8\n.target sm_80\n";

/// A fatbin with a PTX entry for each of `images`, which claims to unpack to `size` bytes.
fn fatbin_of(images: &[&[u8]], flags: u64, size: u64) -> Vec<u8> {
    let mut entries = Vec::new();
    for image in images {
        let mut header = [0; 64];
        header[0] = 1;
        header[4] = 64;
        header[8..16].copy_from_slice(&(image.len() as u64).to_le_bytes());
        header[16..20].copy_from_slice(&(image.len() as u32).to_le_bytes());
        header[40..48].copy_from_slice(&flags.to_le_bytes());
        header[56..].copy_from_slice(&size.to_le_bytes());
        entries.extend_from_slice(&header);
        entries.extend_from_slice(image);
    }
    let length = (entries.len() as u64).to_le_bytes();
    [&b"\x50\xed\x55\xba\x01\0\x10\0"[..], &length, &entries].concat()
}

#[test]
fn the_kernels_of_all_entries_count_towards_one_limit() {
    let ptx = PTX_HEADER.to_owned() + &".entry a{}".repeat(250_001);
    let error = fails_with(
        inspect(&fatbin_of(&[ptx.as_bytes(); 2], 0, 0)),
        &["500000 kernels"],
    );
    assert_eq!(error.kind(), ErrorKind::Limit);
}

#[test]
fn a_kernel_cannot_have_endless_parameters() {
    let parameters = ", .param .u8 a".repeat(70_000);
    let ptx = format!("{PTX_HEADER}.entry k(.param .u8 a{parameters}) {{}}");
    let count = inspect(ptx.as_bytes()).map(|kernels| kernels.len());
    fails_with(count, &["`k`", "parameters"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_fatbin_that_unpacks_past_a_cap_on_memory_is_an_error() {
    const LZ4: u64 = 0x2000;
    const ZSTD: u64 = 0x8000;
    const SIZE: u64 = 900 << 20;

    // The frame asks for a window of 1 GiB, and each block repeats a space for 128 KiB.
    let mut zstd = b"\x28\xb5\x2f\xfd\0\xa0".to_vec();
    zstd.extend(b"\x02\0\x10 ".repeat(8192));
    let folder = Folder::new();
    folder.write("lz4", fatbin_of(&[&vec![0; 4 << 20]], LZ4, SIZE));
    folder.write("zstd", fatbin_of(&[&zstd], ZSTD, 1 << 30));
    for name in ["lz4", "zstd"] {
        let script = format!("ulimit -d 200000; ulimit -c 0; exec \"$0\" inspect {name}");
        let mut capped = std::process::Command::new("sh");
        capped.args(["-c", &script]).arg(rtc_program());
        let ran = run(capped.current_dir(folder.root()), 1);
        assert_has(ran.stderr, &[name, "memory ran out"]);
    }
}

#[test]
fn one_wide_cell_does_not_widen_every_row_of_the_table() {
    let parameters = ", .param .u8 a".repeat(1000);
    let mut ptx = format!("{PTX_HEADER}.entry wide(.param .u8 a{parameters}) {{}}");
    ptx += &".entry narrow() {}".repeat(1000);
    let folder = Folder::new();
    folder.write("k.ptx", ptx);
    let table = folder.rtc("inspect k.ptx", 0).stdout;
    assert_eq!(table.lines().count(), 1002);
    let long_rows = table.lines().filter(|row| row.len() > 100);
    assert_eq!(long_rows.count(), 1);
}

#[test]
fn each_of_thousands_of_kernels_is_found_by_its_name() {
    let names: Vec<_> = (1000..3000).map(|number| format!("k{number}")).collect();
    let mut source = String::new();
    for name in &names {
        source += &format!("__global__ void {name}() {{}}\n");
    }
    let output = compile(Cuda::new("k.cu", source).arch(PTX_ARCH));
    for name in &names {
        assert_eq!(output.symbol(name).unwrap(), format!("_Z5{name}v"));
        assert_eq!(&output.facts_of(name).unwrap().name, name);
    }
}
