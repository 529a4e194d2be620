//! Calling NVRTC on the request's files, with those laid out as they need to be.

use rtc::Version;
use rtc::nvrtc::sys::nvrtcResult;
use rtc::nvrtc::{Compiled, Nvrtc};
use rtc_image::constants;

use super::call::{Call, Printed, Response, in_users_terms};
use super::code;
use super::image::image;
use super::layout::Layout;
use super::output_file::Written;
use super::plan::{Conditions, Plan};
use super::preprocessed::is_supplied;
use super::{CudaTask, huge_headers, minimal, opened, options, variants};
use crate::backends::arithmetic::Arithmetic;
use crate::backends::code_use::{CodeUse, NoSplit};
use crate::backends::cores::Cores;
use crate::backends::options::has_named;
use crate::backends::pieces::Piece;
use crate::backends::{HeaderUse, Job, NoHeader, Session};
use crate::includes::dependency_scan::DependencyScan;
use crate::includes::header_set::HeaderSet;
use crate::includes::scan::Scan;
use crate::includes::tracker::Tracker;
use crate::model::artifact::Instantiation;
use crate::model::not_cached::NotCached;
use crate::model::signature::Signatures;
use crate::model::target::Tuning;
use crate::util::contains;
use crate::{Arch, Emit, Error, ErrorKind, Result};

pub(super) struct Runner<'a> {
    pub(super) task: &'a CudaTask,
    pub(super) job: &'a Job,
    pub(super) session: &'a Session,
    pub(super) cores: &'a dyn Cores,
    pub(super) nvrtc: Nvrtc,
    pub(super) release: Version,
    pub(super) tracker: Tracker<'a>,
    pub(super) header_use: HeaderUse,
    pub(super) code_use: CodeUse,
    pub(super) conditions: Conditions,
    /// Those of the last program that compiled, if the task wants them. A failure here must not change the mode.
    pub(super) signatures: Option<Result<Signatures>>,
    seed: u32,
    has_preprocessed: bool,
}

impl<'a> Runner<'a> {
    pub(super) fn new(
        task: &'a CudaTask,
        job: &'a Job,
        session: &'a Session,
        cores: &'a dyn Cores,
        supplied: HeaderSet,
    ) -> Result<Self> {
        let mut tracker = Tracker::start(&task.unit, &task.all_expressions(), supplied)?;
        let nvrtc = job.libraries.nvrtc()?;
        let release = nvrtc.version()?;
        let records_program_name = records_program_name(task, &tracker.dependencies);
        // The trace gives this reason unless `code::compile` runs and sets its own.
        let no_split = if code::can_be_reused(task) {
            NoSplit::Small
        } else {
            NoSplit::Options
        };
        Ok(Self {
            task,
            job,
            session,
            cores,
            nvrtc,
            release,
            seed: options::seed(task, &mut tracker),
            tracker,
            header_use: HeaderUse::None(NoHeader::NvrtcDidNotRun),
            code_use: CodeUse::Whole(no_split),
            conditions: Conditions {
                has_temp_dir: true,
                has_included_itself: false,
                has_unknown_probe: false,
                records_program_name,
            },
            signatures: None,
            has_preprocessed: false,
        })
    }

    pub(super) fn options_for(&mut self, arch: Arch, kind: Emit) -> Vec<String> {
        let mut options = options::for_piece(self.task, arch, kind, self.release, self.seed);
        options.extend(options::unroll_limit(&mut self.tracker));
        if self.should_be_brief(&options) {
            options.push(options::BRIEF.to_owned());
        }
        options
    }

