//! Calling NVRTC until a compile stands.
//!
//! Most programs take one call. There is another one:
//!
//! - if the call showed that the files were not laid out as they need to be, or read one that was unknown;
//! - to preprocess first, if a macro names a header, so that the header is known before it is compiled;
//! - if the program lacks one of the implicit names;
//! - without the precompiled header, if the call with it failed or was not exact;
//! - without [`minimal`], likewise;
//! - without the supplied headers, if everything else failed.
//!
//! Each try has more files or more names than the one before, so the tries end.

use rtc::Version;
use rtc::nvrtc::sys::nvrtcResult;
use rtc::nvrtc::{Compiled, Nvrtc};
use rtc_image::constants;

use super::call::{Call, Response};
use super::image::{calls_through_pointers, image};
use super::layout::Layout;
use super::pch::{NoPch, PchAttempt, PchPlan, PchUse};
use super::plan::{Conditions, Plan};
use super::{CudaTask, huge_headers, minimal, opened, options};
use crate::backends::options::has_named;
use crate::backends::pieces::Piece;
use crate::backends::{Job, Outcome, Session};
use crate::formats::log::error_messages;
use crate::includes::dependency_scan::DependencyScan;
use crate::includes::header_set::HeaderSet;
use crate::includes::implicit::Additions;
use crate::includes::scan::Scan;
use crate::includes::tracker::Tracker;
use crate::model::artifact::{Artifact, Instantiation};
use crate::model::not_cached::NotCached;
use crate::util::{contains, lock};
use crate::{Arch, Emit, Error, ErrorKind, Result};

const FIRST_WITH_PCH: Version = Version::new(12, 8);

pub(super) struct Tries<'a> {
    pub(super) task: &'a CudaTask,
    session: &'a Session,
    pub(super) nvrtc: Nvrtc,
    pub(super) release: Version,
    pub(super) tracker: Tracker<'a>,
    seed: u32,
    conditions: Conditions,
    pch_plan: Result<&'a PchPlan, NoPch>,
    pch_use: PchUse,
    has_preprocessed: bool,
}

impl<'a> Tries<'a> {
    pub(super) fn new(task: &'a CudaTask, job: &'a Job, session: &'a Session) -> Result<Self> {
        let mut tracker = Tracker::start(&task.unit, &task.expressions)?;
        let nvrtc = job.libraries.nvrtc()?;
        let release = nvrtc.version()?;
        let records_program_name = records_program_name(task, &tracker.dependencies);
        let pch_plan = match &job.pch {
            Ok(_) if release < FIRST_WITH_PCH => Err(NoPch::OldToolkit),
            Ok(plan) => Ok(plan),
            Err(reason) => Err(*reason),
        };
        Ok(Self {
            task,
            session,
            nvrtc,
            release,
            seed: options::seed(task, &mut tracker),
            tracker,
            conditions: Conditions {
                has_temp_dir: true,
                has_supplied: true,
                has_included_itself: false,
                has_unknown_probe: false,
                records_program_name,
            },
            pch_plan,
            pch_use: PchUse::None(NoPch::NotCuda),
            has_preprocessed: false,
        })
    }

    pub(super) fn piece(&mut self, arch: Arch, kind: Emit) -> Result<Piece> {
        if !self.has_preprocessed && self.tracker.has_computed_include() {
            self.find_headers_that_macros_name(&self.options_for(arch, kind))?;
        }
        let response = self.compile(&self.options_for(arch, kind))?;
        let task = self.task;
        self.piece_of(response.result, response.log, &task.expressions, kind)
    }

    pub(super) fn options_for(&self, arch: Arch, kind: Emit) -> Vec<String> {
        let mut options = options::for_piece(self.task, arch, kind, self.release, self.seed);
        options.extend(options::unroll_limit(&self.tracker.dependencies));
        options
    }

    /// `expressions` are the task's, as NVRTC was given them.
    pub(super) fn piece_of(
        &mut self,
        result: rtc::Result<Compiled>,
        log: String,
        expressions: &[String],
        kind: Emit,
    ) -> Result<Piece> {
        let compiled = result.map_err(|error| explain(error).with_log(&log))?;
        let mut symbols = Vec::new();
        for (requested, given) in self.task.expressions.iter().zip(expressions) {
            symbols.push(Instantiation {
                expression: requested.clone(),
                symbol: compiled.lowered_name(given)?.to_owned(),
            });
        }
        let image = image(&compiled, kind)?;
        self.note_embedded_paths(&image);
        let mut ptx = None;
        if self.task.keeps_ptx {
            let text = compiled.ptx()?;
            self.note_embedded_paths(text.as_bytes());
            ptx = Some(text);
        }
        Ok(Piece {
            image,
            ptx,
            log,
            kernels_share_resources: symbols.len() > 1 && calls_through_pointers(&compiled),
            symbols,
        })
    }

    pub(super) fn start_again_with(&mut self, supplied: HeaderSet) -> Result<()> {
        self.conditions.has_supplied = true;
        self.pch_use = PchUse::None(NoPch::HostCode);
        self.tracker.start_again_with(supplied)
    }

    pub(super) fn finish(self, result: Result<Artifact>) -> Outcome {
        Outcome {
            result,
            tracked: self.tracker.finish(),
            pch_use: self.pch_use,
        }
    }

