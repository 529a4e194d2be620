//! Deciding where NVRTC is to find each file.
//!
//! A plan follows from the survey, and a compile can add to the survey. So a compile counts only if
//! the plan is the same after it as before.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use crate::source::record::Record;
use crate::source::roots::{Location, MEMORY, RootKind, WORKING_DIR};
use crate::source::survey::Survey;
use crate::source::text::names::normalised;
use crate::source::unit::PreInclude;
use crate::util::metadata::FileIdentity;
use crate::{Error, ErrorKind, Result};

/// How many folders deep the headers from memory are staged, so that a `..` in a name stays inside.
pub(super) const STAGING_DEPTH: usize = 8;

#[derive(Debug, PartialEq)]
pub(super) struct Plan {
    pub(super) storage: Storage,
    pub(super) has_supplied: bool,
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
    /// The user's files are copied too, from this many places.
    Mirror { places: usize },
    /// Nothing can be written, so whatever is not on disk is passed in NVRTC's memory.
    NoFolder,
}

/// What a plan depends on besides the survey.
#[derive(Clone, Copy, Debug)]
pub(super) struct Conditions {
    pub(super) has_folder: bool,
    pub(super) has_supplied: bool,
    pub(super) has_included_itself: bool,
}

impl Plan {
    pub(super) fn new(record: &mut Record<'_>, conditions: Conditions) -> Result<Self> {
        let names_files = record.names_files() || !record.survey.meanings.is_empty();
        let survey = &mut record.survey;
        let storage = if !names_files {
            Storage::Nothing
        } else if !conditions.has_folder {
            Storage::NoFolder
        } else if needs_mirror(survey) {
            let places = survey.positions.len();
            Storage::Mirror { places }
        } else {
            Storage::InPlace
        };
        let mut plan = Self {
            storage,
            has_supplied: conditions.has_supplied,
            forwarded: BTreeMap::new(),
            source_hides_header: false,
        };
        plan.forward_unreachable_files(survey)?;
        plan.forward_cuda_h(survey);
        for name in &survey.shadowed {
            plan.forwarded
                .insert(name.clone(), Location::new(MEMORY, name));
        }
        for pre_include in &survey.unit.pre_includes {
            if let PreInclude::File(location) = pre_include {
                plan.forwarded
                    .insert(survey.unit.roots.spelling(location), location.clone());
            }
        }
        plan.source_hides_header = plan.forwarded.contains_key(&survey.unit.source_name())
            || (conditions.has_included_itself && has_namesake(survey));
        Ok(plan)
    }

    /// Whether NVRTC gets the file in its memory, rather than from a folder.
    pub(super) fn is_in_memory(&self, survey: &Survey<'_>, location: &Location) -> bool {
        let root = &survey.unit.roots[location.root];
        let has_no_folder = self.storage == Storage::NoFolder;
        match root.kind {
            RootKind::Memory => has_no_folder || !can_be_staged(&normalised(&location.path)),
            RootKind::Supplied => has_no_folder && self.has_supplied,
            RootKind::Folder | RootKind::IncludeDir if has_no_folder => {
                !root.is_spellable() || survey.headers[survey.positions[location]].needs_copy
            }
            _ => false,
        }
    }

    fn forward_unreachable_files(&mut self, survey: &Survey<'_>) -> Result<()> {
        // A file in NVRTC's memory has no folder to look beside.
        let mut included_from_memory = BTreeSet::new();
        for header in &survey.headers {
            if self.is_in_memory(survey, &header.location) {
                let includes = header.scan.includes.iter().chain(&header.scan.probes);
                included_from_memory.extend(includes.map(|include| &include.header.name));
            }
        }
        for (name, meanings) in &survey.meanings {
            let mut unreachable = meanings
                .iter()
                .filter(|file| self.is_unreachable(survey, name, file));
            let is_needed = included_from_memory.contains(name)
                || unreachable
                    .clone()
                    .any(|file| survey.unit.roots[file.root].kind != RootKind::Supplied);
            match Vec::from_iter(meanings)[..] {
                [file] if is_needed || unreachable.next().is_some() => {
                    self.forwarded.insert(name.clone(), file.clone());
                }
                _ if is_needed => return Err(self.ambiguous(name)),
                _ => {}
            }
        }
        Ok(())
    }

    /// Whether NVRTC's search for `name` cannot lead to `file`.
    fn is_unreachable(&self, survey: &Survey<'_>, name: &str, file: &Location) -> bool {
        // An absolute path, or a pre-include from the working directory, would lead to the original.
        let leaves_mirror = matches!(self.storage, Storage::Mirror { .. })
            && file.root == WORKING_DIR
            && file.path == name;
        leaves_mirror || self.is_in_memory(survey, file)
    }

    fn ambiguous(&self, name: &str) -> Error {
        let problem = format!("the include {name:?} means different files in different places");
        match self.storage {
            Storage::NoFolder => Error::new(
                ErrorKind::Io,
                format!(
                    "{problem}, which takes a temporary folder. Set TMPDIR to one that can be written."
                ),
            ),
            _ => Error::input(format!("{problem}. Rename one of them.")),
        }
    }

    /// NVRTC rejects the toolkit's `cuda.h`, so that name means the supplied one even if the toolkit's
    /// folder was put first. `./cuda.h` is the documented way to the real one.
    fn forward_cuda_h(&mut self, survey: &mut Survey<'_>) {
        if !self.has_supplied {
            return;
        }
        let roots = &survey.unit.roots;
        for (name, found, wanted) in [
            ("cuda.h", RootKind::Toolkit, RootKind::Supplied),
            ("./cuda.h", RootKind::Supplied, RootKind::Toolkit),
        ] {
            let Some(meanings) = survey.meanings.get(name) else {
                continue;
            };
            if meanings.iter().any(|file| roots[file.root].kind != found) {
                continue;
            }
            for place in survey.finder.places("cuda.h", None) {
                if roots[place.root].kind == wanted && survey.finder.has_file(&place) {
                    self.forwarded.insert(name.to_owned(), place);
                    break;
                }
            }
        }
    }
}

/// Whether a header from memory can be written to a folder under its normalised name.
pub(super) fn can_be_staged(name: &str) -> bool {
    let is_odd = |c: char| c.is_control() || "\"*:<>?|".contains(c);
    let steps_up = name.split('/').filter(|&part| part == "..").count();
    !name.starts_with('/')
        && Path::new(name).file_name().is_some()
        && !name.contains(is_odd)
        && steps_up < STAGING_DEPTH
}

fn needs_mirror(survey: &Survey<'_>) -> bool {
    let roots = &survey.unit.roots;
    let mut on_disk = survey
        .headers
        .iter()
        .filter(|header| header.location.root != MEMORY);
    on_disk.any(|header| header.needs_copy)
        || roots
            .iter()
            .any(|root| root.is_users_folder() && !root.is_spellable())
}

/// Whether a search for the source's name would find another file.
fn has_namesake(survey: &mut Survey<'_>) -> bool {
    let unit = survey.unit;
    let source = FileIdentity::of(&unit.roots.path(&unit.source_location()));
    for place in survey.finder.places(&unit.source_name(), None) {
        if survey.finder.has_file(&place) {
            let is_on_disk = unit.roots[place.root].is_users_folder();
            return !is_on_disk || FileIdentity::of(&unit.roots.path(&place)) != source;
        }
    }
    false
}
