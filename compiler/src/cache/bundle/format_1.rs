//! Reading format 1, whose body is in postcard's encoding. That holds fields and variants by position,
//! so the types that are used here must keep theirs.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use bytes::Bytes;
use serde::Deserialize;

use super::entry::{Entry, RecordedDiagnostic};
use super::format::Body;
use crate::backends::identity::Settings;
use crate::includes::header_set;
use crate::includes::manifest::{Manifest, Observation, State};
use crate::includes::roots::Location;
use crate::model::artifact::{Artifact, Instantiation};
use crate::model::target::PortableTarget;
use crate::{Arch, Emit};

#[derive(Deserialize)]
struct OldBody {
    entries: Vec<OldEntry>,
    /// A file that was absent when it was last recorded is left out.
    latest_files: BTreeMap<String, State>,
}

#[derive(Deserialize)]
struct OldEntry {
    name: String,
    settings: Settings,
    expressions: BTreeSet<String>,
    target: PortableTarget,
    fell_back: bool,
    folders: Vec<String>,
    files: Vec<(Location, State)>,
    toolkit: Option<(u32, u32)>,
    artifact: OldArtifact,
    diagnostics: Vec<RecordedDiagnostic>,
}

#[derive(Deserialize)]
struct OldArtifact {
    emit: Emit,
    archs: Vec<Arch>,
    image: Bytes,
    ptx: Option<String>,
    log: String,
    symbols: Vec<Instantiation>,
    kernels: Vec<String>,
    kernels_affect_one_another: bool,
}

impl From<OldArtifact> for Artifact {
    fn from(old: OldArtifact) -> Self {
        Self {
            emit: old.emit,
            archs: old.archs,
            image: old.image,
            ptx: old.ptx,
            log: old.log,
            symbols: old.symbols,
            kernels: old.kernels,
            kernels_affect_one_another: old.kernels_affect_one_another,
            mode: None,
            signatures: None,
        }
    }
}

pub(super) fn decode(bytes: &[u8]) -> Option<Body> {
    let old: OldBody = postcard::from_bytes(bytes).ok()?;
    let mut body = Body::default();
    for old in old.entries {
        let entry = Entry {
            name: old.name,
            settings: old.settings,
            expressions: old.expressions,
            target: old.target,
            newer_settings: None,
            fell_back: old.fell_back,
            folders: old.folders,
            manifest: manifest_of(&old.files),
            toolkit: old.toolkit,
            artifact: Arc::new(old.artifact.into()),
            diagnostics: old.diagnostics,
        };
        if !entry.manifest.fits_roots(entry.folders.len()) {
            return None;
        }
        for observation in &entry.manifest.observations {
            let path = entry.spelling(&observation.location);
            body.latest_files.record(&path, State::Absent, "");
        }
        body.entries.push(Arc::new(entry));
    }
    for (path, state) in old.latest_files {
        body.latest_files.record(&path, state, "");
    }
    Some(body)
}

/// Format 1 does not tell an absent file from an absent folder. So an absent name is taken for both,
/// unless it is known to have been a folder, or is that of a standard header and of no recorded folder.
fn manifest_of(files: &[(Location, State)]) -> Manifest {
    let mut folders = HashSet::new();
    let mut folder_names = HashSet::new();
    for (location, _) in files {
        for (slash, _) in location.path.match_indices('/') {
            folders.insert(Location::new(location.root, &location.path[..=slash]));
        }
        folder_names.extend(location.path.rsplit('/').skip(1));
    }
    let mut manifest = Manifest::default();
    for (location, state) in files {
        let mut places = vec![location.clone()];
        let as_folder = Location::new(location.root, &format!("{}/", location.path));
        let name = location.path.rsplit('/').next().unwrap_or_default();
        let is_header = header_set::is_standard(name) && !folder_names.contains(name);
        if *state == State::Absent && !is_header && !folders.contains(&as_folder) {
            places.push(as_folder);
        }
        for location in places {
            manifest.observations.push(Observation {
                location,
                state: *state,
                file_number: None,
            });
        }
    }
    manifest
}
