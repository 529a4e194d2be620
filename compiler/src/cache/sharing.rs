//! Results in the remote cache. There, each has a manifest, so that a miss takes one request.

use std::sync::Arc;
use std::time::{Duration, Instant};

use rtc_store::remote::object::ObjectName;
use serde::{Deserialize, Serialize};

use super::disk::Kind;
use super::entry::{Entry, Hit, Manifest};
use super::{Cache, Miss};
use crate::backends::Job;
use crate::includes::footprint::Footprint;
use crate::util::hash::{Digest, digest_of};

/// A result as the remote cache stores it. Changing this changes that cache's format.
#[derive(Serialize, Deserialize)]
pub(crate) struct SharedEntry {
    entry: Arc<Entry>,
    /// It tells whether a slow hit was worth its wait.
    compile_time: Duration,
}

impl Cache {
    /// A hit is also kept in memory and on disk.
    pub(crate) fn look_up_remote(
        &self,
        key: &Digest,
        job: &Job,
        give_up: &dyn Fn() -> bool,
    ) -> Result<Hit, Miss> {
        let remote = self.remote.as_ref().ok_or(Miss::NewRequest)?;
        let start = Instant::now();
        let manifest: Manifest = remote
            .get(&object_name(Kind::Manifest, key), give_up)
            .ok_or(Miss::NewRequest)?;
        let get_entry = |key: &Digest| {
            let shared: SharedEntry = remote.get(&object_name(Kind::Result, key), give_up)?;
            remote.note_hit(start.elapsed(), shared.compile_time);
            Some(shared.entry)
        };
        let found = self.first_that_holds(&manifest, job, get_entry);
        self.save_index(job);
        let (entry, footprint) = found?;
        // This thread may hold the claim itself, so it is not waited for.
        let claim = self.claim(key, &|| true);
        // If it cannot be written, the next process fetches it again.
        let _ = self.keep(claim, &entry, Footprint::clone(&footprint));
        Ok(entry.to_hit(footprint, &job.task))
    }

    pub(super) fn upload(
        &self,
        key: &Digest,
        entry: &Arc<Entry>,
        footprint: &Footprint,
        compile_time: Duration,
    ) {
        let Some(remote) = &self.remote else {
            return;
        };
        let shared = SharedEntry {
            entry: entry.clone(),
            compile_time,
        };
        let result_key = digest_of(&(key, footprint));
        let footprint = footprint.clone();
        remote.put_and_update(
            object_name(Kind::Result, &result_key),
            &shared,
            object_name(Kind::Manifest, key),
            move |earlier: Option<Manifest>| {
                earlier
                    .unwrap_or_default()
                    .with_first(footprint, result_key)
            },
        );
    }
}

pub(super) fn object_name(kind: Kind, key: &Digest) -> ObjectName {
    ObjectName {
        key: *key,
        extension: kind.extension(),
    }
}
