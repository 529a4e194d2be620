//! All that a result depends on besides its request: the files that were read, and the places that must
//! stay empty. The cache and bundles store this, so changing these types changes both their formats.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::roots::{Location, RootKind, Roots};
use crate::limits;
use crate::toolkit::file_index::FileIndex;
use crate::util::files;
use crate::util::hash::{Digest, digest_of_bytes};
use crate::util::metadata::FileIdentity;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Manifest {
    /// In the order in which the compile came to them.
    pub(crate) observations: Vec<Observation>,
    pub(crate) embedded_paths: Vec<EmbeddedPath>,
    /// Line information records it.
    pub(crate) working_dir: Option<OsString>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Observation {
    pub(crate) location: Location,
    pub(crate) state: State,
    /// Observations of one file have the same number here. Under `#pragma once`, a link and a copy give
    /// different programs.
    pub(crate) file_number: Option<usize>,
}

// Format 1 of bundles holds each variant's position.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) enum State {
    Absent,
    /// It was found, but not read.
    Found,
    Read(Digest),
}

/// The result holds paths from under a root, so it is right only while that is spelled the same.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct EmbeddedPath {
    pub(crate) root: usize,
    pub(crate) prefix: String,
}

/// A place that is no longer as it was observed.
pub(crate) struct Change<'a> {
    pub(crate) location: &'a Location,
    pub(crate) kind: ChangeKind,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum ChangeKind {
    Appeared,
    Gone,
    Unreadable,
    Edited,
    /// A link has become a copy, or a copy a link.
    Relinked,
}

/// Gives equal numbers to the names of one file.
#[derive(Default)]
pub(crate) struct FileNumbers(HashMap<FileIdentity, usize>);

impl FileNumbers {
    pub(crate) fn of(&mut self, file: FileIdentity) -> usize {
        let next = self.0.len();
        *self.0.entry(file).or_insert(next)
    }
}

impl Manifest {
    pub(crate) fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Adds what another compile of the same request depends on. If the two saw different contents of a file,
    /// both are kept, and the manifest then never holds.
    pub(crate) fn merge(&mut self, other: Self) {
        let mut positions = HashMap::new();
        for (position, observation) in self.observations.iter().enumerate() {
            positions.insert(observation.location.clone(), position);
        }
        let own_numbers = self.observations.iter().filter_map(|each| each.file_number);
        let first_new_number = own_numbers.max().map_or(0, |last| last + 1);
        let mut own_number_by_other = HashMap::new();
        for observation in &other.observations {
            if let Some(&position) = positions.get(&observation.location)
                && let (Some(own), Some(others)) = (
                    self.observations[position].file_number,
                    observation.file_number,
                )
            {
                own_number_by_other.insert(others, own);
            }
        }
        for mut observation in other.observations {
            if let Some(number) = &mut observation.file_number {
                *number = own_number_by_other
                    .get(number)
                    .copied()
                    .unwrap_or(first_new_number + *number);
            }
            let own = positions
                .get(&observation.location)
                .map(|&position| &mut self.observations[position]);
            match (own, observation.state) {
                (Some(own), state) if own.state == state => {}
                (Some(own), State::Found) if own.state != State::Absent => {}
                (Some(own), State::Read(_)) if own.state == State::Found => *own = observation,
                _ => self.observations.push(observation),
            }
        }
        for path in other.embedded_paths {
            if !self.embedded_paths.contains(&path) {
                self.embedded_paths.push(path);
            }
        }
        self.working_dir = self.working_dir.take().or(other.working_dir);
    }

    /// Whether the paths that the result records are those of a compile with these roots.
    pub(crate) fn has_same_paths(&self, roots: &Roots) -> bool {
        for embedded in &self.embedded_paths {
            if roots
                .get(embedded.root)
                .is_none_or(|root| root.prefix != embedded.prefix)
            {
                return false;
            }
        }
        match &self.working_dir {
            Some(recorded) => env::current_dir().is_ok_and(|current| current == *recorded),
            None => true,
        }
    }

    /// Whether each location is under one of `count` roots, as it is unless the manifest was forged.
    pub(crate) fn fits_roots(&self, count: usize) -> bool {
        let mut observations = self.observations.iter();
        observations.all(|observation| observation.location.root < count)
    }

    /// The first place that is no longer as it was observed. One for which `path_of` gives nothing is
    /// not compared. `digest_of` must hash a file in the way that the manifest's maker did.
    pub(crate) fn first_change(
        &self,
        path_of: impl Fn(&Observation) -> Option<PathBuf>,
        mut digest_of: impl FnMut(&Location, &Path) -> Option<Digest>,
    ) -> Option<Change<'_>> {
        let mut file_by_number = HashMap::new();
        let mut number_by_file = HashMap::new();
        for observation in &self.observations {
            let Some(path) = path_of(observation) else {
                continue;
            };
            let location = &observation.location;
            let change = |kind| Some(Change { location, kind });
            match observation.state {
                State::Absent if location.exists_at(&path) => return change(ChangeKind::Appeared),
                State::Found if !location.exists_at(&path) => return change(ChangeKind::Gone),
                State::Absent | State::Found => {}
                State::Read(observed) => match digest_of(location, &path) {
                    Some(digest) if digest == observed => {}
                    Some(_) => return change(ChangeKind::Edited),
                    None if location.exists_at(&path) => return change(ChangeKind::Unreadable),
                    None => return change(ChangeKind::Gone),
                },
            }
            if let Some(number) = observation.file_number {
                let file = FileIdentity::of(&path);
                if *file_by_number.entry(number).or_insert(file.clone()) != file
                    || *number_by_file.entry(file).or_insert(number) != number
                {
                    return change(ChangeKind::Relinked);
                }
            }
        }
        None
    }

    /// The [first change](Self::first_change) for a compile with these roots.
    pub(crate) fn first_change_under(&self, roots: &Roots, index: &FileIndex) -> Option<&Location> {
        let digest_of = |location: &Location, path: &Path| {
            if roots[location.root].kind == RootKind::Toolkit {
                return index.digest(path);
            }
            // The user's files are read each time, since a network file system may report old times
            // for a file that has just been edited.
            let bytes = files::read(path, limits::SOURCE_BYTES).ok()?;
            Some(digest_of_bytes(&bytes))
        };
        let change = self.first_change(|each| Some(roots.path(&each.location)), digest_of)?;
        Some(change.location)
    }

    /// The files that were there, whatever else was looked for.
    pub(crate) fn contents(&self) -> BTreeSet<(&Location, State)> {
        let observations = self.observations.iter();
        let there = observations.filter(|each| each.state != State::Absent);
        there.map(|each| (&each.location, each.state)).collect()
    }

    /// The files on disk that were read, or were found.
    pub(crate) fn files(&self) -> impl Iterator<Item = &Location> {
        let observations = self.observations.iter();
        let files = observations.filter(|observation| observation.state != State::Absent);
        files.map(|observation| &observation.location)
    }

    pub(crate) fn users_files(&self, roots: &Roots) -> impl Iterator<Item = &Location> {
        self.files()
            .filter(|file| roots[file.root].is_users_folder())
    }
}

/// `paths` with each one once, where it first stands.
pub(crate) fn each_once(paths: impl IntoIterator<Item = PathBuf>) -> Vec<PathBuf> {
    let mut seen = HashSet::new();
    let mut unique = Vec::new();
    for path in paths {
        if seen.insert(path.clone().into_os_string()) {
            unique.push(path);
        }
    }
    unique
}
