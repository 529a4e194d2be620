//! One worker, as its parent sees it.

use std::io::{self, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use super::protocol::{self, Order, Reply};
use crate::backend::Session;
use crate::job::{Finished, Job, Task};
use crate::util::seal::{Digest, random_word};
use crate::{Error, ErrorKind, Result};

/// How long a worker has to greet, or to take a job.
const PATIENCE: Duration = Duration::from_secs(30);
const POLL: Duration = Duration::from_millis(25);

#[cfg(unix)]
type Channel = std::os::unix::net::UnixStream;
#[cfg(not(unix))]
type Channel = io::PipeWriter;

#[derive(Debug)]
pub(super) struct Worker {
    child: Child,
    orders: Channel,
    replies: Receiver<(String, Option<Reply>)>,
    marker: String,
    scratch: PathBuf,
    pub(super) fingerprints: Vec<String>,
    pub(super) last_pch: Option<Digest>,
    /// It lives, but must not take another job.
    pub(super) is_spoilt: bool,
}

pub(super) enum Attempt {
    Answered(Result<Finished>),
    /// It died or was stopped while it ran the job.
    Lost(Error),
    /// It was gone before it began, so the job is not to blame.
    NotTaken(Error),
}

impl Worker {
    pub(super) fn start(program: &Path) -> Result<Self> {
        let unusable = |cause: String| {
            let remedy = "It must be this release's `rtc`, or a program that calls `init_workers` first in `main`.";
            format!(
                "cannot use {} as a worker: {cause}. {remedy}",
                program.display()
            )
        };
        let mut worker = Self::spawn(program)
            .map_err(|cause| Error::new(ErrorKind::Unavailable, unusable(cause.to_string())))?;
        match worker.receive(Some(PATIENCE), &AtomicBool::new(false)) {
            Ok((
                _,
                Reply::Hello {
                    version,
                    fingerprints,
                },
            )) if version == protocol::VERSION => {
                worker.fingerprints = fingerprints;
                Ok(worker)
            }
            Ok(_) => Err(Error::new(
                ErrorKind::Unavailable,
                unusable(format!("it is not release {}", protocol::VERSION)),
            )),
            // One that was killed may do better next time; one that left or kept silent will not.
            Err(error) if matches!(worker.child.try_wait(), Ok(Some(status)) if status.code().is_none()) => {
                Err(error)
            }
            Err(error) => Err(Error::new(ErrorKind::Unavailable, unusable(error.message))),
        }
    }

    fn spawn(program: &Path) -> io::Result<Self> {
        let (marker, scratch) = (random_word(), Session::unused_folder());
        let (orders, stdin) = channel()?;
        let (output, stdout) = io::pipe()?;
        let mut command = Command::new(program);
        command
            .arg(protocol::ARGUMENT)
            .env(protocol::MARKER_VARIABLE, &marker)
            .env(protocol::SCRATCH_VARIABLE, &scratch);
        command
            .stdin(stdin)
            .stderr(stdout.try_clone()?)
            .stdout(stdout);
        // This process's own copy of the variable may have been cut short by an ICD loader.
        if let Some(list) = rtc::opencl::OpenCl::icd_filenames() {
            command.env("OCL_ICD_FILENAMES", list);
        }
        // Ctrl-C is for the parent, which may want its compiles to finish.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);

        let (sender, replies) = mpsc::sync_channel(2);
        let readers_marker = marker.clone();
        std::thread::Builder::new()
            .name("rtc-worker".into())
            .spawn(move || {
                let mut output = BufReader::with_capacity(64 << 10, output);
                loop {
                    let (printed, reply) = protocol::read_frame(&readers_marker, &mut output);
                    if reply.is_none() | sender.send((printed, reply)).is_err() {
                        return;
                    }
                }
            })?;
        Ok(Self {
            child: command.spawn()?,
            orders,
            replies,
            marker,
            scratch,
            fingerprints: Vec::new(),
            last_pch: None,
            is_spoilt: false,
        })
    }

    pub(super) fn run(
        &mut self,
        job: &Job,
        timeout: Option<Duration>,
        cancelled: &AtomicBool,
    ) -> Attempt {
        if !job.libraries.are_served_by(&self.fingerprints) {
            let message = "the worker program lacks the CUDA libraries that are linked into this one. Call `init_workers` first in `main` instead.";
            return Attempt::Answered(Err(Error::new(ErrorKind::Unavailable, message)));
        }
        let order = Order {
            job: job.clone(),
            current_dir: std::env::current_dir().ok().map(Into::into),
        };
        // A failure shows below, as a worker that does not take the job.
        let _ = self
            .orders
            .write_all(&protocol::frame(&self.marker, &order));
        if let Err(error) = self.receive(Some(PATIENCE), cancelled) {
            return Attempt::NotTaken(error);
        }
        self.last_pch = job.pch.map(|pch| pch.key).or(self.last_pch);
        let reply = self.receive(timeout, cancelled);
        // After an error, even one that it only printed, nvJitLink can crash in the next link, and
        // libNVVM has leaked.
        let went_well = matches!(&reply, Ok((printed, Reply::Done(_))) if printed.is_empty());
        self.is_spoilt = !went_well && matches!(job.task, Task::Link(_) | Task::Nvvm(_));
        match reply {
            Ok((printed, Reply::Done(mut finished))) => {
                append(&mut finished.artifact.log, &printed);
                Attempt::Answered(Ok(finished))
            }
            Ok((
                printed,
                Reply::Failed {
                    kind,
                    message,
                    mut log,
                },
            )) => {
                append(&mut log, &printed);
                Attempt::Answered(Err(Error {
                    log,
                    ..Error::new(kind, message)
                }))
            }
            Ok(_) => Attempt::Lost(Error::new(
                ErrorKind::Crash,
                "the worker process answered out of turn",
            )),
            Err(error) => Attempt::Lost(error),
        }
    }

    fn receive(
        &mut self,
        timeout: Option<Duration>,
        cancelled: &AtomicBool,
    ) -> Result<(String, Reply)> {
        let start = Instant::now();
        loop {
            let left = timeout.map_or(POLL, |timeout| timeout.saturating_sub(start.elapsed()));
            match self.replies.recv_timeout(left.min(POLL)) {
                Ok((printed, Some(reply))) => return Ok((printed, reply)),
                Ok((printed, None)) => return Err(self.cause_of_death(printed)),
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(self.cause_of_death(String::new()));
                }
                Err(RecvTimeoutError::Timeout) if cancelled.load(Ordering::Relaxed) => {
                    return Err(Error::cancelled());
                }
                Err(RecvTimeoutError::Timeout) if left.is_zero() => {
                    let message =
                        format!("the time limit of {:?} passed", timeout.unwrap_or_default());
                    return Err(Error::new(ErrorKind::Timeout, message));
                }
                Err(RecvTimeoutError::Timeout) => {}
            }
        }
    }

    fn cause_of_death(&mut self, printed: String) -> Error {
        // Its pipe closes just before it can be waited for. If it lives on, it sent a damaged frame.
        let ended = (0..200).find_map(|_| {
            std::thread::sleep(Duration::from_millis(1));
            self.child.try_wait().ok().flatten()
        });
        let cause = ended.map_or("stopped answering".to_owned(), |status| {
            format!("ended ({status})")
        });
        Error {
            log: printed,
            ..Error::new(ErrorKind::Crash, format!("the worker process {cause}"))
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        let _ = std::fs::remove_dir_all(&self.scratch);
    }
}

fn append(log: &mut String, printed: &str) {
    if !printed.is_empty() && !log.is_empty() && !log.ends_with('\n') {
        log.push('\n');
    }
    log.push_str(printed);
}

/// A socket, because writing to a dead worker's pipe would raise SIGPIPE in the caller.
#[cfg(unix)]
fn channel() -> io::Result<(Channel, Stdio)> {
    let (ours, theirs) = Channel::pair()?;
    ours.set_write_timeout(Some(PATIENCE))?;
    Ok((ours, std::os::fd::OwnedFd::from(theirs).into()))
}

#[cfg(not(unix))]
fn channel() -> io::Result<(Channel, Stdio)> {
    io::pipe().map(|(theirs, ours)| (ours, theirs.into()))
}
