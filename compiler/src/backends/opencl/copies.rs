//! Copies of the user's files in which each include names another copy.
//!
//! An OpenCL driver does not tell which files it read. So it is left nothing to search for, and what
//! the dependency scan found is what it compiles.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Component, Path, PathBuf};

use rtc_slicer::lexer::HeaderName;
use tempfile::TempDir;

use crate::includes::dependency_scan::DependencyScan;
use crate::includes::macros::Macro;
use crate::includes::probes::note_probes;
use crate::includes::roots::{Location, MEMORY};
use crate::includes::scan::pasting::PROBE_WORDS;
use crate::includes::scan::{Include, replace_includes};
use crate::includes::text::names::{normalised, printable, under_name};
use crate::includes::tracker::Tracker;
use crate::model::not_cached::NotCached;
use crate::util::files;
use crate::util::hash::{digest_of, hex};
use crate::util::scratch::Scratch;
use crate::{Error, Result};

pub(super) struct Copies {
    pub(super) source: String,
    /// Each file's text, by its name in the folder of copies.
    headers: BTreeMap<String, String>,
    /// The folders that the driver has to search itself, for a name that macros put together.
    pub(super) include_dirs: Vec<PathBuf>,
}

impl Copies {
    pub(super) fn new(tracker: &mut Tracker<'_>) -> Result<Self> {
        let mut copies = Self {
            source: String::new(),
            headers: BTreeMap::new(),
            include_dirs: Vec::new(),
        };
        let from_macros = meanings_of_names_from_macros(tracker)?;
        let computing = files_that_compute_names(tracker);
        if !computing.is_empty() {
            copies.let_driver_search(&computing, tracker)?;
        }
        for (name, position) in from_macros {
            copies.lead_to_copy(&name, position);
        }

        let unit = tracker.dependencies.unit;
        let mut position = 0;
        while let Some(header) = tracker.dependencies.headers.get(position) {
            let location = header.location.clone();
            let text = rewritten(tracker, &location, Some(position))?;
            copies.headers.insert(copy_name(position), text);
            position += 1;
        }
        // Drivers keep caches of their own, and NVIDIA's does not look at headers.
        if !copies.headers.is_empty() {
            copies.source = format!("// {}\n", hex(&digest_of(&copies.headers)));
        }
        for each in &unit.macros {
            if matches!(each, Macro::Typed { .. }) {
                copies.source += &each.as_directive();
            }
        }
        copies.source += &rewritten(tracker, &unit.source_location(), None)?;
        note_probes(tracker)?;
        Ok(copies)
    }

    /// Makes the user's folders, and every name that has one meaning, reachable from the `computing`
    /// files. A name has to lead to the copy where there is one, or `#pragma once` would fail.
    fn let_driver_search(
        &mut self,
        computing: &[Location],
        tracker: &mut Tracker<'_>,
    ) -> Result<()> {
        let unit = tracker.dependencies.unit;
        let file = unit.header_name(&computing[0]);
        tracker.mark_not_cached(NotCached::ComputedInclude { file });

        let mut names: Vec<_> = tracker.dependencies.files_by_name.keys().cloned().collect();
        names.extend(unit.headers.keys().cloned());
        for includer in computing {
            for name in &names {
                tracker.dependencies.add_name(name, Some(includer))?;
            }
            if unit.roots[includer.root].is_users_folder() {
                self.include_dirs
                    .push(unit.roots.path(&includer.sibling(".")));
            }
        }
        for root in unit.roots.iter() {
            if root.is_searched() && root.is_users_folder() {
                self.include_dirs.push(root.folder().to_owned());
            }
        }
        for (name, meanings) in &tracker.dependencies.files_by_name {
            if let [meaning] = Vec::from_iter(meanings)[..] {
                self.lead_to_copy(name, tracker.dependencies.positions[meaning]);
            }
        }
        Ok(())
    }

    /// Makes the driver find the header at `position` under `name`, unless that is absolute or has a `.` or a `..`.
    fn lead_to_copy(&mut self, name: &str, position: usize) {
        let mut parts = Path::new(name).components();
        if parts.all(|part| matches!(part, Component::Normal(_))) {
            let text = format!("#include <{}>\n", copy_name(position));
            self.headers.insert(name.to_owned(), text);
        }
    }

    /// `clBuildProgram` takes headers only as files.
    pub(super) fn write_headers(&self, scratch: &Scratch) -> Result<Option<TempDir>> {
        if self.headers.is_empty() {
            return Ok(None);
        }
        let write = || -> io::Result<TempDir> {
            let folder = tempfile::tempdir_in(scratch.folder()?)?;
            for (name, text) in &self.headers {
                files::write_new(&folder.path().join(name), text)?;
            }
            Ok(folder)
        };
        match write() {
            Ok(folder) => Ok(Some(folder)),
            Err(cause) => Err(Error::io("write headers to", &std::env::temp_dir(), cause)),
        }
    }

    /// NVIDIA's compiler ignores `#line` in its log, so that is applied here.
    pub(super) fn with_users_lines(&self, log: &str) -> String {
        let mut translated = String::new();
        for line in log.split_inclusive('\n') {
            match self.with_users_line(line) {
                Some(line) => translated += &line,
                None => translated += line,
            }
        }
        translated
    }

    fn with_users_line(&self, line: &str) -> Option<String> {
        let (text, position) = match line.strip_prefix("<kernel>:") {
            Some(position) => (&self.source, position),
            None => {
                let (path, position) = line.split_once(".h:")?;
                let (_, number) = path.rsplit_once("rtc-")?;
                (
                    self.headers.get(&copy_name(number.parse().ok()?))?,
                    position,
                )
            }
        };
        let (line_number, rest) = position.split_once(':')?;
        for (index, line) in text.lines().enumerate() {
            if let Some(name) = line.strip_prefix("#line 1 ") {
                let users_number = line_number.parse::<usize>().ok()?.checked_sub(index + 1)?;
                return Some(format!("{}:{users_number}:{rest}", name.trim_matches('"')));
            }
        }
        None
    }
}

