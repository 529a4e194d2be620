//! Collecting a compiler's outputs, and adding them to a bundle on disk.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::env;
use std::path::Path;
use std::sync::{Arc, Mutex};

use super::Bundle;
use super::entry::{Entry, RecordedDiagnostic, newer_settings_of, spelling};
use crate::backends::FileRead;
use crate::backends::identity::Identity;
use crate::includes::manifest::{FileNumbers, Manifest, Observation, State};
use crate::includes::roots::{Location, RootKind, Roots, WORKING_DIR, real_path, tidy};
use crate::includes::text::decode::text_digest;
use crate::model::not_cached::NotCached;
use crate::toolkit::Machine;
use crate::util::hash::{digest_of, digest_of_bytes, hex};
use crate::util::metadata::FileIdentity;
use crate::util::{files, lock};
use crate::{Error, Output, Result, limits};

#[derive(Debug, Default)]
pub(crate) struct Recorder {
    bundle: Mutex<Bundle>,
    /// Why an output could not be recorded, by its name.
    left_out: Mutex<BTreeMap<String, String>>,
}

/// What an output was made from, with all that a link's sources were made from.
#[derive(Clone, Default)]
pub(crate) struct Provenance {
    /// The files that the request names.
    pub(crate) inputs: Vec<FileRead>,
    pub(crate) manifests: Vec<(Roots, Arc<Manifest>)>,
    /// Set if the output depends on more than these.
    pub(crate) not_cached: Option<NotCached>,
}

impl Provenance {
    pub(crate) fn extend(&mut self, other: Self) {
        self.inputs.extend(other.inputs);
        self.manifests.extend(other.manifests);
        self.not_cached = self.not_cached.take().or(other.not_cached);
    }
}

impl Recorder {
    pub(crate) fn record(
        &self,
        request: &Identity,
        provenance: &Provenance,
        output: &Output,
        machine: &Machine,
    ) {
        match entry_of(request, provenance, output, machine) {
            Ok(entry) => self.record_entry(Arc::new(entry)),
            Err(reason) => {
                lock(&self.left_out).insert(request.name.clone(), reason);
            }
        }
    }

    pub(crate) fn record_entry(&self, entry: Arc<Entry>) {
        let working_dir = env::current_dir().unwrap_or_default();
        let project = hex(&digest_of(working_dir.as_os_str()));
        Arc::make_mut(&mut lock(&self.bundle).0).record(entry, &project[..16]);
    }

    pub(crate) fn save(&self, path: &Path) -> Result<()> {
        let bundle = lock(&self.bundle).clone();
        bundle.add_to(path)?;

        let left_out = lock(&self.left_out);
        if left_out.is_empty() {
            return Ok(());
        }
        let mut message = format!(
            "{} was written without these outputs, since a change to what they depend on could not \
             be noticed:",
            path.display()
        );
        for (name, reason) in left_out.iter() {
            message += &format!("\n  {name}: {reason}");
        }
        Err(Error::input(message))
    }
}

/// The error is the reason why the output cannot be recorded.
fn entry_of(
    request: &Identity,
    provenance: &Provenance,
    output: &Output,
    machine: &Machine,
) -> Result<Entry, String> {
    if let Some(reason) = &provenance.not_cached {
        return Err(reason.to_string());
    }
    let mut manifest = manifest_of_inputs(request, &provenance.inputs)?;
    let mut numbers = FileNumbers::default();
    for (roots, compiled) in &provenance.manifests {
        if compiled.observations.is_empty() {
            continue;
        }
        let headers = in_terms_of(request, roots, compiled, &mut numbers)?;
        manifest.observations.extend(headers);
    }
    let mut seen = HashSet::new();
    manifest
        .observations
        .retain(|each| seen.insert(each.clone()));

    let codegen = request.codegen.as_ref();
    let target = machine
        .portable_target(codegen)
        .map_err(|error| error.message)?;
    let archs: Vec<_> = output.archs().iter().map(ToString::to_string).collect();
    let toolkit = codegen.and_then(|_| machine.setup_in_use()?.release());
    let folders = request.folders.iter();
    let diagnostics = output.diagnostics().iter().cloned();
    Ok(Entry {
        name: request.name.clone(),
        settings: request.settings.clone(),
        expressions: request.expressions.iter().cloned().collect(),
        fell_back: codegen.is_some_and(|own| own.may_fall_back()) && archs != target.archs,
        newer_settings: Some(newer_settings_of(request, &target)),
        target,
        folders: folders.map(|folder| spelling(&folder.path)).collect(),
        manifest,
        toolkit: toolkit.map(|release| (release.major, release.minor)),
        artifact: output.artifact.clone(),
        diagnostics: diagnostics.map(RecordedDiagnostic).collect(),
    })
}

