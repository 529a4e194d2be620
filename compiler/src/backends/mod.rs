//! The four kinds of work. Each has a task, which is prepared from a request without loading a
//! compiler, and which is then run in the caller's process or in a worker.

pub(crate) mod cuda;
pub(crate) mod link;
pub(crate) mod nvvm;
pub(crate) mod opencl;
pub(crate) mod options;
mod pieces;
mod session;

use std::path::PathBuf;
use std::sync::Arc;

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use self::cuda::CudaTask;
use self::cuda::pch::{NoPch, PchPlan, PchUse};
use self::link::LinkTask;
use self::nvvm::NvvmTask;
use self::opencl::OpenClTask;
pub(crate) use self::session::Session;
use crate::formats::log::{self, SourceFile};
use crate::includes::roots::Roots;
use crate::includes::tracker::Tracked;
use crate::includes::unit::Unit;
use crate::model::artifact::Artifact;
use crate::model::finding::Finding;
use crate::model::not_cached::NotCached;
use crate::model::observed::Observed;
use crate::toolkit::Machine;
use crate::toolkit::libraries::Libraries;
use crate::{Diagnostic, Output, Request, Result, limits};

/// Raise this when running the same task starts to give another result. It is part of every key,
/// and a worker must have the same.
pub(crate) const RESULT_VERSION: u32 = 6;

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
    pub(crate) libraries: Arc<Libraries>,
    pub(crate) pch: Result<PchPlan, NoPch>,
}

/// A module of IR, or an input of a link.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Input {
    pub(crate) name: String,
    pub(crate) bytes: Bytes,
}

/// A request's job, and what the report needs to know besides the job's outcome.
pub(crate) struct Prepared {
    pub(crate) job: Job,
    /// Why the result cannot be cached, if the request alone shows that.
    pub(crate) not_cached: Option<NotCached>,
    /// The files that the request names.
    pub(crate) files: Vec<PathBuf>,
    /// The warnings from decoding them.
    pub(crate) findings: Vec<Finding>,
    /// The modules of IR, for their diagnostics.
    pub(crate) modules: Vec<SourceFile>,
    /// The outputs that a link takes symbols and warnings from.
    pub(crate) linked_outputs: Vec<Output>,
    /// Why one of a link's sources was not stored, if one was not.
    pub(crate) source_not_cached: Option<String>,
    /// What is amiss with this machine, whatever comes of the job.
    pub(crate) warnings: Vec<Diagnostic>,
    /// Set while a bundle is being recorded. It starts with what a link's sources saw.
    pub(crate) observed: Option<Observed>,
}

/// What came of a job.
#[derive(Debug)]
pub(crate) struct Outcome {
    pub(crate) result: Result<Artifact>,
    pub(crate) tracked: Tracked,
    pub(crate) pch_use: PchUse,
}

/// A link's [sources](link::sources) must have been compiled into `compiled_sources`.
pub(crate) fn prepare(
    request: &Request,
    compiled_sources: Vec<Output>,
    machine: &Machine,
) -> Result<Prepared> {
    match request {
        Request::Cuda(request) => cuda::prepare(request, machine),
        Request::Nvvm(request) => nvvm::prepare(request, machine),
        Request::Link(request) => link::prepare(request, compiled_sources, machine),
        Request::OpenCl(request) => opencl::prepare(request),
    }
}

pub(crate) fn run(job: &Job, session: &Session) -> Outcome {
    let outcome = match &job.task {
        Task::Cuda(task) => cuda::run(task, job, session),
        Task::Nvvm(task) => nvvm::run(task, &job.libraries).map(Outcome::of_artifact),
        Task::Link(task) => link::run(task, &job.libraries).map(Outcome::of_artifact),
        Task::OpenCl(task) => opencl::run(task, session),
    };
    let mut outcome = outcome.unwrap_or_else(Outcome::of_error);
    outcome.limit_log();
    outcome
}

impl Task {
    /// The source, if the task is one that a preprocessor reads.
    pub(crate) fn unit(&self) -> Option<&Unit> {
        match self {
            Self::Cuda(task) => Some(&task.unit),
            Self::OpenCl(task) => Some(&task.unit),
            Self::Nvvm(_) | Self::Link(_) => None,
        }
    }

    pub(crate) fn roots(&self) -> &Roots {
        match self {
            Self::Cuda(task) => &task.unit.roots,
            Self::OpenCl(task) => &task.unit.roots,
            Self::Nvvm(task) => &task.roots,
            Self::Link(task) => &task.roots,
        }
    }

    /// The options that act only when PTX is assembled, as ptxas spells them.
    pub(crate) fn assembler_options(&self) -> Vec<String> {
        match self {
            Self::Cuda(task) => task.assembler_options(),
            Self::Nvvm(task) => task.assembler_options(),
            Self::Link(task) => task.assembler_options(),
            Self::OpenCl(_) => Vec::new(),
        }
    }

    /// Whether it may go through nvJitLink, which prints some of its errors and reports success.
    pub(crate) fn may_link(&self) -> bool {
        matches!(self, Self::Nvvm(_) | Self::Link(_))
    }
}

impl Prepared {
    fn new(task: Task, libraries: Arc<Libraries>, not_cached: Option<NotCached>) -> Self {
        Self {
            job: Job {
                task,
                libraries,
                pch: Err(NoPch::NotCuda),
            },
            not_cached,
            files: Vec::new(),
            findings: Vec::new(),
            modules: Vec::new(),
            linked_outputs: Vec::new(),
            source_not_cached: None,
            warnings: Vec::new(),
            observed: None,
        }
    }
}

impl Outcome {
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
            pch_use: PchUse::None(NoPch::NotCuda),
        }
    }
}

fn roots_of(inputs: &[Input]) -> Roots {
    Roots::of_names(inputs.iter().map(|input| input.name.as_str()))
}