    /// Compiles the source as it is, after `prelude`.
    pub(super) fn compile(
        &mut self,
        options: &[String],
        prelude: &str,
        kind: Emit,
    ) -> Result<Piece> {
        // The headers that macros name are added to the dependency scan, which checks their sizes and
        // takes their stamps.
        if !self.has_preprocessed && self.tracker.has_computed_include() {
            self.with_right_layout(options, prelude, |runner, call| {
                // With nowhere to write the text, a compile tells the same.
                match runner.preprocess(call, "", Printed::Text) {
                    Ok((response, _)) => Ok((response, ())),
                    Err(error) if error.kind == ErrorKind::Io => Ok((call.run(), ())),
                    Err(error) => Err(error),
                }
            })?;
        }
        let (response, ()) = self.with_right_layout(options, prelude, |runner, call| {
            if minimal::suits(runner, &[prelude, call.source]) {
                let mut small = call.clone();
                small.options.push(minimal::OPTION.to_owned());
                let response = small.run();
                if response.is_success && minimal::is_exact(&response.log) {
                    return Ok((response, ()));
                }
            }
            Ok((call.run(), ()))
        })?;
        let task = self.task;
        self.piece_of(response.result, response.log, &task.expressions, kind)
    }

    /// Gives a piece with nothing but the log of such a compile.
    pub(super) fn only_log(&mut self, options: &[String], prelude: &str) -> Result<Piece> {
        let (response, ()) =
            self.with_right_layout(options, prelude, |_, call| Ok((call.run(), ())))?;
        log_alone(response.result, response.log)
    }

    /// Makes `call` only preprocess, and keeps it from reading a huge header that a macro names.
    pub(super) fn preprocess(
        &mut self,
        call: &Call<'_>,
        ending: &str,
        printed: Printed,
    ) -> Result<(Response, Written)> {
        self.has_preprocessed = true;
        let preprocess = || call.preprocess(ending, printed);
        if !self.tracker.has_computed_include() {
            return preprocess();
        }
        huge_headers::check_spelled_names(&self.tracker.dependencies)?;
        if self.session.is_in_worker {
            return huge_headers::while_skipping_them(preprocess);
        }
        preprocess()
    }

    /// `expressions` are what NVRTC was given: the task's in their order, or else those that were found.
    pub(super) fn piece_of(
        &mut self,
        result: rtc::Result<Compiled>,
        log: String,
        expressions: &[String],
        kind: Emit,
    ) -> Result<Piece> {
        let compiled = result.map_err(|error| explain(error).with_log(&log))?;
        let mut symbols = Vec::new();
        for (position, given) in expressions.iter().enumerate() {
            let requested = self.task.expressions.get(position);
            symbols.push(Instantiation {
                expression: requested.unwrap_or(given).clone(),
                symbol: compiled.lowered_name(given)?.to_owned(),
            });
        }
        let mut image = image(&compiled, kind)?;
        if kind == Emit::LtoIr {
            let arithmetic = Arithmetic::of_options(&self.task.options, Tuning::default())?;
            image = arithmetic.recorded_in(image);
        }
        let mut ptx = None;
        if self.task.keeps_ptx {
            ptx = Some(compiled.ptx()?);
        }
        let piece = Piece {
            image,
            ptx,
            log,
            kernels_affect_one_another: variants::show_in_ptx(self.task, &compiled, &symbols, kind),
            symbols,
        };
        self.note_embedded_paths(&piece);
        Ok(piece)
    }

