//! Calling NVRTC until a compile stands.
//!
//! A compile is made again if it showed that its files were not laid out as they need to be, or that
//! the program lacks one of the implicit names. Each new try has more of one or the other, so they end.

use rtc::Version;
use rtc::nvrtc::sys::nvrtcResult;
use rtc::nvrtc::{Compiled, Nvrtc};

use super::call::{Call, Response};
use super::layout::Layout;
use super::pch::{PchAttempt, PchPlan, PchUse};
use super::plan::{Conditions, Plan};
use super::{CudaTask, opened, options};
use crate::backend::options::has_named;
use crate::backend::pieces::{Piece, with_nul};
use crate::backend::{Job, Outcome, Session};
use crate::formats::constants::constants;
use crate::formats::log::error_messages;
use crate::model::artifact::{Artifact, Instantiation};
use crate::model::not_cached::NotCached;
use crate::source::implicit::Additions;
use crate::source::record::Record;
use crate::source::roots::RootKind;
use crate::source::scan::Scan;
use crate::util::{contains, lock};
use crate::{Arch, Emit, Error, ErrorKind, Result};

const FIRST_WITH_PCH: Version = Version::new(12, 8);
/// The parts of symbols that hold the random number.
const SEEDED_SYMBOLS: [&str; 3] = ["_INTERNAL_", "_GLOBAL__N_", "__nv_static_"];

pub(super) struct Tries<'a> {
    task: &'a CudaTask,
    session: &'a Session,
    nvrtc: Nvrtc,
    release: Version,
    record: Record<'a>,
    seed: u32,
    conditions: Conditions,
    pch_plan: Option<&'a PchPlan>,
    pch_use: PchUse,
}

impl<'a> Tries<'a> {
    pub(super) fn new(task: &'a CudaTask, job: &'a Job, session: &'a Session) -> Result<Self> {
        let mut record = Record::start(&task.unit, &task.expressions)?;
        let nvrtc = job.libraries.nvrtc()?;
        let release = nvrtc.version()?;
        Ok(Self {
            task,
            session,
            nvrtc,
            release,
            seed: options::seed(task, &mut record),
            record,
            conditions: Conditions {
                has_folder: true,
                has_supplied: true,
                has_included_itself: false,
            },
            pch_plan: job.pch.as_ref().filter(|_| release >= FIRST_WITH_PCH),
            pch_use: PchUse::None,
        })
    }

    pub(super) fn piece(&mut self, arch: Arch, kind: Emit) -> Result<Piece> {
        let options = options::for_piece(self.task, arch, kind, self.release, self.seed);
        let response = self.compile(&options)?;
        let compiled = response
            .result
            .map_err(|error| explain(error).with_log(&response.log))?;
        let mut symbols = Vec::new();
        for expression in &self.task.expressions {
            symbols.push(Instantiation {
                expression: expression.clone(),
                symbol: compiled.lowered_name(expression)?.to_owned(),
            });
        }
        let image = image(&compiled, kind)?;
        self.tie_to_paths(&image, kind);
        Ok(Piece {
            image,
            log: response.log,
            symbols,
        })
    }

    pub(super) fn finish(self, result: Result<Artifact>) -> Outcome {
        Outcome {
            result,
            trace: self.record.finish(),
            pch_use: self.pch_use,
        }
    }

    fn compile(&mut self, options: &[String]) -> Result<Response> {
        self.conditions.has_supplied = true;
        let response = self.compile_with_implicit_names(options)?;
        if response.result.is_ok() || !self.record.has_found_supplied {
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
            let mut has_grown = additions.add(self.record.undefined_tested_macros());
            if response.result.is_err() {
                has_grown |= additions.add_missing(&error_messages(&response.log));
            }
            match (response.result.is_ok(), has_grown) {
                (true, true) => earlier_success = Some(response),
                (true, false) => return Ok(response),
                (false, true) => {}
                (false, false) => return Ok(earlier_success.unwrap_or(response)),
            }
        }
    }

