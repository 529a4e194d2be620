//! What this machine has to compile with, and for.

pub(crate) mod archs;
pub(crate) mod carried;
pub(crate) mod file_index;
mod gpus;
pub(crate) mod libraries;
mod mismatch;
pub(crate) mod opencl;
pub(crate) mod setup;
mod target;

use std::path::PathBuf;
use std::sync::OnceLock;

use self::carried::Carried;
use self::gpus::Gpus;
use self::setup::Setup;
use crate::Result;

/// What is learnt about the machine when a request first needs it. A failure is not kept, so
/// installing a toolkit is enough to cure it.
#[derive(Debug)]
pub(crate) struct Machine {
    toolkit_root: Option<PathBuf>,
    cache_dir: Option<PathBuf>,
    setup: OnceLock<Setup>,
    carried: OnceLock<Option<Carried>>,
    gpus: OnceLock<Gpus>,
}

impl Machine {
    /// Carried headers are kept in `cache_dir`.
    pub(crate) fn new(toolkit_root: Option<PathBuf>, cache_dir: Option<PathBuf>) -> Self {
        Self {
            toolkit_root,
            cache_dir,
            setup: OnceLock::new(),
            carried: OnceLock::new(),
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

    /// The toolkit's include folders, and then those of the carried headers if it needs them.
    pub(crate) fn include_dirs(&self) -> Result<Vec<PathBuf>> {
        let mut folders = self.setup()?.include_dirs().to_vec();
        if let Some(carried) = self.carried() {
            folders.extend(carried.include_dirs(self.cache_dir.as_deref())?);
        }
        Ok(folders)
    }

    pub(crate) fn header_carrier(&self) -> Option<&'static str> {
        Some(self.carried()?.carrier_name())
    }

    fn carried(&self) -> Option<&Carried> {
        let setup = self.setup().ok()?;
        self.carried.get_or_init(|| Carried::find(setup)).as_ref()
    }

    fn gpus(&self) -> Result<&Gpus> {
        if let Some(gpus) = self.gpus.get() {
            return Ok(gpus);
        }
        let gpus = Gpus::find()?;
        Ok(self.gpus.get_or_init(|| gpus))
    }
}
