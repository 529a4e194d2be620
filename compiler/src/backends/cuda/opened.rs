//! From NVRTC's listing to the files that it opened, and the places that it passed over.
//!
//! A listed path does not say how it was reached: `inc/a.h` may be `a.h` from the folder `inc`, or
//! `inc/a.h` from beside the source. The includer's own text usually tells. Where it does not, every
//! reading is recorded, which can cost a hit but never gives a stale one.
//!
//! With the include folders `first` and `second`, and a source `src/k.cu` that includes `"a.h"`:
//!
//! ```text
//! second/a.h     was read, and src/a.h and first/a.h must stay absent
//!  second/b.h    was read, and nothing more if a.h has it in quotes
//! ```

use std::path::Path;
use std::sync::Arc;

use super::call::{Call, PRELUDE, Response};
use super::layout::{Layout, is_copy};
use crate::formats::listing::{Listing, as_listed};
use crate::formats::log::{error_messages, missing_header};
use crate::includes::probes::{Probes, note_probes};
use crate::includes::roots::{Location, RootKind, WORKING_DIR};
use crate::includes::scan::Scan;
use crate::includes::text::names::folder_of;
use crate::includes::tracker::Tracker;
use crate::model::not_cached::NotCached;
use crate::{Error, Result};

/// What a compile showed, besides what went into the tracker.
#[derive(Default)]
pub(super) struct ListingFacts {
    pub(super) has_included_itself: bool,
    pub(super) has_unknown_probe: bool,
}

/// One thing that an open file may be.
#[derive(Clone)]
enum Includer {
    Text(Text),
    /// A header in NVRTC's memory that includes this file.
    Forwarder(Location),
}

#[derive(Clone)]
struct Text {
    /// `None` if NVRTC has the text in its memory.
    location: Option<Location>,
    /// As NVRTC spells it.
    folder: String,
    scan: Arc<Scan>,
}

/// One way in which a listed path may have been reached.
struct Reading<'a> {
    name: &'a str,
    place: Location,
    is_beside: bool,
}

struct Reader<'a, 'unit> {
    tracker: &'a mut Tracker<'unit>,
    layout: &'a Layout,
    source: Text,
    prelude: Text,
    facts: ListingFacts,
}

/// Adds to `tracker` all that NVRTC read or looked for.
pub(super) fn note(
    tracker: &mut Tracker<'_>,
    call: &Call<'_>,
    response: &Response,
) -> Result<ListingFacts> {
    let listing = match &response.listing {
        Ok(text) => Listing::parse(text),
        Err(_) => Listing::default(),
    };
    // A fatal error ends the listing early, and a program that names no file needs none.
    if !listing.is_whole && response.is_success && call.layout.names_files() {
        tracker.mark_not_cached(match &response.listing {
            Ok(_) => NotCached::IncompleteListing,
            Err(cause) => NotCached::NoTemporaryFolder {
                cause: cause.to_string(),
            },
        });
    }
    let source_path = call
        .layout
        .source_copy
        .as_ref()
        .unwrap_or(&call.layout.program_name);
    let source = Text {
        location: Some(call.task.unit.source_location()),
        folder: folder_of(source_path).to_owned(),
        scan: tracker.dependencies.source.scan.clone(),
    };
    let mut reader = Reader {
        tracker,
        layout: call.layout,
        source,
        prelude: Text::in_memory(Arc::new(Scan::new(call.prelude))),
        facts: ListingFacts::default(),
    };
    reader.read(&listing)?;
    let mut facts = reader.facts;
    if !response.is_success {
        for message in error_messages(&response.log) {
            if let Some(name) = missing_header(&message) {
                tracker.note_missing(name)?;
            }
        }
    }
    facts.has_unknown_probe = note_probes(tracker)? == Probes::SomeUnknown;
    Ok(facts)
}

impl Text {
    fn in_memory(scan: Arc<Scan>) -> Self {
        Self {
            location: None,
            folder: String::new(),
            scan,
        }
    }

