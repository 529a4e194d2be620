//! The cache that machines share: named objects in a store, which may be slow, down or wrong.
//!
//! No failure here is an error. [`health`] limits what a bad store can cost, and [`object`] keeps a
//! damaged or forged object from being used.

#[cfg_attr(not(feature = "remote"), path = "no_client.rs")]
mod client;
mod health;
pub mod object;
mod settings;
mod transfer;

use std::fmt;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use serde::Serialize;
use serde::de::DeserializeOwned;

use self::client::Store;
use self::health::{Access, Health, LOOK_UP_TIMEOUT};
use self::object::{Authenticator, ObjectName};
pub use self::settings::RemoteCache;
use self::transfer::{Failure, Fetched, Upload};
use crate::per_process::PerProcess;

/// Users filter their traces by the name of the crate that they depend on.
const TRACE_TARGET: &str = "rtc_compiler::remote";
const POLL_INTERVAL: Duration = Duration::from_millis(10);
/// An object that nobody writes. A store that says that it has none is in order.
const PROBE: &str = "rtc-v2/probe";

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
    connection: PerProcess<Connection>,
}

#[derive(Default)]
struct Connection {
    store: OnceLock<Result<Store, Failure>>,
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
            connection: PerProcess::new(),
        }))
    }

    /// `None` if there is no such object, it is not sound, or the store does not answer in time.
    pub fn get<T: DeserializeOwned>(
        &self,
        name: &ObjectName,
        give_up: &dyn Fn() -> bool,
    ) -> Option<T> {
        let health = self.health();
        let store = self.store_for_look_up()?;
        let start = Instant::now();
        let answer = start_get(store, name.to_string());
        let fetched = loop {
            match answer.recv_timeout(POLL_INTERVAL) {
                Ok(fetched) => break fetched,
                Err(RecvTimeoutError::Timeout)
                    if health.may_wait_for_look_up(start) && !give_up() => {}
                Err(RecvTimeoutError::Timeout) => return None,
                Err(RecvTimeoutError::Disconnected) => break Err(client_failed()),
            }
        };
        let bytes = match fetched {
            Ok(bytes) => bytes?,
            Err(failure) => {
                health.note_failure(&failure);
                return None;
            }
        };
        let value = self.authenticator.decode(name, &bytes);
        if value.is_none() {
            health.warn(
                "has an entry that is damaged or was written with another secret, which was ignored",
            );
        }
        value
    }

    /// Tells how long a hit was waited for, and how long its compile had taken.
    pub fn note_hit(&self, waited: Duration, compile_time: Duration) {
        self.health().note_hit(waited, compile_time);
    }

    /// Writes `value` and then [updates](Self::update) `index`, which thus never leads to an object that
    /// is not there yet.
    pub fn put_and_update<Index: Serialize + DeserializeOwned>(
        &self,
        name: ObjectName,
        value: &impl Serialize,
        index: ObjectName,
        merge: impl FnOnce(Option<Index>) -> Index + Send + 'static,
    ) {
        let object = (name.to_string(), self.authenticator.encode(&name, value));
        self.upload(Some(object), index, merge);
    }

    /// Replaces the object `index` with what `merge` makes of it, in the background. If two machines do
    /// so at once, what one of them adds is lost, which costs a compile.
    pub fn update<Index: Serialize + DeserializeOwned>(
        &self,
        index: ObjectName,
        merge: impl FnOnce(Option<Index>) -> Index + Send + 'static,
    ) {
        self.upload(None, index, merge);
    }

    fn upload<Index: Serialize + DeserializeOwned>(
        &self,
        object: Option<(String, Vec<u8>)>,
        index: ObjectName,
        merge: impl FnOnce(Option<Index>) -> Index + Send + 'static,
    ) {
        if self.settings.read_only {
            return;
        }
        let Ok(store) = self.store() else {
            return;
        };
        let authenticator = self.authenticator;
        let upload = Upload {
            object,
            index: index.to_string(),
            merge: Box::new(move |stored| {
                let earlier = stored.and_then(|bytes| authenticator.decode(&index, bytes));
                authenticator.encode(&index, &merge(earlier))
            }),
        };
        let bytes = upload.object.as_ref().map_or(0, |(_, bytes)| bytes.len());
        if let Some(pending) = self.health().begin_upload(bytes) {
            store.upload(upload, move |result| pending.finish(result));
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
        let problem = match self.store() {
            Ok(store) => match start_get(store, PROBE.to_owned()).recv_timeout(LOOK_UP_TIMEOUT) {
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

    /// The store, unless it has failed. Then it is now and again probed in the background.
    fn store_for_look_up(&self) -> Option<&Store> {
        let health = self.health();
        let store = match self.store() {
            Ok(store) => store,
            Err(failure) => {
                health.note_failure(failure);
                return None;
            }
        };
        match health.access_for_look_up() {
            Access::Open => return Some(store),
            Access::Closed => {}
            Access::DueForProbe => {
                let health = health.clone();
                let start = Instant::now();
                store.get(PROBE.to_owned(), move |fetched| {
                    health.note_probe(&fetched, start.elapsed())
                });
            }
        }
        None
    }

    fn store(&self) -> &Result<Store, Failure> {
        let connection = self.connection.get();
        connection.store.get_or_init(|| Store::open(&self.settings))
    }

    fn health(&self) -> &Arc<Health> {
        &self.connection.get().health
    }
}

fn start_get(store: &Store, name: String) -> Receiver<Fetched> {
    let (sender, receiver) = mpsc::channel();
    // The receiver may have stopped waiting.
    store.get(name, move |fetched| _ = sender.send(fetched));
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
