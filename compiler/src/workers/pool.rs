//! The workers of one compiler.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, OnceLock};

use super::ticket::Ticket;
use super::worker::{Attempt, TimeLimit, Worker};
use super::{protocol, serve};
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
    /// This one if it can, or else an `rtc` on `PATH`.
    Automatic,
    Program(PathBuf),
    InProcess,
}

/// The [`Queue`](super::Queue) limits how many jobs run, and so how many workers there are.
#[derive(Debug)]
pub(crate) struct Pool {
    launcher: Launcher,
    found: OnceLock<Option<FoundProgram>>,
    /// The most recently used is last.
    idle: PerProcess<Mutex<Vec<Worker>>>,
    pub(crate) started: AtomicU64,
}

/// A program that nobody named as a worker, but that answered as one.
#[derive(Debug)]
struct FoundProgram {
    path: PathBuf,
    argument: &'static str,
    /// Of the archives that are linked into it.
    fingerprints: Vec<String>,
}

impl Pool {
    pub(crate) fn new(launcher: Launcher) -> Self {
        Self {
            launcher,
            found: OnceLock::new(),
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
            Launcher::Automatic => match serve::program_that_serves_in_main() {
                Some(program) => Ok(Some(program)),
                None => self.found_program(libraries, ticket),
            },
        }
    }

    /// Whether `program` serves although nobody asked for that, so that jobs can do without it.
    pub(crate) fn has_found(&self, program: &Path) -> bool {
        matches!(self.found.get(), Some(Some(found)) if found.path == program)
    }

    /// An error means that no worker gave an outcome.
    pub(crate) fn run(
        &self,
        program: &Path,
        job: &Job,
        timeout: Option<TimeLimit>,
        ticket: &Ticket,
        cores: &dyn Cores,
    ) -> Result<Outcome> {
        let argument = match self.found.get() {
            Some(Some(found)) if found.path == program => found.argument,
            _ => protocol::ARGUMENT,
        };
        let mut idle_worker = lock(self.idle.get()).pop();
        let mut failure = Error::new(ErrorKind::Crash, "no worker took the job");
        for _ in 0..ATTEMPTS {
            ticket.check()?;
            let started = match idle_worker.take() {
                Some(worker) => Ok(worker),
                None => self.start(program, argument, Some(ticket)),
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

    fn found_program(
        &self,
        libraries: &Libraries,
        ticket: Option<&Ticket>,
    ) -> Result<Option<PathBuf>> {
        // No job waits for another's search, since its own ticket could not stop that.
        if self.found.get().is_none() {
            let found = self.find(ticket);
            if found.is_none()
                && let Some(ticket) = ticket
            {
                ticket.check()?;
            }
            let _ = self.found.set(found);
        }
        match self.found.get() {
            Some(Some(found)) if libraries.are_served_by(&found.fingerprints) => {
                Ok(Some(found.path.clone()))
            }
            _ => Ok(None),
        }
    }

    /// Each candidate is tried, so a program that cannot be started again still compiles.
    fn find(&self, ticket: Option<&Ticket>) -> Option<FoundProgram> {
        if let Some(own) = serve::program_that_serves_before_main()
            && let Some(found) = self.try_program(own, protocol::BEFORE_MAIN_ARGUMENT, ticket)
        {
            return Some(found);
        }
        // A relative folder on `PATH` would run whatever the working directory holds.
        let installed = which::which_all_global("rtc")
            .ok()?
            .find(|path| path.is_absolute())?;
        self.try_program(installed, protocol::ARGUMENT, ticket)
    }

    fn try_program(
        &self,
        path: PathBuf,
        argument: &'static str,
        ticket: Option<&Ticket>,
    ) -> Option<FoundProgram> {
        for _ in 0..ATTEMPTS {
            if ticket.is_some_and(|ticket| ticket.check().is_err()) {
                break;
            }
            let worker = match self.start(&path, argument, ticket) {
                Ok(worker) => worker,
                Err(error) if error.kind == ErrorKind::Crash => continue,
                Err(_) => break,
            };
            let fingerprints = worker.fingerprints.clone();
            lock(self.idle.get()).push(worker);
            return Some(FoundProgram {
                path,
                argument,
                fingerprints,
            });
        }
        None
    }

    fn start(&self, program: &Path, argument: &str, ticket: Option<&Ticket>) -> Result<Worker> {
        self.started.fetch_add(1, Ordering::Relaxed);
        Worker::start(program, argument, ticket)
    }
}
