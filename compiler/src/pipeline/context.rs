//! What goes with one request through the pipeline.

use std::sync::Arc;
use std::time::{Duration, Instant};

use tracing::{Span, info_span};

use crate::backends::Session;
use crate::backends::cuda::pch::PchPlan;
use crate::util::hash::Digest;
use crate::workers::{Permit, Ticket};
use crate::{Request, Timings};

pub(super) struct Context {
    pub(super) ticket: Ticket,
    /// A job that the queue has started already has its permit.
    pub(super) permit: Option<Permit>,
    pub(super) timings: Timings,
    /// What a batch knows in advance. Its counts are for the whole batch, however many workers share that.
    pub(super) pch: Option<PchPlan>,
    /// A batch's session, for compiling in this process.
    pub(super) session: Option<Arc<Session>>,
    pub(super) is_link_source: bool,
    /// The last key that the remote cache was asked for.
    pub(super) asked_remote_for: Option<Digest>,
}

impl Context {
    pub(super) fn new(ticket: Ticket) -> Self {
        Self {
            ticket,
            permit: None,
            timings: Timings::default(),
            pch: None,
            session: None,
            is_link_source: false,
            asked_remote_for: None,
        }
    }

    /// Takes the permit that the queue gave to a job which was submitted at `start`.
    pub(super) fn begin(&mut self, permit: Permit, start: Instant) {
        self.permit = Some(permit);
        let worked = self.timings.prepare + self.timings.look_up;
        self.timings.queue = start.elapsed().saturating_sub(worked);
    }
}

/// The span that holds those of a request's stages.
pub(super) fn request_span(request: &Request) -> Span {
    info_span!("request", name = request.name())
}

/// Does one stage's `work` within `span`, and adds its time to `total`.
pub(super) fn stage<T>(span: &Span, total: &mut Duration, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = span.in_scope(work);
    *total += start.elapsed();
    result
}
