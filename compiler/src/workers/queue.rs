//! The queue that decides which job runs next.
//!
//! A job that waits takes no thread. Whoever gives a permit back starts the next one.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Condvar, Mutex, PoisonError, mpsc};
use std::time::Instant;
use std::{fmt, mem, thread};

use tracing::{Dispatch, Span, debug_span, dispatcher};

use super::ticket::{Rank, Ticket};
use crate::util::lock;
use crate::{Error, ErrorKind, Result};

/// Gives out a limited number of permits at once, in the order of the tickets' ranks.
pub(crate) struct Queue {
    /// What the permits are for, as traces show it.
    stage: &'static str,
    permits: usize,
    state: Mutex<State>,
    deadlines_changed: Condvar,
}

/// The right to run. Dropping it lets the next job start.
#[derive(Debug)]
pub(crate) struct Permit(Arc<Queue>);

#[derive(Default)]
struct State {
    waiting: BTreeMap<Position, Waiter>,
    deadlines: BTreeSet<(Instant, Position)>,
    arrivals: u64,
    permits_taken: usize,
    /// A thread is in [`Queue::give_out_permits`], and will see any permit that becomes free.
    is_giving_out: bool,
    has_timer: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Position {
    rank: Rank,
    arrival: u64,
}

struct Waiter {
    ticket: Ticket,
    /// It is called without the lock, and does not block.
    wake: Box<dyn FnOnce(Result<Permit>) + Send>,
    span: Span,
}

/// Calls its function once: with a result, or with an error if it is dropped before it has one.
struct Delivery<T>(Option<Box<dyn FnOnce(Result<T>) + Send>>);

impl Queue {
    pub(crate) fn new(stage: &'static str, permits: usize) -> Arc<Self> {
        Arc::new(Self {
            stage,
            permits,
            state: Mutex::default(),
            deadlines_changed: Condvar::new(),
        })
    }

    /// Blocks until the ticket gets a permit, or is stopped.
    pub(crate) fn wait(self: &Arc<Self>, ticket: &Ticket) -> Result<Permit> {
        let (sender, receiver) = mpsc::channel();
        self.enter(ticket, move |permit| drop(sender.send(permit)));
        receiver.recv().expect("every waiter is woken")
    }

    /// A permit, if one is free and no job waits for it.
    pub(crate) fn take_spare(self: &Arc<Self>) -> Option<Permit> {
        let mut state = lock(&self.state);
        if !state.waiting.is_empty() || state.permits_taken >= self.permits {
            return None;
        }
        state.permits_taken += 1;
        Some(Permit(self.clone()))
    }

    /// Runs `work` on a new thread once the ticket has a permit, within the caller's trace. Then `finished`
    /// gets its result, or the reason why it did not run.
    pub(crate) fn spawn<T: 'static>(
        self: &Arc<Self>,
        ticket: &Ticket,
        work: impl FnOnce(Permit) -> Result<T> + Send + 'static,
        finished: impl FnOnce(Result<T>) + Send + 'static,
    ) {
        let delivery = Delivery(Some(Box::new(finished)));
        let subscriber = dispatcher::get_default(Dispatch::clone);
        let span = Span::current();
        self.enter(ticket, move |permit| {
            let permit = match permit {
                Ok(permit) => permit,
                Err(error) => {
                    drop(work);
                    return delivery.deliver(Err(error));
                }
            };
            let run = move || {
                let result =
                    dispatcher::with_default(&subscriber, || span.in_scope(|| work(permit)));
                close(span);
                delivery.deliver(result);
            };
            // A failure drops the delivery, which reports it.
            let _ = thread::Builder::new().name("rtc-job".into()).spawn(run);
        });
    }

    /// Fails whatever waits with `ticket`, which must have been cancelled.
    pub(crate) fn withdraw(&self, ticket: &Ticket) {
        let at = |arrival| Position {
            rank: ticket.rank,
            arrival,
        };
        let mut state = lock(&self.state);
        let own = state.waiting.range(at(0)..=at(u64::MAX));
        let positions: Vec<_> = own.map(|(position, _)| *position).collect();
        let mut waiters = Vec::new();
        for position in positions {
            waiters.extend(self.remove(&mut state, position));
        }
        drop(state);
        for waiter in waiters {
            waiter.turn_away();
        }
    }

