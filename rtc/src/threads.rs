//! The threads that the libraries are called on.

use std::sync::mpsc;
use std::thread::{self, JoinHandle};

use crate::{Error, Result, exit};

/// The compilers recurse as deeply as the source nests: 1,000 parentheses overflow the 2 MiB of a
/// Rust thread. Only the pages that are touched take memory.
const STACK: usize = 256 << 20;

fn builder() -> thread::Builder {
    thread::Builder::new().name("rtc".into()).stack_size(STACK)
}

/// Runs `work` on a new thread with a large stack, and waits for it.
pub(crate) fn on_large_stack<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let exiting = exit::this_thread_is_exiting();
    thread::scope(|scope| {
        let thread = builder().spawn_scoped(scope, || {
            exit::set_this_thread_is_exiting(exiting);
            work()
        });
        thread
            .map_err(Error::Thread)?
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

type Work<S> = Box<dyn FnOnce(&mut S) + Send>;

/// A value that is made, used and dropped on a thread of its own, with a large stack.
#[derive(Debug)]
pub(crate) struct Confined<S> {
    running: Option<(mpsc::Sender<Work<S>>, JoinHandle<()>)>,
}

impl<S: 'static> Confined<S> {
    pub(crate) fn new(make: impl FnOnce() -> S + Send + 'static) -> Result<Self> {
        let (sender, queue) = mpsc::channel::<Work<S>>();
        let thread = builder().spawn(move || {
            let mut value = make();
            queue.into_iter().for_each(|work| work(&mut value));
        });
        Ok(Self { running: Some((sender, thread.map_err(Error::Thread)?)) })
    }

    /// Runs `work` on the value's thread, and waits for it.
    pub(crate) fn with<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut S) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (answer, answered) = mpsc::sync_channel(1);
        let exiting = exit::this_thread_is_exiting();
        if let Some((queue, _)) = &self.running {
            let _ = queue.send(Box::new(move |value| {
                exit::set_this_thread_is_exiting(exiting);
                let _ = answer.send(work(value));
            }));
        }
        answered.recv().unwrap_or(Err(Error::Finished))
    }
}

impl<S> Drop for Confined<S> {
    fn drop(&mut self) {
        if let Some((queue, thread)) = self.running.take() {
            let exiting = exit::this_thread_is_exiting();
            let _ = queue.send(Box::new(move |_| exit::set_this_thread_is_exiting(exiting)));
            drop(queue);
            let _ = thread.join();
        }
    }
}
