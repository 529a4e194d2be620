//! Warnings about a toolkit that does not fit the driver, or whose own parts do not fit each other.

use rtc::loader::driver_mismatch;

use super::Resolver;
use crate::job::{Origin, Task};
use crate::model::request::Codegen;
use crate::{Diagnostic, Emit, Request, Severity};

impl Resolver {
    pub(super) fn mismatch_warnings(&self, request: &Request, task: &Task) -> Vec<Diagnostic> {
        let (codegen, target) = match (request, task) {
            (Request::Cuda(request), Task::Cuda(task)) => (&request.codegen, &task.target),
            (Request::Nvvm(request), Task::Nvvm(task)) => (&request.codegen, &task.target),
            (Request::Link(request), Task::Link(task)) => (&request.codegen, &task.target),
            _ => return Vec::new(),
        };
        let mut messages = Vec::new();
        messages.extend(self.driver_cannot_load(codegen, target.emit));
        if let Request::Link(_) = request {
            messages.extend(self.outdated_linker());
        }
        messages.iter().map(|message| warning(message)).collect()
    }

    /// Only a request for this machine's GPU is checked. Any other may be for another machine.
    fn driver_cannot_load(&self, codegen: &Codegen, emit: Emit) -> Option<String> {
        if !codegen.is_for_this_machine() {
            return None;
        }
        let driver = self.gpus().ok()?.driver;
        let release = self.setup().ok()?.release()?;
        // Within a major release, a driver loads every cubin, but no newer PTX.
        if release.major == driver.major && emit != Emit::Ptx {
            return None;
        }
        driver_mismatch(release, driver)
    }

    fn outdated_linker(&self) -> Option<String> {
        let setup = self.setup().ok()?;
        if let Origin::Linked(_) = setup.libraries.nvjitlink {
            return None;
        }
        setup.toolkit.as_ref().ok()?.outdated_linker()
    }
}

/// The first line of `message` is the problem, and the rest is its remedy.
fn warning(message: &str) -> Diagnostic {
    let (problem, remedy) = message.split_once('\n').unwrap_or((message, ""));
    Diagnostic {
        hint: Some(remedy.to_owned()),
        ..Diagnostic::new(Severity::Warning, problem.trim_end_matches('.'))
    }
}
