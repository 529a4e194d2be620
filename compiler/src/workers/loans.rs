//! Lending a job the cores that no other job wants, in the caller's process and in a worker.

use std::sync::mpsc::Receiver;
use std::sync::{Arc, Mutex};

use super::protocol::Reply;
use super::queue::Queue;
use crate::backends::cores::{Cores, Loan};
use crate::util::lock;

/// The free permits of a queue. In a build script each also takes a token from Cargo's jobserver.
pub(crate) struct SpareCores<'a> {
    pub(crate) queue: &'a Arc<Queue>,
    pub(crate) jobserver: Option<&'a jobserver::Client>,
}

impl Cores for SpareCores<'_> {
    fn borrow(&self) -> Option<Loan<'_>> {
        let permit = self.queue.take_spare()?;
        let token = match self.jobserver {
            Some(client) => Some(client.try_acquire().ok()??),
            None => None,
        };
        Some(Box::new((permit, token)))
    }
}

/// A worker asks its parent.
pub(super) struct ParentsCores<'a> {
    pub(super) send: &'a (dyn Fn(&Reply) -> std::io::Result<()> + Sync),
    /// For each request, whether the parent lent a core.
    pub(super) answers: Mutex<Receiver<bool>>,
}

struct ParentsLoan<'a>(&'a ParentsCores<'a>);

impl Cores for ParentsCores<'_> {
    fn borrow(&self) -> Option<Loan<'_>> {
        let answers = lock(&self.answers);
        (self.send)(&Reply::WantsCore).ok()?;
        if !answers.recv().ok()? {
            return None;
        }
        Some(Box::new(ParentsLoan(self)))
    }
}

impl Drop for ParentsLoan<'_> {
    fn drop(&mut self) {
        let _ = (self.0.send)(&Reply::ReturnsCore);
    }
}
