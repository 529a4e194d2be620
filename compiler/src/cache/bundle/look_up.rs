//! Finding the entries that answer a request.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::entry::{Entry, newer_settings_of};
use super::files::{Evidence, LocalFiles, path_of};
use super::native::NativeGpus;
use super::{Bundle, quotes};
use crate::backends::identity::{Identity, KEEP_PTX};
use crate::includes::manifest::each_once;
use crate::model::target::PortableTarget;
use crate::toolkit::Machine;
use crate::{Emit, Output, Result};

/// One request's search through some bundles, of which the first that answers wins.
pub(crate) struct Search<'a> {
    pub(super) bundles: &'a [Bundle],
    pub(super) request: &'a Identity,
    pub(super) expressions: BTreeSet<String>,
    pub(super) target: PortableTarget,
    /// Set if the request takes any image that these can run.
    pub(super) gpus: Option<NativeGpus>,
    pub(super) local_files: LocalFiles<'a>,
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
    ForOlderGpus(Reverse<u32>),
}

struct Candidate<'a> {
    fit: TargetFit,
    evidence: Evidence,
    entry: &'a Arc<Entry>,
}

impl<'a> Search<'a> {
    /// It asks no toolkit.
    pub(crate) fn new(
        bundles: &'a [Bundle],
        request: &'a Identity,
        machine: &Machine,
    ) -> Result<Self> {
        let target = machine.portable_target(request.codegen.as_ref())?;
        let mut gpus = None;
        if takes_any_image(request) {
            let archs = target.archs.iter().map(|arch| arch.parse());
            gpus = Some(NativeGpus {
                archs: archs.collect::<Result<_>>()?,
                driver: machine.driver_release()?,
            });
        }
        Ok(Self {
            gpus,
            bundles,
            request,
            expressions: request.expressions.iter().cloned().collect(),
            target,
            local_files: LocalFiles::new(request),
        })
    }

    pub(crate) fn find(&mut self) -> Option<Hit> {
        for bundle in self.bundles {
            let entries = bundle
                .0
                .entries_with(&self.request.settings, Some(&self.expressions));
            if let Some(best) = self.candidates(bundle, entries).first() {
                return Some(self.hit(best.entry));
            }
        }
        None
    }

    /// The variants of a sweep whose request this is, by their expressions. The one with no expression
    /// is under the empty text.
    pub(crate) fn find_variants(&mut self) -> HashMap<String, Hit> {
        let shared = self.expressions.clone();
        let holds_variants = |entry: &&Arc<Entry>| {
            let is_alone = entry.expressions.len() <= shared.len() + 1;
            entry.expressions.is_superset(&shared)
                && (is_alone || !entry.artifact.kernels_affect_one_another)
        };
        let mut variants = HashMap::new();
        for bundle in self.bundles {
            let entries = bundle.0.entries_with(&self.request.settings, None);
            for Candidate { fit, entry, .. } in
                self.candidates(bundle, entries.filter(holds_variants))
            {
                // A variant's facts are those of the first arch in its image.
                if fit >= TargetFit::WiderFatbin {
                    continue;
                }
                let hit = self.hit(entry);
                let mut names: Vec<_> = entry.expressions.iter().cloned().collect();
                if entry.expressions == shared {
                    names.push(String::new());
                }
                for name in names {
                    variants.entry(name).or_insert_with(|| hit.clone());
                }
            }
        }
        variants
    }

    /// Those of the bundle's `entries` that answer the request, the best first.
    fn candidates(
        &mut self,
        bundle: &Bundle,
        entries: impl Iterator<Item = &'a Arc<Entry>>,
    ) -> Vec<Candidate<'a>> {
        let mut candidates = Vec::new();
        for entry in entries {
            if entry.folders.len() == self.request.folders.len()
                && entry.newer_settings.as_ref().is_none_or(|recorded| {
                    *recorded == newer_settings_of(self.request, &entry.target)
                })
                && let Some(fit) = self.target_fit(entry)
                && let Ok(evidence) = self.local_files.compare(entry, &bundle.0.latest_files)
            {
                candidates.push(Candidate {
                    fit,
                    evidence,
                    entry,
                });
            }
        }
        candidates.sort_by_key(|candidate| {
            let is_of_format_1 = candidate.entry.newer_settings.is_none();
            (candidate.evidence, candidate.fit, is_of_format_1)
        });
        // Copies of one source may have had different headers, and a moved one could be any of them.
        let Some(best) = candidates.first().map(|candidate| candidate.entry) else {
            return candidates;
        };
        let is_moved = |candidate: &Candidate| candidate.evidence == Evidence::MovedFolders;
        if candidates.iter().any(|other| {
            is_moved(other) && other.entry.manifest.contents() != best.manifest.contents()
        }) {
            candidates.retain(|candidate| !is_moved(candidate));
        }
        candidates
    }

    pub(super) fn target_fit(&self, entry: &Entry) -> Option<TargetFit> {
        let codegen = self.request.codegen.as_ref();
        if entry.fell_back {
            let fits = codegen?.may_fall_back() && entry.target == self.target;
            return fits.then_some(TargetFit::FellBack);
        }
        if entry.target == self.target {
            return Some(TargetFit::Same);
        }
        let gpus = self.gpus.as_ref()?;
        let is_held = |gpu| entry.artifact.archs.contains(gpu);
        if entry.target.emit == Emit::Fatbin && gpus.archs.iter().all(is_held) {
            return Some(TargetFit::WiderFatbin);
        }
        // No driver loads IR, whatever its archs.
        let is_ir = codegen?.lto || !matches!(entry.target.emit, Emit::Fatbin | Emit::Ptx);
        if !is_ir && gpus.are_covered_by(entry) && gpus.driver_loads(entry) {
            return Some(TargetFit::ForOlderGpus(gpus.rank(entry)));
        }
        None
    }

    fn hit(&self, entry: &Arc<Entry>) -> Hit {
        let paths = entry
            .manifest
            .files()
            .map(|file| path_of(self.request, file));
        let mut output = entry.to_output(each_once(paths.filter(|path| path.exists())));
        quotes::restore(&mut output, entry, self.request);
        Hit {
            entry: entry.clone(),
            output,
        }
    }
}

fn takes_any_image(request: &Identity) -> bool {
    let Some(codegen) = &request.codegen else {
        return false;
    };
    // The PTX that a fatbin keeps is that of its last arch.
    codegen.is_native() && codegen.emit.is_none() && !request.settings.contains_key(KEEP_PTX)
}
