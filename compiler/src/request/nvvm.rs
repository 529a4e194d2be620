//! Requests to compile NVVM IR.

use std::path::PathBuf;

use super::{Codegen, Common, Source};

/// A request to compile NVVM IR, as text or bitcode, with libNVVM. libdevice is added for you.
#[derive(Clone, Debug)]
#[must_use]
pub struct Nvvm {
    /// Never empty.
    pub(crate) modules: Vec<Source>,
    pub(crate) libdevice: bool,
    pub(crate) codegen: Codegen,
    pub(crate) common: Common,
}

impl Nvvm {
    /// A request for a module in memory, under the name that diagnostics are to use.
    pub fn new(name: impl Into<String>, module: impl AsRef<[u8]>) -> Self {
        Self::with_source(Source::in_memory(name, module))
    }

    /// A request for a file, which is read each time the request is compiled.
    pub fn file(path: impl Into<PathBuf>) -> Self {
        Self::with_source(Source::File(path.into()))
    }

    /// Adds another module from memory.
    pub fn module(mut self, name: impl Into<String>, module: impl AsRef<[u8]>) -> Self {
        self.modules.push(Source::in_memory(name, module));
        self
    }

    /// Adds another module from a file.
    pub fn module_file(mut self, path: impl Into<PathBuf>) -> Self {
        self.modules.push(Source::File(path.into()));
        self
    }

    /// Whether to add the toolkit's libdevice, as is the default.
    pub fn libdevice(self, on: bool) -> Self {
        Self {
            libdevice: on,
            ..self
        }
    }

    codegen_methods!();
    linkable_methods!();
    common_methods!("libNVVM's");

    fn with_source(source: Source) -> Self {
        Self {
            modules: vec![source],
            libdevice: true,
            codegen: Codegen::default(),
            common: Common::default(),
        }
    }
}
