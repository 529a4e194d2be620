//! The fatbins that nvcc writes are read too, and ours are packed as they are.

use rtc_compiler::{KernelFacts, inspect};

use super::compression::{entry_flags, fatbin_with};
use super::*;

const GENCODES: [&str; 2] = [
    "-gencode=arch=compute_80,code=[sm_80,sm_86,compute_80]",
    "-gencode=arch=compute_100f,code=[sm_100f,compute_100f]",
];

fn facts_from_nvcc(options: &[&str]) -> Vec<KernelFacts> {
    let options: Vec<_> = options.iter().map(ToString::to_string).collect();
    let image = nvcc::compile(&input("facts.cu"), &options).unwrap();
    let mut kernels = inspect(&image).unwrap();
    kernels.sort_by_key(|kernel| kernel.arch);
    kernels
}

#[test]
#[ignore = "needs nvcc"]
fn a_fatbin_from_nvcc_has_the_facts_of_its_cubins_however_it_is_packed() {
    let mut options = [&["-fatbin"], &GENCODES[..]].concat();
    let plain = facts_from_nvcc(&options);
    let on_each_arch: Vec<_> = plain.chunk_by(|a, b| a.arch == b.arch).collect();
    let mut archs = Vec::new();
    for kernels in &on_each_arch {
        assert_eq!(kernels.len(), CUBIN.kernels().len());
        archs.push(kernels[0].arch.to_string());
    }
    let expected = ["sm_80", "compute_80", "sm_86", "sm_100f", "compute_100f"];
    assert_eq!(archs, expected);
    assert_eq!(on_each_arch[0], facts_from_nvcc(&["-cubin", "-arch=sm_80"]));

    options.push("-Xfatbin=-compress-all");
    if since(13, 5) {
        options.push("--concat");
    }
    assert_eq!(facts_from_nvcc(&options), plain);
}

#[test]
#[ignore = "needs nvcc"]
fn our_fatbins_have_the_entries_of_nvcc_s_and_about_their_size() {
    let mut lines = vec![
        "",
        "-G",
        "-rdc=true",
        "-G --no-compress",
        "-Xfatbin -compress-all",
        "--compress-mode=size -Xfatbin=-compress-mode=speed",
    ];
    if since(13, 5) {
        lines.push("--concat");
    }
    for line in lines {
        let command = format!("-fatbin -gencode=arch=compute_80,code=[sm_80,compute_80] {line}");
        let options: Vec<_> = command.split_whitespace().map(str::to_owned).collect();
        let theirs = nvcc::compile(&input("saxpy.cu"), &options).unwrap();
        let ours = compile(fatbin_with(line));
        // nvFatbin also compresses a cubin that has no other to be concatenated with, and nvcc does not.
        if line != "--concat" {
            assert_eq!(entry_flags(ours.image()), entry_flags(&theirs), "{line}");
        }
        assert!(ours.image().len() < theirs.len() * 5 / 4, "{line}");
    }
}
