//! The places where an include is looked for, and what is at each.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::header_set::HeaderSet;
use super::roots::{Location, RootKind, WORKING_DIR};
use super::text::names::normalised;
use super::unit::Unit;

// Manifests hold each variant's position, so add new ones at the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Presence {
    Absent,
    Folder,
    /// Anything else, since a compiler would try to read it.
    File,
}

impl Presence {
    pub(crate) fn on_disk(path: &Path) -> Self {
        match fs::metadata(path) {
            Ok(metadata) if metadata.is_dir() => Self::Folder,
            Ok(_) => Self::File,
            Err(_) => Self::Absent,
        }
    }
}

/// Looks at each place once, so its answers never contradict one another.
pub(crate) struct Finder<'a> {
    unit: &'a Unit,
    /// What lies under the root of the supplied headers.
    pub(crate) supplied: HeaderSet,
    known: HashMap<Location, Presence>,
}

impl<'a> Finder<'a> {
    pub(super) fn new(unit: &'a Unit, supplied: HeaderSet) -> Self {
        Self {
            unit,
            supplied,
            known: HashMap::new(),
        }
    }

    /// The places for the include `name`, in order. One in quotes is first looked for `beside` the
    /// file that has it.
    pub(crate) fn places(&self, name: &str, beside: Option<&Location>) -> Vec<Location> {
        if Path::new(name).is_absolute() {
            return vec![Location::new(WORKING_DIR, name)];
        }
        let mut places = Vec::new();
        if let Some(includer) = beside
            && self.unit.roots[includer.root].kind != RootKind::Name
        {
            places.push(includer.sibling(name));
        }
        for (position, root) in self.unit.roots.iter().enumerate() {
            if root.is_searched() {
                places.push(Location::new(position, name));
            }
        }
        places
    }

    pub(crate) fn has_file(&mut self, location: &Location) -> bool {
        match self.unit.roots[location.root].kind {
            RootKind::Memory => self.unit.memory_header(&location.path).is_some(),
            RootKind::Supplied => self.supplied.text(&normalised(&location.path)).is_some(),
            RootKind::Name => false,
            _ => {
                let (deciding, presence) = self.deciding_place(location);
                presence == Presence::File && deciding == *location
            }
        }
    }

    /// The place on disk that decides what is at `location`, and what is there. If the folder `cub`
    /// is absent, that one fact covers every `cub/…`.
    pub(super) fn deciding_place(&mut self, location: &Location) -> (Location, Presence) {
        // Windows takes `absent/../a.h` for `a.h`.
        if !location.path.contains("..") && location.root != WORKING_DIR {
            for (slash, _) in location.path.match_indices('/') {
                let folder = Location::new(location.root, &location.path[..slash]);
                if self.presence(&folder) == Presence::Absent {
                    return (folder, Presence::Absent);
                }
            }
        }
        (location.clone(), self.presence(location))
    }

    fn presence(&mut self, location: &Location) -> Presence {
        if let Some(&presence) = self.known.get(location) {
            return presence;
        }
        let presence = Presence::on_disk(&self.unit.roots.path(location));
        self.known.insert(location.clone(), presence);
        presence
    }
}
