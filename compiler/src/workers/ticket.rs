//! How urgent a job is, and what stops it.

use std::cmp::Reverse;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Instant;

use super::spawning;
use crate::{Error, ErrorKind, Request, Result};

/// The lowest rank goes first: the highest priority, and among equals the oldest ticket.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Rank {
    priority: Reverse<i32>,
    number: u64,
}

/// What a request shows to a [`Queue`](super::Queue). A link's sources share the link's ticket.
#[derive(Clone, Debug)]
pub(crate) struct Ticket {
    pub(super) rank: Rank,
    pub(super) deadline: Option<Instant>,
    is_cancelled: Arc<AtomicBool>,
    are_all_cancelled: Arc<AtomicBool>,
}

/// The source of one compiler's tickets.
#[derive(Debug, Default)]
pub(crate) struct Tickets {
    issued: AtomicU64,
    are_all_cancelled: Arc<AtomicBool>,
}

impl Tickets {
    pub(crate) fn issue(&self, request: &Request) -> Ticket {
        let common = request.common();
        Ticket {
            rank: Rank {
                priority: Reverse(common.priority),
                number: self.issued.fetch_add(1, Relaxed),
            },
            deadline: common.deadline,
            is_cancelled: Arc::default(),
            are_all_cancelled: self.are_all_cancelled.clone(),
        }
    }

    /// Cancels every ticket, those that are issued later too.
    pub(crate) fn cancel_all(&self) {
        self.are_all_cancelled.store(true, Relaxed);
        spawning::wait();
    }
}

impl Ticket {
    pub(crate) fn cancel(&self) {
        self.is_cancelled.store(true, Relaxed);
        spawning::wait();
    }

    /// Fails if the job has been cancelled, or its deadline has passed.
    pub(crate) fn check(&self) -> Result<()> {
        if self.are_all_cancelled.load(Relaxed) {
            return Err(Error::cancelled("compiler"));
        }
        if self.is_cancelled.load(Relaxed) {
            return Err(Error::cancelled("job"));
        }
        if let Some(deadline) = self.deadline
            && deadline <= Instant::now()
        {
            return Err(Error::new(ErrorKind::Timeout, "the deadline passed"));
        }
        Ok(())
    }
}
