//! Many requests at once.

use std::cmp::Reverse;
use std::sync::Arc;
use std::time::Instant;

use tracing::Span;

use super::context::{Context, request_span};
use super::feeder::{Feeder, Submission};
use super::stages::{Lookup, Pipeline};
use crate::backends::Session;
use crate::backends::cuda::pch::{self, Prefix};
use crate::util::scratch::Scratch;
use crate::workers::Ticket;
use crate::{Compiler, Output, Request, Result, Timings};

/// Whose requests a batch holds.
#[derive(Clone, Copy)]
pub(crate) enum Owner<'a> {
    Caller,
    /// Its jobs take tokens from Cargo's jobserver, if there is one.
    BuildScript(Option<&'a jobserver::Client>),
    /// They are the sources of the link that has this ticket.
    Link(&'a Ticket),
}

struct Batch<'a> {
    pipeline: &'a Arc<Pipeline>,
    requests: &'a [Request],
    owner: Owner<'a>,
    start: Instant,
}

/// A request that the cache did not answer. Nothing of its job is kept, so that memory does not grow
/// with the batch.
struct Miss {
    position: usize,
    span: Span,
    timings: Timings,
    prefix: Option<Prefix>,
}

impl Compiler {
    /// Compiles requests side by side, and returns their results in the requests' order.
    ///
    /// Requests that begin with the same includes, and have the same options, share a precompiled
    /// header.
    pub fn compile_all(
        &self,
        requests: impl IntoIterator<Item = impl Into<Request>>,
    ) -> Vec<Result<Output>> {
        let requests: Vec<_> = requests.into_iter().map(Into::into).collect();
        self.0.compile_all(&requests, Owner::Caller)
    }

    /// Like [`compile_all`](Self::compile_all), but calls `finished` on this thread with each
    /// request's position and result as soon as it has one.
    pub fn compile_each(
        &self,
        requests: impl IntoIterator<Item = impl Into<Request>>,
        mut finished: impl FnMut(usize, Result<Output>),
    ) {
        let requests: Vec<_> = requests.into_iter().map(Into::into).collect();
        self.0.compile_each(&requests, Owner::Caller, &mut finished);
    }
}

impl Pipeline {
    pub(crate) fn compile_all(
        self: &Arc<Self>,
        requests: &[Request],
        owner: Owner<'_>,
    ) -> Vec<Result<Output>> {
        let mut results = Vec::with_capacity(requests.len());
        self.compile_each(requests, owner, &mut |position, result| {
            results.push((position, result))
        });
        results.sort_unstable_by_key(|(position, _)| *position);
        results.into_iter().map(|(_, result)| result).collect()
    }

    fn compile_each(
        self: &Arc<Self>,
        requests: &[Request],
        owner: Owner<'_>,
        finished: &mut dyn FnMut(usize, Result<Output>),
    ) {
        let batch = Batch {
            pipeline: self,
            requests,
            owner,
            start: Instant::now(),
        };
        // A lone request needs no thread.
        if let [request] = requests {
            let mut context = batch.context(request);
            let result = request_span(request).in_scope(|| self.compile(request, &mut context));
            return finished(0, result);
        }
        // The hits come first, which shows how many misses share each precompiled header.
        let misses = batch.look_up(finished);
        batch.compile(misses, finished);
    }
}

impl Batch<'_> {
    fn look_up(&self, finished: &mut dyn FnMut(usize, Result<Output>)) -> Vec<Miss> {
        let pipeline = self.pipeline;
        let spans = self.requests.iter().map(request_span).enumerate();
        let queue = pipeline.queues.look_ups();
        let mut feeder = Feeder::new(queue, pipeline.jobs, self.jobserver(), spans);
        let submission_for = |(position, span): &(usize, Span)| {
            let request = self.requests[*position].clone();
            let mut context = self.context(&request);
            let pipeline = pipeline.clone();
            let start = self.start;
            Submission {
                ticket: context.ticket.clone(),
                span: span.clone(),
                work: move |permit| {
                    context.begin(permit, start);
                    pipeline.look_up_early(&request, &mut context)
                },
            }
        };
        let mut misses = Vec::new();
        while let Some(((position, span), lookup)) = feeder.next(submission_for) {
            match lookup {
                Ok(Lookup::Hit(output)) => finished(position, Ok(output)),
                Ok(Lookup::Miss { prefix, timings }) => misses.push(Miss {
                    position,
                    span,
                    timings,
                    prefix,
                }),
                Err(error) => finished(position, Err(error)),
            }
        }
        misses
    }

    fn compile(&self, mut misses: Vec<Miss>, finished: &mut dyn FnMut(usize, Result<Output>)) {
        // A worker keeps few headers, so requests that share one go together, and these slow ones first.
        let priority = |miss: &Miss| self.requests[miss.position].common().priority;
        misses.sort_unstable_by(|a, b| {
            let a_order = (Reverse((priority(a), &a.prefix)), a.position);
            a_order.cmp(&(Reverse((priority(b), &b.prefix)), b.position))
        });
        let prefixes: Vec<_> = misses.iter().map(|miss| miss.prefix.as_ref()).collect();
        let plans = pch::plans(&prefixes);

        let pipeline = self.pipeline;
        let session = Arc::new(Session::new(Scratch::unused_path()));
        let queue = pipeline.queues.compiles();
        let planned = misses.into_iter().zip(plans);
        let mut feeder = Feeder::new(queue, pipeline.jobs, self.jobserver(), planned);
        let submission_for = |(miss, plan): &(Miss, Option<pch::PchPlan>)| {
            let request = self.requests[miss.position].clone();
            let mut context = self.context(&request);
            context.timings = miss.timings;
            context.pch = plan.clone();
            context.session = Some(session.clone());
            let pipeline = pipeline.clone();
            let start = self.start;
            Submission {
                ticket: context.ticket.clone(),
                span: miss.span.clone(),
                work: move |permit| {
                    context.begin(permit, start);
                    pipeline.compile(&request, &mut context)
                },
            }
        };
        while let Some(((miss, _), result)) = feeder.next(submission_for) {
            finished(miss.position, result);
        }
    }

    fn context(&self, request: &Request) -> Context {
        match self.owner {
            Owner::Link(ticket) => Context {
                is_link_source: true,
                ..Context::new(ticket.clone())
            },
            Owner::Caller | Owner::BuildScript(_) => {
                Context::new(self.pipeline.tickets.issue(request))
            }
        }
    }

    fn jobserver(&self) -> Option<&jobserver::Client> {
        match self.owner {
            Owner::BuildScript(jobserver) => jobserver,
            Owner::Caller | Owner::Link(_) => None,
        }
    }
}
