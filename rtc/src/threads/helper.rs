//! A thread with a large stack, which runs closures for callers who wait.

use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc::{self, Receiver, Sender, SyncSender};
use std::thread::{self, ThreadId};
use std::{mem, process};

use crate::call::refuse_in_flow_callback;
use crate::{Error, Result};

/// The compilers recurse as deeply as the source nests: 1,000 parentheses overflow the 2 MiB of a
/// Rust thread. Only the pages that are touched take memory.
const STACK_BYTES: usize = 256 << 20;

type Work<'a> = Box<dyn FnOnce() + Send + 'a>;

struct Job {
    work: Work<'static>,
    /// Nothing is sent. Dropping it, which happens after `work` is gone, wakes the caller.
    done: SyncSender<()>,
}

/// The thread ends when the last clone of this is dropped.
#[derive(Clone, Debug)]
pub(super) struct Helper {
    queue: Sender<Job>,
    thread: ThreadId,
    process: u32,
}

impl Helper {
    /// The helper in `slot`. One is started if there is none for this process.
    pub(super) fn get_or_start(slot: &mut Option<Self>) -> Result<Self> {
        if let Some(helper) = slot
            && !helper.was_lost_in_fork()
        {
            return Ok(helper.clone());
        }
        let helper = Self::start()?;
        *slot = Some(helper.clone());
        Ok(helper)
    }

    pub(super) fn start() -> Result<Self> {
        let (queue, jobs) = mpsc::channel();
        let thread = thread::Builder::new()
            .name("rtc-compile".to_owned())
            .stack_size(STACK_BYTES)
            .spawn(move || serve(jobs))
            .map_err(Error::Thread)?;
        Ok(Self {
            queue,
            thread: thread.thread().id(),
            process: process::id(),
        })
    }

    /// A forked child has the queue, but not the thread.
    pub(super) fn was_lost_in_fork(&self) -> bool {
        self.process != process::id()
    }

    /// Runs `work` on the helper, and waits for it. A panic in it goes on in the caller, and the
    /// helper lives on.
    pub(super) fn run<T: Send>(&self, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        refuse_in_flow_callback()?;
        // The helper would wait for itself for ever.
        if thread::current().id() == self.thread {
            return work();
        }
        let mut outcome = None;
        self.run_and_wait(Box::new(|| {
            outcome = Some(panic::catch_unwind(AssertUnwindSafe(work)));
        }));
        match outcome.expect("a helper runs every job for as long as its queue is open") {
            Ok(result) => result,
            Err(payload) => panic::resume_unwind(payload),
        }
    }

    fn run_and_wait(&self, work: Work<'_>) {
        let (done, wait_until_done) = mpsc::sync_channel(0);
        // SAFETY: `work` may borrow from the caller, so it must be gone before this function
        // returns. `recv` returns only once `done` has been dropped, and a `Job` gives up `work`
        // first whether it is run or merely dropped.
        let work = unsafe { mem::transmute::<Work<'_>, Work<'static>>(work) };
        drop(self.queue.send(Job { work, done }));
        let _ = wait_until_done.recv();
    }
}

impl Drop for Helper {
    fn drop(&mut self) {
        // Closing the queue takes its lock, which a thread that the fork left behind may hold. A
        // leaked sender keeps the queue open.
        if self.was_lost_in_fork() {
            mem::forget(self.queue.clone());
        }
    }
}

fn serve(jobs: Receiver<Job>) {
    for job in jobs {
        (job.work)();
        drop(job.done);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_reaches_the_caller_and_the_next_call_works() {
        let helper = Helper::start().unwrap();
        let panics = || helper.run::<()>(|| panic::resume_unwind(Box::new("mine")));
        let payload = panic::catch_unwind(AssertUnwindSafe(panics)).unwrap_err();
        assert_eq!(payload.downcast_ref(), Some(&"mine"));

        let next = helper.run(|| Ok(thread::current().id()));
        assert_eq!(next.unwrap(), helper.thread);
    }

    #[test]
    fn work_on_the_helper_may_use_the_helper() {
        let helper = Helper::start().unwrap();
        assert_eq!(helper.run(|| helper.run(|| Ok(7))).unwrap(), 7);
    }
}
