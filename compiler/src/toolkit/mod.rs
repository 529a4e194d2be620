//! What this machine has to compile with, and for.

pub(crate) mod archs;
pub(crate) mod file_index;
mod gpus;
pub(crate) mod libraries;
mod mismatch;
pub(crate) mod opencl;
pub(crate) mod setup;
mod target;

use std::path::PathBuf;
use std::sync::OnceLock;

use self::gpus::Gpus;
use self::setup::Setup;
use crate::Result;

/// What is learnt about the machine when a request first needs it. A failure is not kept, so
/// installing a toolkit is enough to cure it.
#[derive(Debug)]
pub(crate) struct Machine {
    toolkit_root: Option<PathBuf>,
    setup: OnceLock<Setup>,
    gpus: OnceLock<Gpus>,
}

impl Machine {
    pub(crate) fn new(toolkit_root: Option<PathBuf>) -> Self {
        Self {
            toolkit_root,
            setup: OnceLock::new(),
            gpus: OnceLock::new(),
        }
    }

    pub(crate) fn setup(&self) -> Result<&Setup> {
        if let Some(setup) = self.setup.get() {
            return Ok(setup);
        }
        let setup = Setup::find(self.toolkit_root.as_deref())?;
        Ok(self.setup.get_or_init(|| setup))
    }

    /// The setup, if a request has needed it. OpenCL's never do.
    pub(crate) fn setup_in_use(&self) -> Option<&Setup> {
        self.setup.get()
    }

    fn gpus(&self) -> Result<&Gpus> {
        if let Some(gpus) = self.gpus.get() {
            return Ok(gpus);
        }
        let gpus = Gpus::find()?;
        Ok(self.gpus.get_or_init(|| gpus))
    }
}
