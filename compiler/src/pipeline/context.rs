//! One request, with what goes with it through the pipeline.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tracing::{Span, info_span};

use super::shared::Pipeline;
use crate::backends::{self, Session, WarningLevel};
use crate::workers::{Permit, Queue, Ticket};
use crate::{Request, Result, Timings};

pub(super) struct Context {
    pub(super) pipeline: Arc<Pipeline>,
    pub(super) request: Request,
    pub(super) role: Role,
    pub(super) ticket: Ticket,
    /// It holds the spans of the request's stages.
    pub(super) span: Span,
    /// When the caller asked for it.
    pub(super) start: Instant,
    pub(super) timings: Timings,
    /// A job that a queue has started already has its permit.
    pub(super) permit: Option<Permit>,
    /// A batch's session, for compiling in this process.
    pub(super) session: Option<Arc<Session>>,
    pub(super) has_asked_remote: bool,
    /// In a build script, each further core that the job uses takes one of its tokens.
    pub(super) jobserver: Option<jobserver::Client>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Plain,
    /// Its output goes into a link, which bundles record whole.
    LinkSource,
    /// It holds several of a sweep's variants, so its output is of no use if they affect one another.
    SharedProgram,
}

impl Context {
    pub(super) fn new(pipeline: &Arc<Pipeline>, request: Request) -> Self {
        Self {
            pipeline: pipeline.clone(),
            role: Role::Plain,
            ticket: pipeline.tickets.issue(&request),
            span: info_span!("request", name = request.name()),
            request,
            start: Instant::now(),
            timings: Timings::default(),
            permit: None,
            session: None,
            has_asked_remote: false,
            jobserver: None,
        }
    }

    pub(super) fn silences_warnings(&self) -> bool {
        backends::warning_level(&self.request) == WarningLevel::Silenced
    }

    /// Does `work` on a new thread, once `queue` has a permit for it. Then `finished` gets its result, or
    /// the reason why it did not run.
    pub(super) fn spawn<T: 'static>(
        mut self,
        queue: &Arc<Queue>,
        work: impl FnOnce(Self) -> Result<T> + Send + 'static,
        finished: impl FnOnce(Result<T>) + Send + 'static,
    ) {
        let ticket = self.ticket.clone();
        let _entered = self.span.clone().entered();
        let begin = move |permit| {
            self.permit = Some(permit);
            let worked = self.timings.prepare + self.timings.look_up;
            self.timings.queue = self.start.elapsed().saturating_sub(worked);
            // Another machine may have compiled the request during the wait.
            self.has_asked_remote = false;
            work(self)
        };
        queue.spawn(&ticket, begin, finished);
    }
}

/// Does one stage's `work` within `span`, and adds its time to `total`.
pub(super) fn stage<T>(span: &Span, total: &mut Duration, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = span.in_scope(work);
    *total += start.elapsed();
    result
}
