//! Requests that run in the background.

use std::pin::Pin;
use std::process;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::task::{self, Poll, Waker};

use super::context::Context;
use super::shared::Pipeline;
use super::stages::Lookup;
use crate::util::lock;
use crate::workers::Ticket;
use crate::{Compiler, Error, Output, Request, Result};

/// A [submitted](Compiler::submit) request. Await it in any async runtime, or [`wait`](Self::wait)
/// for it. Dropping it cancels the request.
#[derive(Debug)]
#[must_use = "dropping a job cancels it"]
pub struct JobHandle {
    pipeline: Arc<Pipeline>,
    ticket: Ticket,
    slot: Arc<Slot>,
    /// A forked child has a copy of the handle, but none of the threads behind it.
    process: u32,
}

/// Where a job's result is left.
#[derive(Debug, Default)]
struct Slot {
    state: Mutex<State>,
    filled: Condvar,
}

#[derive(Debug, Default)]
struct State {
    result: Option<Result<Output>>,
    waker: Option<Waker>,
}

impl Compiler {
    /// Starts a request in the background, and returns at once.
    ///
    /// The request's [`priority`](crate::Cuda::priority) and [`deadline`](crate::Cuda::deadline)
    /// decide when it runs. A hit in the cache waits for no compile, unless the request is a link.
    ///
    /// ```
    /// # use rtc_compiler::{Compiler, Cuda};
    /// let compiler = Compiler::builder().no_cache().build()?;
    /// let request = Cuda::new("k.cu", "__global__ void k() {}").arch("sm_80");
    /// let job = compiler.submit(request.priority(10));
    /// assert_eq!(job.wait()?.kernels(), ["_Z1kv"]);
    /// # Ok::<(), rtc_compiler::Error>(())
    /// ```
    pub fn submit(&self, request: impl Into<Request>) -> JobHandle {
        let context = Context::new(&self.0, request.into());
        let job = JobHandle {
            pipeline: self.0.clone(),
            ticket: context.ticket.clone(),
            slot: Arc::default(),
            process: process::id(),
        };
        let slot = job.slot.clone();
        let slot_for_miss = job.slot.clone();
        context.spawn(
            self.0.queues.look_ups(),
            |context| look_up_or_queue(context, slot_for_miss),
            move |hit| match hit {
                Ok(Some(output)) => slot.fill(Ok(output)),
                Ok(None) => {}
                Err(error) => slot.fill(Err(error)),
            },
        );
        job
    }
}

/// Gives a hit. A miss is put in the queue of compiles, and its result is left in `slot`.
fn look_up_or_queue(mut context: Context, slot: Arc<Slot>) -> Result<Option<Output>> {
    let mut pending = match context.look_up()? {
        Lookup::Hit(answer) => return Ok(Some(answer.output)),
        Lookup::Miss(pending) => pending,
    };
    pending.shrink();
    // The next look-up must not get its compile into the queue before this one.
    let _permit = context.permit.take();
    let queue = context.pipeline.queues.compiles().clone();
    let compile = |mut context: Context| Ok(context.compile(*pending)?.output);
    context.spawn(&queue, compile, move |result| slot.fill(result));
    Ok(None)
}

impl JobHandle {
    /// Blocks until the request has a result. Several threads may wait, and each gets it.
    ///
    /// # Errors
    ///
    /// Those of [`Compiler::compile`], and [`ErrorKind::Cancelled`](crate::ErrorKind::Cancelled) after
    /// [`cancel`](Self::cancel). In a forked child, the parent's jobs are an error.
    pub fn wait(&self) -> Result<Output> {
        self.check_process()?;
        let mut state = lock(&self.slot.state);
        loop {
            if let Some(result) = &state.result {
                return result.clone();
            }
            let waited = self.slot.filled.wait(state);
            state = waited.unwrap_or_else(PoisonError::into_inner);
        }
    }

    /// Whether [`wait`](Self::wait) would return at once.
    pub fn is_finished(&self) -> bool {
        self.check_process().is_err() || lock(&self.slot.state).result.is_some()
    }

    /// Fails this request alone with [`ErrorKind::Cancelled`](crate::ErrorKind::Cancelled), unless it
    /// has finished. Its worker is stopped. A compile in this process runs to its end, unseen.
    pub fn cancel(&self) {
        if self.is_finished() {
            return;
        }
        self.ticket.cancel();
        self.slot.fill(Err(Error::cancelled("job")));
        self.pipeline.queues.withdraw(&self.ticket);
    }

    fn check_process(&self) -> Result<()> {
        if self.process != process::id() {
            return Err(Error::input(
                "the job was submitted before this process was forked. Submit it again.",
            ));
        }
        Ok(())
    }
}

impl Future for JobHandle {
    type Output = Result<Output>;

    fn poll(self: Pin<&mut Self>, context: &mut task::Context<'_>) -> Poll<Self::Output> {
        self.check_process()?;
        let mut state = lock(&self.slot.state);
        if let Some(result) = &state.result {
            return Poll::Ready(result.clone());
        }
        state.waker = Some(context.waker().clone());
        Poll::Pending
    }
}

impl Drop for JobHandle {
    fn drop(&mut self) {
        self.cancel();
    }
}

impl Slot {
    /// The first result stands.
    fn fill(&self, result: Result<Output>) {
        let mut state = lock(&self.state);
        state.result.get_or_insert(result);
        let waker = state.waker.take();
        drop(state);
        self.filled.notify_all();
        if let Some(waker) = waker {
            waker.wake();
        }
    }
}
