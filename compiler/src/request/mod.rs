//! Requests: plain data, cheap to clone, and checked only when they are compiled.

#[macro_use]
mod methods;
mod cuda;
mod link;
mod nvvm;
mod opencl;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use bytes::Bytes;

pub use cuda::{Cuda, Dialect};
pub use link::Link;
pub(crate) use link::LinkInput;
pub use nvvm::Nvvm;
pub use opencl::OpenCl;

use crate::limits;
use crate::model::packing::Packing;
use crate::model::target::Tuning;
use crate::{Emit, Result};

/// Any request. [`Compiler`](crate::Compiler) takes whatever converts into one, references too.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Request {
    /// CUDA C++.
    Cuda(Cuda),
    /// NVVM IR.
    Nvvm(Nvvm),
    /// A link.
    Link(Link),
    /// OpenCL C.
    OpenCl(OpenCl),
}

impl Request {
    /// What to call it in a message.
    pub(crate) fn name(&self) -> String {
        match self {
            Self::Cuda(cuda) => cuda.code.source.name(),
            Self::Nvvm(nvvm) => nvvm.modules[0].name(),
            Self::Link(link) => {
                let names: Vec<_> = link.inputs.iter().map(LinkInput::name).collect();
                names.join(" + ")
            }
            Self::OpenCl(opencl) => opencl.code.source.name(),
        }
    }

    /// `None` for OpenCL.
    pub(crate) fn codegen(&self) -> Option<&Codegen> {
        match self {
            Self::Cuda(request) => Some(&request.codegen),
            Self::Nvvm(request) => Some(&request.codegen),
            Self::Link(request) => Some(&request.codegen),
            Self::OpenCl(_) => None,
        }
    }

    pub(crate) fn common(&self) -> &Common {
        match self {
            Self::Cuda(request) => &request.common,
            Self::Nvvm(request) => &request.common,
            Self::Link(request) => &request.common,
            Self::OpenCl(request) => &request.common,
        }
    }
}

macro_rules! into_request {
    ($($kind:ident),+) => {$(
        impl From<$kind> for Request {
            fn from(request: $kind) -> Self {
                Self::$kind(request)
            }
        }

        impl From<&$kind> for Request {
            fn from(request: &$kind) -> Self {
                Self::$kind(request.clone())
            }
        }
    )+};
}

into_request!(Cuda, Nvvm, Link, OpenCl);

impl From<&Request> for Request {
    fn from(request: &Request) -> Self {
        request.clone()
    }
}

#[derive(Clone, Debug)]
pub(crate) enum Source {
    Memory(String, Bytes),
    File(PathBuf),
}

impl Source {
    fn in_memory(name: impl Into<String>, contents: impl AsRef<[u8]>) -> Self {
        Self::Memory(name.into(), Bytes::copy_from_slice(contents.as_ref()))
    }

    pub(crate) fn name(&self) -> String {
        match self {
            Self::Memory(name, _) => name.clone(),
            Self::File(path) => path.display().to_string(),
        }
    }

    pub(crate) fn path(&self) -> Option<&PathBuf> {
        match self {
            Self::Memory(..) => None,
            Self::File(path) => Some(path),
        }
    }

    pub(crate) fn read(&self, limit: u64) -> Result<Bytes> {
        match self {
            Self::Memory(name, bytes) => {
                limits::check_size(name, bytes.len(), limit)?;
                Ok(bytes.clone())
            }
            Self::File(path) => Ok(limits::read_file(path, limit)?.into()),
        }
    }
}

/// What every request has.
#[derive(Clone, Debug, Default)]
pub(crate) struct Common {
    pub(crate) options: Vec<String>,
    pub(crate) timeout: Option<Duration>,
    pub(crate) deadline: Option<Instant>,
    pub(crate) priority: i32,
}

/// What every request for an NVIDIA GPU has.
#[derive(Clone, Debug, Default)]
pub(crate) struct Codegen {
    pub(crate) archs: Vec<String>,
    pub(crate) emit: Option<Emit>,
    pub(crate) lto: bool,
    pub(crate) relocatable: bool,
    pub(crate) packing: Packing,
    pub(crate) tuning: Tuning,
}

/// What the preprocessor is given.
#[derive(Clone, Debug)]
pub(crate) struct Code {
    pub(crate) source: Source,
    pub(crate) headers: Vec<(String, Bytes)>,
    /// In the order given.
    pub(crate) typed_options: Vec<TypedOption>,
}

/// A preprocessor option that was given through a method.
#[derive(Clone, Debug)]
pub(crate) struct TypedOption {
    /// How many raw options were given before it. `-D`, `-U` and `-I` act in the order given.
    pub(crate) raw_before: usize,
    pub(crate) setting: Setting,
}

#[derive(Clone, Debug)]
pub(crate) enum Setting {
    IncludeDir(PathBuf),
    Define { name: String, value: String },
}

impl Code {
    fn new(source: Source) -> Self {
        Self {
            source,
            headers: Vec::new(),
            typed_options: Vec::new(),
        }
    }

    fn add(&mut self, setting: Setting, common: &Common) {
        self.typed_options.push(TypedOption {
            raw_before: common.options.len(),
            setting,
        });
    }
}
