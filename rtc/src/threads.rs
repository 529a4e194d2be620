//! The threads that the libraries are called on.

use std::any::Any;
use std::cell::RefCell;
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

type Values = HashMap<u64, Box<dyn Any>>;
type Work = Box<dyn FnOnce(&mut Values) + Send>;

/// A thread with a large stack, which ends when the last clone of this is dropped.
#[derive(Clone)]
struct Helper {
    queue: mpsc::Sender<Work>,
    /// A forked child has the queue but not the thread.
    process: u32,
}

impl Helper {
    fn kept_in(slot: &mut Option<Self>) -> Result<Self> {
        if let Some(helper) = slot
            .as_ref()
            .filter(|helper| helper.process == std::process::id())
        {
            return Ok(helper.clone());
        }
        let (queue, queued) = mpsc::channel::<Work>();
        let serve = || {
            let mut values = Values::new();
            queued.into_iter().for_each(|work| work(&mut values));
        };
        thread::Builder::new()
            .name("rtc".into())
            .stack_size(STACK)
            .spawn(serve)
            .map_err(Error::Thread)?;
        Ok(slot
            .insert(Self {
                queue,
                process: std::process::id(),
            })
            .clone())
    }

    fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Values) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        refuse_in_callback()?;
        let (answer, answered) = mpsc::sync_channel(1);
        let exiting = exit::this_thread_is_exiting();
        let _ = self.queue.send(Box::new(move |values| {
            exit::set_this_thread_is_exiting(exiting);
            let _ = answer.send(work(values));
        }));
        answered.recv().unwrap_or(Err(Error::Finished))
    }
}

/// Runs `work` on the calling thread's own helper, and waits for it. Starting a thread each time
/// would add 2% to a small compile.
pub(crate) fn on_large_stack<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    thread_local! {
        static OWN: RefCell<Option<Helper>> = const { RefCell::new(None) };
    }
    let helper = OWN.try_with(|own| Helper::kept_in(&mut own.borrow_mut()));
    let outcome = helper
        .unwrap_or_else(|_| Helper::kept_in(&mut None))?
        .run(|_| work());
    exit::note_finished_compile();
    outcome
}

/// Runs `work` on one thread that lasts as long as the process, and waits for it.
fn on_lasting_thread<T: Send + 'static>(
    work: impl FnOnce(&mut Values) -> Result<T> + Send + 'static,
) -> Result<T> {
    static SHARED: Mutex<Option<Helper>> = Mutex::new(None);
    let helper = Helper::kept_in(&mut SHARED.lock().unwrap_or_else(PoisonError::into_inner))?;
    helper.run(work)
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
            Ok(Self {
                id,
                kind: PhantomData,
            })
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
