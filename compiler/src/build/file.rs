//! One file's request, completed with what the build's environment says.

use std::env;

use super::nvcc_variables;
use crate::backends::options::Options;
use crate::request::Codegen;
use crate::toolkit::archs::supported_target;
use crate::{Arch, Compiler, Cuda, Emit, Result};

/// The variables that give the arch of a file that has none. The first that is set wins.
pub(super) const ARCH_VARIABLES: [&str; 2] = ["RTC_ARCH", "CUDA_COMPUTE_CAP"];

/// Who chose a file's archs.
#[derive(Clone, PartialEq)]
pub(super) enum ArchOrigin {
    Script,
    Variable {
        name: &'static str,
        value: String,
    },
    /// The flags in nvcc's variables, or else the script's default, or else the GPU.
    Default,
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
    pub(super) fn new(module: String, mut request: Cuda, default_archs: &[String]) -> Result<Self> {
        // Options that cannot be read fail the compile, which reports them.
        let scripted = codegen_of(&request).unwrap_or_else(|_| request.codegen.clone());
        let mut arch_origin = ArchOrigin::Script;
        if scripted.archs.is_empty() {
            arch_origin = origin_outside_script();
        }
        if let ArchOrigin::Variable { value, .. } = &arch_origin {
            request = request.arch(value);
        }
        request = nvcc_variables::apply(request)?;
        if codegen_of(&request).is_ok_and(|codegen| codegen.archs.is_empty()) {
            request.codegen.archs = default_archs.to_vec();
        }
        Ok(Self {
            module,
            request,
            arch_origin,
            has_ptx_constant: asks_for_ptx(&scripted),
        })
    }

    /// The archs that `compiler` will compile it for.
    pub(super) fn archs(&self, compiler: &Compiler) -> Result<Vec<Arch>> {
        let machine = &compiler.0.machine;
        let mut target = machine.target(&codegen_of(&self.request)?)?;
        if target.may_fall_back {
            target = supported_target(&target, &machine.setup()?.libraries)?;
        }
        Ok(target.archs)
    }

    /// The file's path, as errors spell it.
    pub(super) fn path_in_messages(&self) -> String {
        self.request.code.source.name()
    }
}

/// The request's settings, with what nvcc's flags among its options add to them.
pub(super) fn codegen_of(request: &Cuda) -> Result<Codegen> {
    let options = Options::read(&request.common.options, &request.code.typed_options)?;
    options.codegen(&request.codegen)
}

fn origin_outside_script() -> ArchOrigin {
    for name in ARCH_VARIABLES {
        let value = env::var_os(name).unwrap_or_default();
        // A value that is not UTF-8 is still no arch after this, and gets the usual error.
        let value = value.to_string_lossy().into_owned();
        if !value.trim().is_empty() {
            return ArchOrigin::Variable { name, value };
        }
    }
    ArchOrigin::Default
}

fn asks_for_ptx(codegen: &Codegen) -> bool {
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
