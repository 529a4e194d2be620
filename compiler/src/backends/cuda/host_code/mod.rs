//! Compiling the kernels of a file that NVRTC refuses for its host code.
//!
//! NVRTC [preprocesses](preprocess) the file as nvcc would, the [slicer](rtc_slicer) keeps
//! what the kernels reach, and NVRTC compiles that with all unmarked code taken for device code.

mod evidence;
mod failure;
mod feature_tests;
mod preprocess;
mod repair;

use std::collections::HashSet;

use rtc_image::Symbols;
use rtc_slicer::{Reference, Settings, Slice, Summary, slice};

pub(super) use self::evidence::Obstacle;
use self::preprocess::Preprocessed;
use super::tries::Tries;
use super::{call, options};
use crate::backends::options::has_named;
use crate::backends::pieces::Piece;
use crate::includes::header_set::HeaderSet;
use crate::includes::roots::RootKind;
use crate::includes::scan::words::mentions;
use crate::model::finding::Finding;
use crate::{Arch, Emit, Result};

/// "Declared but never referenced" and "set but never used" are wrong once the host code is gone.
const NO_UNUSED_WARNINGS: &str = "-diag-suppress=177,550";

/// Makes the pieces of a target from the kernels alone.
pub(super) struct KernelsOnly<'t, 'a> {
    tries: &'t mut Tries<'a>,
    obstacle: Obstacle,
    /// Of all the archs so far. It is `None` until one has been sliced.
    summary: Option<Summary>,
}

impl<'t, 'a> KernelsOnly<'t, 'a> {
    pub(super) fn new(tries: &'t mut Tries<'a>, obstacle: Obstacle) -> Result<Self> {
        tries.start_again_with(HeaderSet::ForHostCode)?;
        Ok(Self {
            tries,
            obstacle,
            summary: None,
        })
    }

    pub(super) fn piece(&mut self, arch: Arch, kind: Emit) -> Result<Piece> {
        let options = self.preprocessor_options(arch, kind);
        let preprocessed = preprocess::run(self.tries, &options)?;
        feature_tests::note(&mut self.tries.tracker, &options);
        let slice = self.slice(&preprocessed)?;
        let options = self.compiler_options(options);
        let summary = self.summary.get_or_insert_default();
        summary.merge(slice.summary);

        let program = call::Source {
            name: &preprocessed.program_name,
            text: &slice.text,
            headers: &[],
            expressions: &preprocessed.expressions,
        };
        let result = program.compile(&self.tries.nvrtc, &options);
        let log = call::log_of(&result);
        let piece = self
            .tries
            .piece_of(result, log, &preprocessed.expressions, kind)?;
        // Relocatable code may leave a symbol undefined, but not that of a host function.
        let undefined = Symbols::of(&piece.image).unwrap_or_default().undefined;
        failure::check_calls(&undefined, summary, &mut self.tries.tracker)?;
        Ok(piece)
    }

    /// Notes that the host code was set aside, and says of a failure what the user can do about it.
    pub(super) fn finish<T>(self, result: Result<T>) -> Result<T> {
        let task = self.tries.task;
        let tracker = &mut self.tries.tracker;
        let Some(summary) = self.summary else {
            return result.map_err(|error| failure::blame_thrust(error, tracker));
        };
        if self.obstacle == Obstacle::Dialect {
            let value = result?;
            tracker.add_finding(Finding::NeedsNvccsDialect);
            return Ok(value);
        }
        let is_empty =
            !summary.has_kernel && task.expressions.is_empty() && !task.target.relocatable;
        // What the slicer did not understand may be a kernel with a mistake, which the errors name.
        if is_empty && (result.is_ok() || !summary.has_unparsed_declarations) {
            return Err(failure::no_kernel(summary, tracker));
        }
        let value = result.map_err(|error| failure::explain(error, &summary, tracker))?;
        let mut templates = Vec::new();
        for name in summary.kernel_templates.union(&summary.variable_templates) {
            if !task
                .expressions
                .iter()
                .any(|expression| mentions(expression, name))
            {
                templates.push(name.clone());
            }
        }
        tracker.add_finding(Finding::HostCodeWasSetAside { templates });
        Ok(value)
    }

    fn preprocessor_options(&self, arch: Arch, kind: Emit) -> Vec<String> {
        let mut options = self.tries.options_for(arch, kind);
        if !self.tries.task.has_default_device() {
            options.push("-default-device".to_owned());
        }
        if cfg!(unix) && !has_named(&options, "device-int128") {
            options.push("-device-int128".to_owned());
        }
        options
    }

    /// The sliced text has no macros left, and the lines that NVRTC would quote are not the user's.
    fn compiler_options(&self, mut options: Vec<String>) -> Vec<String> {
        options.retain(|option| !option.starts_with("-D") && !option.starts_with("-U"));
        options.push(NO_UNUSED_WARNINGS.to_owned());
        if options::can_be_brief(&options, self.tries.release) {
            options.push(options::BRIEF.to_owned());
        }
        options
    }

    fn slice(&mut self, preprocessed: &Preprocessed) -> Result<Slice> {
        let task = self.tries.task;
        let tracker = &mut self.tries.tracker;
        let users_files: HashSet<_> = tracker.users_files().map(|file| file.name).collect();
        let is_system_file = |name: &str| {
            let mut roots = task.unit.roots.iter();
            let is_in_toolkit =
                roots.any(|root| root.kind == RootKind::Toolkit && name.starts_with(&root.prefix));
            let is_supplied = name == call::PRELUDE || HeaderSet::ForHostCode.text(name).is_some();
            (is_in_toolkit || is_supplied) && !users_files.contains(name)
        };
        let settings = Settings {
            expressions: &preprocessed.expressions,
            is_relocatable: task.target.relocatable || task.target.emit == Emit::OptixIr,
            default_device: task.has_default_device(),
            keeps_users_code: self.obstacle == Obstacle::Dialect,
            has_cpp20: task.has_cpp20(),
            reference: if cfg!(windows) {
                Reference::NvccOnWindows
            } else {
                Reference::Nvcc
            },
            is_system_file: &is_system_file,
        };
        slice(&preprocessed.text, &settings).map_err(|refusal| failure::refused(refusal, tracker))
    }
}
