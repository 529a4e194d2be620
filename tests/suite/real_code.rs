//! Kernels that other projects wrote for nvcc, fetched through Cargo.

use rtc::nvrtc::Program;
use rtc_compiler::Cuda;

use crate::support::*;

#[test]
fn the_thin_layer_gives_what_bare_nvrtc_does_for_dfdx() {
    let (files, headers) = dfdx();
    let mut options = vec!["-arch=compute_80".to_owned(), "-std=c++17".to_owned()];
    options.extend(
        [headers]
            .iter()
            .chain(toolkit().include_dirs())
            .map(|folder| format!("-I{}", folder.display())),
    );
    let options: Vec<_> = options.iter().map(String::as_str).collect();
    let mut failures = 0;
    for file in files {
        let program =
            Program::new(&nvrtc(), std::fs::read(&file).unwrap(), file.to_str(), &[]).unwrap();
        match program.compile(&options) {
            Ok(compiled) => assert_has(compiled.ptx().unwrap(), &[".entry"]),
            Err(error) => {
                assert_has(error.log(), &["): ", "error"]);
                failures += 1;
            }
        }
    }
    assert_eq!(failures, 5);
}

#[test]
fn all_of_dfdx_compiles_with_only_its_own_include_folder() {
    let (files, headers) = dfdx();
    let results = uncached().compile_all(
        files
            .iter()
            .map(|file| Cuda::file(file).include_dir(&headers).arch(PTX_ARCH)),
    );
    assert_eq!(
        results
            .into_iter()
            .map(|result| result.unwrap().kernels().len())
            .sum::<usize>(),
        493
    );
}

#[test]
fn candles_kernels_compile_unchanged() {
    let folder = crate_sources("candle-kernels", "0.11.1").join("src");
    // The others take most of a minute each, or hold host code.
    let names = ["affine", "fill", "indexing", "sort", "ternary"];
    let results = uncached().compile_all(
        names.map(|name| Cuda::file(folder.join(format!("{name}.cu"))).arch(PTX_ARCH)),
    );
    assert!(
        results
            .into_iter()
            .all(|result| result.unwrap().kernels().len() > 3)
    );
}
