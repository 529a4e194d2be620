//! Keeping precompiled headers in memory and in the cache on disk. No failure here is an error.

use std::sync::Arc;

use rtc_store::Store;

use super::header::PrecompiledHeader;
use crate::backends::cuda::runner::Runner;
use crate::backends::{HeaderFolder, HeaderStore};
use crate::toolkit::file_index::FileIndex;
use crate::util::hash::{Digest, digest_of};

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
