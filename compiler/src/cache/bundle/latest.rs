//! Each file as it was last recorded. Only that state stands in for a file that was not shipped, so an
//! entry from before an edit is not served by mistake.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::includes::manifest::State;

/// What tells apart the working directories that files were recorded in, since a relative path means
/// another file in each. It is empty where that is not known or does not matter.
pub(super) type Project = String;

/// By each file's path, as its request spelled it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct LatestFiles(BTreeMap<String, BTreeMap<Project, State>>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Standing {
    Latest,
    /// It is the latest in one project, and another project has something else under its name.
    Ambiguous,
    Superseded,
}

impl LatestFiles {
    pub(super) fn record(&mut self, path: &str, state: State, project: &str) {
        let project = if Path::new(path).is_absolute() {
            ""
        } else {
            project
        };
        for (place, state) in with_folders(path, state) {
            self.set(place, project, state);
        }
    }

    pub(super) fn merge(&mut self, newer: &Self) {
        for (path, states) in &newer.0 {
            for (project, &state) in states {
                self.set(path, project, state);
            }
        }
    }

    /// How an entry stands that saw `path` in this state.
    pub(super) fn standing(&self, path: &str, state: State) -> Standing {
        let mut standing = Standing::Latest;
        for (place, state) in with_folders(path, state) {
            let Some(states) = self.0.get(place) else {
                return Standing::Superseded;
            };
            let agrees = |latest: &State| match state {
                State::Found => *latest != State::Absent,
                State::Absent | State::Read(_) => *latest == state,
            };
            if !states.values().any(agrees) {
                return Standing::Superseded;
            }
            if !states.values().all(agrees) {
                standing = Standing::Ambiguous;
            }
        }
        standing
    }

    fn set(&mut self, path: &str, project: &str, state: State) {
        let states = self.0.entry(path.to_owned()).or_default();
        // A project that is not known is taken to be the same as any other.
        let is_same = |other: &str| other == project || other.is_empty() || project.is_empty();
        let mut latest = state;
        for (other, &earlier) in states.iter() {
            // Finding a file tells nothing new of its contents.
            if is_same(other) && state == State::Found && earlier != State::Absent {
                latest = earlier;
            }
        }
        states.retain(|other, _| !is_same(other));
        states.insert(project.to_owned(), latest);
    }
}

/// A file that is there shows that the folders above it are.
fn with_folders(path: &str, state: State) -> Vec<(&str, State)> {
    let mut places = vec![(path, state)];
    if state != State::Absent {
        for (slash, _) in path.match_indices('/') {
            places.push((&path[..=slash], State::Found));
        }
    }
    places
}
