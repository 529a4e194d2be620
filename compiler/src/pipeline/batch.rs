//! Many requests at once.

use std::cmp::Reverse;
use std::sync::Arc;
use std::time::Instant;

use super::context::{Context, Role};
use super::feeder::{Feeder, Submission};
use super::shared::Pipeline;
use super::stages::{Answer, Lookup, Pending};
use crate::workers::Ticket;
use crate::{Compiler, Output, Request, Result};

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
    owner: Owner<'a>,
    start: Instant,
    finished: &'a mut dyn FnMut(usize, Result<Answer>),
}

#[expect(clippy::large_enum_variant, reason = "a hit is to cost no allocation")]
enum LookedUp {
    Hit(Answer),
    Miss(Box<Miss>),
}

/// A request that has to be compiled.
struct Miss {
    position: usize,
    context: Context,
    pending: Box<Pending>,
}

impl Compiler {
    /// Compiles requests side by side, and returns their results in the requests' order.
    pub fn compile_all(
        &self,
        requests: impl IntoIterator<Item = impl Into<Request>>,
    ) -> Vec<Result<Output>> {
        let requests = requests.into_iter().map(Into::into).collect();
        self.0.compile_all(requests, Owner::Caller)
    }

    /// Like [`compile_all`](Self::compile_all), but calls `finished` on this thread with each
    /// request's position and result as soon as it has one.
    pub fn compile_each(
        &self,
        requests: impl IntoIterator<Item = impl Into<Request>>,
        mut finished: impl FnMut(usize, Result<Output>),
    ) {
        let requests = requests.into_iter().map(Into::into).collect();
        self.0
            .answer_each(requests, Owner::Caller, &mut |position, result| {
                finished(position, result.map(|answer| answer.output));
            });
    }
}

impl Pipeline {
    pub(crate) fn compile_all(
        self: &Arc<Self>,
        requests: Vec<Request>,
        owner: Owner<'_>,
    ) -> Vec<Result<Output>> {
        let answers = self.answer_all(requests, owner).into_iter();
        answers.map(|result| Ok(result?.output)).collect()
    }

    pub(super) fn answer_all(
        self: &Arc<Self>,
        requests: Vec<Request>,
        owner: Owner<'_>,
    ) -> Vec<Result<Answer>> {
        let mut results = Vec::with_capacity(requests.len());
        self.answer_each(requests, owner, &mut |position, result| {
            results.push((position, result))
        });
        results.sort_unstable_by_key(|(position, _)| *position);
        results.into_iter().map(|(_, result)| result).collect()
    }

    fn answer_each(
        self: &Arc<Self>,
        mut requests: Vec<Request>,
        owner: Owner<'_>,
        finished: &mut dyn FnMut(usize, Result<Answer>),
    ) {
        let mut batch = Batch {
            pipeline: self,
            owner,
            start: Instant::now(),
            finished,
        };
        // A lone request needs no thread.
        if requests.len() == 1 {
            let result = batch.context(requests.remove(0)).answer_here();
            return (batch.finished)(0, result);
        }
        // The hits come first, so that none of them waits for a compile.
        let misses = batch.look_up(requests);
        batch.compile(misses);
    }
}

impl Batch<'_> {
    fn look_up(&mut self, requests: Vec<Request>) -> Vec<Miss> {
        let queue = self.pipeline.queues.look_ups();
        let numbered = requests.into_iter().enumerate();
        let mut feeder = Feeder::new(queue, self.pipeline.jobs, self.jobserver(), numbered);
        let mut misses = Vec::new();
        while let Some((position, result)) = feeder.next(|(position, request)| Submission {
            tag: position,
            context: self.context(request),
            work: move |context| look_up(position, context),
        }) {
            match result {
                Ok(LookedUp::Hit(answer)) => (self.finished)(position, Ok(answer)),
                Ok(LookedUp::Miss(miss)) => misses.push(*miss),
                Err(error) => (self.finished)(position, Err(error)),
            }
        }
        misses
    }

    fn compile(&mut self, mut misses: Vec<Miss>) {
        let priority = |miss: &Miss| miss.context.request.common().priority;
        misses.sort_unstable_by_key(|miss| (Reverse(priority(miss)), miss.position));

        let pipeline = self.pipeline;
        let session = Arc::new(pipeline.session());
        let queue = pipeline.queues.compiles();
        let mut feeder = Feeder::new(queue, pipeline.jobs, self.jobserver(), misses);
        let submission_for = |miss: Miss| {
            let mut context = miss.context;
            // With its old ticket, the rest of the batch would go before any later request.
            if context.role != Role::LinkSource {
                context.ticket = pipeline.tickets.issue(&context.request);
            }
            context.session = Some(session.clone());
            Submission {
                tag: miss.position,
                context,
                work: |mut context: Context| context.compile(*miss.pending),
            }
        };
        while let Some((position, result)) = feeder.next(submission_for) {
            (self.finished)(position, result);
        }
    }

    fn context(&self, request: Request) -> Context {
        let mut context = Context::new(self.pipeline, request);
        context.start = self.start;
        context.jobserver = self.jobserver().cloned();
        if let Owner::Link(ticket) = self.owner {
            context.role = Role::LinkSource;
            context.ticket = ticket.clone();
        }
        context
    }

    fn jobserver(&self) -> Option<&jobserver::Client> {
        match self.owner {
            Owner::BuildScript(jobserver) => jobserver,
            Owner::Caller | Owner::Link(_) => None,
        }
    }
}

fn look_up(position: usize, mut context: Context) -> Result<LookedUp> {
    let mut pending = match context.look_up()? {
        Lookup::Hit(answer) => return Ok(LookedUp::Hit(answer)),
        Lookup::Miss(pending) => pending,
    };
    pending.shrink();
    context.permit = None;
    Ok(LookedUp::Miss(Box::new(Miss {
        position,
        context,
        pending,
    })))
}
