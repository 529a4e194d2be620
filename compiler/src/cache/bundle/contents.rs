//! A bundle's entries, in an order that does not depend on when each was added.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::entry::{Entry, RecordedFile, Settings};
use crate::model::observed::FileState;
use crate::util::hash::{Digest, digest_of};

#[derive(Clone, Debug, Default)]
pub(super) struct Contents {
    /// By the digest of their settings, and then by that of all else that they answer to.
    entries: BTreeMap<Digest, BTreeMap<Digest, Arc<Entry>>>,
    /// Each file as it was last recorded, by its path, unless it was absent then. Only that state stands
    /// in for a file that was not shipped, so an entry from before an edit is not served by mistake.
    pub(super) latest_files: BTreeMap<String, FileState>,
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

    /// Whether the entry saw `file` as it was last recorded.
    pub(super) fn is_latest(&self, entry: &Entry, file: &RecordedFile) -> bool {
        let latest = self.latest_files.get(&entry.spelling(file));
        match file.state {
            FileState::Absent => latest.is_none(),
            FileState::Found => latest.is_some(),
            FileState::Read(_) => latest == Some(&file.state),
        }
    }

    /// Adds an entry whose files are the latest.
    pub(super) fn record(&mut self, entry: Arc<Entry>) {
        for file in &entry.files {
            self.set_latest(entry.spelling(file), file.state);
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
            for file in &entry.files {
                let path = entry.spelling(file);
                let latest = newer.latest_files.get(&path).copied();
                self.set_latest(path, latest.unwrap_or(FileState::Absent));
            }
            self.insert(entry.clone());
        }
    }

    fn set_latest(&mut self, path: String, state: FileState) {
        match state {
            FileState::Absent => {
                self.latest_files.remove(&path);
            }
            // Finding a file tells nothing new of its contents.
            FileState::Found => {
                self.latest_files.entry(path).or_insert(state);
            }
            FileState::Read(_) => {
                self.latest_files.insert(path, state);
            }
        }
    }
}
