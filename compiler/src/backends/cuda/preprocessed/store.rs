//! Keeping precompiled headers in memory and in the cache on disk. No failure here is an error.

use std::sync::Arc;
use std::time::{Duration, Instant};

use rtc_store::{KeyLock, Store};

use super::header::PrecompiledHeader;
use crate::backends::cuda::runner::Runner;
use crate::backends::{HeaderFolder, HeaderStore};
use crate::toolkit::file_index::FileIndex;
use crate::util::hash::{Digest, digest_of};

/// The job keeps its core while it waits, and another's header may never be finished.
const LONGEST_WAIT: Duration = Duration::from_secs(30);

/// Tells other jobs that this one is making the header under `key`, or waits for the one that is.
///
/// A job that has waited gets no lock. If the header could not be kept, they all then make it side by side.
pub(super) fn lock_or_wait<'a>(runner: &Runner<'a>, key: &Digest) -> Option<KeyLock<'a>> {
    let folder = folder_of(runner)?;
    let disk = folder.disk();
    let key = key_on_disk(key, folder);
    let locks = &runner.session.header_locks;
    let lock = locks.lock(&key, Some(&disk), &|| true);
    if !lock.is_contested() {
        return Some(lock);
    }
    drop(lock);
    let start = Instant::now();
    locks.lock(&key, Some(&disk), &|| start.elapsed() > LONGEST_WAIT);
    None
}

/// The header under `key`, if its files are still as they were.
pub(super) fn find(runner: &Runner<'_>, key: &Digest) -> Option<Arc<PrecompiledHeader>> {
    let memory = &runner.session.headers;
    if let HeaderStore::Off = runner.job.header_store {
        return None;
    }
    if let Some(header) = memory.get(key)
        && holds(runner, &header)
    {
        return Some(header);
    }
    let folder = folder_of(runner)?;
    let header = folder.disk().get(&key_on_disk(key, folder))?;
    if !holds(runner, &header) {
        return None;
    }
    let _ = memory.put(key, header.clone());
    Some(header)
}

pub(super) fn keep(runner: &Runner<'_>, key: &Digest, header: &Arc<PrecompiledHeader>) {
    if let HeaderStore::Off = runner.job.header_store {
        return;
    }
    let _ = runner.session.headers.put(key, header.clone());
    if let Some(folder) = folder_of(runner) {
        let _ = folder.disk().put(&key_on_disk(key, folder), header.clone());
    }
}

fn holds(runner: &Runner<'_>, header: &PrecompiledHeader) -> bool {
    let index = runner
        .session
        .toolkit_index
        .get_or_init(|| match folder_of(runner) {
            Some(folder) => FileIndex::load(&folder.disk(), &runner.job.libraries),
            None => FileIndex::default(),
        });
    let roots = &runner.task.unit.roots;
    header.manifest.fits_roots(roots.count())
        && header.manifest.first_change_under(roots, index).is_none()
}

fn folder_of<'a>(runner: &Runner<'a>) -> Option<&'a HeaderFolder> {
    match &runner.job.header_store {
        HeaderStore::OnDisk(folder) => Some(folder),
        HeaderStore::Off | HeaderStore::InMemory => None,
    }
}

/// A process keeps the libraries that it has loaded, but the next one may find others at the same paths.
fn key_on_disk(key: &Digest, folder: &HeaderFolder) -> Digest {
    digest_of(&(key, folder.compiler))
}
