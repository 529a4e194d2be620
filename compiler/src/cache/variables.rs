//! The environment variables that the compilers read, which are part of the key.

use std::env;
use std::ffi::OsString;

/// How the names start of the variables that NVRTC, libNVVM and nvJitLink read.
pub(super) const CUDA_VARIABLES: &[&str] = &[
    "NVRTC_",
    "NVVM_",
    "LIBNVVM_",
    "PTXAS_",
    "NVJITLINK_",
    "EDG_",
    "NV_NVVM_",
    "LLVM_OVERRIDE_PRODUCER",
    "FINALIZER_",
    "CAN_FINALIZE_DEBUG",
    "NVRTCWIZ",
    "DUMP_KNOBS_TO_FILE",
];
/// Likewise for OpenCL's drivers.
pub(super) const OPENCL_VARIABLES: &[&str] = &[
    "POCL_",
    "AMD_OCL_",
    "IGC_",
    "RUSTICL_",
    "CPATH",
    "C_INCLUDE_PATH",
];

/// The variables whose names start with one of `prefixes`, sorted.
pub(super) fn variables(prefixes: &[&str]) -> Vec<(OsString, OsString)> {
    let mut variables = Vec::new();
    for (name, value) in env::vars_os() {
        let bytes = name.as_encoded_bytes();
        if prefixes
            .iter()
            .any(|prefix| bytes.starts_with(prefix.as_bytes()))
        {
            variables.push((name, value));
        }
    }
    variables.sort();
    variables
}
