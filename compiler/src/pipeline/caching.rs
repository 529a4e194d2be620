//! How the cache takes part in one request.

use std::fmt::Display;
use std::time::{Duration, Instant};

use tracing::field::{Empty, display};
use tracing::{Span, debug_span};

use super::context::{Context, stage};
use crate::Request;
use crate::backends::{Job, Prepared};
use crate::cache::{Cache, Hit, KeyLock, Miss};
use crate::model::not_cached::NotCached;
use crate::util::hash::Digest;

/// How long to wait for another process that is compiling the same request.
const CLAIM_TIMEOUT: Duration = Duration::from_secs(300);

pub(super) enum Caching<'a> {
    Off,
    Refused(NotCached),
    On { cache: &'a Cache, key: Digest },
}

impl<'a> Caching<'a> {
    pub(super) fn of(cache: Option<&'a Cache>, prepared: &Prepared, context: &mut Context) -> Self {
        let Some(cache) = cache else {
            return Self::Off;
        };
        if let Some(reason) = &prepared.not_cached {
            return Self::Refused(reason.clone());
        }
        // The first key of a process may have to hash the toolkit's libraries.
        let key = || cache.key(&prepared.job);
        match stage(&debug_span!("key"), &mut context.timings.look_up, key) {
            Ok(key) => Self::On { cache, key },
            Err(reason) => Self::Refused(reason),
        }
    }

    /// Tells the trace the reason for a miss.
    pub(super) fn look_up(&self, job: &Job, context: &mut Context) -> Option<Hit> {
        let span = debug_span!("look_up", miss = Empty);
        let look_up = || match self {
            Self::Off => missed(&span, "the cache is turned off"),
            Self::Refused(reason) => missed(&span, reason),
            Self::On { cache, key } => {
                let mut found = cache.look_up(key, job);
                // A request is looked up again just before it is compiled.
                if found.is_err() && context.asked_remote_for != Some(*key) {
                    context.asked_remote_for = Some(*key);
                    match cache.look_up_remote(key, job, &|| context.ticket.check().is_err()) {
                        Err(Miss::NewRequest) => {}
                        remote => found = remote,
                    }
                }
                match found {
                    Ok(hit) => Some(hit),
                    Err(reason) => missed(&span, reason),
                }
            }
        };
        stage(&span, &mut context.timings.look_up, look_up)
    }

    /// Claims the key at once, even if that is [contested](KeyLock::is_contested).
    pub(super) fn claim_now(&self) -> Option<KeyLock<'a>> {
        let Self::On { cache, key } = self else {
            return None;
        };
        Some(cache.lock(key, &|| true))
    }

    /// Waits until nobody else is compiling the request. Returns false if that takes too long.
    pub(super) fn wait_for_others(&self, request: &Request, context: &mut Context) -> bool {
        let Self::On { cache, key } = self else {
            return true;
        };
        let start = Instant::now();
        let timeout = request.common().timeout.unwrap_or(CLAIM_TIMEOUT);
        let give_up = || context.ticket.check().is_err() || start.elapsed() > timeout;
        let wait = || !cache.lock(key, &give_up).is_contested();
        stage(&debug_span!("claim"), &mut context.timings.queue, wait)
    }
}

fn missed(span: &Span, reason: impl Display) -> Option<Hit> {
    span.record("miss", display(reason));
    None
}
