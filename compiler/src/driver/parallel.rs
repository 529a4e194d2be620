//! Spreading numbered pieces of work over threads.

use std::io;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use jobserver::{Acquired, Client, HelperThread};

use crate::util::lock;

const TOKEN_POLL_INTERVAL: Duration = Duration::from_millis(10);

/// The numbers below `count`, each handed out once.
struct Numbers {
    next: AtomicUsize,
    count: usize,
}

/// A jobserver's tokens, which can be waited for only as long as there is work left.
struct Tokens {
    helper: io::Result<HelperThread>,
    granted: Mutex<Receiver<io::Result<Acquired>>>,
}

/// Calls `work` for each number below `count` on up to `threads` threads, and `finished` on this one.
/// With a jobserver, each thread but the first needs one of its tokens.
pub(super) fn in_parallel<T: Send>(
    count: usize,
    threads: usize,
    jobserver: Option<&Client>,
    work: impl Fn(usize) -> T + Sync,
    mut finished: impl FnMut(usize, T),
) {
    let numbers = Numbers {
        next: AtomicUsize::new(0),
        count,
    };
    let threads = if count > 1 { threads.min(count) } else { 0 };
    let tokens = jobserver.map(Tokens::new);
    let run_thread = |thread_number: usize, sender: mpsc::SyncSender<(usize, T)>| {
        let _token = match &tokens {
            Some(tokens) if thread_number > 0 => match tokens.wait(&numbers) {
                Some(token) => Some(token),
                None => return,
            },
            _ => None,
        };
        while let Some(number) = numbers.take() {
            if sender.send((number, work(number))).is_err() {
                break;
            }
        }
    };
    thread::scope(|scope| {
        let (sender, results) = mpsc::sync_channel(threads);
        for thread_number in 0..threads {
            let sender = sender.clone();
            let run_thread = &run_thread;
            let builder = thread::Builder::new().name("rtc-batch".into());
            let _ = builder.spawn_scoped(scope, move || run_thread(thread_number, sender));
        }
        drop(sender);
        for (number, result) in results {
            finished(number, result);
        }
    });
    // A lone piece of work needs no thread, and the system may have granted none.
    while let Some(number) = numbers.take() {
        finished(number, work(number));
    }
}

impl Numbers {
    fn take(&self) -> Option<usize> {
        let number = self.next.fetch_add(1, Ordering::Relaxed);
        (number < self.count).then_some(number)
    }

    fn are_left(&self) -> bool {
        self.next.load(Ordering::Relaxed) < self.count
    }
}

impl Tokens {
    fn new(client: &Client) -> Self {
        let (sender, granted) = mpsc::channel();
        Self {
            helper: client
                .clone()
                .into_helper_thread(move |token| drop(sender.send(token))),
            granted: Mutex::new(granted),
        }
    }

    fn wait(&self, numbers: &Numbers) -> Option<Acquired> {
        self.helper.as_ref().ok()?.request_token();
        while numbers.are_left() {
            if let Ok(token) = lock(&self.granted).recv_timeout(TOKEN_POLL_INTERVAL) {
                return token.ok();
            }
        }
        None
    }
}