    /// The headers are added to the dependency scan, which checks their sizes and takes their stamps.
    fn find_headers_that_macros_name(&mut self, options: &[String]) -> Result<()> {
        self.has_preprocessed = true;
        huge_headers::check_spelled_names(&self.tracker.dependencies)?;
        let is_in_worker = self.session.is_in_worker;
        self.with_right_layout(options, "", |_, call| {
            let preprocess = || call.preprocess("");
            let preprocessed = if is_in_worker {
                huge_headers::while_skipping_them(preprocess)
            } else {
                preprocess()
            };
            // With nowhere to write the text, a compile tells the same.
            let response = preprocessed.map_or_else(|_| call.run(), |(response, _)| response);
            Ok((response, ()))
        })?;
        Ok(())
    }

    fn compile(&mut self, options: &[String]) -> Result<Response> {
        self.conditions.has_supplied = true;
        let response = self.compile_with_implicit_names(options)?;
        if response.result.is_ok() || !self.tracker.has_found_supplied {
            return Ok(response);
        }
        // Code that looks for a standard header may want more than the supplied one has, and yet
        // compile where there is none, as under bare NVRTC.
        self.conditions.has_supplied = false;
        match self.compile_with_right_layout(options, &Additions::default()) {
            Ok(bare) if bare.result.is_ok() => Ok(bare),
            _ => Ok(response),
        }
    }

    fn compile_with_implicit_names(&mut self, options: &[String]) -> Result<Response> {
        let mut additions = Additions::default();
        let mut earlier_success = None;
        loop {
            let response = self.compile_with_right_layout(options, &additions)?;
            // A condition on a macro that nvcc has takes the wrong branch without any error.
            let mut has_grown = additions.add(self.tracker.undefined_tested_macros());
            if response.result.is_err() {
                has_grown |= additions.add_missing(&error_messages(&response.log));
            }
            if !has_grown && response.result.is_ok() {
                return Ok(response);
            }
            if !has_grown {
                return Ok(earlier_success.unwrap_or(response));
            }
            if response.result.is_ok() {
                earlier_success = Some(response);
            }
        }
    }

    fn compile_with_right_layout(
        &mut self,
        options: &[String],
        additions: &Additions,
    ) -> Result<Response> {
        let mut options = options.to_vec();
        if additions.has_int128() && cfg!(unix) && !has_named(&options, "device-int128") {
            options.push("-device-int128".to_owned());
        }
        let (response, ()) =
            self.with_right_layout(&options, &additions.source_text(), |tries, call| {
                Ok((tries.call(call, additions)?, ()))
            })?;
        Ok(response)
    }

    /// Has `make_call` run NVRTC, with `added_text` before the source, until a run shows that its
    /// files were laid out as they need to be. Gives what it gave for that run.
    pub(super) fn with_right_layout<T>(
        &mut self,
        options: &[String],
        added_text: &str,
        mut make_call: impl FnMut(&mut Self, &Call<'_>) -> Result<(Response, T)>,
    ) -> Result<(Response, T)> {
        self.tracker
            .dependencies
            .add_text(&Scan::new(added_text).into())?;
        let mut options = options.to_vec();
        if self.should_be_brief(&options) {
            options.push(options::BRIEF.to_owned());
        }
        let source = self.tracker.dependencies.source.text.clone();
        let nvrtc = self.nvrtc.clone();
        loop {
            let plan = Plan::new(&mut self.tracker, self.conditions)?;
            let layout = match Layout::new(&plan, &self.tracker.dependencies, self.session) {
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
                options: options.clone(),
                source: &source,
                additions: added_text.to_owned(),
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
                response.log = call.in_users_terms(&response.log);
                return Ok((response, extra));
            }
        }
    }

    fn should_be_brief(&self, options: &[String]) -> bool {
        let dependencies = &self.tracker.dependencies;
        let mut files = dependencies.files();
        options::can_be_brief(options, self.release)
            && files.any(|file| options::has_long_lines(&file.text))
    }

    fn call(&mut self, call: &Call<'_>, additions: &Additions) -> Result<Response> {
        let attempt = match self.pch_plan {
            Ok(_) if call.layout.source_copy.is_some() => PchAttempt::NotUsed(NoPch::CopiedSource),
            Ok(plan) => lock(&self.session.pchs).compile(call, plan, &mut self.tracker)?,
            Err(reason) => PchAttempt::NotUsed(reason),
        };
        match attempt {
            PchAttempt::Compiled(response, pch_use) => {
                self.pch_use = pch_use;
                return Ok(response);
            }
            PchAttempt::Failed(response) => {
                self.pch_use = PchUse::None(NoPch::InexactLog);
                if will_be_tried_again(&response, additions) {
                    return Ok(response);
                }
            }
            PchAttempt::NotUsed(reason) => self.pch_use = PchUse::None(reason),
        }
        if minimal::suits(call, self.release) {
            let response = minimal::run(call);
            if minimal::is_exact(&response) || will_be_tried_again(&response, additions) {
                return Ok(response);
            }
        }
        Ok(call.run())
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

    /// Notes which folders' paths have got into the image.
    fn note_embedded_paths(&mut self, image: &[u8]) {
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

/// Only a plain compile gives an error's exact log, but nobody sees that of a compile which lacked a name.
fn will_be_tried_again(response: &Response, additions: &Additions) -> bool {
    response.result.is_err()
        && additions
            .clone()
            .add_missing(&error_messages(&response.log))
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