fn copy_name(position: usize) -> String {
    format!("rtc-{position}.h")
}

/// The position in the dependency scan of each header that a macro spells for an `#include`. The driver has one list
/// of folders for all files and for both kinds of name, so its own search could take another header.
fn meanings_of_names_from_macros(tracker: &mut Tracker<'_>) -> Result<BTreeMap<String, usize>> {
    let mut meanings = BTreeMap::new();
    loop {
        let known = tracker.dependencies.headers.len();
        for (header, folder) in possible_includes(&tracker.dependencies) {
            if let Some(position) = resolve(tracker, &Include::plain(header.clone()), &folder)?
                && let Some(other) = meanings.insert(normalised(&header.name), position)
                && other != position
            {
                let dependencies = &tracker.dependencies;
                let name_of = |position: usize| {
                    dependencies
                        .unit
                        .header_name(&dependencies.headers[position].location)
                };
                return Err(Error::input(format!(
                    "a macro may give an include the name {:?}, which can mean two files, {} and {}. The OpenCL \
                     driver cannot tell them apart. Write the name out in the include, or rename a file.",
                    header.name,
                    name_of(other),
                    name_of(position)
                )));
            }
        }
        // A header that was just found may have such includes or macros too.
        if tracker.dependencies.headers.len() == known {
            return Ok(meanings);
        }
    }
}

/// Each name that a macro spells for an include, with each folder from which it may be included. A macro that is
/// defined through further macros may expand to any of those names in quotes, so its includer's folder gets them all.
fn possible_includes(dependencies: &DependencyScan<'_>) -> Vec<(HeaderName, Location)> {
    let mut spelled = Vec::new();
    let mut other_folders = BTreeSet::new();
    for (header, folder) in dependencies.names_from_macros() {
        if let Some(header) = header {
            spelled.push((header, folder));
        } else {
            other_folders.insert(folder);
        }
    }
    let mut possible = spelled.clone();
    for folder in other_folders {
        for (header, _) in &spelled {
            let quoted = HeaderName {
                name: header.name.clone(),
                is_quoted: true,
            };
            possible.push((quoted, folder.clone()));
        }
    }
    possible
}

/// The files with an include or a probe that cannot be rewritten.
fn files_that_compute_names(tracker: &Tracker<'_>) -> Vec<Location> {
    let mut computing = Vec::new();
    let may_paste_probe = tracker.may_paste(&PROBE_WORDS);
    for file in tracker.dependencies.files() {
        let has_wrapped_probe = file.scan.probes.iter().any(|probe| probe.is_wrapped);
        if file.scan.has_computed_include
            || file.scan.has_computed_probe()
            || has_wrapped_probe
            || may_paste_probe
        {
            computing.push(file.location.clone());
        }
    }
    computing
}

/// The copy of the dependency scan's header at `position`, or else of the source.
fn rewritten(
    tracker: &mut Tracker<'_>,
    location: &Location,
    position: Option<usize>,
) -> Result<String> {
    let file = match position {
        Some(position) => &tracker.dependencies.headers[position],
        None => &tracker.dependencies.source,
    };
    let text = file.text.clone();
    let scan = file.scan.clone();
    let mut replacements = BTreeMap::new();
    for include in &scan.includes {
        let replacement = match resolve(tracker, include, location)? {
            Some(position) => format!("include \"{}\"", copy_name(position)),
            None => format!(
                "error cannot open source file \"{}\"",
                printable(&include.header.name)
            ),
        };
        replacements.insert(include.span.start, replacement);
    }
    for probe in scan.probes.iter().filter(|probe| !probe.is_wrapped) {
        let is_found = resolve(tracker, probe, location)?.is_some();
        replacements.insert(probe.span.start, format!("({})", u8::from(is_found)));
    }
    let includes = scan.includes.iter().chain(&scan.probes);
    let text = replace_includes(&text, includes, |include| {
        replacements.remove(&include.span.start)
    });
    Ok(under_name(
        &tracker.dependencies.unit.header_name(location),
        &text,
    ))
}

/// Searches for an include as a C preprocessor does, and gives the file's position in the dependency scan.
fn resolve(
    tracker: &mut Tracker<'_>,
    include: &Include,
    includer: &Location,
) -> Result<Option<usize>> {
    let unit = tracker.dependencies.unit;
    let name = &include.header.name;
    let is_beside = include.header.is_quoted && !include.is_next;
    let mut places = tracker
        .dependencies
        .finder
        .places(name, is_beside.then_some(includer));
    if include.is_next {
        places.retain(|place| place.root > includer.root);
    } else if unit.memory_header(name).is_some() && includer.root != MEMORY {
        places = vec![Location::new(MEMORY, name)];
    }
    for place in &places {
        if tracker.dependencies.finder.has_file(place) {
            tracker.note_read(place)?;
            let position = tracker.dependencies.positions[place];
            // A link has a copy of its own, for the includes beside it, unless it is to be read once.
            if tracker.dependencies.headers[position]
                .text
                .contains("pragma once")
            {
                let first = tracker.dependencies.first_of_same_file(position);
                tracker.note_read(&tracker.dependencies.headers[first].location.clone())?;
                return Ok(Some(first));
            }
            return Ok(Some(position));
        }
        tracker.note_searched(place)?;
    }
    Ok(None)
}
