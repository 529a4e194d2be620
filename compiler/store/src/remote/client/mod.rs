//! Talking to a store through `object_store`, on threads of its own, so that the caller needs no async
//! runtime and may be within any.

mod credentials;
mod failures;
mod providers;
mod variables;

use std::hash::{BuildHasher, RandomState};
use std::mem;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use object_store::{ObjectStore, ObjectStoreExt};
use tokio::runtime::{self, Runtime};
use tokio::sync::Mutex;
use tracing::dispatcher::{self, Dispatch};

use super::RemoteCache;
use super::transfer::{Failure, Fetched, MOST_BYTES, Upload};

/// How many uploads run at once.
const LANES: usize = 16;

pub(super) struct Store {
    /// `None` only while it is dropped.
    runtime: Option<Runtime>,
    /// Only the runtime's threads use it, so no panic of a caller can leave it half changed.
    client: AssertUnwindSafe<Arc<Client>>,
}

struct Client {
    objects: Box<dyn ObjectStore>,
    /// Uploads to one index take the same lane, so that none overwrites what another has added.
    lanes: [Mutex<()>; LANES],
    hasher: RandomState,
}

impl Store {
    pub(super) fn open(settings: &RemoteCache) -> Result<Self, Failure> {
        let client = Arc::new(Client {
            objects: providers::open(settings)?,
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
            client: AssertUnwindSafe(client),
        })
    }

    pub(super) fn get(&self, name: String, done: impl FnOnce(Fetched) + Send + 'static) {
        let client = self.client.clone();
        self.spawn(async move { done(client.get(&name).await) });
    }

    pub(super) fn upload(
        &self,
        upload: Upload,
        done: impl FnOnce(Result<(), Failure>) + Send + 'static,
    ) {
        let client = self.client.clone();
        self.spawn(async move { done(client.upload(upload).await) });
    }

    fn spawn(&self, work: impl Future<Output = ()> + Send + 'static) {
        if let Some(runtime) = &self.runtime {
            runtime.spawn(work);
        }
    }
}

impl Client {
    async fn get(&self, name: &str) -> Fetched {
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
        match self.objects.put(&name.into(), bytes.into()).await {
            Ok(_) => Ok(()),
            Err(error) => Err(failures::describe(&error)),
        }
    }

    async fn upload(&self, upload: Upload) -> Result<(), Failure> {
        let lane = self.hasher.hash_one(&upload.index) as usize % LANES;
        let _turn = self.lanes[lane].lock().await;
        if let Some((name, bytes)) = upload.object {
            self.put(&name, bytes).await?;
        }
        let stored = match self.get(&upload.index).await {
            Err(Failure::Refused(_)) => None,
            fetched => fetched?,
        };
        let merged = (upload.merge)(stored.as_deref());
        self.put(&upload.index, merged).await
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        // A plain drop waits for a file system that hangs, and panics within another runtime.
        if let Some(runtime) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}
