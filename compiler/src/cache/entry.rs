//! What the cache stores. Changing one of these types, or a type within them, changes its format.

use std::collections::HashMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::Emit;
use crate::backends::Backend;
use crate::formats::log::rename_files;
use crate::includes::manifest::{EmbeddedPath, Manifest};
use crate::includes::roots::Roots;
use crate::model::artifact::Artifact;
use crate::model::finding::Finding;
use crate::util::contains;
use crate::util::hash::Digest;

/// A miss checks every candidate, so their number has to stay small.
const KEPT_CANDIDATES: usize = 8;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub(super) artifact: Arc<Artifact>,
    pub(super) findings: Vec<Finding>,
    /// How the log and the findings spell each root.
    pub(super) prefixes: Vec<String>,
}

/// The results that one request has given, the newest first.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Candidates {
    pub(super) candidates: Vec<Candidate>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Candidate {
    pub(super) manifest: Arc<Manifest>,
    pub(super) result_key: Digest,
}

/// A stored result, in the terms of the request that found it.
pub(crate) struct Hit {
    pub(crate) artifact: Arc<Artifact>,
    pub(crate) manifest: Arc<Manifest>,
    pub(crate) findings: Vec<Finding>,
}

impl Candidates {
    pub(super) fn with_first(&self, manifest: Arc<Manifest>, result_key: Digest) -> Self {
        let mut candidates = self.candidates.clone();
        candidates.retain(|candidate| candidate.result_key != result_key);
        candidates.insert(
            0,
            Candidate {
                manifest,
                result_key,
            },
        );
        candidates.truncate(KEPT_CANDIDATES);
        Self { candidates }
    }
}

impl Entry {
    pub(super) fn to_hit(&self, manifest: Arc<Manifest>, task: &dyn Backend) -> Hit {
        let mut hit = Hit {
            artifact: self.artifact.clone(),
            manifest,
            findings: self.findings.clone(),
        };
        if self.artifact.log.is_empty() && self.findings.is_empty() {
            return hit;
        }
        let names = self.new_names(&hit.manifest, task);
        if !names.is_empty() {
            Arc::make_mut(&mut hit.artifact).log = rename_files(&self.artifact.log, &names);
            for finding in &mut hit.findings {
                if let Some(file) = finding.file_mut()
                    && let Some(name) = names.get(file)
                {
                    file.clone_from(name);
                }
            }
        }
        hit
    }

    /// The files that `task` has in other folders than the stored compile had, by their old names.
    fn new_names(&self, manifest: &Manifest, task: &dyn Backend) -> HashMap<String, String> {
        let mut names = HashMap::new();
        let Some(unit) = task.unit() else {
            return names;
        };
        for location in manifest.files().chain([&unit.source_location()]) {
            if let Some(old_prefix) = self.prefixes.get(location.root)
                && *old_prefix != unit.roots[location.root].prefix
            {
                names.insert(
                    format!("{old_prefix}{}", location.path),
                    unit.roots.spelling(location),
                );
            }
        }
        names
    }
}

/// The names of a link's inputs, or of modules of IR, that have got into the result.
pub(super) fn embedded_names(artifact: &Artifact, roots: &Roots) -> Vec<EmbeddedPath> {
    let can_be_searched = matches!(artifact.emit, Emit::Cubin | Emit::Ptx);
    let mut embedded_paths = Vec::new();
    for (position, root) in roots.iter().enumerate() {
        let name = &root.prefix;
        if !can_be_searched || artifact.log.contains(name) || contains(&*artifact.image, name) {
            embedded_paths.push(EmbeddedPath {
                root: position,
                prefix: name.clone(),
            });
        }
    }
    embedded_paths
}
