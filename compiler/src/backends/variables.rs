//! The environment variables that the compilers read, which are part of the key.

use std::collections::BTreeSet;
use std::env;
use std::ffi::{OsStr, OsString};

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

/// The whole names that the libraries are known to hold, of those that [`CUDA_VARIABLES`] only begins.
const KNOWN_CUDA_NAMES: &[&str] = &[
    "NVRTC_APPEND_FLAGS",
    "NVRTC_DISABLE_CONCURRENT_NVVM",
    "NVRTC_DISABLE_PCH",
    "NVRTC_PCH_HEAP_SIZE",
    "NVVM_IR_VER_CHK",
    "LIBNVVM_DISABLE_CONCURRENT_API",
    "NVJITLINK_TRACE_MESSAGES",
    "EDG_MODULES_PATH",
    "NV_NVVM_VERSION",
];

/// The variables in a CUDA key that are set or known by name, for a tool that cannot watch a prefix.
pub(crate) fn cuda_names() -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    for &name in CUDA_VARIABLES.iter().chain(KNOWN_CUDA_NAMES) {
        if !name.ends_with('_') {
            names.insert(name.to_owned());
        }
    }
    for (name, _) in variables(CUDA_VARIABLES) {
        names.extend(name.into_string());
    }
    names
}

/// The values of all the variables that some compiler reads.
#[derive(Debug)]
pub(crate) struct Environment(Vec<(OsString, OsString)>);

impl Environment {
    pub(crate) fn read() -> Self {
        Self(variables(&[CUDA_VARIABLES, OPENCL_VARIABLES].concat()))
    }

    pub(crate) fn starting_with(&self, prefixes: &[&str]) -> Vec<&(OsString, OsString)> {
        let all = self.0.iter();
        all.filter(|(name, _)| has_prefix(name, prefixes)).collect()
    }
}

/// The variables whose names start with one of `prefixes`, sorted.
fn variables(prefixes: &[&str]) -> Vec<(OsString, OsString)> {
    let mut variables: Vec<_> = env::vars_os().collect();
    variables.retain(|(name, _)| has_prefix(name, prefixes));
    variables.sort();
    variables
}

fn has_prefix(name: &OsStr, prefixes: &[&str]) -> bool {
    let name = name.as_encoded_bytes();
    let mut prefixes = prefixes.iter();
    prefixes.any(|prefix| name.starts_with(prefix.as_bytes()))
}
