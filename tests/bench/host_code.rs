//! Files with launchers, against nvcc.

use std::env;

use gpu_rtc_tests::{ggml, nvcc};
use object::{Object, ObjectSection};
use rtc_compiler::Compiler;

use crate::{ARCH, cold, timed};

/// Both sides compile every kernel that a file launches. Our time includes starting a worker.
pub fn ggml_files() {
    if env::var_os(nvcc::VARIABLE).is_none() {
        println!(
            "host-code was not run: it needs nvcc's path in {}",
            nvcc::VARIABLE
        );
        return;
    }
    let mut ratios = Vec::new();
    for file in ggml().iter().step_by(4) {
        let mut options = file.options.clone();
        options.extend(["-cubin".to_owned(), format!("-arch={ARCH}")]);
        let (peer, theirs) = timed(|| nvcc::compile(&file.path, &options).unwrap());
        let mut expected = kernel_names(&theirs);
        expected.retain(|name| !nvcc::is_librarys(name));
        if expected.is_empty() {
            continue;
        }
        let request = file.request().arch(ARCH);
        let (compiler, _cache) = cold(Compiler::builder());
        let (ours, output) = timed(|| compiler.compile(request).unwrap());
        assert_eq!(kernel_names(output.image()), expected);
        println!("  {}: {ours:.2?} against {peer:.2?}", file.stem());
        ratios.push(ours.div_duration_f64(peer));
    }
    ratios.sort_by(f64::total_cmp);
    println!(
        "{} of ggml's files against nvcc: {:.2}x the time at the median, {:.2}x at worst",
        ratios.len(),
        ratios[ratios.len() / 2],
        ratios[ratios.len() - 1]
    );
}

/// Only a kernel has a constant bank for its parameters.
fn kernel_names(cubin: &[u8]) -> Vec<String> {
    let file = object::File::parse(cubin).unwrap();
    let mut symbols = Vec::new();
    for section in file.sections() {
        symbols.extend(section.name().unwrap().strip_prefix(".nv.constant0."));
    }
    let mut names = nvcc::demangled(&symbols);
    names.sort();
    names
}
