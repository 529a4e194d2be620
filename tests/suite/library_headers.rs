//! What is reported of the warnings and the errors inside the toolkit's headers, and inside ours.

use rtc_compiler::{Cuda, Diagnostic, Error, Severity};

use crate::support::*;

const BLOCK_SUM: &str = "\
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
template <class T> __global__ void sum(T* v) {
    __shared__ typename cub::BlockReduce<T, 128>::TempStorage storage;
    *v = cub::BlockReduce<T, 128>(storage).Sum(v[threadIdx.x]);
}
__global__ void scan(unsigned* v) {
    __shared__ cub::BlockScan<unsigned, 128>::TempStorage storage;
    cub::BlockScan<unsigned, 128>(storage).InclusiveSum(v[threadIdx.x], v[threadIdx.x]);
}
";

fn has_cub() -> bool {
    toolkit().header("cub/cub.cuh").is_ok()
}

fn with_severity(diagnostics: &[Diagnostic], severity: Severity) -> Vec<&Diagnostic> {
    let found = diagnostics.iter().filter(|each| each.severity == severity);
    found.collect()
}

fn first_error(error: &Error) -> &Diagnostic {
    with_severity(error.diagnostics(), Severity::Error)[0]
}

#[track_caller]
fn assert_is_at(diagnostic: &Diagnostic, file: &str, line: u32) {
    let place = (diagnostic.file.as_deref(), diagnostic.line);
    assert_eq!(place, (Some(file), Some(line)), "{diagnostic}");
}

#[test]
fn a_correct_cub_kernel_gets_no_warning_and_passes_werror() {
    if !has_cub() {
        return;
    }
    let folder = Folder::new();
    let request = Cuda::new("k.cu", BLOCK_SUM).arch(PTX_ARCH);
    let request = request.instantiate("sum<float>");
    for is_cached in [false, true] {
        let request = request.clone().option("-Werror=all-warnings");
        let output = folder.cached().compile(request).unwrap();
        assert_eq!(output.is_cached(), is_cached);
        for diagnostic in output.diagnostics() {
            assert_eq!(diagnostic.file, None, "{diagnostic}");
        }
        if since(12, 9) && !since(13, 0) {
            assert_has(output.log(), &["was declared deprecated"]);
        }
    }
}

#[test]
fn a_deprecated_function_of_the_toolkit_is_reported_where_the_user_calls_it() {
    if !has_cub() || !since(12, 9) {
        return;
    }
    let call = if since(13, 0) {
        "cub::BFE(*v, 1, 2)"
    } else {
        "cub::LaneId()"
    };
    let request = storing("#include <cub/util_ptx.cuh>", call);
    let output = uncached().compile(request).unwrap();
    let warnings = with_severity(output.diagnostics(), Severity::Warning);
    assert_eq!(warnings.len(), 1, "{warnings:?}");
    assert_is_at(warnings[0], "k.cu", 2);
}

#[test]
fn a_warning_about_the_users_own_code_is_kept_at_the_users_line() {
    let before = "#include <utility>\nstruct Old { [[deprecated]] __device__ Old(int) {} };";
    let request = storing(before, "std::pair<Old, int>(1, 2).second").like_nvcc(true);
    let folder = Folder::new();
    let output = folder.cached().compile(&request).unwrap();
    let warnings = with_severity(output.diagnostics(), Severity::Warning);
    assert_eq!(warnings.len(), 1, "{warnings:?}");
    assert_is_at(warnings[0], "k.cu", 3);
    assert_has(warnings[0], &["was declared deprecated", "utility:"]);

    let hit = folder.cached().compile(&request).unwrap();
    assert!(hit.is_cached());
    assert_eq!(hit.diagnostics(), output.diagnostics());
}

#[test]
fn a_header_that_redefines_the_users_macro_is_reported() {
    let include = "#include <math_constants.h>";
    for request in [
        storing(&format!("#define CUDART_PI_F 3\n{include}"), 1),
        storing(include, 1).define("CUDART_PI_F", "3"),
        storing(include, 1).option("-DCUDART_PI_F=3"),
    ] {
        let output = uncached().compile(request).unwrap();
        let warnings = with_severity(output.diagnostics(), Severity::Warning);
        assert_eq!(warnings.len(), 1, "{}", output.log());
        assert_has(warnings[0], &["redefinition of macro", "k.cu:"]);
    }
}

#[test]
fn an_error_in_a_template_of_the_toolkit_is_at_the_users_innermost_line() {
    let header = "\
#include <cooperative_groups.h>
template <int N> __device__ int rank() {
    return cooperative_groups::tiled_partition<N>(cooperative_groups::this_thread_block()).thread_rank();
}";
    if !has_cub() {
        // Cooperative groups need libcu++, which comes with CUB.
        return;
    }
    let request = storing("#include \"rank.h\"", "rank<3>()").header("rank.h", header);
    let error = uncached().compile(request).unwrap_err();
    let first = first_error(&error);
    assert_is_at(first, "rank.h", 3);
    assert_has(first.source_line.as_ref().unwrap(), &["tiled_partition<N>"]);
    assert_has(&first.notes[0], &["cooperative_groups", &first.message]);
    assert_has(first, &["detected during", "k.cu"]);
    assert_has(error.log().lines().next().unwrap(), &["cooperative_groups"]);
}

#[test]
fn an_error_in_a_supplied_template_is_at_the_users_line() {
    let before = "#include <algorithm>\nstruct S { int n; };";
    let request = storing(before, "std::min(S{1}, S{2}).n").like_nvcc(true);
    let error = uncached().compile(request).unwrap_err();
    let first = first_error(&error);
    assert_is_at(first, "k.cu", 3);
    assert_has(first, &["no operator \"<\"", "detected during", "S{2}"]);
}

#[test]
fn an_error_with_no_chain_is_at_the_only_include_that_can_lead_there() {
    let broken = "#define cuFloatComplex 3\n#include <math_constants.h>\n#include <cuComplex.h>";
    let error = uncached().compile(storing(broken, 1)).unwrap_err();
    assert_is_at(first_error(&error), "k.cu", 3);
    assert_has(&first_error(&error).notes[0], &["cuComplex.h:"]);

    let twice = format!("#ifdef A\n#include <cuComplex.h>\n#endif\n{broken}");
    let error = uncached().compile(storing(&twice, 1)).unwrap_err();
    assert_has(first_error(&error).file.as_ref().unwrap(), &["cuComplex.h"]);
}

#[test]
fn a_header_that_refuses_an_old_arch_is_reported_at_its_include() {
    if !has_cub() || since(13, 0) {
        return;
    }
    let source = storing_source("#include <cuda_fp16.h>\n#include <cuda/barrier>", 1);
    let request = Cuda::new("k.cu", source).arch("compute_60");
    let error = uncached().compile(request).unwrap_err();
    assert_is_at(first_error(&error), "k.cu", 2);
    assert_has(first_error(&error), &["sm_70"]);
}
