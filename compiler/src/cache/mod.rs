//! Results by key: in memory, on disk and in a remote store. No failure here is an error: it only
//! costs a compile.
//!
//! A request's [`key`] leads to its [`Candidates`]: the manifests that it has had. The first manifest
//! that still holds leads to an [`Entry`]. A result with an empty manifest is stored under the request's
//! key itself. In the remote store it has candidates all the same, so that a miss takes one request.

pub(crate) mod bundle;
mod entry;
mod key;
mod miss;
mod sources;
mod values;
mod variants;

use std::io;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use rtc_store::remote::Remote;
pub(crate) use rtc_store::{Disk, KeyLock};
use rtc_store::{KeyLocks, Memory, Store};

pub(crate) use self::entry::{Candidates, Entry, Hit};
pub(crate) use self::key::KeyBase;
pub(crate) use self::miss::Miss;
#[cfg(any(test, fuzzing))]
pub(crate) use self::values::ProgramsByVariant;
use self::variants::Groups;
use crate::backends::identity::Identity;
use crate::backends::variables::Environment;
use crate::backends::{HeaderFolder, Job, Prepared};
use crate::formats::log;
use crate::includes::manifest::Manifest;
use crate::includes::tracker::Tracked;
use crate::model::artifact::Artifact;
use crate::model::not_cached::NotCached;
use crate::toolkit::carried;
use crate::toolkit::file_index::FileIndex;
use crate::util::hash::{Digest, digest_of};
use crate::util::per_process::PerProcess;
use crate::{Diagnostic, Error, Severity};

#[derive(Debug)]
pub(crate) struct Cache {
    memory: Memory,
    pub(crate) disk: Option<Disk>,
    pub(crate) remote: Option<Remote>,
    locks: PerProcess<KeyLocks>,
    groups: PerProcess<Groups>,
    environment: Environment,
    toolkit_index: OnceLock<FileIndex>,
    /// For the jobs that read none of a toolkit's files.
    empty_index: FileIndex,
}

/// A result, and the manifest under which it stands.
#[derive(Clone)]
struct Found {
    entry: Arc<Entry>,
    manifest: Arc<Manifest>,
    /// Where the entry is kept if it is a candidate.
    result_key: Digest,
}

impl Cache {
    pub(crate) fn new(disk: Option<Disk>, remote: Option<Remote>) -> Self {
        Self {
            memory: Memory::new(disk.clone()),
            disk,
            remote,
            locks: PerProcess::new(),
            groups: PerProcess::new(),
            environment: Environment::read(),
            toolkit_index: OnceLock::new(),
            empty_index: FileIndex::default(),
        }
    }

    pub(crate) fn key(
        &self,
        identity: &Identity,
        prepared: &Prepared,
    ) -> Result<KeyBase, NotCached> {
        KeyBase::of(
            identity,
            prepared,
            &self.environment,
            self.index(&prepared.job),
        )
    }

    /// Where a job can keep precompiled headers for later processes.
    pub(crate) fn header_folder(&self, prepared: &Prepared) -> Option<HeaderFolder> {
        let disk = self.disk.as_ref()?;
        let index = self.index(&prepared.job);
        Some(HeaderFolder {
            root: disk.root.clone().into(),
            limit: disk.limit,
            compiler: key::of_compiler(prepared, &self.environment, index).ok()?,
        })
    }

    /// Asks memory and the disk.
    pub(crate) fn look_up(&self, key: &Digest, job: &Job) -> Result<Hit, Miss> {
        let mut found = self.find(&self.memory, key, job);
        if found.is_err()
            && let Some(disk) = &self.disk
        {
            match self.find(disk, key, job) {
                Ok(on_disk) => {
                    let _ = on_disk.keep_in(&self.memory, key);
                    found = Ok(on_disk);
                }
                Err(Miss::NewRequest) => {}
                Err(miss) => found = Err(miss),
            }
        }
        self.save_index(job);
        let Found {
            entry, manifest, ..
        } = found?;
        Ok(entry.to_hit(manifest, job.backend()))
    }

    /// A hit is also kept in memory and on disk.
    pub(crate) fn look_up_remote(
        &self,
        key: &Digest,
        job: &Job,
        give_up: &dyn Fn() -> bool,
    ) -> Result<Hit, Miss> {
        let remote = self.remote.as_ref().ok_or(Miss::NewRequest)?;
        let found = self.find(&remote.connect(give_up), key, job);
        self.save_index(job);
        let found = found?;
        // If it cannot be written, the next process fetches it again.
        let _ = self.keep_locally(key, &found);
        Ok(found.entry.to_hit(found.manifest, job.backend()))
    }

