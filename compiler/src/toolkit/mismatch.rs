//! Warnings about a toolkit that does not fit the driver, or whose own parts do not fit each other.

use rtc::Version;
use rtc::loader::driver_mismatch;

use super::Machine;
use super::libraries::Origin;
use crate::request::Codegen;
use crate::{Diagnostic, Emit, Result, Severity};

impl Machine {
    pub(crate) fn driver_warning(&self, codegen: &Codegen, emit: Emit) -> Option<Diagnostic> {
        self.driver_warning_for(self.setup().ok()?.release()?, codegen, emit)
    }

    /// Only a request for this machine's GPU is checked. Any other may be for another machine.
    pub(crate) fn driver_warning_for(
        &self,
        release: Version,
        codegen: &Codegen,
        emit: Emit,
    ) -> Option<Diagnostic> {
        if !codegen.is_for_this_machine() {
            return None;
        }
        let driver = self.gpus().ok()?.driver;
        // Within a major release, a driver loads every cubin, but no newer PTX.
        if release.major == driver.major && emit != Emit::Ptx {
            return None;
        }
        Some(warning(&driver_mismatch(release, driver)?))
    }

    /// The newest CUDA release that the driver supports.
    pub(crate) fn driver_release(&self) -> Result<Version> {
        Ok(self.gpus()?.driver)
    }

    pub(crate) fn linker_warning(&self) -> Option<Diagnostic> {
        let setup = self.setup().ok()?;
        if let Origin::Linked(_) = setup.libraries.nvjitlink {
            return None;
        }
        Some(warning(&setup.toolkit.as_ref().ok()?.outdated_linker()?))
    }
}

/// The first line of `message` is the problem, and the rest is its remedy.
fn warning(message: &str) -> Diagnostic {
    let (problem, remedy) = message.split_once('\n').unwrap_or((message, ""));
    Diagnostic::new(Severity::Warning, problem.trim_end_matches('.')).with_hint(remedy)
}
