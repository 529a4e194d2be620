//! The places where an include is looked for, and what is at each.

use std::collections::HashMap;
use std::path::Path;

use super::header_set::{HeaderSet, suits_toolkit};
use super::roots::{Location, RootKind, WORKING_DIR};
use super::stamps::Stamps;
use super::text::names::normalised;
use super::unit::Unit;

/// Looks at each place once, so its answers never contradict one another.
pub(crate) struct Finder<'a> {
    unit: &'a Unit,
    /// What lies under the root of the supplied headers.
    pub(crate) supplied: HeaderSet,
    known: HashMap<Location, bool>,
    /// Each place in the user's folders is stamped before it is looked at.
    pub(super) stamps: Stamps,
}

impl<'a> Finder<'a> {
    pub(super) fn new(unit: &'a Unit, supplied: HeaderSet, stamps: Stamps) -> Self {
        Self {
            unit,
            supplied,
            known: HashMap::new(),
            stamps,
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
            RootKind::Supplied => {
                let name = normalised(&location.path);
                self.supplied.text(&name).is_some() && suits_toolkit(&name, &self.unit.roots)
            }
            RootKind::Name => false,
            _ => {
                let deciding = self.deciding_place(location);
                !deciding.is_folder() && self.exists(&deciding)
            }
        }
    }

    /// The place on disk that decides what is at `location`. If the folder `cub` is absent, that one
    /// fact covers every `cub/…`.
    pub(super) fn deciding_place(&mut self, location: &Location) -> Location {
        // Windows takes `absent/../a.h` for `a.h`.
        if !location.path.contains("..") && location.root != WORKING_DIR {
            for (slash, _) in location.path.match_indices('/') {
                let folder = Location::new(location.root, &location.path[..=slash]);
                if !self.exists(&folder) {
                    return folder;
                }
            }
        }
        location.clone()
    }

    pub(super) fn exists(&mut self, location: &Location) -> bool {
        if let Some(&exists) = self.known.get(location) {
            return exists;
        }
        let roots = &self.unit.roots;
        let path = roots.path(location);
        if roots[location.root].is_users_folder() {
            self.stamps.watch(&path);
        }
        let exists = location.exists_at(&path);
        self.known.insert(location.clone(), exists);
        exists
    }
}
