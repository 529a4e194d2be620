//! A bundle's entries, in an order that does not depend on when each was added.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, OnceLock};

use super::entry::Entry;
use super::latest::LatestFiles;
use crate::backends::identity::{Identity, Settings};
use crate::util::hash::{Digest, digest_of};

/// How many entries of each degree of likeness a miss is compared with.
const MOST_COMPARED: usize = 32;
const LEAST: Digest = [u8::MIN; 32];
const GREATEST: Digest = [u8::MAX; 32];

#[derive(Clone, Debug, Default)]
pub(super) struct Contents {
    /// By the digests of their settings, of their expressions, and of all else that they answer to.
    entries: BTreeMap<[Digest; 3], Arc<Entry>>,
    pub(super) latest_files: LatestFiles,
    /// By the digest of a name, and by that of a name with one setting. Only a miss needs this.
    by_setting: OnceLock<HashMap<Digest, Vec<Arc<Entry>>>>,
}

impl Contents {
    pub(super) fn entries(&self) -> impl Iterator<Item = &Arc<Entry>> {
        self.entries.values()
    }

    /// With no `expressions`, an entry may have any.
    pub(super) fn entries_with(
        &self,
        settings: &Settings,
        expressions: Option<&BTreeSet<String>>,
    ) -> impl Iterator<Item = &Arc<Entry>> + use<'_> {
        let settings = digest_of(settings);
        let expressions = expressions.map(digest_of);
        let first = [settings, expressions.unwrap_or(LEAST), LEAST];
        let last = [settings, expressions.unwrap_or(GREATEST), GREATEST];
        self.entries.range(first..=last).map(|(_, entry)| entry)
    }

    /// A few entries of the request's name, among which is the one most like it or one that is close.
    pub(super) fn entries_like(
        &self,
        identity: &Identity,
        expressions: &BTreeSet<String>,
    ) -> Vec<&Arc<Entry>> {
        let index = self.by_setting.get_or_init(|| self.index_by_setting());
        let Some(same_name) = index.get(&digest_of(&identity.name)) else {
            return Vec::new();
        };
        // The setting that the fewest entries share says the most about which one was meant.
        let mut rarest = same_name;
        for setting in &identity.settings {
            if let Some(sharing) = index.get(&digest_of(&(&identity.name, setting)))
                && sharing.len() < rarest.len()
            {
                rarest = sharing;
            }
        }
        let mut like = Vec::new();
        for expressions in [Some(expressions), None] {
            let same_settings = self.entries_with(&identity.settings, expressions);
            like.extend(same_settings.take(MOST_COMPARED));
        }
        like.extend(rarest.iter().take(MOST_COMPARED));
        like.extend(same_name.iter().take(MOST_COMPARED));
        like
    }

    /// Adds an entry whose files are the latest of `project`.
    pub(super) fn record(&mut self, entry: Arc<Entry>, project: &str) {
        for observation in &entry.manifest.observations {
            let path = entry.spelling(&observation.location);
            self.latest_files.record(&path, observation.state, project);
        }
        self.insert(entry);
    }

    pub(super) fn insert(&mut self, entry: Arc<Entry>) {
        let rest = (
            &entry.target,
            entry.newer_settings.clone().unwrap_or_default(),
            entry.fell_back,
            &entry.folders,
            entry.manifest.contents(),
        );
        let key = [
            digest_of(&entry.settings),
            digest_of(&entry.expressions),
            digest_of(&rest),
        ];
        self.entries.insert(key, entry);
        self.by_setting.take();
    }

    pub(super) fn merge(&mut self, newer: &Self) {
        self.latest_files.merge(&newer.latest_files);
        self.entries.extend(newer.entries.clone());
        self.by_setting.take();
    }

    fn index_by_setting(&self) -> HashMap<Digest, Vec<Arc<Entry>>> {
        let mut index: HashMap<_, Vec<_>> = HashMap::new();
        for entry in self.entries() {
            let mut keys = vec![digest_of(&entry.name)];
            for setting in &entry.settings {
                keys.push(digest_of(&(&entry.name, setting)));
            }
            for key in keys {
                index.entry(key).or_default().push(entry.clone());
            }
        }
        index
    }
}
