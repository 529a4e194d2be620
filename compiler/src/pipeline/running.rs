//! Running a request's job: here or in a worker and, for a fatbin, its archs side by side.

use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use tracing::debug_span;
use tracing::field::{Empty, display};

use super::context::Context;
use crate::backends::cores::side_by_side;
use crate::backends::{HeaderUse, Job, Outcome};
use crate::includes::tracker::Tracked;
use crate::workers::{SpareCores, TimeLimit};
use crate::{Error, ErrorKind, Result};

/// What all the jobs of one request have in common.
#[derive(Clone, Copy)]
struct Setting<'a> {
    worker: Option<&'a Path>,
    /// The request's time limit counts from here.
    start: Instant,
}

impl Context {
    /// The request must have a permit. `worker` is the program to run jobs in.
    pub(super) fn run(&mut self, job: &Job, worker: Option<&Path>) -> Outcome {
        self.pipeline.compiles.fetch_add(1, Relaxed);
        let start = Instant::now();
        let setting = Setting { worker, start };
        let by_arch = job.by_arch();
        let outcome = if by_arch.is_empty() {
            self.run_one(job, setting)
        } else {
            self.run_for_fatbin(job, by_arch, setting)
        };
        self.timings.compile += start.elapsed();
        outcome
    }

    fn run_for_fatbin(&self, job: &Job, mut by_arch: Vec<Job>, setting: Setting<'_>) -> Outcome {
        let mut outcomes = self.run_side_by_side(&by_arch, setting);
        let mut positions = Vec::new();
        let mut repeats = Vec::new();
        for (position, (own, outcome)) in by_arch.iter_mut().zip(&outcomes).enumerate() {
            if own.make_agree_with(outcome, &outcomes) {
                positions.push(position);
                repeats.push(own.clone());
            }
        }
        let mut tracked = Tracked::default();
        for (position, repeated) in positions
            .into_iter()
            .zip(self.run_side_by_side(&repeats, setting))
        {
            tracked.depend_on(std::mem::replace(&mut outcomes[position], repeated).tracked);
        }

        let mut pieces = Vec::new();
        for outcome in outcomes {
            let Ok(piece) = outcome.result else {
                return outcome;
            };
            pieces.push(piece);
            tracked.merge(outcome.tracked);
        }
        Outcome {
            tracked,
            ..self.run_one(&job.packing(pieces), setting)
        }
    }

    fn run_side_by_side(&self, jobs: &[Job], setting: Setting<'_>) -> Vec<Outcome> {
        let run = |job: &Job| self.run_one(job, setting);
        let is_last = |outcome: &Outcome| outcome.result.is_err() && !outcome.lacks_kernels();
        side_by_side(&self.spare_cores(), jobs, run, is_last)
    }

    fn run_one(&self, job: &Job, setting: Setting<'_>) -> Outcome {
        let span = debug_span!(
            "compile",
            in_worker = setting.worker.is_some(),
            mode = Empty,
            precompiled_header = Empty,
            code = Empty
        );
        let outcome = span.in_scope(|| self.try_run(job, setting));
        let outcome = outcome.unwrap_or_else(Outcome::of_error);
        span.record("precompiled_header", display(outcome.header_use));
        span.record("code", display(&outcome.code_use));
        if let Ok(artifact) = &outcome.result {
            span.record("mode", artifact.mode.map(display));
            if outcome.header_use == HeaderUse::Reused {
                self.pipeline.pch_reuses.fetch_add(1, Relaxed);
            }
        }
        outcome
    }

    fn try_run(&self, job: &Job, setting: Setting<'_>) -> Result<Outcome> {
        self.ticket.check()?;
        let timeout = self.request.common().timeout.map(|total| TimeLimit {
            total,
            spent: setting.start.elapsed(),
        });
        let cores = &self.spare_cores();
        let pool = &self.pipeline.pool;
        if let Some(program) = setting.worker {
            match pool.run(program, job, timeout, &self.ticket, cores) {
                // A daemon may since have changed its root or its user.
                Err(error)
                    if error.kind == ErrorKind::Unavailable
                        && pool.has_found(program)
                        && timeout.is_none() =>
                {
                    tracing::warn!(%error, "compiling in this process");
                }
                result => return result,
            }
        }
        if timeout.is_some() {
            return Err(Error::input(
                "a time limit needs worker processes. Leave them on, and call `init_workers` first in `main` or set RTC_WORKER to an `rtc`.",
            ));
        }
        match &self.session {
            Some(session) => Ok(job.run(session, cores)),
            None => Ok(job.run(&self.pipeline.session(), cores)),
        }
    }

    fn spare_cores(&self) -> SpareCores<'_> {
        SpareCores {
            queue: self.pipeline.queues.compiles(),
            jobserver: self.jobserver.as_ref(),
        }
    }
}
