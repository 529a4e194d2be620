//! The sample programs, and what nvcc takes in device code.

use rtc_compiler::{Cuda, Error, Output, Severity};

use super::assert_was_set_aside;
use crate::support::*;

fn compile(name: &str) -> rtc_compiler::Result<Output> {
    uncached().compile(Cuda::file(input(name)).arch(PTX_ARCH))
}

fn has_header(name: &str) -> bool {
    toolkit().header(name).is_ok()
}

#[track_caller]
fn assert_only_error_is_at_include(error: &Error, header: &str) {
    let mut errors = error.diagnostics().to_vec();
    errors.retain(|diagnostic| diagnostic.severity == Severity::Error);
    let [only] = &errors[..] else {
        panic!("{error}");
    };
    assert_has(only, &[header, "nvcc", "CUB"]);
    assert_eq!(only.line, Some(1));
}

#[test]
fn a_program_gives_its_kernel_and_a_note() {
    for name in [
        "host_code.cu",
        "programs/launcher.cu",
        "programs/host_variable.cu",
    ] {
        let output = compile(name).unwrap();
        assert_eq!(output.kernels().len(), 1, "{name}");
        assert_was_set_aside(&output);
    }
}

#[test]
fn a_host_librarys_header_need_not_be_installed() {
    assert_eq!(stored(&compile("programs/library_header.cu").unwrap()), 1);
}

#[test]
fn thrusts_algorithms_are_said_to_need_nvcc() {
    let output = compile("programs/only_thrust.cu").unwrap();
    assert_has(
        &output.diagnostics()[0],
        &["`thrust::", "gives no kernel", "nvcc"],
    );
    let error = compile("libraries/thrust_sort.cu").unwrap_err();
    assert_only_error_is_at_include(&error, "<thrust/sort.h>");
}

#[test]
fn thrusts_complex_compiles() {
    match compile("libraries/thrust_complex.cu") {
        Ok(output) => assert_eq!(output.kernels(), ["spin"]),
        Err(error) if !has_header("thrust/complex.h") => assert_has(error, &["thrust/complex.h"]),
        Err(error) => panic!("{error}"),
    }
}

#[test]
fn all_of_cub_can_be_included() {
    let result = compile("libraries/cub_whole.cu");
    if has_header("cub/cub.cuh") {
        assert_eq!(result.unwrap().kernels(), ["k"]);
    } else {
        fails_with(result, &["cub/", "cccl"]);
    }
}

#[test]
fn the_toolkits_libraries_compile_beside_a_main_as_they_do_alone() {
    let mut sources = Vec::new();
    for name in [
        "libraries/atomic.cu",
        "libraries/complex.cu",
        "libraries/curand.cu",
        "wmma.cu",
    ] {
        sources.push(source(name));
    }
    let mut headers = vec!["cuda_bf16.h", "cuda/barrier", "cuda_runtime.h"];
    // As under nvcc, cooperative groups need libcu++, which the wheels of CUDA 11 lack.
    if toolkit().header("cuda/std/type_traits").is_ok() {
        headers.push("cooperative_groups/reduce.h");
    }
    for header in headers {
        sources.push(storing_source(&format!("#include <{header}>"), 1));
    }
    let mut requests = Vec::new();
    for source in sources {
        requests.push(Cuda::new("k.cu", format!("{source}\nint main() {{}}")).arch(PTX_ARCH));
        requests.push(Cuda::new("k.cu", source).arch(PTX_ARCH));
    }
    let mut compared = 0;
    for pair in uncached().compile_all(requests).chunks(2) {
        // A toolkit may lack a library.
        if let [with_main, Ok(alone)] = pair {
            assert_eq!(with_main.as_ref().unwrap().kernels(), alone.kernels());
            compared += 1;
        }
    }
    assert!(compared >= 3);
}

#[test]
fn the_layout_of_a_host_type_is_never_guessed() {
    let result = compile("programs/host_member.cu");
    fails_with(result, &["layout", "basic_string"]);
}

#[test]
fn a_specialisation_of_a_variable_is_kept() {
    assert_eq!(stored(&compile("programs/specialisation.cu").unwrap()), 4);
}

#[test]
fn what_nvcc_takes_in_device_code_compiles() {
    for (name, value) in [
        ("builtin_clz", Some(6)),
        ("extension", Some(1)),
        ("plain_constexpr", Some(4)),
        ("register", Some(1)),
        ("driver_types", None),
        ("gnu_const", None),
    ] {
        let output = compile(&format!("dialect/{name}.cu")).unwrap();
        assert_eq!(output.kernels().len(), 1, "{name}");
        if let Some(value) = value {
            assert_eq!(stored(&output), value, "{name}");
        }
    }
    let request = Cuda::file(input("dialect/grid_dependency.cu")).arch("compute_90");
    let result = uncached().compile(request);
    if since(12, 0) {
        assert_has(result.unwrap().ptx().unwrap(), &["griddepcontrol.wait"]);
    } else {
        fails_with(result, &["cudaGridDependencySynchronize"]);
    }
}
