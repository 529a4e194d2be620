//! Kernels that other projects wrote for nvcc, fetched through Cargo and pip.

use rtc::nvrtc::{Header, Program};
use rtc_compiler::{Cuda, ErrorKind};

use crate::bare_nvrtc::{Outcome, bare};
use crate::support::*;

/// Compiles through the thin layer, and checks that bare NVRTC gives the same.
fn compare_with_bare(
    options: &[&str],
    name: &str,
    source: &[u8],
    headers: &[(&str, &str)],
) -> Outcome {
    let in_memory: Vec<_> = headers
        .iter()
        .map(|&(name, text)| Header::new(name, text))
        .collect();
    let program = Program::new(&nvrtc(), source, Some(name), &in_memory).unwrap();
    let outcome = match program.compile(options) {
        Ok(compiled) => Outcome::Compiled {
            ptx: compiled.ptx().unwrap(),
            log: compiled.log().unwrap(),
        },
        Err(error) => Outcome::Failed {
            code: error.code().unwrap(),
            log: error.log().to_owned(),
        },
    };
    let outcome = outcome.without_call_numbers();
    let expected = bare(options, name, source, headers).without_call_numbers();
    assert_eq!(outcome, expected, "{name}");
    outcome
}

#[test]
fn the_thin_layer_gives_what_bare_nvrtc_does_for_dfdx() {
    alone(|_| (), compare_dfdx_with_bare);
}

fn compare_dfdx_with_bare() {
    let (files, headers) = dfdx();
    let mut options = vec!["-arch=compute_80".to_owned(), "-std=c++17".to_owned()];
    options.push(format!("-I{}", headers.display()));
    for include_dir in toolkit().include_dirs() {
        options.push(format!("-I{}", include_dir.display()));
    }
    if since(12, 9) {
        options.push("-frandom-seed=1".to_owned());
    }
    let options: Vec<_> = options.iter().map(String::as_str).collect();
    let mut failures = 0;
    for file in files {
        let source = std::fs::read(&file).unwrap();
        match compare_with_bare(&options, file.to_str().unwrap(), &source, &[]) {
            Outcome::Compiled { ptx, .. } => assert_has(ptx, &[".entry"]),
            Outcome::Failed { log, .. } => {
                assert_has(log, &["): ", "error"]);
                failures += 1;
            }
        }
    }
    assert_eq!(failures, 5);
}

#[test]
fn the_thin_layer_gives_what_bare_nvrtc_does_for_headers_in_memory() {
    alone(|_| (), compare_headers_in_memory_with_bare);
}

fn compare_headers_in_memory_with_bare() {
    let source = storing_source("#include <a.h>\n#include <b.h>", "A - B");
    let headers = [
        ("a.h", "#define A 50"),
        ("b.h", "#define B 8\n#warning old"),
    ];
    let outcome = compare_with_bare(&["-arch=compute_80"], "k.cu", source.as_bytes(), &headers);
    let Outcome::Compiled { ptx, log } = outcome else {
        panic!("{outcome:?}");
    };
    assert_has(ptx, &[" 42;"]);
    assert_has(log, &["b.h(2): warning"]);
}

#[test]
fn all_of_dfdx_compiles_with_only_its_own_include_folder() {
    let (files, headers) = dfdx();
    let requests = files
        .iter()
        .map(|file| Cuda::file(file).include_dir(&headers).arch(PTX_ARCH));
    let mut kernels = 0;
    for result in uncached().compile_all(requests) {
        kernels += result.unwrap().kernels().len();
    }
    assert_eq!(kernels, 493);
}

#[test]
#[ignore = "needs pip"]
fn a_kernel_of_cutlass_needs_no_option_and_is_cached() {
    let folder = Folder::new();
    let request = Cuda::file(input("libraries/tile_gemm.cu"))
        .include_dir(cutlass())
        .instantiate("tile_gemm<32, 16, 16>")
        .arch(PTX_ARCH);
    let result = folder.cached().compile(&request);
    // This CUTLASS needs libcu++, and does not compile with the one of CUDA 13.5.
    if toolkit().header("cuda/std/cstdint").is_err() || since(13, 5) {
        assert_eq!(result.unwrap_err().kind(), ErrorKind::Compile);
    } else {
        let fresh = result.unwrap();
        assert_eq!(fresh.not_cached(), None);
        let header = cutlass().join("cute/tensor.hpp");
        assert!(fresh.dependencies().contains(&header));
        let hit = folder.cached().compile(&request).unwrap();
        assert!(hit.is_cached());
        assert_eq!(hit.image(), fresh.image());
    }
}
