//! One file's request, completed with what the build's environment says.

use std::env;

use super::nvcc_variables;
use crate::{Arch, Cuda, Emit, Result};

/// The variables that give the arch of a file that has none. The first that is set wins.
pub(super) const ARCH_VARIABLES: [&str; 2] = ["RTC_ARCH", "CUDA_COMPUTE_CAP"];

/// Who chose a file's archs.
#[derive(Clone, PartialEq)]
pub(super) enum ArchOrigin {
    Script,
    Variable { name: &'static str, value: String },
    Gpu,
}

pub(super) struct KernelFile {
    pub(super) module: String,
    pub(super) request: Cuda,
    pub(super) arch_origin: ArchOrigin,
    /// Whether its module has the constant `PTX`. Only the script has a say in this, so that the same
    /// items are generated on every machine.
    pub(super) has_ptx_constant: bool,
}

impl KernelFile {
    /// `request` is as the script left it.
    pub(super) fn new(module: String, mut request: Cuda) -> Result<Self> {
        let has_ptx_constant = asks_for_ptx(&request);
        let mut arch_origin = ArchOrigin::Script;
        if request.codegen.archs.is_empty() {
            arch_origin = default_arch_origin();
        }
        if let ArchOrigin::Variable { value, .. } = &arch_origin {
            request = request.arch(value);
        }
        Ok(Self {
            module,
            request: nvcc_variables::apply(request)?,
            arch_origin,
            has_ptx_constant,
        })
    }

    /// The file's path, as errors spell it.
    pub(super) fn path_in_messages(&self) -> String {
        self.request.code.source.name()
    }
}

fn default_arch_origin() -> ArchOrigin {
    for name in ARCH_VARIABLES {
        let value = env::var_os(name).unwrap_or_default();
        // A value that is not UTF-8 is still no arch after this, and gets the usual error.
        let value = value.to_string_lossy().into_owned();
        if !value.trim().is_empty() {
            return ArchOrigin::Variable { name, value };
        }
    }
    ArchOrigin::Gpu
}

fn asks_for_ptx(request: &Cuda) -> bool {
    let codegen = &request.codegen;
    if let Some(emit) = codegen.emit {
        return emit == Emit::Ptx;
    }
    let mut archs = Vec::new();
    for text in &codegen.archs {
        match text.parse::<Arch>() {
            Ok(arch) => archs.push(arch),
            Err(_) => return false,
        }
    }
    archs.dedup();
    !codegen.lto && matches!(archs[..], [arch] if arch.is_virtual())
}
