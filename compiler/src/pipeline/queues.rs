//! The queues of one compiler.

use std::sync::{Arc, OnceLock};

use crate::util::per_process::PerProcess;
use crate::workers::{Queue, Ticket};

/// Every compile takes a permit from one queue. Look-ups that need a thread have a queue of their own,
/// so that a hit never waits for a compile.
#[derive(Debug)]
pub(super) struct Queues {
    jobs: usize,
    look_ups: PerProcess<OnceLock<Arc<Queue>>>,
    compiles: PerProcess<OnceLock<Arc<Queue>>>,
}

impl Queues {
    pub(super) fn new(jobs: usize) -> Self {
        Self {
            jobs,
            look_ups: PerProcess::new(),
            compiles: PerProcess::new(),
        }
    }

    pub(super) fn look_ups(&self) -> &Arc<Queue> {
        let queue = self.look_ups.get();
        queue.get_or_init(|| Queue::new("look_up", self.jobs))
    }

    pub(super) fn compiles(&self) -> &Arc<Queue> {
        let queue = self.compiles.get();
        queue.get_or_init(|| Queue::new("compile", self.jobs))
    }

    pub(super) fn withdraw(&self, ticket: &Ticket) {
        self.look_ups().withdraw(ticket);
        self.compiles().withdraw(ticket);
    }

    pub(super) fn withdraw_all(&self) {
        self.look_ups().withdraw_all();
        self.compiles().withdraw_all();
    }
}
