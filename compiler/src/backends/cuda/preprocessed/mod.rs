//! Compiling a source from its preprocessed text, which the [slicer](rtc_slicer) can cut and respell.
//!
//! A source is preprocessed [whole](whole), or [`divided`] after its last include. The first part is then a
//! [precompiled header](header), which other compiles can share, and the rest can be compiled as it was written.

mod divided;
mod flat;
mod header;
mod macros;
mod refusal;
mod repair;
mod store;
mod weight;
mod whole;

use std::collections::{BTreeSet, HashSet};

use rtc_slicer::search::{Search, search};
use rtc_slicer::{Cut, Reference, Refusal, Settings, Slice, slice};

pub(super) use self::divided::{Divided, Wanted, divided};
pub(super) use self::flat::Flat;
use self::header::DEFERRED_WORD;
pub(super) use self::macros::built_in_macros;
pub(super) use self::refusal::place_of;
use super::call::{self, PRELUDE, in_users_terms};
use super::code::{self, Program, Run};
use super::layout::plain_program_name;
use super::runner::{Runner, log_alone};
use super::{CudaTask, evidence, minimal, options};
use crate::backends::pieces::Piece;
use crate::formats::log::{SourceFile, with_original_quotes};
use crate::includes::header_set::HeaderSet;
use crate::includes::scan::directives::Directives;
use crate::includes::tracker::Tracker;
use crate::{Emit, Result};

/// What a mode puts before the request's macros and the source.
pub(super) struct Prelude(pub(super) String);

pub(super) struct Preprocessed {
    pub(super) text: String,
    /// The request's, with the program's macros expanded, or else those that its launchers make.
    pub(super) expressions: Vec<String>,
    /// The expressions to evaluate, with the program's macros expanded.
    pub(super) constants: Vec<String>,
    /// The warnings about the directives that no later compile reads.
    log: String,
    /// The directives that keep the macros from before the source from acting on `text` a second time.
    undefinitions: String,
    rest: Option<Rest>,
}

/// What follows the source's last include.
struct Rest {
    /// Its offset in the preprocessed text.
    start: usize,
    /// The macros that stand at its start, and then the user's own text.
    as_written: String,
    /// The preprocessor's warnings about it.
    log: String,
}

impl Prelude {
    pub(super) fn with_macros(&self, task: &CudaTask) -> String {
        self.with_macros_deferring(task, &BTreeSet::new())
    }

    /// The macros that are `deferred` get a value that no code can use unnoticed.
    fn with_macros_deferring(&self, task: &CudaTask, deferred: &BTreeSet<&str>) -> String {
        let mut text = self.0.clone();
        for each in &task.unit.macros {
            if deferred.contains(each.name()) {
                text += &format!("#define {} {DEFERRED_WORD} @\n", each.name());
            } else if options::follows_builtins(each) {
                text += &each.as_directive();
            }
        }
        text
    }
}

impl Preprocessed {
    /// Makes `found` the expressions to instantiate, for a request that names none.
    pub(super) fn instantiate(&mut self, found: Vec<String>) {
        self.expressions = found;
    }

    pub(super) fn slice(
        &self,
        runner: &mut Runner<'_>,
        reference: Reference,
        cut: Cut,
    ) -> Result<Slice> {
        self.through_slicer(runner, reference, cut, slice)
    }

    /// Slices an edited copy of this text, and gives that ready to be compiled.
    pub(super) fn slice_edited(
        &self,
        runner: &mut Runner<'_>,
        text: String,
        reference: Reference,
        cut: Cut,
    ) -> Result<String> {
        let edited = Self {
            text,
            expressions: self.expressions.clone(),
            constants: Vec::new(),
            log: String::new(),
            undefinitions: String::new(),
            rest: None,
        };
        let slice = edited.slice_or_cut_more(runner, reference, cut)?;
        Ok(format!("{}{}", self.undefinitions, slice.text))
    }

    /// The text that finds what the launchers instantiate, ready to be compiled.
    pub(super) fn search(&self, runner: &mut Runner<'_>, reference: Reference) -> Result<Search> {
        let mut search = self.through_slicer(runner, reference, Cut::Everywhere, search)?;
        search.text.insert_str(0, &self.undefinitions);
        Ok(search)
    }

