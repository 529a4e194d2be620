//! Comparing an entry's files with this machine's.
//!
//! A folder is shipped or it is not. If any recorded file under it is here, all of them must be as
//! recorded. Otherwise each is taken as last recorded, provided that the request would have looked for it
//! in the recorded place.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::path::{Path, PathBuf};

use super::entry::{Entry, spelling};
use super::latest::{LatestFiles, Standing};
use crate::backends::identity::Identity;
use crate::includes::manifest::{ChangeKind, Observation, State};
use crate::includes::roots::{Location, tidy};
use crate::includes::text::decode::text_digest;
use crate::limits;
use crate::util::files;
use crate::util::hash::Digest;

/// How sure it is that an entry's files are the request's. The surest comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Evidence {
    AllPresent,
    /// Some are absent, and the request spells their folders as the recorded one did.
    SameFolders,
    /// Some are absent, and their folders have moved together with a source that is here.
    MovedFolders,
}

#[derive(Debug)]
pub(super) struct FileMismatch {
    path: PathBuf,
    cause: Cause,
}

#[derive(Debug)]
enum Cause {
    Changed(ChangeKind),
    /// It is absent, and the bundle has seen a later version of it.
    Superseded,
    /// It is absent, and several projects have recorded different files under its name.
    Ambiguous,
    /// It is absent, and was recorded under this other path.
    Elsewhere(String),
}

/// One request's view of this machine's files. Each is read once, however many entries name it.
pub(super) struct LocalFiles<'a> {
    request: &'a Identity,
    digests: HashMap<PathBuf, Option<Digest>>,
}

impl<'a> LocalFiles<'a> {
    pub(super) fn new(request: &'a Identity) -> Self {
        Self {
            request,
            digests: HashMap::new(),
        }
    }

    /// The entry must have as many folders as the request.
    pub(super) fn compare(
        &mut self,
        entry: &Entry,
        latest_files: &LatestFiles,
    ) -> Result<Evidence, FileMismatch> {
        let request = self.request;
        let mut shipped = HashSet::new();
        for file in entry.manifest.files() {
            let folder = folder_of(request, file);
            if !shipped.contains(&folder) && file.exists_at(&path_of(request, file)) {
                shipped.insert(folder);
            }
        }
        let is_shipped = |location: &Location| shipped.contains(&folder_of(request, location));

        let compared_path = |Observation {
                                 location, state, ..
                             }: &Observation| {
            let is_compared = *state == State::Absent || is_shipped(location);
            is_compared.then(|| path_of(request, location))
        };
        let manifest = &entry.manifest;
        if let Some(change) = manifest.first_change(compared_path, |_, path| self.digest(path)) {
            return Err(self.mismatch(change.location, Cause::Changed(change.kind)));
        }

        let has_every_file = manifest.files().all(is_shipped);
        let mut evidence = Evidence::AllPresent;
        for Observation {
            location, state, ..
        } in &manifest.observations
        {
            // A folder in which the entry has only empty places cannot show that it was shipped.
            if is_shipped(location) || (has_every_file && folder_of(request, location).is_dir()) {
                continue;
            }
            if *state != State::Absent {
                evidence = evidence.max(self.compare_folder(entry, location)?);
            }
            match latest_files.standing(&entry.spelling(location), *state) {
                Standing::Latest => {}
                Standing::Ambiguous => return Err(self.mismatch(location, Cause::Ambiguous)),
                Standing::Superseded => return Err(self.mismatch(location, Cause::Superseded)),
            }
            if let State::Read(_) = state {
                self.check_is_not_replaced(entry, location)?;
            }
        }
        Ok(evidence)
    }

