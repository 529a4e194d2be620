//! Choosing between NVRTC's mode and nvcc's.
//!
//! A request takes the [`Route`]s in their order, from the first that can succeed, and goes on only with
//! [evidence](super::evidence) that a later one would do better. So it takes at most three.
//! If the last one fails for the header of a known host library, they are taken again [without](left_out) it, at
//! most [`REPEATS`] times.
//! Every arch must end in the same mode, since symbols differ between the modes. One that does not is compiled again.

use std::borrow::Cow;
use std::collections::BTreeSet;

use super::causes::failures;
use super::evidence::{self, Condition, Obstacle};
use super::runner::Runner;
use super::{CudaTask, host_compiler, left_out, nvcc_mode, nvrtc_mode};
use crate::backends::cores::Cores;
use crate::backends::{Job, Outcome, Session};
use crate::formats::log::error_messages;
use crate::includes::header_set::HeaderSet;
use crate::includes::scan::shape::Shape;
use crate::model::artifact::Artifact;
use crate::model::finding::Finding;
use crate::{Error, ErrorKind, Mode, Result};

#[derive(Clone, Copy, PartialEq)]
enum Route {
    Nvrtc,
    /// With [`Obstacle::Dialect`], the user's code is kept whole unless the slicer finds host code in it.
    Nvcc(Obstacle),
}

struct Choice<'a> {
    runner: Runner<'a>,
    shape: Shape,
    /// What NVRTC's mode gave, if only a condition led away from it.
    first_result: Option<(Result<Artifact>, Condition)>,
    /// Whether the route might have been another with fewer of the expressions.
    depends_on_expressions: bool,
}

/// How often the routes may be taken again: without the headers that are missing, and then without those that
/// turn out not to compile.
const REPEATS: usize = 2;

/// How a compile without some libraries' headers ended.
struct Attempt {
    outcome: Outcome,
    /// Whether device code may depend on one of those headers, so that the outcome must not be used.
    needs_headers: bool,
}

pub(super) fn compile(
    task: &CudaTask,
    job: &Job,
    session: &Session,
    cores: &dyn Cores,
) -> Result<Outcome> {
    let requested = left_out::requested(task)?;
    let mut task = Cow::Borrowed(task);
    if !requested.is_empty() {
        task = Cow::Owned(left_out::without(&task, &requested));
    }
    Ok(attempt(&task, job, session, cores, &BTreeSet::new(), REPEATS)?.outcome)
}

/// `omitted` are the headers that `task` lacks although the request did not ask for that.
fn attempt(
    task: &CudaTask,
    job: &Job,
    session: &Session,
    cores: &dyn Cores,
    omitted: &BTreeSet<String>,
    repeats: usize,
) -> Result<Attempt> {
    let (mut choice, mut result) = Choice::take_routes(task, job, session, cores)?;
    let tracker = &mut choice.runner.tracker;
    let headers = left_out::opened(omitted, tracker);
    let needs_headers =
        !headers.is_empty() && left_out::are_needed(&headers, result.as_ref().err(), tracker);
    let mut blamed = BTreeSet::new();
    if let Err(error) = &result {
        if let Some(error) = left_out::blame_pytorch(error, tracker) {
            result = Err(error);
        } else if repeats > 0 && !needs_headers && !task.denies_host_code {
            blamed = left_out::to_blame(error, tracker)?;
        }
    }
    let mut outcome = choice.finish(result);
    if !headers.is_empty() {
        let note = Finding::HeadersWereLeftOut { headers };
        outcome.tracked.findings.push(note);
    }
    if !blamed.is_empty() {
        let task = left_out::without(task, &blamed);
        let mut next = attempt(
            &task,
            job,
            session,
            cores,
            &(omitted | &blamed),
            repeats - 1,
        )?;
        // A failure does not replace the result of NVRTC's mode that stands with a warning.
        if !next.needs_headers && (next.outcome.result.is_ok() || outcome.result.is_err()) {
            next.outcome.tracked.depend_on(outcome.tracked);
            return Ok(next);
        }
        outcome.tracked.depend_on(next.outcome.tracked);
    }
    Ok(Attempt {
        outcome,
        needs_headers,
    })
}

impl CudaTask {
    /// Changes the task for one arch if its `outcome` is at odds with those of `all` archs, and says whether it did.
    pub(in crate::backends) fn make_agree_with(
        &mut self,
        outcome: &Outcome,
        all: &[Outcome],
    ) -> bool {
        let mode_of = |outcome: &Outcome| outcome.result.as_ref().ok()?.mode;
        let has_kernel = |outcome: &Outcome| {
            outcome
                .result
                .as_ref()
                .is_ok_and(|each| !each.kernels.is_empty())
        };
        if mode_of(outcome) == Some(Mode::Nvrtc)
            && all.iter().any(|other| mode_of(other) == Some(Mode::Nvcc))
        {
            self.is_like_nvcc = true;
            return true;
        }
        self.may_lack_kernels = outcome.lacks_kernels() && all.iter().any(has_kernel);
        self.may_lack_kernels
    }
}

