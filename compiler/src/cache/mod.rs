//! Results by key: in memory, on disk and in a remote store. No failure here is an error: it only
//! costs a compile.
//!
//! A request's [`key`] leads to a [`Manifest`] of the footprints that it has had. The first footprint
//! that still holds leads to an [`Entry`]. A result with an empty footprint needs no manifest, and is
//! stored under the request's key itself.

pub(crate) mod bundle;
mod claim;
mod disk;
mod entry;
mod key;
mod memory;
mod miss;
mod sharing;
mod slot;
mod sources;
mod usage;
pub(crate) mod variables;
mod variants;

use std::io;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

pub(crate) use self::claim::Claim;
use self::claim::Claims;
pub(crate) use self::disk::Disk;
use self::disk::Kind;
#[cfg(any(test, fuzzing))]
pub(crate) use self::disk::MAGIC;
pub(crate) use self::entry::{Entry, Hit, Manifest};
use self::key::Environment;
use self::memory::{Memory, Stored};
pub(crate) use self::miss::Miss;
#[cfg(any(test, fuzzing))]
pub(crate) use self::sharing::SharedEntry;
pub use self::usage::CacheUsage;
#[cfg(any(test, fuzzing))]
pub(crate) use self::variants::ProgramsByVariant;
use crate::backends::{Job, Task};
use crate::includes::footprint::Footprint;
use crate::includes::record::Trace;
use crate::model::artifact::Artifact;
use crate::model::not_cached::NotCached;
use crate::remote::Remote;
use crate::toolkit::file_index::FileIndex;
use crate::util::hash::{Digest, digest_of};
use crate::util::lock;
use crate::util::per_process::PerProcess;

#[derive(Debug)]
pub(crate) struct Cache {
    pub(crate) disk: Option<Disk>,
    pub(crate) remote: Option<Remote>,
    memory: Mutex<Memory>,
    claims: PerProcess<Claims>,
    environment: Environment,
    toolkit_index: OnceLock<FileIndex>,
    /// OpenCL reads none of a toolkit's files.
    empty_index: FileIndex,
}

impl Cache {
    pub(crate) fn new(disk: Option<Disk>, remote: Option<Remote>) -> Self {
        Self {
            disk,
            remote,
            memory: Mutex::new(Memory::new()),
            claims: PerProcess::new(),
            environment: Environment::read(),
            toolkit_index: OnceLock::new(),
            empty_index: FileIndex::default(),
        }
    }

    pub(crate) fn key(&self, job: &Job) -> Result<Digest, NotCached> {
        key::of(job, &self.environment, self.index(job))
    }

    /// Asks memory and the disk.
    pub(crate) fn look_up(&self, key: &Digest, job: &Job) -> Result<Hit, Miss> {
        let found = self.look_up_in_each_tier(key, job);
        self.save_index(job);
        found
    }

