//! The four kinds of work. Each is a folder whose task implements [`Backend`], and only this file
//! names them all.

mod arithmetic;
pub(crate) mod code_use;
pub(crate) mod cores;
mod cuda;
mod fatbin;
mod header_store;
pub(crate) mod identity;
mod link;
mod nvvm;
mod opencl;
pub(crate) mod options;
mod pieces;
mod prepared;
mod session;
pub(crate) mod variables;
mod warnings;

use std::sync::Arc;

use bytes::Bytes;
use serde::{Deserialize, Serialize};

pub(crate) use self::code_use::CodeUse;
use self::cores::Cores;
use self::cuda::CudaTask;
use self::fatbin::FatbinTask;
pub(crate) use self::header_store::{HeaderFolder, HeaderStore, HeaderUse, NoHeader};
use self::identity::Describer;
use self::link::LinkTask;
pub(crate) use self::link::{second_try, sources};
use self::nvvm::NvvmTask;
use self::opencl::OpenClTask;
use self::options::{Library, Options};
pub(crate) use self::prepared::{FileRead, Inputs, Preparation, Prepared};
pub(crate) use self::session::Session;
pub(crate) use self::warnings::WarningLevel;
use crate::formats::log;
use crate::includes::roots::Roots;
use crate::includes::tracker::Tracked;
use crate::includes::unit::Unit;
use crate::model::artifact::Artifact;
use crate::model::finding::Finding;
use crate::model::not_cached::NotCached;
use crate::model::target::Target;
use crate::request::Codegen;
use crate::toolkit::libraries::Libraries;
use crate::{Diagnostic, Emit, Request, Result, limits};

/// Raise this when running the same task starts to give another result. It is part of every key,
/// and a worker must have the same.
pub(crate) const RESULT_VERSION: u32 = 12;

/// A task is prepared from a request without loading a compiler, and is then run in the caller's process
/// or in a worker.
pub(crate) trait Backend {
    type Request
    where
        Self: Sized;

    /// Tells all that the request says. Gives what it says of its target, if it is for an NVIDIA GPU.
    fn describe(request: &Self::Request, describer: &mut Describer) -> Result<Option<Codegen>>
    where
        Self: Sized;

    fn prepare(request: &Self::Request, preparation: Preparation<'_>) -> Result<Prepared>
    where
        Self: Sized;

    /// The target, if the task has one, is for one arch and is no fatbin.
    fn run(&self, job: &Job, session: &Session, cores: &dyn Cores) -> Result<Outcome>;

    fn roots(&self) -> &Roots;

    /// What is amiss with the image of the request `name`, although no compiler says so.
    fn warnings(&self, name: &str, artifact: &Artifact) -> Vec<Diagnostic>;

    /// What an error says could not be done.
    fn verb(&self) -> &'static str {
        "compile"
    }

    /// How the names start of the environment variables that its compiler reads.
    fn variables(&self) -> &'static [&'static str] {
        variables::CUDA_VARIABLES
    }

    fn uses_toolkit(&self) -> bool {
        true
    }

    /// The source, if a preprocessor reads it.
    fn unit(&self) -> Option<&Unit> {
        None
    }

    /// The way out, if the task's own settings are why `header` was not found.
    fn hint_for_missing(&self, _header: &str) -> Option<&'static str> {
        None
    }

    /// Whether its library may print an error and yet report success.
    fn may_print_errors(&self) -> bool {
        false
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Task {
    Cuda(CudaTask),
    Nvvm(NvvmTask),
    Link(LinkTask),
    OpenCl(OpenClTask),
}

/// All that a worker is told.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Job {
    pub(crate) task: Task,
    /// If it is set, the job only packs what the task gave for each arch.
    fatbin: Option<FatbinTask>,
    pub(crate) libraries: Arc<Libraries>,
    pub(crate) header_store: HeaderStore,
}

/// A module of IR, or an input of a link.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Input {
    pub(crate) name: String,
    pub(crate) bytes: Bytes,
}

/// What came of a job.
#[derive(Debug)]
pub(crate) struct Outcome {
    pub(crate) result: Result<Artifact>,
    pub(crate) tracked: Tracked,
    pub(crate) header_use: HeaderUse,
    pub(crate) code_use: CodeUse,
}

fn describe(request: &Request, describer: &mut Describer) -> Result<Option<Codegen>> {
    match request {
        Request::Cuda(request) => CudaTask::describe(request, describer),
        Request::Nvvm(request) => NvvmTask::describe(request, describer),
        Request::Link(request) => LinkTask::describe(request, describer),
        Request::OpenCl(request) => OpenClTask::describe(request, describer),
    }
}

pub(crate) fn prepare(request: &Request, preparation: Preparation<'_>) -> Result<Prepared> {
    match request {
        Request::Cuda(request) => CudaTask::prepare(request, preparation),
        Request::Nvvm(request) => NvvmTask::prepare(request, preparation),
        Request::Link(request) => LinkTask::prepare(request, preparation),
        Request::OpenCl(request) => OpenClTask::prepare(request, preparation),
    }
}

