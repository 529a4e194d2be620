//! Finding the entries that answer a request.

use std::collections::HashMap;
use std::sync::Arc;

use super::Bundle;
use super::description::Description;
use super::entry::Entry;
use super::files::{Evidence, LocalFiles};
use crate::{Emit, Output};

/// One request's search through some bundles, of which the first that answers wins.
pub(crate) struct Search<'a> {
    pub(super) bundles: &'a [Bundle],
    pub(super) description: &'a Description,
    pub(super) local_files: LocalFiles,
}

#[derive(Clone)]
pub(crate) struct Hit {
    pub(crate) entry: Arc<Entry>,
    pub(crate) output: Output,
}

/// How an entry's target answers a request's. The best comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum TargetFit {
    Same,
    FellBack,
    WiderFatbin,
}

struct Candidate<'a> {
    fit: TargetFit,
    evidence: Evidence,
    entry: &'a Arc<Entry>,
}

impl<'a> Search<'a> {
    pub(crate) fn new(bundles: &'a [Bundle], description: &'a Description) -> Self {
        Self {
            bundles,
            description,
            local_files: LocalFiles::default(),
        }
    }

    pub(crate) fn find(&mut self) -> Option<Hit> {
        let description = self.description;
        for bundle in self.bundles {
            let has_same_expressions = |entry: &Entry| entry.expressions == description.expressions;
            if let Some(best) = self.candidates(bundle, has_same_expressions).first() {
                return Some(self.hit(best.entry));
            }
        }
        None
    }

    /// The variants of a sweep whose request this is, by their expressions. The one with no expression
    /// is under the empty text.
    pub(crate) fn find_variants(&mut self) -> HashMap<String, Hit> {
        let shared = &self.description.expressions;
        let holds_variants = |entry: &Entry| {
            let is_alone = entry.expressions.len() <= shared.len() + 1;
            entry.expressions.is_superset(shared)
                && (is_alone || !entry.artifact.kernels_share_resources)
        };
        let mut variants = HashMap::new();
        for bundle in self.bundles {
            for Candidate { fit, entry, .. } in self.candidates(bundle, holds_variants) {
                // A variant's facts are those of the first arch in its image.
                if fit == TargetFit::WiderFatbin {
                    continue;
                }
                let hit = self.hit(entry);
                let mut names: Vec<_> = entry.expressions.iter().cloned().collect();
                if entry.expressions == *shared {
                    names.push(String::new());
                }
                for name in names {
                    variants.entry(name).or_insert_with(|| hit.clone());
                }
            }
        }
        variants
    }

    /// The entries that answer the request, the best first.
    fn candidates(
        &mut self,
        bundle: &'a Bundle,
        is_wanted: impl Fn(&Entry) -> bool,
    ) -> Vec<Candidate<'a>> {
        let description = self.description;
        let mut candidates = Vec::new();
        for entry in bundle.0.entries_with(&description.settings) {
            if is_wanted(entry)
                && entry.folders.len() == description.folders.len()
                && let Some(fit) = description.target_fit(entry)
                && let Ok(evidence) = self.local_files.compare(description, entry, &bundle.0)
            {
                candidates.push(Candidate {
                    fit,
                    evidence,
                    entry,
                });
            }
        }
        candidates.sort_by_key(|candidate| (candidate.evidence, candidate.fit));
        // Copies of one source may have had different headers, and a moved one could be any of them.
        let Some(best) = candidates.first().map(|candidate| candidate.entry) else {
            return candidates;
        };
        let is_moved = |candidate: &Candidate| candidate.evidence == Evidence::MovedFolders;
        if candidates
            .iter()
            .any(|other| is_moved(other) && other.entry.files != best.files)
        {
            candidates.retain(|candidate| !is_moved(candidate));
        }
        candidates
    }

    fn hit(&self, entry: &Arc<Entry>) -> Hit {
        Hit {
            entry: entry.clone(),
            output: entry.to_output(self.description.dependencies(entry)),
        }
    }
}

impl Description {
    pub(super) fn target_fit(&self, entry: &Entry) -> Option<TargetFit> {
        if entry.fell_back {
            let fits = self.may_fall_back && entry.target == self.target;
            return fits.then_some(TargetFit::FellBack);
        }
        if entry.target == self.target {
            return Some(TargetFit::Same);
        }
        let is_held = |wanted: &String| {
            let mut archs = entry.artifact.archs.iter();
            archs.any(|arch| arch.to_string() == *wanted)
        };
        let fits = self.takes_wider_fatbin
            && entry.target.emit == Emit::Fatbin
            && self.target.archs.iter().all(is_held);
        fits.then_some(TargetFit::WiderFatbin)
    }
}
