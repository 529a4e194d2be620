//! Deciding where NVRTC is to find each file.
//!
//! A plan follows from the dependency scan, which a compile can add to. So a compile counts only if
//! the plan is the same after it as before.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use crate::includes::dependency_scan::DependencyScan;
use crate::includes::roots::{Location, MEMORY, RootKind, SOURCE, WORKING_DIR};
use crate::includes::text::names::normalised;
use crate::includes::tracker::Tracker;
use crate::includes::unit::{PreInclude, Unit};
use crate::util::metadata::FileIdentity;
use crate::util::scratch::TEMP_DIR_VARIABLE;
use crate::{Error, ErrorKind, Result};

/// How many folders deep the headers from memory are staged, so that a `..` in a name stays inside.
pub(super) const STAGING_DEPTH: usize = 8;

#[derive(Debug, PartialEq)]
pub(super) struct Plan {
    pub(super) storage: Storage,
    /// The names that are led straight to a file, because a search would not find the right one.
    pub(super) forwarded: BTreeMap<String, Location>,
    /// NVRTC answers an include of the program's own name with the program, before any header.
    pub(super) source_hides_header: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Storage {
    /// The program names no file.
    Nothing,
    /// The user's files stay where they are. Headers from memory and the supplied ones are staged.
    InPlace,
    /// The user's files are copied too.
    Mirror(MirrorPlan),
    /// Nothing can be written, so whatever is not on disk is passed in NVRTC's memory.
    NoTempDir,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct MirrorPlan {
    /// A compile that makes this grow wanted a file that the mirror lacked, and is made again.
    scanned_file_count: usize,
    pub(super) links_the_rest: bool,
    /// NVRTC includes a copy of the source, so that the program can keep the user's name for it.
    pub(super) has_source: bool,
}

/// What a plan depends on besides the dependency scan.
#[derive(Clone, Copy, Debug)]
pub(super) struct Conditions {
    pub(super) has_temp_dir: bool,
    pub(super) has_included_itself: bool,
    pub(super) has_unknown_probe: bool,
    /// Whether the name that the program is compiled under gets into the image.
    pub(super) records_program_name: bool,
}

impl Plan {
    pub(super) fn new(tracker: &mut Tracker<'_>, conditions: Conditions) -> Result<Self> {
        let names_files = tracker.names_files() || !tracker.dependencies.files_by_name.is_empty();
        let dependencies = &mut tracker.dependencies;
        let storage = if !names_files {
            Storage::Nothing
        } else if !conditions.has_temp_dir {
            Storage::NoTempDir
        } else if needs_mirror(dependencies) {
            let is_file = dependencies.unit.roots[SOURCE].is_users_folder();
            Storage::Mirror(MirrorPlan {
                scanned_file_count: dependencies.positions.len(),
                links_the_rest: conditions.has_unknown_probe,
                has_source: is_file && conditions.records_program_name,
            })
        } else {
            Storage::InPlace
        };
        let mut plan = Self {
            storage,
            forwarded: BTreeMap::new(),
            source_hides_header: false,
        };
        plan.forward_unreachable_files(dependencies)?;
        for name in &dependencies.shadowed {
            plan.forwarded
                .insert(name.clone(), Location::new(MEMORY, name));
        }
        for pre_include in &dependencies.unit.pre_includes {
            if let PreInclude::File(location) = pre_include {
                plan.forwarded.insert(pre_include.name(), location.clone());
            }
        }
        plan.source_hides_header = plan
            .forwarded
            .contains_key(&dependencies.unit.source_name())
            || (conditions.has_included_itself && has_namesake(dependencies));
        Ok(plan)
    }

    /// Whether NVRTC gets the file in its memory, rather than from a folder.
    pub(super) fn is_in_memory(
        &self,
        dependencies: &DependencyScan<'_>,
        location: &Location,
    ) -> bool {
        let root = &dependencies.unit.roots[location.root];
        let has_no_temp_dir = self.storage == Storage::NoTempDir;
        match root.kind {
            RootKind::Memory => {
                has_no_temp_dir || !can_be_staged(dependencies.unit, &normalised(&location.path))
            }
            RootKind::Supplied => has_no_temp_dir,
            RootKind::Folder | RootKind::IncludeDir if has_no_temp_dir => {
                !root.is_spellable()
                    || dependencies.headers[dependencies.positions[location]].needs_copy
            }
            _ => false,
        }
    }

    fn forward_unreachable_files(&mut self, dependencies: &DependencyScan<'_>) -> Result<()> {
        // A file in NVRTC's memory has no folder to look beside.
        let mut included_from_memory = BTreeSet::new();
        for header in &dependencies.headers {
            if self.is_in_memory(dependencies, &header.location) {
                let includes = header.scan.includes.iter().chain(&header.scan.probes);
                included_from_memory.extend(includes.map(|include| &include.header.name));
            }
        }
        for (name, files) in &dependencies.files_by_name {
            let mut must_forward = included_from_memory.contains(name);
            // NVRTC says so itself if it then lacks a supplied header.
            let mut should_forward = false;
            for file in files {
                if self.is_unreachable(dependencies, name, file) {
                    should_forward = true;
                    must_forward |= dependencies.unit.roots[file.root].kind != RootKind::Supplied;
                }
            }
            if files.len() > 1 {
                if must_forward {
                    return Err(self.ambiguous(name));
                }
            } else if let Some(file) = files.first()
                && (must_forward || should_forward)
            {
                self.forwarded.insert(name.clone(), file.clone());
            }
        }
        Ok(())
    }

    /// Whether NVRTC's search for `name` cannot lead to `file`.
    fn is_unreachable(
        &self,
        dependencies: &DependencyScan<'_>,
        name: &str,
        file: &Location,
    ) -> bool {
        // An absolute path, or a pre-include from the working directory, would lead to the original.
        let leaves_mirror = matches!(self.storage, Storage::Mirror(_))
            && file.root == WORKING_DIR
            && file.path == name;
        let has_foreign_separator = !cfg!(windows) && name.contains('\\');
        leaves_mirror || has_foreign_separator || self.is_in_memory(dependencies, file)
    }

    fn ambiguous(&self, name: &str) -> Error {
        let problem = format!("the include {name:?} means different files in different places");
        match self.storage {
            Storage::NoTempDir => Error::new(
                ErrorKind::Io,
                format!(
                    "{problem}, which takes a temporary folder. Set {TEMP_DIR_VARIABLE} to one that \
                     can be written."
                ),
            ),
            _ => Error::input(format!("{problem}. Rename one of them.")),
        }
    }
}

/// Whether a header from memory can be written to a folder under its normalised name.
pub(super) fn can_be_staged(unit: &Unit, name: &str) -> bool {
    let as_folder = format!("{name}/");
    let next_name = unit.headers.range(as_folder.clone()..).next();
    if next_name.is_some_and(|(other, _)| other.starts_with(&as_folder)) {
        return false;
    }
    let is_odd = |c: char| c.is_control() || "\"*:<>?|".contains(c);
    let steps_up = name.split('/').filter(|&part| part == "..").count();
    !name.starts_with('/')
        && Path::new(name).file_name().is_some()
        && !name.contains(is_odd)
        && steps_up < STAGING_DEPTH
}

fn needs_mirror(dependencies: &DependencyScan<'_>) -> bool {
    let roots = &dependencies.unit.roots;
    let mut on_disk = dependencies
        .headers
        .iter()
        .filter(|header| header.location.root != MEMORY);
    on_disk.any(|header| header.needs_copy)
        || roots
            .iter()
            .any(|root| root.is_users_folder() && !root.is_spellable())
}

/// Whether a search for the source's name would find another file.
fn has_namesake(dependencies: &mut DependencyScan<'_>) -> bool {
    let unit = dependencies.unit;
    let source = FileIdentity::of(&unit.roots.path(&unit.source_location()));
    for place in dependencies.finder.places(&unit.source_name(), None) {
        if dependencies.finder.has_file(&place) {
            let is_on_disk = unit.roots[place.root].is_users_folder();
            return !is_on_disk || FileIdentity::of(&unit.roots.path(&place)) != source;
        }
    }
    false
}
