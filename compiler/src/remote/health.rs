//! How a store has behaved, and so whether it is worth asking or waiting for.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::transfer::{Failure, Fetched, MOST_BYTES};
use crate::util::lock;

/// How long slow answers may be waited for, in all. The manual promises 5 s.
pub(super) const PATIENCE: Duration = Duration::from_secs(4);
/// A quicker answer is the normal price of asking, and uses up no patience.
const SLOW_ANSWER: Duration = Duration::from_millis(250);
/// Patience is restored after this long with no slow answer, so that a server's rare ones do not add up.
const RECOVERY: Duration = Duration::from_secs(600);
const RETRY_INTERVAL: Duration = Duration::from_secs(30);

#[derive(Default)]
pub(super) struct Health(Mutex<State>);

#[derive(Default)]
struct State {
    waited: Duration,
    /// Threads wait side by side, so each moment up to this one is counted only once.
    counted_until: Option<Instant>,
    /// Set while the store is not being used.
    next_probe: Option<Instant>,
    uploads_paused_until: Option<Instant>,
    pending_uploads: usize,
    pending_bytes: usize,
    upload_progress: Option<Instant>,
    warning: Warning,
}

#[derive(Default)]
enum Warning {
    #[default]
    NoCause,
    Due(String),
    Given,
}

pub(super) enum Access {
    Open,
    Closed,
    DueForProbe,
}

/// An upload counts as pending until this is dropped.
pub(super) struct PendingUpload {
    health: Arc<Health>,
    bytes: usize,
}

impl Health {
    pub(super) fn access(&self) -> Access {
        let mut state = lock(&self.0);
        let now = Instant::now();
        match state.next_probe {
            None => Access::Open,
            Some(due) if now < due => Access::Closed,
            Some(_) => {
                state.next_probe = Some(now + RETRY_INTERVAL);
                Access::DueForProbe
            }
        }
    }

    /// Counts a wait that began at `start`, and tells whether it may go on.
    pub(super) fn may_wait(&self, start: Instant) -> bool {
        let mut state = lock(&self.0);
        let now = Instant::now();
        if state.next_probe.is_none() && now - start > SLOW_ANSWER {
            let counted_until = state.counted_until.replace(now).unwrap_or(start);
            if now - counted_until > RECOVERY {
                state.waited = Duration::ZERO;
            }
            state.waited += now - counted_until.max(start);
            if state.waited >= PATIENCE {
                state.close(&Failure::TooSlow);
            }
        }
        state.next_probe.is_none()
    }

    pub(super) fn note_failure(&self, failure: &Failure) {
        let mut state = lock(&self.0);
        match failure {
            Failure::Refused(cause) => state.warn(format!("refused a request: {cause}")),
            Failure::Unusable(_) | Failure::TooSlow => state.close(failure),
        }
    }

    pub(super) fn note_probe(&self, fetched: &Fetched, time: Duration) {
        if time <= SLOW_ANSWER && matches!(fetched, Ok(_) | Err(Failure::Refused(_))) {
            let mut state = lock(&self.0);
            state.next_probe = None;
            state.waited = Duration::ZERO;
        }
    }

    /// `None` if the upload is to be left out.
    pub(super) fn begin_upload(self: &Arc<Self>, bytes: usize) -> Option<PendingUpload> {
        let mut state = lock(&self.0);
        let now = Instant::now();
        if state.uploads_paused_until.is_some_and(|end| now < end) {
            return None;
        }
        if state.pending_bytes + bytes > MOST_BYTES {
            let mebibytes = MOST_BYTES >> 20;
            state.warn(format!(
                "was not sent a result, since at most {mebibytes} MiB may wait for upload"
            ));
            return None;
        }
        state.pending_uploads += 1;
        state.pending_bytes += bytes;
        state.upload_progress.get_or_insert(now);
        Some(PendingUpload {
            health: self.clone(),
            bytes,
        })
    }

    /// `None` if no upload is pending.
    pub(super) fn last_progress_of_uploads(&self) -> Option<Instant> {
        let state = lock(&self.0);
        state.upload_progress.filter(|_| state.pending_uploads > 0)
    }

    /// `problem` continues a sentence whose subject is the store.
    pub(super) fn warn(&self, problem: &str) {
        lock(&self.0).warn(problem.to_owned());
    }

    pub(super) fn take_warning(&self) -> Option<String> {
        let mut state = lock(&self.0);
        let Warning::Due(problem) = &state.warning else {
            return None;
        };
        let problem = problem.clone();
        state.warning = Warning::Given;
        Some(problem)
    }
}

impl State {
    fn close(&mut self, failure: &Failure) {
        self.next_probe = Some(Instant::now() + RETRY_INTERVAL);
        self.warn(format!("is not being used: {failure}"));
    }

    fn warn(&mut self, problem: String) {
        tracing::debug!("the remote cache {problem}");
        if let Warning::NoCause = self.warning {
            self.warning = Warning::Due(problem);
        }
    }
}

impl PendingUpload {
    /// A store that refuses uploads may still be read.
    pub(super) fn finish(self, result: Result<(), Failure>) {
        if let Err(failure) = result {
            let mut state = lock(&self.health.0);
            state.uploads_paused_until = Some(Instant::now() + RETRY_INTERVAL);
            state.warn(format!("did not take an upload: {failure}"));
        }
    }
}

impl Drop for PendingUpload {
    fn drop(&mut self) {
        let mut state = lock(&self.health.0);
        state.pending_uploads -= 1;
        state.pending_bytes -= self.bytes;
        state.upload_progress = Some(Instant::now());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ago(time: Duration) -> Instant {
        Instant::now() - time
    }

    #[test]
    fn waits_side_by_side_are_counted_once() {
        let health = Health::default();
        let start = ago(PATIENCE / 2);
        for _ in 0..16 {
            assert!(health.may_wait(start));
        }
    }

    #[test]
    fn a_store_that_was_too_slow_is_used_again_once_a_probe_is_quick() {
        let health = Health::default();
        assert!(!health.may_wait(ago(PATIENCE)));
        assert!(matches!(health.access(), Access::Closed));
        lock(&health.0).next_probe = Some(Instant::now());
        assert!(matches!(health.access(), Access::DueForProbe));

        health.note_probe(&Ok(None), SLOW_ANSWER * 2);
        assert!(matches!(health.access(), Access::Closed));
        health.note_probe(&Ok(None), SLOW_ANSWER / 2);
        assert!(matches!(health.access(), Access::Open));
        assert!(health.may_wait(ago(PATIENCE / 2)));
    }
}
