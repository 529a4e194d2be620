//! The facts agree with what the driver says of a loaded kernel.

use std::ffi::CString;

use cudarc::driver::sys::{self, CUfunction, CUfunction_attribute, CUresult};
use cudarc::driver::{CudaContext, result};
use rtc_compiler::{Cuda, Emit, KernelFacts, Link, Request};

use super::*;

fn attribute(function: CUfunction, which: CUfunction_attribute) -> u64 {
    let mut value = 0;
    // SAFETY: the function's module is loaded, and the pointer is valid for writes.
    let status = unsafe { sys::cuFuncGetAttribute(&mut value, which, function) };
    assert_eq!(status, CUresult::CUDA_SUCCESS);
    value as u64
}

/// The offset and the size of each parameter.
fn parameters(function: CUfunction) -> Vec<(usize, usize)> {
    let mut parameters = Vec::new();
    loop {
        let mut offset = 0;
        let mut size = 0;
        // SAFETY: the function's module is loaded, and the pointers are valid for writes.
        let status =
            unsafe { sys::cuFuncGetParamInfo(function, parameters.len(), &mut offset, &mut size) };
        if status == CUresult::CUDA_ERROR_INVALID_VALUE {
            return parameters;
        }
        assert_eq!(status, CUresult::CUDA_SUCCESS);
        parameters.push((offset, size));
    }
}

/// Each way in which the driver contradicts a fact that is known.
fn disagreements(facts: &KernelFacts, function: CUfunction) -> Vec<String> {
    use CUfunction_attribute::*;

    let mut found = Vec::new();
    let max_threads = facts.max_threads_per_block.map(u64::from);
    for (which, fact) in [
        (CU_FUNC_ATTRIBUTE_NUM_REGS, facts.registers.map(u64::from)),
        (CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, facts.shared_bytes),
        (CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, facts.local_bytes),
        (CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, max_threads),
    ] {
        let value = attribute(function, which);
        if fact.is_some_and(|fact| fact != value) {
            found.push(format!("{which:?} is {value}, and not {fact:?}"));
        }
    }
    let from_driver = parameters(function);
    let mut expected = Vec::new();
    for (index, parameter) in facts.parameters.iter().enumerate() {
        let unknown_offset = from_driver.get(index).map_or(0, |(offset, _)| *offset);
        expected.push((parameter.offset.unwrap_or(unknown_offset), parameter.size));
    }
    if from_driver != expected {
        found.push(format!(
            "the parameters are {from_driver:?}, and not {expected:?}"
        ));
    }
    found
}

/// Compiles `request` for this machine's GPU, and reports all the disagreements at once.
#[track_caller]
fn compare_with_the_driver(request: impl Into<Request>) {
    let output = uncached().compile(request).unwrap();
    if output.emit() != Emit::Ptx {
        let static_shared = output.facts_of("static_shared").unwrap();
        assert_eq!(static_shared.shared_bytes, Some(1200));
    }
    let _context = CudaContext::new(0).unwrap();
    // SAFETY: the image is whole, and PTX ends in a NUL.
    let module = unsafe { result::module::load_data(output.image().as_ptr().cast()) }.unwrap();
    let mut report = Vec::new();
    for symbol in output.kernels() {
        let name = CString::new(symbol.as_str()).unwrap();
        // SAFETY: the module is loaded.
        let function = unsafe { result::module::get_function(module, name) }.unwrap();
        for disagreement in disagreements(output.facts_of(symbol).unwrap(), function) {
            report.push(format!("{symbol}: {disagreement}"));
        }
    }
    // SAFETY: none of the module's functions is used again.
    unsafe { result::module::unload(module) }.unwrap();
    println!("counts: {} kernels", output.kernels().len());
    assert!(output.kernels().len() > 10);
    assert!(report.is_empty(), "{}", report.join("\n"));
}

#[test]
#[ignore = "needs a GPU"]
fn a_cubin() {
    compare_with_the_driver(kernels_for("native"));
}

#[test]
#[ignore = "needs a GPU"]
fn a_cubin_with_debug_information() {
    compare_with_the_driver(kernels_for("native").debug(true));
}

#[test]
#[ignore = "needs a GPU"]
fn a_linked_cubin() {
    compare_with_the_driver(Link::new().source(Cuda::file(input("facts.cu"))));
}

#[test]
#[ignore = "needs a GPU"]
fn a_fatbin() {
    compare_with_the_driver(kernels_for("compute_75").arch("native"));
}

#[test]
#[ignore = "needs a GPU"]
fn ptx() {
    compare_with_the_driver(kernels_for("compute_75"));
}
