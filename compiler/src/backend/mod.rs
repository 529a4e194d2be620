//! Running a job in this process, whether that is the caller's or a worker.

mod cuda;
mod link;
mod nvvm;
mod opencl;
mod pch;
mod pieces;
mod scratch;

use std::path::PathBuf;
use std::sync::Mutex;

pub(crate) use link::can_check_symbols;
pub(crate) use opencl::include_option;

use crate::Result;
use crate::job::{Finished, Job, Task};

/// What jobs leave for later jobs. Dropping it removes its files.
#[derive(Debug)]
pub(crate) struct Session {
    scratch: scratch::Scratch,
    pchs: Mutex<pch::Store>,
}

impl Session {
    /// `folder` is created when a job needs files, and must not exist before that.
    pub(crate) fn new(folder: PathBuf) -> Self {
        Self {
            scratch: scratch::Scratch::new(folder),
            pchs: Mutex::default(),
        }
    }

    /// A name for a session's folder that nobody can guess.
    pub(crate) fn unused_folder() -> PathBuf {
        let folder = std::env::temp_dir().join(format!("rtc-{}", crate::util::seal::random_word()));
        std::path::absolute(&folder).unwrap_or(folder)
    }

    pub(crate) fn run(&self, job: &Job) -> Result<Finished> {
        let artifact = match &job.task {
            Task::Cuda(task) => return cuda::run(task, job, self),
            Task::Nvvm(task) => nvvm::run(task, &job.libraries),
            Task::Link(task) => link::run(task, &job.libraries),
            Task::OpenCl(task) => opencl::run(task, &self.scratch),
        };
        Ok(Finished {
            artifact: artifact?,
            reused_pch: false,
        })
    }
}
