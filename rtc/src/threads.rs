//! The threads that the libraries are called on.

use std::any::Any;
use std::collections::HashMap;
use std::marker::PhantomData;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError, mpsc};
use std::thread;

use crate::call::refuse_in_callback;
use crate::{Error, Result, exit};

/// The compilers recurse as deeply as the source nests: 1,000 parentheses overflow the 2 MiB of a
/// Rust thread. Only the pages that are touched take memory.
const STACK: usize = 256 << 20;

fn builder() -> thread::Builder {
    thread::Builder::new().name("rtc".into()).stack_size(STACK)
}

/// Runs `work` on a new thread with a large stack, and waits for it.
pub(crate) fn on_large_stack<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    refuse_in_callback()?;
    let exiting = exit::this_thread_is_exiting();
    thread::scope(|scope| {
        let thread = builder().spawn_scoped(scope, || {
            exit::set_this_thread_is_exiting(exiting);
            let outcome = work();
            exit::note_finished_compile();
            outcome
        });
        thread
            .map_err(Error::Thread)?
            .join()
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

type Values = HashMap<u64, Box<dyn Any>>;

/// Runs `work` on one thread that lasts as long as the process, and waits for it.
fn on_lasting_thread<T: Send + 'static>(
    work: impl FnOnce(&mut Values) -> Result<T> + Send + 'static,
) -> Result<T> {
    type Work = Box<dyn FnOnce(&mut Values) + Send>;
    static QUEUE: Mutex<Option<mpsc::Sender<Work>>> = Mutex::new(None);
    refuse_in_callback()?;
    let mut slot = QUEUE.lock().unwrap_or_else(PoisonError::into_inner);
    let queue = match &mut *slot {
        Some(queue) => queue,
        empty => {
            let (sender, queue) = mpsc::channel::<Work>();
            let serve = || {
                let mut values = Values::new();
                queue.into_iter().for_each(|work| work(&mut values));
            };
            builder().spawn(serve).map_err(Error::Thread)?;
            empty.insert(sender)
        }
    };
    let (answer, answered) = mpsc::sync_channel(1);
    let exiting = exit::this_thread_is_exiting();
    let _ = queue.send(Box::new(move |values| {
        exit::set_this_thread_is_exiting(exiting);
        let _ = answer.send(work(values));
    }));
    drop(slot);
    answered.recv().unwrap_or(Err(Error::Finished))
}

/// A value that is made, used and dropped on the one thread that all such values share.
#[derive(Debug)]
pub(crate) struct Confined<S> {
    id: u64,
    kind: PhantomData<fn() -> S>,
}

impl<S: 'static> Confined<S> {
    pub(crate) fn new(make: impl FnOnce() -> S + Send + 'static) -> Result<Self> {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let id = NEXT.fetch_add(1, Ordering::Relaxed);
        on_lasting_thread(move |values| {
            values.insert(id, Box::new(make()));
            Ok(Self { id, kind: PhantomData })
        })
    }

    pub(crate) fn with<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut S) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let id = self.id;
        on_lasting_thread(move |values| {
            work(
                values
                    .get_mut(&id)
                    .and_then(|value| value.downcast_mut())
                    .ok_or(Error::Finished)?,
            )
        })
    }
}

impl<S> Drop for Confined<S> {
    fn drop(&mut self) {
        let id = self.id;
        let _ = on_lasting_thread(move |values| Ok(values.remove(&id).is_some()));
    }
}