pub(crate) fn warning_level(request: &Request) -> WarningLevel {
    let raw = &request.common().options;
    let options = match request {
        Request::Cuda(_) => Options::read(raw, &[]),
        Request::Nvvm(_) => Options::read_for_ir(Library::Nvvm, raw),
        Request::Link(_) => Options::read_for_ir(Library::NvJitLink, raw),
        Request::OpenCl(_) => Options::read_for_opencl(raw, &[]),
    };
    // Options that cannot be read fail the request before it has any warning.
    options.map_or(WarningLevel::Shown, |options| options.warning_level())
}

impl Task {
    fn target(&self) -> Option<&Target> {
        match self {
            Self::Cuda(task) => Some(&task.target),
            Self::Nvvm(task) => Some(&task.target),
            Self::Link(task) => Some(&task.target),
            Self::OpenCl(_) => None,
        }
    }

    fn set_target(&mut self, target: Target) {
        match self {
            Self::Cuda(task) => task.target = target,
            Self::Nvvm(task) => task.target = target,
            Self::Link(task) => task.target = target,
            Self::OpenCl(_) => {}
        }
    }
}

impl Job {
    pub(crate) fn backend(&self) -> &dyn Backend {
        match &self.task {
            Task::Cuda(task) => task,
            Task::Nvvm(task) => task,
            Task::Link(task) => task,
            Task::OpenCl(task) => task,
        }
    }

    /// One job for each arch of a fatbin, or none if the job is for any other image.
    pub(crate) fn by_arch(&self) -> Vec<Self> {
        let mut jobs = Vec::new();
        if let Some(target) = self.task.target()
            && target.emit == Emit::Fatbin
        {
            for &arch in &target.archs {
                let own = Target {
                    archs: vec![arch],
                    emit: target.piece_for(arch),
                    ..target.clone()
                };
                let mut job = self.clone();
                job.task.set_target(own);
                jobs.push(job);
            }
        }
        jobs
    }

    /// For one arch's job: changes it if its `outcome` is at odds with those of `all` archs, and says whether it did.
    pub(crate) fn make_agree_with(&mut self, outcome: &Outcome, all: &[Outcome]) -> bool {
        match &mut self.task {
            Task::Cuda(task) => task.make_agree_with(outcome, all),
            _ => false,
        }
    }

    /// The job that packs the images which the jobs [by arch](Self::by_arch) gave.
    pub(crate) fn packing(&self, pieces: Vec<Artifact>) -> Self {
        let assembler_options = match &self.task {
            Task::Cuda(task) => task.assembler_options(),
            Task::Nvvm(task) => task.assembler_options(),
            Task::Link(task) => task.assembler_options(),
            Task::OpenCl(_) => Vec::new(),
        };
        let fatbin = self.task.target().map(|target| FatbinTask {
            target: target.clone(),
            assembler_options,
            pieces,
        });
        Self {
            fatbin,
            ..self.clone()
        }
    }

    pub(crate) fn run(&self, session: &Session, cores: &dyn Cores) -> Outcome {
        let run = || {
            let outcome = match &self.fatbin {
                Some(fatbin) => fatbin.run(&self.libraries).map(Outcome::of_artifact),
                None => self.backend().run(self, session, cores),
            };
            outcome.unwrap_or_else(Outcome::of_error)
        };
        let mut outcome = run();
        // In a container, the first write below a folder looks the same as a move, but only once.
        if let Some(NotCached::FolderMayHaveMoved { .. }) = outcome.tracked.not_cached {
            outcome = run();
        }
        outcome.limit_log();
        outcome
    }
}

impl Outcome {
    /// Whether it failed only because no kernel is left, which another arch may make up for.
    pub(crate) fn lacks_kernels(&self) -> bool {
        let mut findings = self.tracked.findings.iter();
        findings.any(|finding| {
            matches!(
                finding,
                Finding::NoKernelIsLeft { .. } | Finding::LaunchGaveNothing { is_error: true, .. }
            )
        })
    }

    pub(crate) fn log_mut(&mut self) -> &mut String {
        match &mut self.result {
            Ok(artifact) => &mut artifact.log,
            Err(error) => &mut error.log,
        }
    }

    pub(crate) fn limit_log(&mut self) {
        let log = self.log_mut();
        if log.len() <= limits::LOG_BYTES {
            return;
        }
        *log = log::cut(log);
        if !self.tracked.findings.contains(&Finding::LogWasCut) {
            self.tracked.findings.push(Finding::LogWasCut);
        }
    }

    fn of_artifact(artifact: Artifact) -> Self {
        Self::tracked(Ok(artifact), Tracked::default())
    }

    pub(crate) fn of_error(error: crate::Error) -> Self {
        Self::tracked(Err(error), Tracked::default())
    }

    fn tracked(result: Result<Artifact>, tracked: Tracked) -> Self {
        Self {
            result,
            tracked,
            header_use: HeaderUse::None(NoHeader::NvrtcDidNotRun),
            code_use: CodeUse::None,
        }
    }
}

fn roots_of(inputs: &[Input]) -> Roots {
    Roots::of_names(inputs.iter().map(|input| input.name.as_str()))
}