    /// Waits until no other thread or process is compiling `key`, or until `give_up`.
    pub(crate) fn claim(&self, key: &Digest, give_up: &dyn Fn() -> bool) -> Claim<'_> {
        self.claims.get().claim(key, self.disk.as_ref(), give_up)
    }

    /// Stores what `job` gave, unless something that it depends on has changed meanwhile.
    pub(crate) fn store(
        &self,
        claim: Claim<'_>,
        job: &Job,
        artifact: &Arc<Artifact>,
        trace: &Trace,
        compile_time: Duration,
    ) -> Result<(), NotCached> {
        let roots = job.task.roots();
        let mut footprint = trace.footprint.clone();
        if job.task.unit().is_none() {
            footprint.ties = entry::ties_to_names(artifact, roots);
        }
        // This fails if a library has been replaced.
        self.key(job)?;
        let changed = footprint.first_change(roots, self.index(job));
        self.save_index(job);
        if let Some(location) = changed {
            let file = roots.spelling(location);
            return Err(NotCached::FileChanged { file });
        }

        let entry = Arc::new(Entry {
            artifact: artifact.clone(),
            findings: trace.findings.clone(),
            prefixes: roots.prefixes(),
        });
        self.upload(&claim.key, &entry, &footprint, compile_time);
        self.keep(claim, &entry, footprint)
    }

    /// Puts `entry` in memory and on disk.
    fn keep(
        &self,
        claim: Claim<'_>,
        entry: &Arc<Entry>,
        footprint: Footprint,
    ) -> Result<(), NotCached> {
        let key = claim.key;
        let written = if footprint.is_empty() {
            lock(&self.memory).insert(&key, entry.clone());
            claim.fill(Kind::Result, entry)
        } else {
            let result_key = digest_of(&(key, &footprint));
            let earlier = self
                .on_disk::<Manifest>(&key)
                .or_else(|| self.in_memory(&key));
            let manifest = Arc::new(
                earlier
                    .unwrap_or_default()
                    .with_first(footprint, result_key),
            );
            lock(&self.memory).insert(&result_key, entry.clone());
            lock(&self.memory).insert(&key, manifest.clone());
            self.write(Kind::Result, &result_key, entry)
                .and_then(|()| claim.fill(Kind::Manifest, &manifest))
        };
        match (written, &self.disk) {
            (Err(cause), Some(disk)) => Err(NotCached::DiskFailed {
                folder: disk.root.display().to_string(),
                cause: cause.to_string(),
            }),
            _ => Ok(()),
        }
    }

    pub(crate) fn forget_memory(&self) {
        *lock(&self.memory) = Memory::new();
    }

    fn look_up_in_each_tier(&self, key: &Digest, job: &Job) -> Result<Hit, Miss> {
        let in_memory = match self.look_up_with(key, job, Self::in_memory, Self::in_memory) {
            Ok(hit) => return Ok(hit),
            Err(miss) => miss,
        };
        match self.look_up_with(key, job, Self::on_disk, Self::on_disk) {
            Err(Miss::NewRequest) => Err(in_memory),
            on_disk => on_disk,
        }
    }

    /// Looks in one tier, through its ways to get an entry and a manifest.
    fn look_up_with(
        &self,
        key: &Digest,
        job: &Job,
        get_entry: fn(&Self, &Digest) -> Option<Arc<Entry>>,
        get_manifest: fn(&Self, &Digest) -> Option<Arc<Manifest>>,
    ) -> Result<Hit, Miss> {
        if let Some(entry) = get_entry(self, key) {
            return Ok(entry.to_hit(Arc::default(), &job.task));
        }
        let manifest = get_manifest(self, key).ok_or(Miss::NewRequest)?;
        let (entry, footprint) =
            self.first_that_holds(&manifest, job, |key| get_entry(self, key))?;
        Ok(entry.to_hit(footprint, &job.task))
    }

    /// The first of the manifest's results whose footprint holds. A miss tells of the newest footprint.
    fn first_that_holds(
        &self,
        manifest: &Manifest,
        job: &Job,
        get_entry: impl Fn(&Digest) -> Option<Arc<Entry>>,
    ) -> Result<(Arc<Entry>, Arc<Footprint>), Miss> {
        let roots = job.task.roots();
        let mut first_miss = None;
        for candidate in &manifest.candidates {
            let footprint = &candidate.footprint;
            let miss = if !footprint.has_same_paths(roots) {
                Miss::OtherPaths
            } else if let Some(location) = footprint.first_change(roots, self.index(job)) {
                let file = match roots.get(location.root) {
                    Some(_) => roots.spelling(location),
                    None => location.path.clone(),
                };
                Miss::FileChanged { file }
            } else if let Some(entry) = get_entry(&candidate.result_key) {
                return Ok((entry, footprint.clone()));
            } else {
                Miss::Evicted
            };
            first_miss.get_or_insert(miss);
        }
        Err(first_miss.unwrap_or(Miss::NewRequest))
    }

    fn in_memory<T: Stored>(&self, key: &Digest) -> Option<Arc<T>> {
        let found = lock(&self.memory).get::<T>(key)?;
        // Eviction on disk has to hear of uses that never get there.
        if found.should_touch
            && let Some(disk) = &self.disk
        {
            disk.touch(T::KIND, key);
        }
        Some(found.value)
    }

    fn on_disk<T: Stored>(&self, key: &Digest) -> Option<Arc<T>> {
        let value: Arc<T> = self.disk.as_ref()?.load(T::KIND, key)?;
        lock(&self.memory).insert(key, value.clone());
        Some(value)
    }

    fn write(&self, kind: Kind, key: &Digest, value: &impl serde::Serialize) -> io::Result<()> {
        match &self.disk {
            Some(disk) => disk.reserve(key, &|| true)?.fill(kind, value),
            None => Ok(()),
        }
    }

    fn index(&self, job: &Job) -> &FileIndex {
        if let Task::OpenCl(_) = job.task {
            return &self.empty_index;
        }
        self.toolkit_index.get_or_init(|| {
            let saved = self
                .disk
                .as_ref()
                .and_then(|disk| disk.load(Kind::Toolkit, &index_key(job)));
            FileIndex::restored(saved.unwrap_or_default())
        })
    }

    /// Without the saved index, the next process only has to hash the toolkit's files again.
    fn save_index(&self, job: &Job) {
        if let Some(files) = self.index(job).take_unsaved() {
            let _ = self.write(Kind::Toolkit, &index_key(job), &files);
        }
    }
}

/// The index is this machine's own, so its key may hold the toolkit's paths.
fn index_key(job: &Job) -> Digest {
    digest_of(&("toolkit", &job.libraries))
}
