//! Talking to a store through `object_store`, on threads of its own, so that the caller needs no async
//! runtime and may be within any.

mod credentials;
mod failures;
mod providers;
mod trust;
mod variables;

use std::hash::{BuildHasher, RandomState};
use std::mem;
use std::panic::AssertUnwindSafe;
use std::path::PathBuf;
use std::sync::Arc;

use object_store::{ObjectStore, ObjectStoreExt};
use tokio::runtime::{self, Runtime};
use tokio::sync::Mutex;
use tokio::task;
use tracing::dispatcher::{self, Dispatch};
use url::Url;

use super::transfer::{Failure, Fetched, MOST_BYTES, Write};
use super::{RemoteCache, client_failed};

/// How many uploads run at once.
const LANES: usize = 16;

pub(super) struct Client {
    /// `None` only while it is dropped.
    runtime: Option<Runtime>,
    /// Only the runtime's threads use it, so no panic of a caller can leave it half changed.
    transport: AssertUnwindSafe<Arc<Transport>>,
}

struct Transport {
    objects: Box<dyn ObjectStore>,
    /// The store's folder, if only its permissions keep forged entries out.
    unauthenticated_folder: Option<PathBuf>,
    /// Updates of one object take the same lane, so that none overwrites what another has added.
    lanes: [Mutex<()>; LANES],
    hasher: RandomState,
}

impl Client {
    pub(super) fn open(settings: &RemoteCache) -> Result<Self, Failure> {
        let transport = Arc::new(Transport {
            objects: providers::open(settings)?,
            unauthenticated_folder: unauthenticated_folder(settings),
            lanes: Default::default(),
            hasher: RandomState::new(),
        });
        let runtime = runtime::Builder::new_multi_thread()
            .worker_threads(1)
            .thread_name("rtc-remote")
            // `object_store` traces servers' answers, and these quote credentials.
            .on_thread_start(|| mem::forget(dispatcher::set_default(&Dispatch::none())))
            .enable_all()
            .build()
            .map_err(|cause| Failure::Unusable(format!("its thread cannot start: {cause}")))?;
        Ok(Self {
            runtime: Some(runtime),
            transport: AssertUnwindSafe(transport),
        })
    }

    pub(super) fn get(&self, name: String, done: impl FnOnce(Fetched) + Send + 'static) {
        let transport = self.transport.clone();
        self.spawn(async move { done(transport.get(&name).await) });
    }

    pub(super) fn upload(
        &self,
        writes: Vec<Write>,
        done: impl FnOnce(Result<(), Failure>) + Send + 'static,
    ) {
        let transport = self.transport.clone();
        self.spawn(async move { done(transport.upload(writes).await) });
    }

    fn spawn(&self, work: impl Future<Output = ()> + Send + 'static) {
        if let Some(runtime) = &self.runtime {
            runtime.spawn(work);
        }
    }
}

impl Transport {
    async fn get(&self, name: &str) -> Fetched {
        self.check_folder(name).await?;
        let object = match self.objects.get(&name.into()).await {
            Ok(object) => object,
            Err(error) if failures::is_absent_object(&error) => return Ok(None),
            Err(error) => return Err(failures::describe(&error)),
        };
        if object.meta.size > MOST_BYTES as u64 {
            return Err(Failure::Refused(
                "an object is too large to be an entry".to_owned(),
            ));
        }
        match object.bytes().await {
            Ok(bytes) => Ok(Some(bytes.into())),
            Err(error) => Err(failures::describe(&error)),
        }
    }

    async fn put(&self, name: &str, bytes: Vec<u8>) -> Result<(), Failure> {
        self.check_folder(name).await?;
        match self.objects.put(&name.into(), bytes.into()).await {
            Ok(_) => Ok(()),
            Err(error) => Err(failures::describe(&error)),
        }
    }

    async fn upload(&self, writes: Vec<Write>) -> Result<(), Failure> {
        let Some(Write::Put { name, .. } | Write::Update { name, .. }) = writes.last() else {
            return Ok(());
        };
        let lane = self.hasher.hash_one(name) as usize % LANES;
        let _lane = self.lanes[lane].lock().await;
        for write in writes {
            match write {
                Write::Put { name, bytes } => self.put(&name, bytes).await?,
                Write::Update { name, change } => {
                    let stored = match self.get(&name).await {
                        Err(Failure::Refused(_)) => None,
                        fetched => fetched?,
                    };
                    self.put(&name, change(&stored.unwrap_or_default())).await?;
                }
            }
        }
        Ok(())
    }

    /// This is part of each request, because a shared file system may hang.
    async fn check_folder(&self, name: &str) -> Result<(), Failure> {
        let Some(folder) = self.unauthenticated_folder.clone() else {
            return Ok(());
        };
        let name = name.to_owned();
        let checked = task::spawn_blocking(move || trust::check_folder(&folder, &name));
        checked.await.unwrap_or_else(|_| Err(client_failed()))
    }
}

fn unauthenticated_folder(settings: &RemoteCache) -> Option<PathBuf> {
    let url = Url::parse(&settings.url).ok()?;
    if url.scheme() != "file" || settings.secret.is_some() {
        return None;
    }
    url.to_file_path().ok()
}

impl Drop for Client {
    fn drop(&mut self) {
        // A plain drop waits for a file system that hangs, and panics within another runtime.
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}
