//! Requests to link device code.

use std::path::PathBuf;

use super::{Codegen, Common, Request, Source};
use crate::Output;

/// A request to link device code, with nvJitLink or, if the toolkit has none, with the driver.
///
/// The toolkit's `libcudadevrt.a` is added if an input needs it, as a kernel that launches another does.
///
/// ```
/// use rtc_compiler::{Cuda, Link};
///
/// let request = Link::new().source(Cuda::file("caller.cu")).file("callee.cubin").arch("sm_90");
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Link {
    pub(crate) inputs: Vec<LinkInput>,
    pub(crate) codegen: Codegen,
    pub(crate) common: Common,
    /// Set for the second try of a link that failed for want of the device runtime.
    pub(crate) needs_device_runtime: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum LinkInput {
    Request(Box<Request>),
    Output(String, Output),
    Image(Source),
}

impl LinkInput {
    pub(crate) fn name(&self) -> String {
        match self {
            Self::Request(request) => request.name(),
            Self::Output(name, _) => name.clone(),
            Self::Image(source) => source.name(),
        }
    }
}

impl Link {
    /// A link with no input yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a [`Cuda`](crate::Cuda) or [`Nvvm`](crate::Nvvm) request. It is compiled as relocatable
    /// code for the link's archs, with the link's typed options and its arithmetic added to its own. Its
    /// symbols and warnings pass to the link's output.
    pub fn source(self, request: impl Into<Request>) -> Self {
        self.input(LinkInput::Request(Box::new(request.into())))
    }

    /// Adds an earlier output, which must be relocatable. Its symbols pass to the link's output.
    pub fn output(self, name: impl Into<String>, output: &Output) -> Self {
        self.input(LinkInput::Output(name.into(), output.clone()))
    }

    /// Adds PTX, a cubin, LTO-IR, a fatbin, a host object or a library. The contents tell which.
    pub fn image(self, name: impl Into<String>, image: impl AsRef<[u8]>) -> Self {
        self.input(LinkInput::Image(Source::in_memory(name, image)))
    }

    /// Adds an [`image`](Self::image) from a file.
    pub fn file(self, path: impl Into<PathBuf>) -> Self {
        self.input(LinkInput::Image(Source::File(path.into())))
    }

    /// Whether to optimise across inputs. It is on anyway if an input is LTO-IR. The link then compiles
    /// the arithmetic as its inputs asked, and refuses inputs that disagree.
    pub fn lto(mut self, on: bool) -> Self {
        self.codegen.lto = on;
        self
    }

    codegen_methods!();
    common_methods!("nvJitLink's");

    fn input(mut self, input: LinkInput) -> Self {
        self.inputs.push(input);
        self
    }
}