    /// Waits until no other thread or process is compiling `key`, or until `give_up`.
    pub(crate) fn lock(&self, key: &Digest, give_up: &dyn Fn() -> bool) -> KeyLock<'_> {
        self.locks.get().lock(key, self.disk.as_ref(), give_up)
    }

    /// Stores what `job` gave, unless something that it depends on has changed meanwhile. Call it
    /// with the key locked.
    pub(crate) fn store(
        &self,
        key: &Digest,
        prepared: &Prepared,
        artifact: &Arc<Artifact>,
        tracked: &Tracked,
        compile_time: Duration,
    ) -> Result<(), NotCached> {
        let job = &prepared.job;
        let roots = job.backend().roots();
        let mut manifest = tracked.manifest.clone();
        if job.backend().unit().is_none() {
            manifest.embedded_paths = entry::embedded_names(artifact, roots);
        }
        // This fails if a library has been replaced.
        for library in &prepared.inputs.libraries {
            self.index(job).fingerprint(library(&job.libraries))?;
        }
        let changed = manifest.first_change_under(roots, self.index(job));
        self.save_index(job);
        if let Some(location) = changed {
            let file = roots.spelling(location);
            return Err(NotCached::FileChanged { file });
        }

        let entry = Arc::new(Entry {
            artifact: artifact.clone(),
            findings: tracked.findings.clone(),
            prefixes: roots.prefixes(),
        });
        let found = Found {
            entry,
            result_key: digest_of(&(key, &manifest)),
            manifest: Arc::new(manifest),
        };
        if let Some(remote) = &self.remote {
            // An upload that fails gives the remote store's warning.
            let _ = found
                .without_quotes()
                .keep_in(&remote.upload(compile_time), key);
        }
        self.keep_locally(key, &found)
    }

    /// The one warning about the remote store, if there is cause for it and it has not been taken.
    pub(crate) fn take_remote_warning(&self) -> Option<Diagnostic> {
        let message = self.remote.as_ref()?.take_warning()?;
        let hint = "no result is affected, but more may have to be compiled";
        Some(Diagnostic::new(Severity::Warning, &message).with_hint(hint))
    }

    /// Empties memory and the disk, and removes the carried headers that no program is using.
    pub(crate) fn clear(&self) -> crate::Result<()> {
        self.memory.clear();
        let Some(disk) = &self.disk else {
            return Ok(());
        };
        if let Err(failure) = disk.clear() {
            return Err(Error::io("remove", &failure.path, failure.cause));
        }
        carried::clear(&disk.root)
    }

    /// The first of the key's results in `store` whose manifest holds. A miss tells of the newest
    /// manifest.
    fn find<S: Store>(&self, store: &S, key: &Digest, job: &Job) -> Result<Found, Miss> {
        if !S::IS_REMOTE
            && let Some(entry) = store.get(key)
        {
            return Ok(Found {
                entry,
                manifest: Arc::default(),
                result_key: *key,
            });
        }
        let candidates = store.get::<Candidates>(key).ok_or(Miss::NewRequest)?;
        let roots = job.backend().roots();
        let mut first_miss = None;
        for candidate in &candidates.candidates {
            let manifest = candidate.manifest.clone();
            let miss = if !manifest.fits_roots(roots.count()) || !manifest.has_same_paths(roots) {
                Miss::OtherPaths
            } else if let Some(location) = manifest.first_change_under(roots, self.index(job)) {
                let file = roots.spelling(location);
                Miss::FileChanged { file }
            } else if let Some(entry) = store.get(&candidate.result_key) {
                return Ok(Found {
                    entry,
                    manifest,
                    result_key: candidate.result_key,
                });
            } else {
                Miss::Evicted
            };
            first_miss.get_or_insert(miss);
        }
        Err(first_miss.unwrap_or(Miss::NewRequest))
    }

    fn keep_locally(&self, key: &Digest, found: &Found) -> Result<(), NotCached> {
        let _ = found.keep_in(&self.memory, key);
        if let Some(disk) = &self.disk
            && let Err(cause) = found.keep_in(disk, key)
        {
            return Err(NotCached::DiskFailed {
                folder: disk.root.display().to_string(),
                cause: cause.to_string(),
            });
        }
        Ok(())
    }

    fn index(&self, job: &Job) -> &FileIndex {
        if !job.backend().uses_toolkit() {
            return &self.empty_index;
        }
        self.toolkit_index.get_or_init(|| match &self.disk {
            Some(disk) => FileIndex::load(disk, &job.libraries),
            None => FileIndex::default(),
        })
    }

    fn save_index(&self, job: &Job) {
        if let Some(disk) = &self.disk {
            self.index(job).save(disk, &job.libraries);
        }
    }
}

impl Found {
    /// Quoted lines are left out, since whoever reads the remote store may have no right to the source.
    fn without_quotes(&self) -> Self {
        let mut found = self.clone();
        if !found.entry.artifact.log.is_empty() {
            let artifact = Arc::make_mut(&mut Arc::make_mut(&mut found.entry).artifact);
            artifact.log = log::without_quotes(&artifact.log);
        }
        found
    }

    fn keep_in<S: Store>(&self, store: &S, key: &Digest) -> io::Result<()> {
        if !S::IS_REMOTE && self.manifest.is_empty() {
            return store.put(key, self.entry.clone());
        }
        let manifest = self.manifest.clone();
        let result_key = self.result_key;
        store.put(&result_key, self.entry.clone())?;
        store.update(key, move |earlier: &Candidates| {
            earlier.with_first(manifest, result_key)
        })
    }
}