    fn includes(&self, name: &str, is_beside: bool) -> bool {
        let mut headers = self.scan.includes.iter().map(|include| &include.header);
        headers.any(|header| as_listed(&header.name) == name && (header.is_quoted || !is_beside))
    }

    fn spells(&self, reading: &Reading<'_>) -> bool {
        self.includes(reading.name, reading.is_beside)
    }

    /// The file beside which NVRTC may have looked for `name` first.
    fn beside(&self, name: &str) -> Option<&Location> {
        if self.scan.has_computed_include || self.includes(name, true) {
            self.location.as_ref()
        } else {
            None
        }
    }
}

impl Reader<'_, '_> {
    fn read(&mut self, listing: &Listing) -> Result<()> {
        let outermost = vec![Includer::Text(self.source.clone()), self.command_line()];
        // For each depth, all that the file which is open there may be.
        let mut open_files = vec![outermost];
        for entry in &listing.entries {
            open_files.truncate(entry.depth + 1);
            let mut opened = Vec::new();
            if self.layout.source_copy.as_ref() == Some(&entry.path) {
                open_files.push(vec![Includer::Text(self.source.clone())]);
                continue;
            }
            for includer in &open_files[entry.depth] {
                match includer {
                    Includer::Text(text) => self.explain(&entry.path, text, &mut opened)?,
                    Includer::Forwarder(file) => self.open(&entry.path, file, &mut opened)?,
                }
            }
            // With tile code on, NVRTC has this header built in.
            if opened.is_empty() && entry.path != "cuda_tile.h" {
                self.unexplained(&entry.path, &open_files[entry.depth])?;
            }
            open_files.push(opened);
        }
        Ok(())
    }

    /// The pre-includes, as if a file in the working directory had them.
    fn command_line(&self) -> Includer {
        let unit = self.tracker.dependencies.unit;
        let mut text = format!("#include <{PRELUDE}>\n");
        for pre_include in &unit.pre_includes {
            text += &format!("#include \"{}\"\n", pre_include.name());
        }
        Includer::Text(Text {
            location: Some(Location::new(WORKING_DIR, "")),
            folder: String::new(),
            scan: Arc::new(Scan::new(&text)),
        })
    }

    /// Adds to `opened` each file that `path` may be, given that `includer` included it.
    fn explain(&mut self, path: &str, includer: &Text, opened: &mut Vec<Includer>) -> Result<()> {
        let is_computed = includer.scan.has_computed_include;
        if (is_computed || includer.includes(path, false))
            && let Some(in_memory) = self.find_in_memory(path, includer)?
        {
            opened.push(in_memory);
        }
        let mut readings = self.readings(path, includer);
        if !is_computed {
            readings.retain(|reading| includer.spells(reading));
        }
        if opened.is_empty() && self.may_be_absolute(path, includer, &readings) {
            readings.push(Reading {
                name: path,
                place: Location::new(WORKING_DIR, path),
                is_beside: false,
            });
        }
        for reading in readings {
            if self.tracker.dependencies.finder.has_file(&reading.place) {
                self.note_search(&reading, includer)?;
                self.open(path, &reading.place, opened)?;
            }
        }
        Ok(())
    }

    /// Notes the places that NVRTC passed over on its way to the reading's file.
    fn note_search(&mut self, reading: &Reading<'_>, includer: &Text) -> Result<()> {
        let beside = includer.beside(reading.name);
        let dependencies = &mut self.tracker.dependencies;
        // The dependency scan has yet to learn of a name that came from a macro.
        if !includer.spells(reading)
            && dependencies.unit.roots[reading.place.root].kind != RootKind::Toolkit
        {
            dependencies.add_name(reading.name, beside)?;
        }
        for place in dependencies.finder.places(reading.name, beside) {
            if place == reading.place {
                break;
            }
            self.tracker.note_searched(&place)?;
        }
        Ok(())
    }

