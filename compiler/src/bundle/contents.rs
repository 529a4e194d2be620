//! A bundle's entries, in an order that does not depend on when each was added.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::entry::{Entry, Settings};
use crate::model::observed::FileState;
use crate::util::hash::{Digest, digest_of};

#[derive(Clone, Debug, Default)]
pub(super) struct Contents {
    /// By the digest of their settings, and then by that of all else that they answer to.
    entries: BTreeMap<Digest, BTreeMap<Digest, Arc<Entry>>>,
    /// The last recorded version of each file, by its path. Only that one stands in for a file that was
    /// not shipped, so an entry from before an edit is not served by mistake.
    pub(super) latest_files: BTreeMap<String, Digest>,
}

impl Contents {
    pub(super) fn entries(&self) -> impl Iterator<Item = &Arc<Entry>> {
        self.entries.values().flat_map(BTreeMap::values)
    }

    pub(super) fn entries_with(&self, settings: &Settings) -> Vec<&Arc<Entry>> {
        match self.entries.get(&digest_of(settings)) {
            Some(entries) => entries.values().collect(),
            None => Vec::new(),
        }
    }

    /// Adds an entry whose files are the latest.
    pub(super) fn record(&mut self, entry: Arc<Entry>) {
        for file in &entry.files {
            match file.state {
                FileState::Read(digest) => {
                    _ = self.latest_files.insert(entry.spelling(file), digest)
                }
                FileState::Absent => _ = self.latest_files.remove(&entry.spelling(file)),
                FileState::Found => {}
            }
        }
        self.insert(entry);
    }

    pub(super) fn insert(&mut self, entry: Arc<Entry>) {
        let identity = digest_of(&(
            &entry.expressions,
            &entry.target,
            entry.fell_back,
            &entry.folders,
            &entry.files,
        ));
        let same_settings = self.entries.entry(digest_of(&entry.settings)).or_default();
        same_settings.insert(identity, entry);
    }

    pub(super) fn merge(&mut self, newer: &Self) {
        for entry in newer.entries() {
            // Only `newer` knows which version of its files is the latest, or that one has gone.
            for file in &entry.files {
                if file.state != FileState::Found {
                    self.latest_files.remove(&entry.spelling(file));
                }
            }
            self.insert(entry.clone());
        }
        self.latest_files.extend(newer.latest_files.clone());
    }
}