    /// Two folders may each have a `kernel.cu`, so a name alone does not tell an absent file.
    fn compare_folder(
        &mut self,
        entry: &Entry,
        absent: &Location,
    ) -> Result<Evidence, FileMismatch> {
        let folders = &self.request.folders;
        let here = spelling(&folders[absent.root].path);
        let recorded = &entry.folders[absent.root];
        if here == *recorded {
            return Ok(Evidence::SameFolders);
        }
        for input in &self.request.inputs {
            let anchor = &folders[input.folder].path;
            if route(&spelling(anchor), &here) == route(&entry.folders[input.folder], recorded)
                && anchor.join(&input.name).exists()
            {
                return Ok(Evidence::MovedFolders);
            }
        }
        Err(self.mismatch(absent, Cause::Elsewhere(entry.spelling(absent))))
    }

    /// With a header gone, a compile would take another of its name from an include folder.
    fn check_is_not_replaced(
        &mut self,
        entry: &Entry,
        absent: &Location,
    ) -> Result<(), FileMismatch> {
        // The `#include` may have named any last part of the path.
        let mut names = vec![absent.path.as_str()];
        for (slash, _) in absent.path.match_indices('/') {
            names.push(&absent.path[slash + 1..]);
        }
        let observations = &entry.manifest.observations;
        for folder in self.request.folders.iter().filter(|each| each.is_searched) {
            for name in &names {
                let path = tidy(&folder.path.join(name));
                if let Some(digest) = self.digest(&path)
                    && !observations
                        .iter()
                        .any(|each| each.state == State::Read(digest))
                {
                    let cause = Cause::Changed(ChangeKind::Edited);
                    return Err(FileMismatch { path, cause });
                }
            }
        }
        Ok(())
    }

    fn digest(&mut self, path: &Path) -> Option<Digest> {
        *self.digests.entry(path.to_owned()).or_insert_with(|| {
            let bytes = files::read(path, limits::LINK_INPUT_BYTES).ok()?;
            Some(text_digest(&bytes))
        })
    }

    fn mismatch(&self, location: &Location, cause: Cause) -> FileMismatch {
        let path = path_of(self.request, location);
        FileMismatch { path, cause }
    }
}

/// Where `request` has what an entry recorded at `location`.
pub(super) fn path_of(request: &Identity, location: &Location) -> PathBuf {
    tidy(&request.folders[location.root].path.join(&location.path))
}

/// The folder that is shipped, or not, with the file at `location`.
fn folder_of(request: &Identity, location: &Location) -> PathBuf {
    let path = Path::new(&location.path);
    match path.parent() {
        Some(parent) if path.is_absolute() => parent.to_owned(),
        // The working directory is spelled as an empty path, which the system does not take.
        _ => Path::new(".").join(tidy(&request.folders[location.root].path)),
    }
}

impl fmt::Display for FileMismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let problem = match &self.cause {
            Cause::Changed(ChangeKind::Edited) => "has changed",
            Cause::Changed(ChangeKind::Unreadable) => "cannot be read",
            Cause::Changed(ChangeKind::Appeared) => {
                "is here, and was not when the entry was recorded"
            }
            Cause::Changed(ChangeKind::Gone) => {
                "is gone, although other recorded files of its folder are here. Ship all of them, or none"
            }
            Cause::Changed(ChangeKind::Relinked) => {
                "was a link to another recorded file and is now a copy, or the reverse"
            }
            Cause::Superseded => {
                "is not here, and the bundle has since recorded another version of it"
            }
            Cause::Ambiguous => {
                "is not here, and several projects have recorded different files under that name. Ship \
                 the sources, or give each project a bundle of its own"
            }
            Cause::Elsewhere(recorded) => &format!("is not here, and was recorded as {recorded}"),
        };
        write!(f, "{} {problem}", self.path.display())
    }
}

/// The way from one folder to another: how many steps up, and then which folders down.
fn route(from: &str, to: &str) -> (usize, PathBuf) {
    let from = Path::new(from);
    let to = Path::new(to);
    let shared = from.iter().zip(to).take_while(|(a, b)| a == b).count();
    (
        from.iter().count() - shared,
        to.iter().skip(shared).collect(),
    )
}