    /// Fails all that waits. Every ticket must have been cancelled.
    pub(crate) fn withdraw_all(&self) {
        let mut state = lock(&self.state);
        let waiting = mem::take(&mut state.waiting);
        state.deadlines.clear();
        self.deadlines_changed.notify_one();
        drop(state);
        for waiter in waiting.into_values() {
            waiter.turn_away();
        }
    }

    fn enter(
        self: &Arc<Self>,
        ticket: &Ticket,
        wake: impl FnOnce(Result<Permit>) + Send + 'static,
    ) {
        let waiter = Waiter {
            ticket: ticket.clone(),
            wake: Box::new(wake),
            span: debug_span!("queue", stage = self.stage),
        };
        let mut state = lock(&self.state);
        // Under the lock, a cancellation is either seen here or finds the waiter.
        if let Err(error) = ticket.check() {
            drop(state);
            return waiter.wake(Err(error));
        }
        state.arrivals += 1;
        let position = Position {
            rank: ticket.rank,
            arrival: state.arrivals,
        };
        state.waiting.insert(position, waiter);
        if let Some(deadline) = ticket.deadline {
            state.deadlines.insert((deadline, position));
            self.deadlines_changed.notify_one();
            self.start_timer(&mut state);
        }
        drop(state);
        self.give_out_permits();
    }

    fn remove(&self, state: &mut State, position: Position) -> Option<Waiter> {
        let waiter = state.waiting.remove(&position)?;
        if let Some(deadline) = waiter.ticket.deadline {
            state.deadlines.remove(&(deadline, position));
            self.deadlines_changed.notify_one();
        }
        Some(waiter)
    }

    fn give_out_permits(self: &Arc<Self>) {
        let mut state = lock(&self.state);
        // A waiter may drop its permit at once, which would otherwise recurse through the whole queue.
        if state.is_giving_out {
            return;
        }
        state.is_giving_out = true;
        while state.permits_taken < self.permits
            && let Some(&first) = state.waiting.keys().next()
            && let Some(waiter) = self.remove(&mut state, first)
        {
            state.permits_taken += 1;
            drop(state);
            waiter.wake(Ok(Permit(self.clone())));
            state = lock(&self.state);
        }
        state.is_giving_out = false;
    }

    /// Without the timer's thread, a deadline is still noticed when the job gets its permit.
    fn start_timer(self: &Arc<Self>, state: &mut State) {
        if state.has_timer {
            return;
        }
        let queue = self.clone();
        let builder = thread::Builder::new().name("rtc-deadlines".into());
        state.has_timer = builder.spawn(move || queue.enforce_deadlines()).is_ok();
    }

    /// Fails each waiter at its deadline, and returns when none that has one is left.
    fn enforce_deadlines(&self) {
        let mut state = lock(&self.state);
        while let Some(&(deadline, position)) = state.deadlines.first() {
            let left = deadline.saturating_duration_since(Instant::now());
            if !left.is_zero() {
                let waited = self.deadlines_changed.wait_timeout(state, left);
                (state, _) = waited.unwrap_or_else(PoisonError::into_inner);
            } else if let Some(waiter) = self.remove(&mut state, position) {
                drop(state);
                waiter.turn_away();
                state = lock(&self.state);
            }
        }
        state.has_timer = false;
    }
}

impl fmt::Debug for Queue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Queue")
            .field("stage", &self.stage)
            .field("permits", &self.permits)
            .finish_non_exhaustive()
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        lock(&self.0.state).permits_taken -= 1;
        self.0.give_out_permits();
    }
}

impl Waiter {
    fn wake(self, permit: Result<Permit>) {
        close(self.span);
        (self.wake)(permit);
    }

    /// Wakes it with the reason why its ticket was stopped.
    fn turn_away(self) {
        let reason = self.ticket.check().err();
        self.wake(Err(reason.unwrap_or_else(|| Error::cancelled("compiler"))));
    }
}

/// Closing a span releases its parent through the thread's subscriber, which on another thread may be another one.
fn close(span: Span) {
    if let Some(own) = span.with_subscriber(|(_, subscriber)| subscriber.clone()) {
        dispatcher::with_default(&own, || drop(span));
    }
}

impl<T> Delivery<T> {
    fn deliver(mut self, result: Result<T>) {
        if let Some(finished) = self.0.take() {
            finished(result);
        }
    }
}

impl<T> Drop for Delivery<T> {
    fn drop(&mut self) {
        if let Some(finished) = self.0.take() {
            let message = "the request's thread could not be started, or panicked";
            finished(Err(Error::new(ErrorKind::Crash, message)));
        }
    }
}
