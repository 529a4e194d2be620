//! How a store has behaved, and so whether it is worth asking or waiting for.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::TRACE_TARGET;
use super::transfer::{Failure, Fetched, MOST_BYTES};
use crate::lock;

/// How much time may be lost to slow look-ups, in all.
pub(super) const LOOK_UP_TIMEOUT: Duration = Duration::from_secs(3);
/// The same, together with the wait for the last uploads. The manual promises 5 s.
const TOTAL_TIMEOUT: Duration = Duration::from_millis(4500);
/// A quicker answer is the normal price of asking, and does not count as lost time. S3 ordinarily
/// takes 100 to 200 ms.
const SLOW_ANSWER: Duration = Duration::from_millis(300);
/// Lost time is forgotten after this long with no slow answer, so that a server's rare ones do not add up.
const RECOVERY_INTERVAL: Duration = Duration::from_secs(600);
const RETRY_INTERVAL: Duration = Duration::from_secs(30);

#[derive(Default)]
pub(super) struct Health(Mutex<State>);

#[derive(Default)]
struct State {
    lost: Duration,
    /// Threads wait side by side, so each moment up to this one is counted only once.
    counted_until: Option<Instant>,
    /// Set while nothing is being looked up.
    next_probe: Option<Instant>,
    uploads_paused_until: Option<Instant>,
    pending_uploads: usize,
    pending_bytes: usize,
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
    pub(super) fn access_for_look_up(&self) -> Access {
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

    /// Counts a look-up that began at `start`, and tells whether it may go on. Uploads hold nothing up,
    /// so a slow store still gets them.
    pub(super) fn may_wait_for_look_up(&self, start: Instant) -> bool {
        let mut state = lock(&self.0);
        let now = Instant::now();
        if state.next_probe.is_none() && now - start > SLOW_ANSWER {
            state.forget_old_losses();
            let counted_until = state.counted_until.replace(now).unwrap_or(start);
            state.lost += now - counted_until.max(start);
            if state.lost >= LOOK_UP_TIMEOUT {
                state.stop_look_ups(&Failure::TooSlow);
            }
        }
        state.next_probe.is_none()
    }

    /// The wait for a hit was not lost if the compile would have taken longer.
    pub(super) fn note_hit(&self, waited: Duration, compile_time: Duration) {
        if compile_time > waited {
            let mut state = lock(&self.0);
            state.lost = state.lost.saturating_sub(waited);
        }
    }

    pub(super) fn note_failure(&self, failure: &Failure) {
        let mut state = lock(&self.0);
        match failure {
            Failure::Refused(cause) => state.warn(format!("refused a request: {cause}")),
            Failure::Unusable(_) | Failure::TooSlow => state.stop_look_ups(failure),
        }
    }

    pub(super) fn note_probe(&self, fetched: &Fetched, time: Duration) {
        if !matches!(fetched, Ok(_) | Err(Failure::Refused(_))) {
            return;
        }
        let mut state = lock(&self.0);
        state.forget_old_losses();
        if time <= SLOW_ANSWER {
            state.lost = Duration::ZERO;
        }
        if state.lost < LOOK_UP_TIMEOUT {
            state.next_probe = None;
        }
    }

    /// `None` if the upload is to be left out.
    pub(super) fn begin_upload(self: &Arc<Self>, bytes: usize) -> Option<PendingUpload> {
        let mut state = lock(&self.0);
        if state
            .uploads_paused_until
            .is_some_and(|end| Instant::now() < end)
        {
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
        Some(PendingUpload {
            health: self.clone(),
            bytes,
        })
    }

    /// Whether a wait for the uploads, which began at `start`, is to go on.
    pub(super) fn should_wait_for_uploads(&self, start: Instant) -> bool {
        let mut state = lock(&self.0);
        if state.pending_uploads == 0 {
            return false;
        }
        state.forget_old_losses();
        if state.lost + start.elapsed() < TOTAL_TIMEOUT {
            return true;
        }
        state.lost = TOTAL_TIMEOUT;
        state.counted_until = Some(Instant::now());
        state.warn(format!("did not get every result: {}", Failure::TooSlow));
        false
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
    fn forget_old_losses(&mut self) {
        if self
            .counted_until
            .is_some_and(|last| last.elapsed() > RECOVERY_INTERVAL)
        {
            self.lost = Duration::ZERO;
        }
    }

    fn stop_look_ups(&mut self, failure: &Failure) {
        self.next_probe = Some(Instant::now() + RETRY_INTERVAL);
        self.warn(format!("is not being used: {failure}"));
    }

    fn warn(&mut self, problem: String) {
        tracing::debug!(target: TRACE_TARGET, "the remote cache {problem}");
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
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    fn ago(time: Duration) -> Instant {
        Instant::now() - time
    }

    #[test]
    fn waits_side_by_side_are_counted_once() {
        let health = Health::default();
        let start = ago(SECOND);
        for _ in 0..16 {
            assert!(health.may_wait_for_look_up(start));
        }
    }

    #[test]
    fn only_a_hit_that_saves_time_makes_up_for_its_wait() {
        for (compile_time, is_made_up) in [(SECOND * 10, true), (SECOND / 10, false)] {
            let health = Health::default();
            health.may_wait_for_look_up(ago(SECOND));
            health.note_hit(SECOND, compile_time);
            assert_eq!(lock(&health.0).lost < SECOND, is_made_up);
        }
    }

    #[test]
    fn look_ups_and_the_last_uploads_share_one_limit() {
        let health = Arc::new(Health::default());
        let _pending = health.begin_upload(0).unwrap();
        assert!(health.should_wait_for_uploads(ago(SECOND * 2)));
        health.may_wait_for_look_up(ago(LOOK_UP_TIMEOUT));
        assert!(!health.should_wait_for_uploads(ago(SECOND * 2)));
        assert!(!health.should_wait_for_uploads(Instant::now()));
    }

    #[test]
    fn a_store_that_was_too_slow_is_used_again_once_a_probe_is_quick() {
        let health = Health::default();
        assert!(!health.may_wait_for_look_up(ago(LOOK_UP_TIMEOUT)));
        assert!(matches!(health.access_for_look_up(), Access::Closed));
        lock(&health.0).next_probe = Some(Instant::now());
        assert!(matches!(health.access_for_look_up(), Access::DueForProbe));

        health.note_probe(&Ok(None), SLOW_ANSWER * 2);
        assert!(matches!(health.access_for_look_up(), Access::Closed));
        health.note_probe(&Ok(None), SLOW_ANSWER / 2);
        assert!(matches!(health.access_for_look_up(), Access::Open));
    }
}
