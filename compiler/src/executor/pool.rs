//! The workers of one compiler.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Condvar, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use super::serve;
use super::worker::{Attempt, Worker};
use crate::backend::{Job, Outcome};
use crate::toolkit::libraries::Libraries;
use crate::util::lock;
use crate::util::per_process::PerProcess;
use crate::{Error, ErrorKind, Result};

/// A worker that was found dead before it took the job is replaced, this many times.
const ATTEMPTS: usize = 8;

/// Which program serves as a worker.
#[derive(Clone, Debug)]
pub(crate) enum Launcher {
    /// This one if it has called [`init_workers`](crate::init_workers), or else an `rtc` on `PATH`.
    Automatic,
    Program(PathBuf),
    InProcess,
}

#[derive(Debug)]
pub(crate) struct Pool {
    launcher: Launcher,
    size: usize,
    installed: OnceLock<Option<InstalledProgram>>,
    workers: PerProcess<Workers>,
    pub(crate) started: AtomicU64,
}

/// An `rtc` on `PATH` that answered as a worker.
#[derive(Debug)]
struct InstalledProgram {
    path: PathBuf,
    /// Of the archives that are linked into it.
    fingerprints: Vec<String>,
}

#[derive(Debug, Default)]
struct Workers {
    state: Mutex<State>,
    returned: Condvar,
}

#[derive(Debug, Default)]
struct State {
    /// The most recently used is last.
    idle: Vec<Worker>,
    busy: usize,
}

/// A place in the pool, given back on drop.
struct Turn<'a> {
    workers: &'a Workers,
    worker: Option<Worker>,
}

impl Pool {
    pub(crate) fn new(launcher: Launcher, size: usize) -> Self {
        Self {
            launcher,
            size,
            installed: OnceLock::new(),
            workers: PerProcess::new(),
            started: AtomicU64::new(0),
        }
    }

    /// The program to start for jobs that use `libraries`, or `None` if they run in this process.
    pub(crate) fn program(&self, libraries: &Libraries) -> Option<PathBuf> {
        match &self.launcher {
            Launcher::InProcess => None,
            Launcher::Program(program) => Some(program.clone()),
            Launcher::Automatic => {
                serve::own_program().or_else(|| self.installed_program(libraries))
            }
        }
    }

    /// An error means that no worker gave an outcome.
    pub(crate) fn run(
        &self,
        program: &Path,
        job: &Job,
        timeout: Option<Duration>,
        cancelled: &AtomicBool,
    ) -> Result<Outcome> {
        let mut turn = self.take_turn(job);
        let mut job = Cow::Borrowed(job);
        let mut failure = Error::cancelled();
        for _ in 0..ATTEMPTS {
            if cancelled.load(Ordering::Relaxed) {
                return Err(Error::cancelled());
            }
            let started = match turn.worker.take() {
                Some(worker) => Ok(worker),
                None => self.start(program),
            };
            let mut worker = match started {
                Ok(worker) => worker,
                Err(error) if error.kind == ErrorKind::Crash => {
                    failure = error;
                    continue;
                }
                Err(error) => return Err(error),
            };
            match worker.run(&job, timeout, cancelled) {
                Attempt::Answered(outcome) => {
                    if !worker.is_poisoned {
                        turn.worker = Some(worker);
                    }
                    return Ok(*outcome);
                }
                // NVRTC maps a precompiled header, so a disk that fills meanwhile ends the process.
                Attempt::Lost(error) if job.pch.is_some() && worker.had_bus_error() => {
                    job.to_mut().pch = None;
                    failure = error;
                }
                Attempt::Lost(error) => return Err(error),
                Attempt::NotTaken(error) => failure = error,
            }
        }
        Err(failure)
    }

    pub(crate) fn stop_idle(&self) {
        lock(&self.workers.get().state).idle.clear();
    }

    fn installed_program(&self, libraries: &Libraries) -> Option<PathBuf> {
        let installed = self
            .installed
            .get_or_init(|| self.find_installed())
            .as_ref()?;
        if !libraries.are_served_by(&installed.fingerprints) {
            return None;
        }
        Some(installed.path.clone())
    }

    fn find_installed(&self) -> Option<InstalledProgram> {
        // A relative folder on `PATH` would run whatever the working directory holds.
        let path = which::which_all_global("rtc")
            .ok()?
            .find(|path| path.is_absolute())?;
        let worker = self.start(&path).ok()?;
        let fingerprints = worker.fingerprints.clone();
        lock(&self.workers.get().state).idle.push(worker);
        Some(InstalledProgram { path, fingerprints })
    }

    fn start(&self, program: &Path) -> Result<Worker> {
        self.started.fetch_add(1, Ordering::Relaxed);
        Worker::start(program)
    }

    /// Prefers a worker that may have the job's precompiled header, and then the last one used.
    fn take_turn(&self, job: &Job) -> Turn<'_> {
        let workers = self.workers.get();
        let waited = workers
            .returned
            .wait_while(lock(&workers.state), |state| state.busy >= self.size);
        let mut state = waited.unwrap_or_else(PoisonError::into_inner);
        state.busy += 1;
        let worker = if let Some(pch) = &job.pch
            && let Some(position) = state
                .idle
                .iter()
                .rposition(|worker| worker.last_pch == Some(pch.key))
        {
            Some(state.idle.remove(position))
        } else {
            state.idle.pop()
        };
        Turn { workers, worker }
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let mut state = lock(&self.workers.state);
        state.busy -= 1;
        state.idle.extend(self.worker.take());
        self.workers.returned.notify_one();
    }
}
