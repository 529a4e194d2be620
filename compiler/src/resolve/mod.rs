//! From a request to a job and its cache key. Nothing here loads a compiler.

mod cuda;
mod ir;
mod key;
mod link;
mod mismatch;
mod opencl;
mod options;
mod target;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

#[cfg(any(test, fuzzing))]
pub(crate) use ir::check_module;
pub(crate) use ir::{DATA_LAYOUT, declared_version};
pub(crate) use opencl::opencl_device;

use crate::job::Job;
use crate::source::{SourceFile, ToolkitFiles};
use crate::toolkit::setup::Setup;
use crate::util::files::Stamp;
use crate::util::seal::Digest;
use crate::{Diagnostic, Output, Request, Result};

pub(crate) struct Resolved {
    pub(crate) job: Job,
    /// `None` if the result could depend on something that the key would not cover.
    pub(crate) key: Option<Digest>,
    pub(crate) sources: Vec<SourceFile>,
    /// The user's files, and then the toolkit's, as they were when they were hashed.
    pub(crate) read: Vec<(PathBuf, Stamp)>,
    pub(crate) toolkit_read: Vec<(PathBuf, Stamp)>,
    /// The outputs that a link takes symbols and warnings from.
    pub(crate) inputs: Vec<Output>,
    /// What is amiss with this machine, whatever comes of the job.
    pub(crate) warnings: Vec<Diagnostic>,
}

impl Resolved {
    pub(crate) fn files_are_unchanged(&self) -> bool {
        self.read
            .iter()
            .chain(&self.toolkit_read)
            .all(|(path, stamp)| Stamp::of(path) == Some(*stamp))
    }
}

/// What resolving learns about the machine, kept from one request to the next.
#[derive(Debug)]
pub(crate) struct Resolver {
    toolkit_root: Option<PathBuf>,
    /// A failure is not kept, so installing a toolkit is enough.
    setup: OnceLock<Arc<Setup>>,
    pub(crate) files: OnceLock<ToolkitFiles>,
    gpus: OnceLock<target::Gpus>,
    environment: key::Environment,
}

impl Resolver {
    pub(crate) fn new(toolkit_root: Option<&Path>) -> Self {
        let (setup, files, gpus) = Default::default();
        Self {
            toolkit_root: toolkit_root.map(Path::to_owned),
            setup,
            files,
            gpus,
            environment: key::Environment::read(),
        }
    }

    pub(crate) fn setup(&self) -> Result<&Setup> {
        if let Some(setup) = self.setup.get() {
            return Ok(setup);
        }
        let setup = Setup::find(self.toolkit_root.as_deref())?;
        Ok(self.setup.get_or_init(|| Arc::new(setup)))
    }

    /// The setup, if a request has needed it. OpenCL's never do.
    pub(crate) fn setup_in_use(&self) -> Option<&Setup> {
        Some(self.setup.get()?)
    }

    /// A link's own sources must have been [compiled](Self::link_sources) into `compiled`.
    pub(crate) fn resolve(&self, request: &Request, compiled: Vec<Output>) -> Result<Resolved> {
        let mut resolved = match request {
            Request::Cuda(request) => self.cuda(request)?,
            Request::Nvvm(request) => self.nvvm(request)?,
            Request::Link(request) => self.link(request, compiled)?,
            Request::OpenCl(request) => self.opencl(request)?,
        };
        resolved.warnings = self.mismatch_warnings(request, &resolved.job.task);
        Ok(resolved)
    }

    fn files(&self) -> &ToolkitFiles {
        self.files.get_or_init(ToolkitFiles::default)
    }
}
