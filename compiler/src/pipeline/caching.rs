//! How the cache takes part in one request.

use std::fmt::Display;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use tracing::field::{Empty, display};
use tracing::{Span, debug_span};

use super::context::{Context, stage};
use super::report::Report;
use super::stages::{Answer, KeyedJob};
use crate::Result;
use crate::backends::Prepared;
use crate::backends::identity::Identity;
use crate::cache::{Cache, Hit, KeyBase, KeyLock, Miss};
use crate::model::not_cached::NotCached;
use crate::util::hash::Digest;
use crate::util::lock;

/// How long to wait for another process that is compiling the same request.
const LOCK_TIMEOUT: Duration = Duration::from_secs(300);

pub(super) enum Key {
    CacheIsOff,
    Refused(NotCached),
    Known { base: KeyBase, key: Digest },
}

pub(super) enum Admission<'a> {
    /// The job has a permit and, if it is to be cached, the lock on its key.
    Compile(Option<KeyLock<'a>>),
    CompiledByAnother(Answer),
}

impl Context {
    pub(super) fn key(&mut self, identity: &Identity, prepared: &Prepared) -> Key {
        let Some(cache) = &self.pipeline.cache else {
            return Key::CacheIsOff;
        };
        if let Some(reason) = &prepared.inputs.not_cached {
            return Key::Refused(reason.clone());
        }
        // The first key of a process may have to hash the toolkit's libraries.
        let base = || cache.key(identity, prepared);
        match stage(&debug_span!("key"), &mut self.timings.look_up, base) {
            Ok(base) => Key::Known {
                base,
                key: base.with(&identity.expressions),
            },
            Err(reason) => Key::Refused(reason),
        }
    }

    pub(super) fn look_up_in_cache(&mut self, job: &KeyedJob) -> Option<Answer> {
        let answer = self.look_up_key(&job.key, job)?;
        self.pipeline.hits.fetch_add(1, Relaxed);
        Some(answer)
    }

    /// `key` may differ from the job's own in its instantiations. Tells the trace the reason for a miss.
    pub(super) fn look_up_key(&mut self, key: &Key, job: &KeyedJob) -> Option<Answer> {
        let span = debug_span!("look_up", miss = Empty);
        let look_up = || match (key, &self.pipeline.cache) {
            (Key::Refused(reason), _) => missed(&span, reason),
            (Key::Known { key, .. }, Some(cache)) => {
                let job = &job.prepared.job;
                let mut found = cache.look_up(key, job);
                // A request is looked up again just before it is compiled.
                if found.is_err() && !self.has_asked_remote {
                    self.has_asked_remote = true;
                    match cache.look_up_remote(key, job, &|| self.ticket.check().is_err()) {
                        Err(Miss::NewRequest) => {}
                        remote => found = remote,
                    }
                }
                match found {
                    Ok(hit) => Some(hit),
                    Err(reason) => missed(&span, reason),
                }
            }
            _ => missed(&span, "the cache is turned off"),
        };
        let hit = stage(&span, &mut self.timings.look_up, look_up)?;
        let report = Report::new(&self.request, job, &hit.manifest, &hit.findings);
        let mut answer = report.answer(hit.artifact, self);
        answer.output.is_cached = true;
        Some(answer)
    }

    /// Gets a permit and the key's lock. It never holds one while it waits for the other, since whoever
    /// has that may need the first, or be more urgent.
    pub(super) fn admit<'a>(
        &mut self,
        job: &KeyedJob,
        cache: Option<&'a Cache>,
    ) -> Result<Admission<'a>> {
        let mut should_wait = true;
        loop {
            self.wait_for_permit()?;
            let (Key::Known { key, .. }, Some(cache)) = (&job.key, cache) else {
                return Ok(Admission::Compile(None));
            };
            let lock = cache.lock(key, &|| true);
            let mut own_lock = None;
            if should_wait && lock.is_contested() {
                drop(lock);
                self.permit = None;
                should_wait = self.wait_for_others(cache, key);
            } else {
                own_lock = Some(lock);
            }
            if let Some(answer) = self.look_up_in_cache(job) {
                return Ok(Admission::CompiledByAnother(answer));
            }
            if own_lock.is_some() {
                return Ok(Admission::Compile(own_lock));
            }
        }
    }

    /// Call this while the key is still locked.
    pub(super) fn note_end_of_compile(&self, key: &Key) {
        // A compile that was stopped says nothing of how an equal one would end.
        if let Key::Known { key, .. } = key
            && self.ticket.check().is_ok()
        {
            lock(&self.pipeline.compile_ends).put(*key, Instant::now());
        }
    }

    fn wait_for_permit(&mut self) -> Result<()> {
        if self.permit.is_none() {
            let start = Instant::now();
            self.permit = Some(self.pipeline.queues.compiles().wait(&self.ticket)?);
            self.timings.queue += start.elapsed();
        }
        Ok(())
    }

    /// Waits until nobody else is compiling the request. Returns whether it is worth waiting again.
    ///
    /// That is not so once an equal job has ended. If it left nothing in the cache, neither will the next,
    /// and many such jobs would otherwise each wait for all the others.
    fn wait_for_others(&mut self, cache: &Cache, key: &Digest) -> bool {
        let start = Instant::now();
        let timeout = self.request.common().timeout.unwrap_or(LOCK_TIMEOUT);
        let has_one_ended = || {
            let ends = lock(&self.pipeline.compile_ends);
            ends.peek(key).is_some_and(|&end| end > self.start)
        };
        let give_up =
            || self.ticket.check().is_err() || start.elapsed() > timeout || has_one_ended();
        let wait = || !cache.lock(key, &give_up).is_contested() && !has_one_ended();
        stage(&debug_span!("claim"), &mut self.timings.queue, wait)
    }
}

fn missed(span: &Span, reason: impl Display) -> Option<Hit> {
    span.record("miss", display(reason));
    None
}