fn manifest_of_inputs(request: &Identity, read: &[FileRead]) -> Result<Manifest, String> {
    let mut digests = HashMap::new();
    for file in read {
        if *digests.entry(tidy(&file.path)).or_insert(file.digest) != file.digest {
            return Err(changed(&file.path));
        }
    }
    let mut manifest = Manifest::default();
    for input in &request.inputs {
        let Some(name) = input.name.to_str() else {
            return Err(format!("the name {:?} is not UTF-8", input.name));
        };
        // A pre-included file is read as a header.
        if let Some(&digest) = digests.get(&tidy(&request.folders[input.folder].path.join(name))) {
            manifest.observations.push(Observation {
                location: Location::new(input.folder, name),
                state: State::Read(digest),
                file_number: None,
            });
        }
    }
    Ok(manifest)
}

/// What a compile observed under the request's own folders, with those as the roots and with the digests
/// of texts. Each file is read once more for that, and must still be what was compiled.
fn in_terms_of(
    request: &Identity,
    roots: &Roots,
    compiled: &Manifest,
    numbers: &mut FileNumbers,
) -> Result<Vec<Observation>, String> {
    let positions = folders_of_roots(request, roots);
    let mut observations = Vec::new();
    let mut digests = HashMap::new();
    for observation in &compiled.observations {
        let location = &observation.location;
        if positions[location.root].is_empty() {
            continue;
        }
        let mut own = observation.clone();
        if let State::Read(_) = own.state {
            let path = roots.path(location);
            let bytes = files::read(&path, limits::SOURCE_BYTES).map_err(|_| changed(&path))?;
            digests.insert(location, digest_of_bytes(&bytes));
            own.state = State::Read(text_digest(&bytes));
            own.file_number = own
                .file_number
                .and(FileIdentity::of(&path))
                .map(|file| numbers.of(file));
        }
        for &position in &positions[location.root] {
            own.location.root = position;
            observations.push(own.clone());
        }
    }
    let own_path = |Observation { location, .. }: &Observation| {
        (!positions[location.root].is_empty()).then(|| roots.path(location))
    };
    match compiled.first_change(own_path, |location, _| digests.get(location).copied()) {
        Some(change) => Err(changed(&roots.shown_path(change.location))),
        None => Ok(observations),
    }
}

/// For each root, the positions of the request's folders that it is. A request may name one folder twice,
/// and the two may be different folders on another machine.
fn folders_of_roots(request: &Identity, roots: &Roots) -> Vec<Vec<usize>> {
    let mut by_real_path: HashMap<_, Vec<_>> = HashMap::new();
    for (position, folder) in request.folders.iter().enumerate().skip(1) {
        by_real_path
            .entry(real_path(&folder.path))
            .or_default()
            .push(position);
    }
    let mut positions = vec![vec![WORKING_DIR]];
    for root in roots.iter().skip(1) {
        let mut own = None;
        if root.is_users_folder() || root.kind == RootKind::Toolkit {
            own = by_real_path.get(&real_path(root.folder()));
        }
        positions.push(own.cloned().unwrap_or_default());
    }
    positions
}

fn changed(path: &Path) -> String {
    let file = path.display().to_string();
    NotCached::FileChanged { file }.to_string()
}
