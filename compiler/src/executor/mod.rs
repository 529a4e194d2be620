//! The pool of worker processes.

mod process;
pub(crate) mod protocol;
mod serve;

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use process::{Attempt, Worker};
pub use serve::init_workers;

use crate::job::{Finished, Job, Libraries, Origin};
use crate::{Error, ErrorKind, Result};

/// A worker that was found dead before it took the job is replaced, this many times.
const ATTEMPTS: usize = 8;

/// Which program serves as a worker.
#[derive(Clone, Debug, Default)]
pub(crate) enum Launcher {
    /// This one if it has called [`init_workers`], or else an `rtc` on `PATH`.
    #[default]
    Automatic,
    Program(PathBuf),
    InProcess,
}

#[derive(Debug)]
pub(crate) struct Pool {
    launcher: Launcher,
    size: usize,
    /// An `rtc` on `PATH` that answered, and the archives that are linked into it.
    installed: OnceLock<Option<(PathBuf, Vec<String>)>>,
    state: Mutex<State>,
    returned: Condvar,
    pub(crate) started: AtomicU64,
}

#[derive(Debug, Default)]
struct State {
    /// The most recently used is last.
    idle: Vec<Worker>,
    busy: usize,
}

/// A place in the pool, given back on drop.
struct Turn<'a> {
    pool: &'a Pool,
    worker: Option<Worker>,
}

impl Pool {
    pub(crate) fn new(launcher: Launcher, size: usize) -> Self {
        let (installed, state, returned, started) = Default::default();
        Self {
            launcher,
            size,
            installed,
            state,
            returned,
            started,
        }
    }

    /// The program to start for jobs that use `libraries`, or `None` if they run in this process.
    pub(crate) fn program(&self, libraries: &Libraries) -> Option<PathBuf> {
        match &self.launcher {
            Launcher::InProcess => None,
            Launcher::Program(program) => Some(program.clone()),
            Launcher::Automatic => serve::own_program().or_else(|| {
                let (program, fingerprints) = self
                    .installed
                    .get_or_init(|| self.find_installed())
                    .as_ref()?;
                libraries
                    .are_served_by(fingerprints)
                    .then(|| program.clone())
            }),
        }
    }

    fn find_installed(&self) -> Option<(PathBuf, Vec<String>)> {
        let path = std::env::var_os("PATH")?;
        let name = format!("rtc{}", std::env::consts::EXE_SUFFIX);
        let program = std::env::split_paths(&path)
            .map(|folder| folder.join(&name))
            .find(|file| file.is_absolute() && file.is_file())?;
        let worker = self.start(&program).ok()?;
        let fingerprints = worker.fingerprints.clone();
        self.state().idle.push(worker);
        Some((program, fingerprints))
    }

    fn start(&self, program: &std::path::Path) -> Result<Worker> {
        self.started.fetch_add(1, Ordering::Relaxed);
        Worker::start(program)
    }

    pub(crate) fn run(
        &self,
        program: &std::path::Path,
        job: &Job,
        timeout: Option<Duration>,
        cancelled: &AtomicBool,
    ) -> Result<Finished> {
        let mut turn = self.take_turn(job);
        let mut failure = Error::cancelled();
        for _ in 0..ATTEMPTS {
            if cancelled.load(Ordering::Relaxed) {
                return Err(Error::cancelled());
            }
            let mut worker = match turn.worker.take().map_or_else(|| self.start(program), Ok) {
                Ok(worker) => worker,
                Err(error) if error.kind == ErrorKind::Crash => {
                    failure = error;
                    continue;
                }
                Err(error) => return Err(error),
            };
            match worker.run(job, timeout, cancelled) {
                Attempt::Answered(result) => {
                    turn.worker = Some(worker).filter(|worker| !worker.is_spoilt);
                    return result;
                }
                Attempt::Lost(error) => return Err(error),
                Attempt::NotTaken(error) => failure = error,
            }
        }
        Err(failure)
    }

    fn take_turn(&self, job: &Job) -> Turn<'_> {
        let waiting = self
            .returned
            .wait_while(self.state(), |state| state.busy >= self.size);
        let mut state = waiting.unwrap_or_else(PoisonError::into_inner);
        state.busy += 1;
        let has_header =
            |worker: &Worker| job.pch.is_some_and(|pch| worker.last_pch == Some(pch.key));
        let best = state
            .idle
            .iter()
            .rposition(has_header)
            .or(state.idle.len().checked_sub(1));
        Turn {
            pool: self,
            worker: best.map(|index| state.idle.remove(index)),
        }
    }

    pub(crate) fn stop_idle(&self) {
        self.state().idle.clear();
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let mut state = self.pool.state();
        state.busy -= 1;
        state.idle.extend(self.worker.take());
        self.pool.returned.notify_one();
    }
}

impl Libraries {
    /// Whether a worker with these fingerprints has every library that is linked into this program.
    fn are_served_by(&self, fingerprints: &[String]) -> bool {
        for origin in [&self.nvrtc, &self.nvjitlink, &self.nvfatbin] {
            if let Origin::Linked(fingerprint) = origin
                && !fingerprints.contains(fingerprint)
            {
                return false;
            }
        }
        true
    }
}
