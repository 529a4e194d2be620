//! The workers of one compiler.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use super::serve;
use super::ticket::Ticket;
use super::worker::{Attempt, Worker};
use crate::backends::cores::Cores;
use crate::backends::{Job, Outcome};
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

/// The [`Queue`](super::Queue) limits how many jobs run, and so how many workers there are.
#[derive(Debug)]
pub(crate) struct Pool {
    launcher: Launcher,
    installed: OnceLock<Option<InstalledProgram>>,
    /// The most recently used is last.
    idle: PerProcess<Mutex<Vec<Worker>>>,
    pub(crate) started: AtomicU64,
}

/// An `rtc` on `PATH` that answered as a worker.
#[derive(Debug)]
struct InstalledProgram {
    path: PathBuf,
    /// Of the archives that are linked into it.
    fingerprints: Vec<String>,
}

impl Pool {
    pub(crate) fn new(launcher: Launcher) -> Self {
        Self {
            launcher,
            installed: OnceLock::new(),
            idle: PerProcess::new(),
            started: AtomicU64::new(0),
        }
    }

    /// The program to start for jobs that use `libraries`, or `None` if they run in this process.
    /// Finding out may start a worker. It fails only if `ticket` is stopped meanwhile.
    pub(crate) fn program(
        &self,
        libraries: &Libraries,
        ticket: Option<&Ticket>,
    ) -> Result<Option<PathBuf>> {
        match &self.launcher {
            Launcher::InProcess => Ok(None),
            Launcher::Program(program) => Ok(Some(program.clone())),
            Launcher::Automatic => match serve::own_program() {
                Some(program) => Ok(Some(program)),
                None => self.installed_program(libraries, ticket),
            },
        }
    }

    /// An error means that no worker gave an outcome.
    pub(crate) fn run(
        &self,
        program: &Path,
        job: &Job,
        timeout: Option<Duration>,
        ticket: &Ticket,
        cores: &dyn Cores,
    ) -> Result<Outcome> {
        let mut idle_worker = lock(self.idle.get()).pop();
        let mut failure = Error::new(ErrorKind::Crash, "no worker took the job");
        for _ in 0..ATTEMPTS {
            ticket.check()?;
            let started = match idle_worker.take() {
                Some(worker) => Ok(worker),
                None => self.start(program, Some(ticket)),
            };
            let mut worker = match started {
                Ok(worker) => worker,
                Err(error) if error.kind == ErrorKind::Crash => {
                    failure = error;
                    continue;
                }
                Err(error) => return Err(error),
            };
            match worker.run(job, timeout, ticket, cores) {
                Attempt::Answered(outcome) => {
                    if !worker.is_poisoned {
                        lock(self.idle.get()).push(worker);
                    }
                    return Ok(*outcome);
                }
                Attempt::Lost(error) => return Err(error),
                Attempt::NotTaken(error) => failure = error,
            }
        }
        Err(failure)
    }

    pub(crate) fn stop_idle(&self) {
        lock(self.idle.get()).clear();
    }

    fn installed_program(
        &self,
        libraries: &Libraries,
        ticket: Option<&Ticket>,
    ) -> Result<Option<PathBuf>> {
        // No job waits for another's search, since its own ticket could not stop that.
        if self.installed.get().is_none() {
            let found = self.find_installed(ticket);
            if found.is_none()
                && let Some(ticket) = ticket
            {
                ticket.check()?;
            }
            let _ = self.installed.set(found);
        }
        match self.installed.get() {
            Some(Some(installed)) if libraries.are_served_by(&installed.fingerprints) => {
                Ok(Some(installed.path.clone()))
            }
            _ => Ok(None),
        }
    }

    fn find_installed(&self, ticket: Option<&Ticket>) -> Option<InstalledProgram> {
        // A relative folder on `PATH` would run whatever the working directory holds.
        let path = which::which_all_global("rtc")
            .ok()?
            .find(|path| path.is_absolute())?;
        let worker = self.start(&path, ticket).ok()?;
        let fingerprints = worker.fingerprints.clone();
        lock(self.idle.get()).push(worker);
        Some(InstalledProgram { path, fingerprints })
    }

    fn start(&self, program: &Path, ticket: Option<&Ticket>) -> Result<Worker> {
        self.started.fetch_add(1, Ordering::Relaxed);
        Worker::start(program, ticket)
    }
}
