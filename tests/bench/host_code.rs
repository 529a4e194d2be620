//! Files with launchers, against nvcc.

use gpu_rtc_tests::{ggml, nvcc};
use rtc_compiler::Compiler;

use crate::code::kernel_names;
use crate::figures::timed;
use crate::{ARCH, cold, peers};

/// Both sides compile every kernel that a file launches. Our time includes starting a worker.
pub fn ggml_files() {
    if !peers::has_nvcc("host-code") {
        return;
    }
    let mut ratios = Vec::new();
    for file in ggml().iter().step_by(4) {
        let mut options = file.options.clone();
        options.extend(["-cubin".to_owned(), format!("-arch={ARCH}")]);
        let (peer, theirs) = timed(|| nvcc::compile(&file.path, &options).unwrap());
        let expected = kernel_names(&theirs);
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