    fn compile_with_right_layout(
        &mut self,
        options: &[String],
        additions: &Additions,
    ) -> Result<Response> {
        let added_text = additions.source_text();
        self.record
            .survey
            .add_text(&Scan::new(&added_text).into())?;
        let mut options = options.to_vec();
        if additions.has_int128() && cfg!(unix) && !has_named(&options, "device-int128") {
            options.push("-device-int128".to_owned());
        }
        let source = self.record.survey.source.text.clone();
        let nvrtc = self.nvrtc.clone();
        loop {
            let plan = Plan::new(&mut self.record, self.conditions)?;
            let layout = match Layout::new(&plan, &self.record.survey, self.session) {
                Ok(layout) => layout,
                Err(cause) => {
                    self.do_without_folder(cause.to_string())?;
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
                additions: added_text.clone(),
            };
            let mut response = self.call(&call, additions)?;
            let shown = opened::note(&mut self.record, &call, &response)?;
            self.conditions.has_included_itself |= shown.has_included_itself;
            if layout.is_mirrored()
                && let Some(file) = shown.unknown_probe_in
            {
                return Err(unknown_probe(&file));
            }
            if Plan::new(&mut self.record, self.conditions)? == plan {
                response.log = call.in_users_terms(&response.log);
                return Ok(response);
            }
        }
    }

    fn call(&mut self, call: &Call<'_>, additions: &Additions) -> Result<Response> {
        self.pch_use = PchUse::None;
        let Some(plan) = self.pch_plan else {
            return Ok(call.run());
        };
        match lock(&self.session.pchs).compile(call, plan, &mut self.record)? {
            PchAttempt::Compiled(response, pch_use) => {
                self.pch_use = pch_use;
                return Ok(response);
            }
            // Only a plain compile gives an error's exact log, but this one will be tried again.
            PchAttempt::Failed(response)
                if additions
                    .clone()
                    .add_missing(&error_messages(&response.log)) =>
            {
                return Ok(response);
            }
            PchAttempt::Failed(_) | PchAttempt::NotUsed => {}
        }
        Ok(call.run())
    }

    fn do_without_folder(&mut self, cause: String) -> Result<()> {
        self.conditions.has_folder = false;
        self.record.refuse(NotCached::NoTemporaryFolder { cause });
        // A macro may name any of these.
        for name in self.task.unit.headers.keys() {
            self.record.survey.add_name(name, None)?;
        }
        Ok(())
    }

    /// Notes which folders' paths have got into the image.
    fn tie_to_paths(&mut self, image: &[u8], kind: Emit) {
        let data = constants(image, kind);
        match &data {
            _ if self.task.has_line_info => self.record.tie_all_and_working_dir(),
            Some(data) => self.record.tie_recorded_paths(data),
            None => self.record.tie_all(),
        }
        // The seed of a self-contained source is made from its path and the toolkit's.
        if self.release >= options::FIRST_WITH_SEED
            && self.task.is_self_contained(&self.record.survey.source.scan)
            && (data.is_none() || SEEDED_SYMBOLS.iter().any(|part| contains(image, part)))
        {
            self.record.tie_all();
            for (position, root) in self.task.unit.roots.iter().enumerate() {
                if root.kind == RootKind::Toolkit {
                    self.record.tie(position);
                }
            }
        }
    }
}

fn image(compiled: &Compiled, kind: Emit) -> rtc::Result<Vec<u8>> {
    match kind {
        Emit::Ptx => compiled.ptx().map(with_nul),
        Emit::OptixIr => compiled.optix_ir(),
        Emit::LtoIr => match compiled.lto_ir() {
            Err(rtc::Error::Unsupported { .. }) => compiled.nvvm(),
            ir => ir,
        },
        _ => compiled.cubin(),
    }
}

fn explain(error: rtc::Error) -> Error {
    if error.code() != Some(nvrtcResult::NVRTC_ERROR_BUILTIN_OPERATION_FAILURE.0 as i32) {
        return error.into();
    }
    let message = "NVRTC cannot open its builtins library. Put the nvrtc-builtins of the same release \
                   in NVRTC's folder, or reinstall the toolkit.";
    Error::from(error).reworded(ErrorKind::Unavailable, message)
}

/// A mirror holds only the files that are known to be looked for, so such a probe could be answered wrongly.
fn unknown_probe(file: &str) -> Error {
    Error::input(format!(
        "{file} gives __has_include a name that is put together by macros, which needs the headers to \
         be compiled where they are. Save each header as UTF-8 without a byte order mark, write `/` in \
         includes, and give the folders plain names."
    ))
}
