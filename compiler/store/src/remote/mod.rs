//! The cache that machines share: named objects in a store, which may be slow, down or wrong.
//!
//! No failure here is an error. `health` limits what a bad store can cost, and [`object`] keeps a
//! damaged or forged object from being used.

#[cfg_attr(not(feature = "remote"), path = "no_client.rs")]
mod client;
mod connection;
mod health;
pub mod object;
mod settings;
mod transfer;

use std::fmt;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use self::client::Client;
pub use self::connection::Connection;
use self::health::{Access, Health, LOOK_UP_TIMEOUT};
use self::object::{Authenticator, ObjectName};
pub use self::settings::RemoteCache;
use self::transfer::{Failure, Fetched, Write};
use crate::per_process::PerProcess;

/// Users filter their traces by the name of the crate that they depend on.
const TRACE_TARGET: &str = "rtc_compiler::remote";
const POLL_INTERVAL: Duration = Duration::from_millis(10);
/// An object that nobody writes. A store that says that it has none is in order.
const PROBE: &str = "rtc-v3/probe";

/// What a [`RemoteCache`] is, and whether it answers.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RemoteCacheStatus {
    /// Its URL, without any credentials.
    pub url: String,
    /// Whether nothing is uploaded.
    pub read_only: bool,
    /// Whether entries are checked with a shared secret.
    pub authenticated: bool,
    /// Why it does not answer a request to read, if it does not.
    pub problem: Option<String>,
}

/// Dropping it waits for the uploads.
pub struct Remote {
    settings: RemoteCache,
    authenticator: Authenticator,
    /// A forked child has none of the threads behind its parent's.
    state: PerProcess<State>,
}

#[derive(Default)]
struct State {
    client: OnceLock<Result<Client, Failure>>,
    health: Arc<Health>,
}

impl Remote {
    /// The store that the settings `in_code` or the environment name. The error tells what is malformed.
    pub fn configured(in_code: Option<RemoteCache>) -> Result<Option<Self>, String> {
        let Some(settings) = RemoteCache::resolve(in_code)? else {
            return Ok(None);
        };
        Ok(Some(Self {
            authenticator: Authenticator::new(settings.secret.as_deref()),
            settings,
            state: PerProcess::new(),
        }))
    }

    /// `None` if there is no such object, or the store does not answer in time.
    fn fetch(&self, name: &ObjectName, give_up: &dyn Fn() -> bool) -> Option<Vec<u8>> {
        let health = self.health();
        let client = self.client_for_look_up()?;
        let start = Instant::now();
        let answer = start_get(client, name.to_string());
        let failure = loop {
            match answer.recv_timeout(POLL_INTERVAL) {
                Ok(Ok(bytes)) => return bytes,
                Ok(Err(failure)) => break failure,
                Err(RecvTimeoutError::Timeout)
                    if health.may_wait_for_look_up(start) && !give_up() => {}
                Err(RecvTimeoutError::Timeout) => return None,
                Err(RecvTimeoutError::Disconnected) => break client_failed(),
            }
        };
        health.note_failure(&failure);
        None
    }

    /// Makes the `writes` in the background, in their order, and stops at the first that fails.
    fn send(&self, writes: Vec<Write>) {
        if !self.settings.read_only
            && !writes.is_empty()
            && let Ok(client) = self.client()
            && let Some(pending) = self
                .health()
                .begin_upload(writes.iter().map(Write::size).sum())
        {
            client.upload(writes, move |result| pending.finish(result));
        }
    }

    /// Waits for the uploads, for what is left of the time that a slow store may cost.
    pub fn finish_uploads(&self) {
        let health = self.health();
        let start = Instant::now();
        while health.should_wait_for_uploads(start) {
            thread::sleep(Duration::from_millis(1));
        }
    }

    /// The one warning, if there is cause for it and it has not been taken.
    pub fn take_warning(&self) -> Option<String> {
        let problem = self.health().take_warning()?;
        let message = format!("the remote cache {} {problem}", self.settings.shown_url());
        tracing::warn!(target: TRACE_TARGET, "{message}");
        Some(message)
    }

    /// Asks the store whether it answers.
    pub fn status(&self) -> RemoteCacheStatus {
        let problem = match self.client() {
            Ok(client) => match start_get(client, PROBE.to_owned()).recv_timeout(LOOK_UP_TIMEOUT) {
                Ok(fetched) => fetched.err(),
                Err(RecvTimeoutError::Timeout) => Some(Failure::TooSlow),
                Err(RecvTimeoutError::Disconnected) => Some(client_failed()),
            },
            Err(failure) => Some(failure.clone()),
        };
        RemoteCacheStatus {
            url: self.settings.shown_url(),
            read_only: self.settings.read_only,
            authenticated: self.settings.secret.is_some(),
            problem: problem.map(|failure| failure.to_string()),
        }
    }

    /// The client, unless the store has failed. Then it is now and again probed in the background.
    fn client_for_look_up(&self) -> Option<&Client> {
        let health = self.health();
        let client = match self.client() {
            Ok(client) => client,
            Err(failure) => {
                health.note_failure(failure);
                return None;
            }
        };
        match health.access_for_look_up() {
            Access::Open => return Some(client),
            Access::Closed => {}
            Access::DueForProbe => {
                let health = health.clone();
                let start = Instant::now();
                client.get(PROBE.to_owned(), move |fetched| {
                    health.note_probe(&fetched, start.elapsed())
                });
            }
        }
        None
    }

    fn client(&self) -> &Result<Client, Failure> {
        let state = self.state.get();
        state.client.get_or_init(|| Client::open(&self.settings))
    }

    fn health(&self) -> &Arc<Health> {
        &self.state.get().health
    }
}

fn start_get(client: &Client, name: String) -> Receiver<Fetched> {
    let (sender, receiver) = mpsc::channel();
    // The receiver may have stopped waiting.
    client.get(name, move |fetched| _ = sender.send(fetched));
    receiver
}

/// The task that was to answer has panicked.
fn client_failed() -> Failure {
    Failure::Unusable("its client failed. Check its URL and its provider's variables".to_owned())
}

impl Drop for Remote {
    fn drop(&mut self) {
        self.finish_uploads();
        // Only the trace is left to hear of it.
        self.take_warning();
    }
}

impl fmt::Debug for Remote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.settings.fmt(f)
    }
}