    /// Has `make_call` run NVRTC, with `prelude` before the source, until a run shows that its files
    /// were laid out as they need to be. Gives what it gave for that run.
    ///
    /// Each repeat knows of another header or condition, so the limit on headers bounds their number.
    pub(super) fn with_right_layout<T>(
        &mut self,
        options: &[String],
        prelude: &str,
        mut make_call: impl FnMut(&mut Self, &Call<'_>) -> Result<(Response, T)>,
    ) -> Result<(Response, T)> {
        self.tracker
            .dependencies
            .add_text(&Scan::new(prelude).into())?;
        let source = self.tracker.dependencies.source.text.clone();
        let nvrtc = self.nvrtc.clone();
        loop {
            let plan = Plan::new(&mut self.tracker, self.conditions)?;
            let layout = match Layout::new(
                &plan,
                &self.tracker.dependencies,
                self.session,
                &self.job.header_store,
            ) {
                Ok(layout) => layout,
                Err(cause) => {
                    self.do_without_temp_dir(cause.to_string())?;
                    continue;
                }
            };
            let call = Call {
                nvrtc: &nvrtc,
                task: self.task,
                layout: &layout,
                scratch: &self.session.scratch,
                options: options.to_vec(),
                prelude,
                source: &source,
            };
            let known_headers = self.tracker.dependencies.headers.len();
            let (mut response, extra) = make_call(self, &call)?;
            let facts = opened::note(&mut self.tracker, &call, &response)?;
            self.conditions.has_included_itself |= facts.has_included_itself;
            self.conditions.has_unknown_probe |= facts.has_unknown_probe;
            // A file that became known only now could have been another while NVRTC read it.
            let mut new_headers = self.tracker.dependencies.headers[known_headers..].iter();
            let has_read_unknown_file =
                response.is_success && new_headers.any(|header| header.digest.is_some());
            if !has_read_unknown_file && Plan::new(&mut self.tracker, self.conditions)? == plan {
                response.log = in_users_terms(&response.log, &layout.program_name, &self.task.unit);
                return Ok((response, extra));
            }
        }
    }

    /// Whether a `#line` with this name may mean one of the toolkit's headers, or a supplied one.
    pub(super) fn is_system_file(&self, name: &str) -> bool {
        self.task.unit.roots.is_in_toolkit(name) || is_supplied(name)
    }

    fn should_be_brief(&self, options: &[String]) -> bool {
        let dependencies = &self.tracker.dependencies;
        let mut files = dependencies.files();
        options::can_be_brief(options, self.release)
            && files.any(|file| options::has_long_lines(&file.text))
    }

    fn do_without_temp_dir(&mut self, cause: String) -> Result<()> {
        self.conditions.has_temp_dir = false;
        self.tracker
            .mark_not_cached(NotCached::NoTemporaryFolder { cause });
        // A macro may name any of these.
        for name in self.task.unit.headers.keys() {
            self.tracker.dependencies.add_name(name, None)?;
        }
        Ok(())
    }

    /// Notes which folders' paths have got into the piece.
    pub(super) fn note_embedded_paths(&mut self, piece: &Piece) {
        self.note_paths_in(&piece.image);
        if let Some(ptx) = &piece.ptx {
            self.note_paths_in(ptx.as_bytes());
        }
    }

    fn note_paths_in(&mut self, image: &[u8]) {
        let data = constants(image);
        let options = &self.task.options;
        let reports_on_optimisation =
            has_named(options, "opt-info") || has_named(options, "optimization-info");
        match &data {
            _ if self.task.has_line_info => self.tracker.note_absolute_paths_embedded(),
            // This report names files in a form that cannot be told from the rest of the log.
            _ if reports_on_optimisation => self.tracker.note_absolute_paths_embedded(),
            Some(data) => self.tracker.note_paths_among(data),
            None => self.tracker.note_all_paths_embedded(),
        }
    }
}

pub(super) fn log_alone(result: rtc::Result<Compiled>, log: String) -> Result<Piece> {
    match result {
        Ok(_) => Ok(Piece {
            log,
            ..Piece::default()
        }),
        Err(error) => Err(explain(error).with_log(log)),
    }
}

fn records_program_name(task: &CudaTask, dependencies: &DependencyScan<'_>) -> bool {
    let is_ir = task.target.lto || task.target.emit == Emit::OptixIr;
    let mut files = dependencies.files();
    task.has_line_info || is_ir || files.any(|file| contains(&*file.text, "__BASE_FILE__"))
}

fn explain(error: rtc::Error) -> Error {
    if error.code() != Some(nvrtcResult::NVRTC_ERROR_BUILTIN_OPERATION_FAILURE.0 as i32) {
        return error.into();
    }
    let message = "NVRTC cannot open its builtins library. Put the nvrtc-builtins of the same release \
                   in NVRTC's folder, or reinstall the toolkit.";
    Error::from(error).reworded(ErrorKind::Unavailable, message)
}
