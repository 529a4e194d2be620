//! Many requests at once.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError, mpsc};
use std::thread;
use std::time::Duration;

use crate::backend::Session;
use crate::util::seal::Digest;
use crate::{Compiler, Output, Request, Result};

/// What a batch knows about one of its requests in advance.
pub(crate) struct Plan<'a> {
    /// How many requests after this one could use the same precompiled header.
    pub(crate) later_uses: usize,
    /// For compiling in this process.
    pub(crate) session: &'a Session,
}

impl Compiler {
    /// Compiles requests side by side, and returns their results in the requests' order.
    ///
    /// Requests that begin with the same includes, and have the same options and defines, share a
    /// precompiled header.
    pub fn compile_all(
        &self,
        requests: impl IntoIterator<Item = impl Into<Request>>,
    ) -> Vec<Result<Output>> {
        self.collect_batch(requests.into_iter().map(Into::into).collect(), None)
    }

    /// Like [`compile_all`](Self::compile_all), but calls `finished` on this thread with each
    /// request's position and result as soon as it has one.
    pub fn compile_each(
        &self,
        requests: impl IntoIterator<Item = impl Into<Request>>,
        mut finished: impl FnMut(usize, Result<Output>),
    ) {
        self.batch(
            &requests.into_iter().map(Into::into).collect::<Vec<_>>(),
            None,
            &mut finished,
        );
    }

    pub(crate) fn collect_batch(
        &self,
        requests: Vec<Request>,
        jobserver: Option<&jobserver::Client>,
    ) -> Vec<Result<Output>> {
        let mut results = Vec::with_capacity(requests.len());
        self.batch(&requests, jobserver, &mut |index, result| {
            results.push((index, result))
        });
        results.sort_unstable_by_key(|(index, _)| *index);
        results.into_iter().map(|(_, result)| result).collect()
    }

    fn batch(
        &self,
        requests: &[Request],
        jobserver: Option<&jobserver::Client>,
        finished: &mut dyn FnMut(usize, Result<Output>),
    ) {
        // First the hits, which shows how many misses share each header. Only the key is kept of a
        // miss, so that memory does not grow with the batch.
        let mut misses: Vec<(Option<Digest>, usize)> = Vec::new();
        let look = |index: usize| match &requests[index] {
            request @ Request::Cuda(_) if requests.len() > 1 => match self.resolve(request) {
                Ok(resolved) => self
                    .look_up(request, &resolved)
                    .map(Ok)
                    .ok_or(resolved.job.pch.map(|pch| pch.key)),
                Err(error) => Ok(Err(error)),
            },
            _ => Err(None),
        };
        in_parallel(
            requests.len(),
            self.jobs(),
            jobserver,
            look,
            |index, found| match found {
                Ok(result) => finished(index, result),
                Err(pch) => misses.push((pch, index)),
            },
        );

        // A worker keeps few headers, so requests that share one go together, and these slow ones first.
        misses.sort_unstable_by_key(|&(pch, index)| (std::cmp::Reverse(pch), index));
        let session = Session::new(Session::unused_folder());
        let compile = |position: usize| {
            let (pch, index) = misses[position];
            let later_uses = misses[position + 1..].partition_point(|(other, _)| *other == pch);
            self.compile_planned(
                &requests[index],
                Some(&Plan {
                    later_uses,
                    session: &session,
                }),
            )
        };
        in_parallel(
            misses.len(),
            self.jobs(),
            jobserver,
            compile,
            |position, result| finished(misses[position].1, result),
        );
    }
}

/// Calls `work` for each number below `count` on up to `threads` threads, and `finished` on this one.
/// With a jobserver, each thread but the first needs one of its tokens.
fn in_parallel<T: Send>(
    count: usize,
    threads: usize,
    jobserver: Option<&jobserver::Client>,
    work: impl Fn(usize) -> T + Sync,
    mut finished: impl FnMut(usize, T),
) {
    let next = AtomicUsize::new(0);
    let take = || Some(next.fetch_add(1, Ordering::Relaxed)).filter(|&index| index < count);
    let threads = if count > 1 { threads.min(count) } else { 0 };
    let (token_sender, tokens) = mpsc::channel();
    let tokens = Mutex::new(tokens);
    let helper = jobserver.map(|client| {
        client
            .clone()
            .into_helper_thread(move |token| drop(token_sender.send(token)))
    });
    let wait_for_token = || {
        helper.as_ref()?.as_ref().ok()?.request_token();
        while next.load(Ordering::Relaxed) < count {
            if let Ok(token) = tokens
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .recv_timeout(Duration::from_millis(10))
            {
                return token.ok();
            }
        }
        None
    };
    thread::scope(|scope| {
        let (sender, results) = mpsc::sync_channel(threads);
        for number in 0..threads {
            let (sender, work, take, wait_for_token) =
                (sender.clone(), &work, &take, &wait_for_token);
            let _ = thread::Builder::new()
                .name("rtc-batch".into())
                .spawn_scoped(scope, move || {
                    let token = (number > 0 && jobserver.is_some()).then(wait_for_token);
                    while !matches!(token, Some(None))
                        && take().is_some_and(|index| sender.send((index, work(index))).is_ok())
                    {
                    }
                });
        }
        drop(sender);
        results
            .into_iter()
            .for_each(|(index, result)| finished(index, result));
    });
    // A lone request needs no thread, and none may have been had.
    while let Some(index) = take() {
        finished(index, work(index));
    }
}
