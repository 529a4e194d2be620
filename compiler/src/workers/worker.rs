//! One worker, as its parent sees it.

use std::io::{self, BufReader, PipeReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};
use std::{env, thread};

use super::protocol::{self, Message, Order, Received, Reply};
use super::spawning;
use super::ticket::Ticket;
use crate::backends::cores::Cores;
use crate::backends::{Job, Outcome};
use crate::util::hash::random_word;
use crate::util::scratch::{self, Scratch};
use crate::{Error, ErrorKind, Result};

/// How long a worker has to greet, or to take a job.
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(30);
const HANDSHAKE_LIMIT: TimeLimit = TimeLimit {
    total: HANDSHAKE_TIMEOUT,
    spent: Duration::ZERO,
};
/// A worker's pipe closes just before it can be waited for.
const EXIT_TIMEOUT: Duration = Duration::from_millis(200);
const POLL_INTERVAL: Duration = Duration::from_millis(25);

#[cfg(unix)]
type Channel = std::os::unix::net::UnixStream;
#[cfg(not(unix))]
type Channel = io::PipeWriter;

#[derive(Debug)]
pub(super) struct Worker {
    child: Child,
    orders: Sender<Vec<u8>>,
    replies: Receiver<Received<Reply>>,
    marker: String,
    scratch: PathBuf,
    pub(super) fingerprints: Vec<String>,
    /// It lives, but must not take another job.
    pub(super) is_poisoned: bool,
}

pub(super) enum Attempt {
    Answered(Box<Outcome>),
    /// It died or was stopped while it ran the job.
    Lost(Error),
    /// It was gone before it began, so the job is not to blame.
    NotTaken(Error),
}

struct Answer {
    printed: String,
    reply: Reply,
}

impl Worker {
    pub(super) fn start(program: &Path, argument: &str, ticket: Option<&Ticket>) -> Result<Self> {
        let guard = spawning::guard();
        if let Some(ticket) = ticket {
            ticket.check()?;
        }
        let spawned = Self::spawn(program, argument);
        drop(guard);
        let mut worker = match spawned {
            Ok(worker) => worker,
            Err(cause) => return Err(unusable(program, &cause.to_string()).with_source(cause)),
        };
        let greeting = match worker.receive(Some(HANDSHAKE_LIMIT), ticket) {
            Ok(answer) => answer.reply,
            Err(error) if ticket.is_some_and(|ticket| ticket.check().is_err()) => {
                return Err(error);
            }
            // One that was killed may do better next time. One that left or kept silent will not.
            Err(error) if worker.was_killed() => return Err(error),
            Err(error) => return Err(unusable(program, &error.message)),
        };
        let wanted = protocol::version();
        match greeting {
            Reply::Hello {
                version,
                fingerprints,
            } if version == wanted => {
                worker.fingerprints = fingerprints;
                Ok(worker)
            }
            _ => Err(unusable(program, &format!("it is not release {wanted}"))),
        }
    }

    pub(super) fn run(
        &mut self,
        job: &Job,
        timeout: Option<TimeLimit>,
        ticket: &Ticket,
        cores: &dyn Cores,
    ) -> Attempt {
        if !job.libraries.are_served_by(&self.fingerprints) {
            let message = "the worker program lacks the CUDA libraries that are linked into this one. \
                           Name no worker program, so that this one serves.";
            let outcome = Outcome::of_error(Error::new(ErrorKind::Unavailable, message));
            return Attempt::Answered(Box::new(outcome));
        }
        let order_id = random_word();
        let order = Order {
            id: order_id.clone(),
            job: job.clone(),
            current_dir: env::current_dir().ok().map(Into::into),
        };
        // A failure shows below, as a worker that does not take the job.
        self.send(&Message::Order(Box::new(order)));
        if let Err(error) = self.receive(Some(HANDSHAKE_LIMIT), Some(ticket)) {
            return Attempt::NotTaken(error);
        }
        let Answer { printed, reply } = match self.wait_for_job(timeout, ticket, cores) {
            Ok(answer) => answer,
            Err(error) => return Attempt::Lost(error),
        };
        let mut outcome = match reply {
            Reply::Finished { id, outcome } if id == order_id => Outcome::from(*outcome),
            _ => {
                return Attempt::Lost(Error::new(
                    ErrorKind::Crash,
                    "the worker process answered out of turn",
                ));
            }
        };
        // After an error, even one that it only printed, nvJitLink can crash in the next link, and
        // libNVVM has leaked.
        self.is_poisoned =
            job.backend().may_print_errors() && (outcome.result.is_err() || !printed.is_empty());
        append(outcome.log_mut(), &printed);
        outcome.limit_log();
        Attempt::Answered(Box::new(outcome))
    }

    fn send(&self, message: &Message) {
        let _ = self.orders.send(protocol::frame(&self.marker, message));
    }

    /// Lends the job cores until it gives any other reply.
    fn wait_for_job(
        &mut self,
        timeout: Option<TimeLimit>,
        ticket: &Ticket,
        cores: &dyn Cores,
    ) -> Result<Answer> {
        let start = Instant::now();
        let mut printed = String::new();
        let mut loans = Vec::new();
        loop {
            let answer = self.receive_since(start, timeout, Some(ticket))?;
            printed += &answer.printed;
            match answer.reply {
                Reply::WantsCore => {
                    let loan = cores.borrow();
                    self.send(&Message::Loan(loan.is_some()));
                    loans.extend(loan);
                }
                Reply::ReturnsCore => drop(loans.pop()),
                reply => return Ok(Answer { printed, reply }),
            }
            // A worker that keeps asking would otherwise never be stopped.
            check_limits(start, timeout, Some(ticket))?;
        }
    }

