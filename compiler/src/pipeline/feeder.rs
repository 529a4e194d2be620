//! Feeding many jobs to a queue, a few at a time.
//!
//! So results cannot pile up behind a slow caller, and a later request need not wait for them all.

use std::collections::VecDeque;
use std::io;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};

use jobserver::{Acquired, Client, HelperThread};

use super::context::Context;
use crate::Result;
use crate::workers::Queue;

/// The jobs for `Item`s, of which each gives a `T` that comes back with its `Tag`.
pub(super) struct Feeder<'a, Item, Tag, T> {
    queue: &'a Arc<Queue>,
    jobs: usize,
    /// Items may be added at any time.
    pub(super) pending: VecDeque<Item>,
    submitted: usize,
    tokens: Option<Tokens>,
    sender: Sender<Event<Tag, T>>,
    events: Receiver<Event<Tag, T>>,
}

/// What is submitted for an item.
pub(super) struct Submission<Tag, Work> {
    pub(super) tag: Tag,
    pub(super) context: Context,
    pub(super) work: Work,
}

enum Event<Tag, T> {
    Finished(Tag, Result<T>),
    Token(Acquired),
}

/// A jobserver's tokens. Each job but the first needs one.
struct Tokens {
    helper: io::Result<HelperThread>,
    held: Vec<Acquired>,
    awaited: usize,
}

impl<'a, Item, Tag: Send + 'static, T: Send + 'static> Feeder<'a, Item, Tag, T> {
    pub(super) fn new(
        queue: &'a Arc<Queue>,
        jobs: usize,
        jobserver: Option<&Client>,
        items: impl IntoIterator<Item = Item>,
    ) -> Self {
        let (sender, events) = mpsc::channel();
        Self {
            queue,
            jobs,
            pending: items.into_iter().collect(),
            submitted: 0,
            tokens: jobserver.map(|client| Tokens::new(client, sender.clone())),
            sender,
            events,
        }
    }

    /// Submits as many items as there is room for, and waits for the next one to finish.
    pub(super) fn next<Work>(
        &mut self,
        mut submission_for: impl FnMut(Item) -> Submission<Tag, Work>,
    ) -> Option<(Tag, Result<T>)>
    where
        Work: FnOnce(Context) -> Result<T> + Send + 'static,
    {
        loop {
            while self.submitted < self.width()
                && let Some(item) = self.pending.pop_front()
            {
                let Submission { tag, context, work } = submission_for(item);
                let sender = self.sender.clone();
                let finished = move |result| drop(sender.send(Event::Finished(tag, result)));
                context.spawn(self.queue, work, finished);
                self.submitted += 1;
            }
            if self.submitted == 0 {
                return None;
            }
            if let Some(tokens) = &mut self.tokens {
                let unfinished = self.submitted + self.pending.len();
                tokens.aim_for(unfinished.min(self.jobs) - 1);
            }
            match self.events.recv().expect("the feeder holds a sender") {
                Event::Finished(tag, result) => {
                    self.submitted -= 1;
                    return Some((tag, result));
                }
                Event::Token(token) => {
                    if let Some(tokens) = &mut self.tokens {
                        tokens.awaited -= 1;
                        tokens.held.push(token);
                    }
                }
            }
        }
    }

    /// With a job waiting for each that runs, no permit goes to a lower priority in between.
    fn width(&self) -> usize {
        match &self.tokens {
            Some(tokens) => 1 + tokens.held.len(),
            None => self.jobs.saturating_mul(2),
        }
    }
}

impl Tokens {
    fn new<Tag: Send + 'static, T: Send + 'static>(
        client: &Client,
        sender: Sender<Event<Tag, T>>,
    ) -> Self {
        let helper = client.clone().into_helper_thread(move |token| {
            if let Ok(token) = token {
                let _ = sender.send(Event::Token(token));
            }
        });
        Self {
            helper,
            held: Vec::new(),
            awaited: 0,
        }
    }

    /// Gives tokens back, or asks for more, so as to have `count`.
    fn aim_for(&mut self, count: usize) {
        self.held.truncate(count);
        while self.held.len() + self.awaited < count
            && let Ok(helper) = &self.helper
        {
            helper.request_token();
            self.awaited += 1;
        }
    }
}
