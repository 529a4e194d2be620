//! Doing the parts of one job side by side, on the cores that no other job wants.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use tracing::{Dispatch, Span, dispatcher};

/// How often a job that has parts left asks whether a core has become free.
const RETRY_INTERVAL: Duration = Duration::from_millis(20);

/// The right to use one more core, until it is dropped.
pub(crate) type Loan<'a> = Box<dyn Send + 'a>;

/// Where a job gets more cores than its own.
pub(crate) trait Cores: Sync {
    /// `None` unless a core is idle now. It never waits for one.
    fn borrow(&self) -> Option<Loan<'_>>;

    /// How many cores are idle now, up to `most`.
    fn count_idle(&self, most: usize) -> usize {
        let loans: Vec<_> = (0..most).map_while(|_| self.borrow()).collect();
        loans.len()
    }
}

/// Calls `work` with each of `items`, on the job's own core and on any that can be borrowed. Gives the results
/// in the items' order. Once a result `is_last`, no further item is started, so there may be fewer results.
pub(crate) fn side_by_side<Item: Sync, T: Send>(
    cores: &dyn Cores,
    items: &[Item],
    work: impl Fn(&Item) -> T + Sync,
    is_last: impl Fn(&T) -> bool,
) -> Vec<T> {
    if let [only] = items {
        return vec![work(only)];
    }
    let subscriber = dispatcher::get_default(Dispatch::clone);
    let span = Span::current();
    let traced = |item| dispatcher::with_default(&subscriber, || span.in_scope(|| work(item)));
    let mut results = Vec::new();
    thread::scope(|scope| {
        let (sender, finished) = mpsc::channel();
        let mut started = 0;
        let mut end = items.len();
        let mut loans = Vec::new();
        while results.len() < started || started < end {
            // A loan goes back after each item, so that a waiting job gets its turn.
            while started < end {
                if started > results.len() {
                    let Some(loan) = cores.borrow() else {
                        break;
                    };
                    loans.push(loan);
                }
                let position = started;
                let sender = sender.clone();
                let traced = &traced;
                let run = move || {
                    let result = catch_unwind(AssertUnwindSafe(|| traced(&items[position])));
                    let _ = sender.send((position, result));
                };
                if thread::Builder::new()
                    .name("rtc-part".into())
                    .spawn_scoped(scope, run.clone())
                    .is_err()
                {
                    run();
                }
                started += 1;
            }
            if let Ok((position, result)) = finished.recv_timeout(RETRY_INTERVAL) {
                let result = result.unwrap_or_else(|panic| resume_unwind(panic));
                if is_last(&result) {
                    end = started;
                }
                results.push((position, result));
                loans.pop();
            }
        }
    });
    results.sort_unstable_by_key(|(position, _)| *position);
    results.into_iter().map(|(_, result)| result).collect()
}