    fn spawn(program: &Path, argument: &str) -> io::Result<Self> {
        let marker = random_word();
        let scratch = Scratch::unused_path();
        let (input, stdin) = channel()?;
        let (output, stdout) = io::pipe()?;
        let mut command = Command::new(program);
        command
            .arg(argument)
            .env(protocol::MARKER_VARIABLE, &marker)
            .env(protocol::SCRATCH_VARIABLE, &scratch)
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

        let orders = write_orders(input)?;
        let replies = read_replies(output, marker.clone())?;
        Ok(Self {
            child: command.spawn()?,
            orders,
            replies,
            marker,
            scratch,
            fingerprints: Vec::new(),
            is_poisoned: false,
        })
    }

    fn receive(&mut self, timeout: Option<TimeLimit>, ticket: Option<&Ticket>) -> Result<Answer> {
        self.receive_since(Instant::now(), timeout, ticket)
    }

    fn receive_since(
        &mut self,
        start: Instant,
        timeout: Option<TimeLimit>,
        ticket: Option<&Ticket>,
    ) -> Result<Answer> {
        loop {
            let left = timeout
                .map_or(Duration::MAX, TimeLimit::left)
                .saturating_sub(start.elapsed());
            match self.replies.recv_timeout(left.min(POLL_INTERVAL)) {
                Ok(Received { printed, value }) => {
                    return match value {
                        Some(reply) => Ok(Answer { printed, reply }),
                        None => Err(self.cause_of_death().with_log(printed)),
                    };
                }
                Err(RecvTimeoutError::Disconnected) => return Err(self.cause_of_death()),
                Err(RecvTimeoutError::Timeout) => check_limits(start, timeout, ticket)?,
            }
        }
    }

    fn cause_of_death(&mut self) -> Error {
        let start = Instant::now();
        while start.elapsed() < EXIT_TIMEOUT {
            if let Ok(Some(status)) = self.child.try_wait() {
                return Error::new(
                    ErrorKind::Crash,
                    format!("the worker process ended ({status})"),
                );
            }
            thread::sleep(Duration::from_millis(1));
        }
        // It lives on, so it sent a damaged frame.
        Error::new(ErrorKind::Crash, "the worker process stopped answering")
    }

    fn was_killed(&mut self) -> bool {
        matches!(self.child.try_wait(), Ok(Some(status)) if status.code().is_none())
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
        let _ = scratch::remove(&self.scratch);
    }
}

/// How long a job may take, after the time that its request's earlier jobs have `spent`.
#[derive(Clone, Copy)]
pub(crate) struct TimeLimit {
    pub(crate) total: Duration,
    pub(crate) spent: Duration,
}

impl TimeLimit {
    fn left(self) -> Duration {
        self.total.saturating_sub(self.spent)
    }
}

fn check_limits(start: Instant, timeout: Option<TimeLimit>, ticket: Option<&Ticket>) -> Result<()> {
    if let Some(ticket) = ticket {
        ticket.check()?;
    }
    match timeout {
        Some(limit) if start.elapsed() >= limit.left() => {
            let message = format!("the time limit of {:?} passed", limit.total);
            Err(Error::new(ErrorKind::Timeout, message))
        }
        _ => Ok(()),
    }
}

/// Starts the thread that writes to a worker, so that one that does not read cannot hold up its job.
fn write_orders(mut input: Channel) -> io::Result<Sender<Vec<u8>>> {
    let (orders, frames) = mpsc::channel::<Vec<u8>>();
    thread::Builder::new()
        .name("rtc-orders".into())
        .spawn(move || {
            for frame in frames {
                if input.write_all(&frame).is_err() {
                    return;
                }
            }
        })?;
    Ok(orders)
}

/// Starts the thread that reads a worker's output, so that waiting for it can have a time limit.
fn read_replies(output: PipeReader, marker: String) -> io::Result<Receiver<Received<Reply>>> {
    let (sender, replies) = mpsc::sync_channel(2);
    thread::Builder::new()
        .name("rtc-worker".into())
        .spawn(move || {
            let mut output = BufReader::with_capacity(64 << 10, output);
            loop {
                let received = protocol::read_frame(&marker, &mut output);
                let is_last = received.value.is_none();
                if sender.send(received).is_err() || is_last {
                    return;
                }
            }
        })?;
    Ok(replies)
}

fn unusable(program: &Path, cause: &str) -> Error {
    let message = format!(
        "cannot use {} as a worker: {cause}. It must be this release's `rtc`, or a program that calls \
         `init_workers` first in `main`.",
        program.display()
    );
    Error::new(ErrorKind::Unavailable, message)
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
    ours.set_write_timeout(Some(HANDSHAKE_TIMEOUT))?;
    Ok((ours, std::os::fd::OwnedFd::from(theirs).into()))
}

#[cfg(not(unix))]
fn channel() -> io::Result<(Channel, Stdio)> {
    let (theirs, ours) = io::pipe()?;
    Ok((ours, theirs.into()))
}

#[cfg(all(test, unix))]
mod tests {
    use std::fs;
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn a_worker_of_another_release_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        let greeting = Reply::Hello {
            version: "0.0.0".to_owned(),
            fingerprints: Vec::new(),
        };
        let program = folder.path().join("worker");
        fs::write(
            program.with_extension("frame"),
            protocol::frame("", &greeting),
        )
        .unwrap();
        let marker = protocol::MARKER_VARIABLE;
        let script = format!("#!/bin/sh\nprintf %s \"${marker}\"\ncat \"$0.frame\" -\n");
        fs::write(&program, script).unwrap();
        fs::set_permissions(&program, fs::Permissions::from_mode(0o700)).unwrap();

        let error = Worker::start(&program, protocol::ARGUMENT, None).unwrap_err();
        assert!(error.message.contains("it is not release"), "{error}");
    }
}