    /// What NVRTC has in its memory under `name`, which beats any file.
    fn find_in_memory(&mut self, name: &str, includer: &Text) -> Result<Option<Includer>> {
        let found = if name == PRELUDE {
            return Ok(Some(Includer::Text(self.prelude.clone())));
        } else if let Some(header) = self.layout.in_memory.get(name) {
            Includer::Forwarder(header.file.clone())
        } else if name == self.layout.program_name {
            self.facts.has_included_itself = true;
            Includer::Text(self.source.clone())
        } else {
            return Ok(None);
        };
        // A header from memory beats every file. Any other choice depended on what the folders hold.
        if self.tracker.dependencies.unit.memory_header(name).is_none() {
            for place in self
                .tracker
                .dependencies
                .finder
                .places(&name.replace('\\', "/"), includer.beside(name))
            {
                self.tracker.note_searched(&place)?;
            }
        }
        Ok(Some(found))
    }

    /// The ways to reach `path` from beside `includer`, or from an include folder.
    fn readings<'p>(&self, path: &'p str, includer: &Text) -> Vec<Reading<'p>> {
        let mut readings = Vec::new();
        if let Some(location) = &includer.location
            && let Some(name) = path.strip_prefix(&includer.folder)
            && !Path::new(name).is_absolute()
        {
            readings.push(Reading {
                name,
                place: location.sibling(name),
                is_beside: true,
            });
        }
        for (position, root) in self.tracker.dependencies.unit.roots.iter().enumerate() {
            if root.is_searched()
                && let Some(prefix) = &self.layout.prefixes[position]
                && let Some(name) = path.strip_prefix(prefix)
            {
                readings.push(Reading {
                    name,
                    place: Location::new(position, name),
                    is_beside: false,
                });
            }
        }
        readings
    }

    /// Whether the include may have named the absolute `path` itself, besides its other `readings`.
    fn may_be_absolute(&self, path: &str, includer: &Text, readings: &[Reading<'_>]) -> bool {
        if !Path::new(path).is_absolute() || self.layout.is_staged(path) {
            return false;
        }
        if includer.includes(path, false) {
            return true;
        }
        if !includer.scan.has_computed_include
            || readings.iter().any(|reading| includer.spells(reading))
        {
            return false;
        }
        // Macros can put such a path together only from a folder that the user's text spells out.
        let Some(longest_name) = readings.iter().map(|reading| reading.name.len()).max() else {
            return true;
        };
        let folder = path[..path.len() - longest_name].trim_end_matches('/');
        self.tracker
            .users_texts()
            .any(|text| as_listed(text).contains(folder))
    }

    fn open(&mut self, path: &str, file: &Location, opened: &mut Vec<Includer>) -> Result<()> {
        let scan = self.tracker.note_read(file)?;
        // A copy is named by the place where the dependency scan first met its file, so that place counts too.
        let dependencies = &self.tracker.dependencies;
        if self.layout.is_mirrored()
            && let Some(&position) = dependencies.positions.get(file)
        {
            let named_by = dependencies.headers[dependencies.first_of_same_file(position)]
                .location
                .clone();
            self.tracker.note_read(&named_by)?;
        }
        let is_known = |other: &Includer| matches!(other, Includer::Text(text) if text.location.as_ref() == Some(file));
        if is_copy(path) {
            opened.push(Includer::Text(Text::in_memory(scan)));
        } else if !opened.iter().any(is_known) {
            opened.push(Includer::Text(Text {
                location: Some(file.clone()),
                folder: folder_of(path).to_owned(),
                scan,
            }));
        }
        Ok(())
    }

    fn unexplained(&mut self, path: &str, includers: &[Includer]) -> Result<()> {
        // An include that left a staged folder, or that a header in NVRTC's memory found in the
        // working directory, gave a file that the user's own folders would not have given.
        let is_from_memory = matches!(includers, [Includer::Text(Text { location: None, .. })]);
        if is_from_memory || self.layout.is_staged(path) {
            return Err(Error::input(format!(
                "an include led to {path}, which is in none of the include folders. Add its folder \
                 with `include_dir` (`-I`), and name it from there."
            )));
        }
        let file = path.to_owned();
        self.tracker
            .mark_not_cached(NotCached::UnexplainedFile { file });
        Ok(())
    }
}