impl<'a> Choice<'a> {
    fn take_routes(
        task: &'a CudaTask,
        job: &'a Job,
        session: &'a Session,
        cores: &'a dyn Cores,
    ) -> Result<(Self, Result<Artifact>)> {
        let mut choice = Self {
            runner: Runner::new(task, job, session, cores, HeaderSet::Empty)?,
            shape: Shape::of(&task.unit.text),
            first_result: None,
            depends_on_expressions: false,
        };
        let mut route = choice.first_route()?;
        let result = loop {
            let result = choice.take(route);
            match choice.next_route(route, &result)? {
                Some(next) => route = next,
                None => break result,
            }
        };
        host_compiler::check(task, &mut choice.runner.tracker)?;
        Ok((choice, result))
    }

    fn first_route(&mut self) -> Result<Route> {
        let task = self.runner.task;
        Ok(
            match evidence::certain_obstacle(&mut self.runner, &self.shape)? {
                Some(Obstacle::HostCode) if !task.denies_host_code => {
                    Route::Nvcc(Obstacle::HostCode)
                }
                Some(Obstacle::Dialect) => Route::Nvcc(Obstacle::Dialect),
                _ if task.is_like_nvcc => Route::Nvcc(Obstacle::Dialect),
                _ => Route::Nvrtc,
            },
        )
    }

    fn take(&mut self, route: Route) -> Result<Artifact> {
        // What an earlier route found is no longer the reason for anything.
        self.runner.tracker.take_findings();
        let (mode, result) = match route {
            Route::Nvrtc => (
                Mode::Nvrtc,
                nvrtc_mode::compile(&mut self.runner, &self.shape),
            ),
            Route::Nvcc(obstacle) => (
                Mode::Nvcc,
                nvcc_mode::compile(&mut self.runner, &self.shape, obstacle),
            ),
        };
        let mut artifact = result?;
        artifact.mode = Some(mode);
        Ok(artifact)
    }

    fn next_route(&mut self, route: Route, result: &Result<Artifact>) -> Result<Option<Route>> {
        let mut obstacle = match result {
            Err(error) if error.kind != ErrorKind::Compile => return Ok(None),
            Err(error) => self.obstacle_behind(error),
            Ok(_) => None,
        };
        if route == Route::Nvrtc {
            obstacle = obstacle.max(evidence::obstacle_in_host_headers(&self.runner.tracker));
        }
        match (route, obstacle) {
            (_, Some(Obstacle::HostCode)) if self.runner.task.denies_host_code => Ok(None),
            (Route::Nvrtc, Some(obstacle)) => Ok(Some(Route::Nvcc(obstacle))),
            (Route::Nvrtc, None) => {
                let Some(condition) = evidence::condition_for_nvcc(&mut self.runner)? else {
                    return Ok(None);
                };
                if let Ok(artifact) = result {
                    self.first_result = Some((self.with_signatures(artifact.clone()), condition));
                }
                Ok(Some(Route::Nvcc(Obstacle::Dialect)))
            }
            (Route::Nvcc(Obstacle::Dialect), Some(Obstacle::HostCode)) => {
                Ok(Some(Route::Nvcc(Obstacle::HostCode)))
            }
            (Route::Nvcc(_), _) => Ok(None),
        }
    }

    fn obstacle_behind(&mut self, error: &Error) -> Option<Obstacle> {
        let failures = failures(&error.log);
        if failures.is_empty() {
            return None;
        }
        let mut worst = evidence::obstacle_in_files(&failures, &self.runner.tracker);
        let mut is_in_source = worst == Some(Obstacle::HostCode);
        for failure in &failures {
            let obstacle = evidence::obstacle_of(failure, &self.runner);
            is_in_source |= obstacle.is_some() && !failure.is_in_instantiation;
            worst = worst.max(obstacle);
        }
        self.depends_on_expressions |= worst.is_some() && !is_in_source;
        worst
    }

    /// `artifact` is what the last route gave.
    fn with_signatures(&mut self, mut artifact: Artifact) -> Result<Artifact> {
        if let Some(signatures) = self.runner.signatures.take() {
            artifact.signatures = Some(signatures?.encode());
        }
        Ok(artifact)
    }

    fn finish(mut self, mut result: Result<Artifact>) -> Outcome {
        let has_failed = result.is_err();
        result = result.and_then(|artifact| self.with_signatures(artifact));
        let tracker = &mut self.runner.tracker;
        if has_failed
            && let Err(error) = &result
            && let Some((first, Condition { place, subject })) = self.first_result
        {
            let mut causes = Vec::new();
            for finding in tracker.take_findings() {
                causes.push(finding.to_diagnostic().message);
            }
            causes.extend(error_messages(&error.log));
            let cause = causes.first().unwrap_or(&error.message).clone();
            tracker.add_finding(Finding::NvccsModeFailed {
                place,
                subject,
                cause,
            });
            self.depends_on_expressions = true;
            result = first;
        }
        if let Ok(artifact) = &mut result {
            artifact.kernels_affect_one_another |=
                self.depends_on_expressions && self.runner.task.expressions.len() > 1;
        }
        Outcome {
            result,
            header_use: self.runner.header_use,
            code_use: self.runner.code_use,
            tracked: self.runner.tracker.finish(),
        }
    }
}