    fn through_slicer<T>(
        &self,
        runner: &mut Runner<'_>,
        reference: Reference,
        cut: Cut,
        work: fn(&str, &Settings<'_>) -> Result<T, Refusal>,
    ) -> Result<T> {
        let task = runner.task;
        let tracker = &mut runner.tracker;
        let users_files: HashSet<_> = tracker.users_files().map(|file| file.name).collect();
        let is_system_file = |name: &str| {
            let is_ours =
                || name == PRELUDE || (reference != Reference::Nvrtc && is_supplied(name));
            (task.unit.roots.is_in_toolkit(name) || is_ours()) && !users_files.contains(name)
        };
        // The text as it was written has its macros, which must not act on an expression that was found.
        let has_found_expressions = task.expressions.is_empty() && !self.expressions.is_empty();
        let verbatim_from = match &self.rest {
            Some(rest) if !has_found_expressions => Some(rest.start),
            _ => None,
        };
        let settings = Settings {
            reference,
            knows_nvrtc: reference != Reference::Nvrtc && evidence::knows_nvrtc(tracker),
            has_cpp20: task.has_cpp20(),
            cut,
            verbatim_from,
            expressions: &self.expressions,
            is_relocatable: task.target.relocatable || task.target.emit == Emit::OptixIr,
            // NVRTC's mode has no host code, or it would fail.
            default_device: task.has_default_device() || reference == Reference::Nvrtc,
            is_system_file: &is_system_file,
        };
        work(&self.text, &settings).map_err(|refusal| refusal::to_error(refusal, tracker))
    }

    /// Slices with `cut`, and if that is refused, with the user's files cut too. A layout that NVRTC cannot
    /// give matters only if a kernel reaches it.
    pub(super) fn slice_or_cut_more(
        &self,
        runner: &mut Runner<'_>,
        reference: Reference,
        cut: Cut,
    ) -> Result<Slice> {
        let result = self.slice(runner, reference, cut);
        if result.is_ok() || cut == Cut::Everywhere {
            return result;
        }
        runner.tracker.take_findings();
        self.slice(runner, reference, Cut::Everywhere)
    }

    /// Gets the code of this text as it stands. `original` runs NVRTC on the files that it came from.
    pub(super) fn compile_uncut(
        &self,
        runner: &mut Runner<'_>,
        options: &[String],
        kind: Emit,
        original: impl FnMut(&mut Runner<'_>, Run<'_>) -> Result<Piece>,
    ) -> Result<Piece> {
        let program = Program {
            text: &format!("{}{}", self.undefinitions, self.text),
            expressions: &self.expressions,
            options,
            kind,
            preprocessor_warned: !self.log.trim().is_empty(),
        };
        code::compile(runner, &program, original)
    }

    /// Compiles what the slicer made of this text.
    pub(super) fn compile(
        &self,
        runner: &mut Runner<'_>,
        slice: &Slice,
        options: Vec<String>,
        kind: Emit,
    ) -> Result<Piece> {
        let rest_log = self.rest.as_ref().map_or("", |rest| &rest.log);
        let mut log = self.log.clone();
        if !slice.ends_before_verbatim {
            log += rest_log;
        }
        let original =
            |runner: &mut Runner<'_>, run: Run<'_>| self.run(runner, slice, &options, kind, run);
        let result = if code::can_be_reused(runner.task) {
            let flat = self.flatten(slice);
            let program = Program {
                text: &format!("{}{}", self.undefinitions, flat.text),
                expressions: &self.expressions,
                options: &options,
                kind,
                preprocessor_warned: slice.ends_before_verbatim && !rest_log.trim().is_empty(),
            };
            code::compile(runner, &program, original)
        } else {
            original(runner, Run::Compile(&[]))
        };
        let mut piece = result.map_err(|mut error| {
            error.log.insert_str(0, &log);
            error
        })?;
        piece.log.insert_str(0, &log);
        piece.kernels_affect_one_another |=
            runner.task.expressions.len() > 1 && slice.may_vary_shared_alignment;
        Ok(piece)
    }

    /// Runs NVRTC on the slice, with the user's own text as it was written if that needed no change.
    fn run(
        &self,
        runner: &mut Runner<'_>,
        slice: &Slice,
        options: &[String],
        kind: Emit,
        run: Run<'_>,
    ) -> Result<Piece> {
        let task = runner.task;
        let (Run::Compile(more) | Run::OnlyLog(more)) = run;
        let mut options = [options, more].concat();
        let mut text = format!("{}{}", self.undefinitions, slice.text);
        let mut expressions = &self.expressions;
        match &self.rest {
            Some(rest) if slice.ends_before_verbatim => {
                text += &rest.as_written;
                expressions = &task.expressions;
            }
            rest => {
                let start = rest.as_ref().map_or(0, |rest| rest.start);
                if options::has_long_lines(&self.text[start..])
                    && options::can_be_brief(&options, runner.release)
                {
                    options.push(options::BRIEF.to_owned());
                }
            }
        }

        let name = plain_program_name(&task.unit);
        let program = call::Source {
            name: &name,
            text: &text,
            headers: &[],
            expressions,
        };
        let mut small = None;
        if self.suits_minimal(runner, slice) {
            let options = [&options[..], &[minimal::OPTION.to_owned()]].concat();
            small = Some(program.compile(&runner.nvrtc, &options));
        }
        let result = match small {
            Some(small) if small.is_ok() && minimal::is_exact(&call::log_of(&small)) => small,
            _ => program.compile(&runner.nvrtc, &options),
        };
        let log = in_users_terms(&call::log_of(&result), &name, &task.unit);
        let log = with_users_lines(&log, &runner.tracker);
        match run {
            Run::Compile(_) => runner.piece_of(result, log, expressions, kind),
            Run::OnlyLog(_) => log_alone(result, log),
        }
    }

    fn suits_minimal(&self, runner: &Runner<'_>, slice: &Slice) -> bool {
        let mut texts = vec![slice.text.as_str()];
        if let Some(rest) = &self.rest
            && slice.ends_before_verbatim
        {
            texts.push(&self.text[rest.start..]);
        }
        if !minimal::suits(runner, &texts) {
            return false;
        }
        // The preprocessed text does not show the macros that the conditions have tested.
        let mut users = runner.tracker.users_texts();
        !users.any(|text| Directives::of(text).words().any(minimal::may_be_dropped))
    }
}

/// Whether a `#line` with this name may mean one of the supplied headers.
pub(super) fn is_supplied(name: &str) -> bool {
    name == PRELUDE || HeaderSet::Supplied.text(name).is_some()
}

fn with_users_lines(log: &str, tracker: &Tracker<'_>) -> String {
    let mut sources = Vec::new();
    for file in tracker.users_files() {
        if log.contains(&file.name) {
            sources.push(SourceFile {
                shown: file.name.clone(),
                name: file.name,
                text: file.text.into(),
            });
        }
    }
    with_original_quotes(log, &sources)
}
