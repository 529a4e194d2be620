//! Compiling the kernels of a file that NVRTC refuses for its host code.
//!
//! NVRTC [preprocesses](preprocess) the file as nvcc would, the [slicer](crate::source::slice) keeps
//! what the kernels reach, and NVRTC compiles that with all unmarked code taken for device code.

mod evidence;
mod failure;
mod preprocess;
mod repair;

pub(super) use self::evidence::is_to_blame;
use self::preprocess::Preprocessed;
use super::call;
use super::options;
use super::tries::Tries;
use crate::backend::options::has_named;
use crate::backend::pieces::Piece;
use crate::model::finding::Finding;
use crate::source::header_set::HeaderSet;
use crate::source::roots::RootKind;
use crate::source::slice::{Settings, Slice, slice};
use crate::{Arch, Emit, Error, Result};

/// "Declared but never referenced" and "set but never used" are wrong once the host code is gone.
const UNUSED_WARNINGS: &str = "-diag-suppress=177,550";

/// Makes the pieces of a target from the kernels alone.
pub(super) struct KernelsOnly<'t, 'a> {
    tries: &'t mut Tries<'a>,
    /// The latest slice, without its text.
    slice: Option<Slice>,
}

impl<'t, 'a> KernelsOnly<'t, 'a> {
    pub(super) fn new(tries: &'t mut Tries<'a>) -> Result<Self> {
        tries.start_again_with(HeaderSet::ForHostCode)?;
        Ok(Self { tries, slice: None })
    }

    pub(super) fn piece(&mut self, arch: Arch, kind: Emit) -> Result<Piece> {
        let task = self.tries.task;
        let mut options = self.tries.options_for(arch, kind);
        if !task.has_default_device() {
            options.push("-default-device".to_owned());
        }
        if cfg!(unix) && !has_named(&options, "device-int128") {
            options.push("-device-int128".to_owned());
        }
        let preprocessed = preprocess::run(self.tries, &options)?;
        let mut slice = self.slice(&preprocessed)?;
        let text = std::mem::take(&mut slice.text);
        let is_empty = !slice.has_kernel && task.expressions.is_empty() && !task.target.relocatable;
        let slice = self.slice.insert(slice);
        // What the slicer did not understand may be a kernel with a mistake, which NVRTC can name.
        if is_empty && !slice.has_doubts {
            return Err(failure::no_kernel(slice, &mut self.tries.record));
        }

        // The text has no macros left, and the lines that NVRTC would quote are not the user's.
        options.retain(|option| !option.starts_with("-D") && !option.starts_with("-U"));
        options.push(UNUSED_WARNINGS.to_owned());
        if options::can_be_brief(&options, self.tries.release) {
            options.push(options::BRIEF.to_owned());
        }
        let program = call::Source {
            name: &preprocessed.program_name,
            text: &text,
            headers: &[],
            expressions: &preprocessed.expressions,
        };
        let result = program.compile(&self.tries.nvrtc, &options);
        if is_empty && result.is_ok() {
            return Err(failure::no_kernel(slice, &mut self.tries.record));
        }
        let log = call::log_of(&result);
        self.tries
            .piece_of(result, log, &preprocessed.expressions, kind)
    }

    /// Notes that the host code was set aside, and says of a failure what the user can do about it.
    pub(super) fn finish<T>(self, result: Result<T>) -> Result<T> {
        let record = &mut self.tries.record;
        let Some(slice) = self.slice else {
            return result.map_err(|error| failure::blame_library(error, record));
        };
        let value = result.map_err(|error| failure::explain(error, &slice, record))?;
        let mut templates = slice.kernel_templates;
        templates.retain(|name| !is_named_in(&self.tries.task.expressions, name));
        record.add_finding(Finding::HostCodeWasSetAside { templates });
        Ok(value)
    }

    fn slice(&mut self, preprocessed: &Preprocessed) -> Result<Slice, Error> {
        let task = self.tries.task;
        let source_name = task.unit.source_name();
        let is_system_file = |name: &str| {
            let mut roots = task.unit.roots.iter();
            name == call::PRELUDE
                || (name != source_name && HeaderSet::ForHostCode.text(name).is_some())
                || roots
                    .any(|root| root.kind == RootKind::Toolkit && name.starts_with(&root.prefix))
        };
        let settings = Settings {
            expressions: &preprocessed.expressions,
            is_relocatable: task.target.relocatable || task.target.emit == Emit::OptixIr,
            default_device: task.has_default_device(),
            has_long_int64: !cfg!(windows),
            is_system_file: &is_system_file,
        };
        slice(&preprocessed.text, &settings)
            .map_err(|refusal| failure::refused(refusal, &mut self.tries.record))
    }
}

fn is_named_in(expressions: &[String], name: &str) -> bool {
    let mut expressions = expressions.iter();
    expressions.any(|expression| crate::source::scan::words::mentions(expression, name))
}
