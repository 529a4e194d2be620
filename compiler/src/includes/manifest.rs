//! All that a result depends on besides its request. The cache stores this, so changing these types
//! changes the cache's format.

use std::collections::{HashMap, HashSet};
use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::finder::Presence;
use super::roots::{Location, RootKind, Roots, WORKING_DIR};
use crate::limits;
use crate::model::observed::{FileState, ObservedFile};
use crate::toolkit::file_index::FileIndex;
use crate::util::files;
use crate::util::hash::{Digest, digest_of_bytes};
use crate::util::metadata::FileIdentity;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Manifest {
    /// In the order in which the compile came to them.
    pub(crate) observations: Vec<Observation>,
    pub(crate) embedded_paths: Vec<EmbeddedPath>,
    /// Line information records it.
    pub(crate) working_dir: Option<OsString>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Observation {
    pub(crate) location: Location,
    pub(crate) state: State,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum State {
    /// The compiler looked here, but read nothing.
    Searched(Presence),
    Read {
        digest: Digest,
        /// The first observation of the same file, if that is another. Under `#pragma once`, a link
        /// and a copy give different programs.
        same_file_as: Option<usize>,
    },
}

/// The result holds paths from under a root, so it is right only while that is spelled the same.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct EmbeddedPath {
    pub(crate) root: usize,
    pub(crate) prefix: String,
}

/// Tells which of the user's files have been seen before, under any name.
#[derive(Default)]
pub(super) struct FirstSeen(HashMap<FileIdentity, usize>);

impl Observation {
    pub(super) fn is_file(&self) -> bool {
        matches!(
            self.state,
            State::Read { .. } | State::Searched(Presence::File)
        )
    }
}

impl FirstSeen {
    pub(super) fn earlier(&mut self, file: Option<FileIdentity>, position: usize) -> Option<usize> {
        let first = *self.0.entry(file?).or_insert(position);
        (first != position).then_some(first)
    }
}

impl Manifest {
    pub(crate) fn is_empty(&self) -> bool {
        *self == Self::default()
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

    /// The first place that is no longer as it was observed.
    pub(crate) fn first_change(&self, roots: &Roots, index: &FileIndex) -> Option<&Location> {
        let mut first_seen = FirstSeen::default();
        for (position, Observation { location, state }) in self.observations.iter().enumerate() {
            let Some(root) = roots.get(location.root) else {
                return Some(location);
            };
            let path = roots.path(location);
            let is_unchanged = match *state {
                State::Searched(presence) => Presence::on_disk(&path) == presence,
                State::Read { digest, .. } if root.kind == RootKind::Toolkit => {
                    index.digest(&path) == Some(digest)
                }
                // The user's files are read each time, since a network file system may report old
                // times for a file that has just been edited.
                State::Read {
                    digest,
                    same_file_as,
                } => {
                    read_digest(&path) == Some(digest)
                        && first_seen.earlier(FileIdentity::of(&path), position) == same_file_as
                }
            };
            if !is_unchanged {
                return Some(location);
            }
        }
        None
    }

    /// The files on disk that were read, or were found.
    pub(crate) fn files(&self) -> impl Iterator<Item = &Location> {
        let files = self
            .observations
            .iter()
            .filter(|observation| observation.is_file());
        files.map(|observation| &observation.location)
    }

    pub(crate) fn users_files(&self, roots: &Roots) -> impl Iterator<Item = &Location> {
        self.files()
            .filter(|file| roots[file.root].is_users_folder())
    }

    /// Every observation, with its folder in place of its root.
    pub(crate) fn observed_files(&self, roots: &Roots) -> Vec<ObservedFile> {
        let mut files = Vec::new();
        for Observation { location, state } in &self.observations {
            let root = &roots[location.root];
            if !root.is_users_folder() && root.kind != RootKind::Toolkit {
                continue;
            }
            let state = match *state {
                State::Searched(Presence::Absent | Presence::Folder) => FileState::Absent,
                State::Searched(Presence::File) => FileState::Found,
                State::Read { digest, .. } => FileState::Read(digest),
            };
            files.push(ObservedFile {
                folder: (location.root != WORKING_DIR).then(|| root.folder().to_owned()),
                path: location.path.clone(),
                state,
            });
        }
        files
    }

    /// The paths of the user's files, each once.
    pub(crate) fn dependencies(&self, roots: &Roots) -> Vec<PathBuf> {
        let mut seen = HashSet::new();
        let mut paths = Vec::new();
        for location in self.users_files(roots) {
            let path = roots.shown_path(location);
            if seen.insert(path.clone().into_os_string()) {
                paths.push(path);
            }
        }
        paths
    }
}

fn read_digest(path: &Path) -> Option<Digest> {
    let bytes = files::read(path, limits::SOURCE_BYTES).ok()?;
    Some(digest_of_bytes(&bytes))
}
