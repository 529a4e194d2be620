//! Reading the user's headers that a source plainly names, before a compiler does.
//!
//! The dependency scan enforces the limits, and finds the files that a compiler would misread. It does not
//! decide which file an include means to NVRTC. What it overlooks, such as a header that is named
//! through a macro, is added once NVRTC has listed it.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::path::PathBuf;
use std::sync::Arc;

use rtc_slicer::lexer::HeaderName;

use super::finder::Finder;
use super::header_set::HeaderSet;
use super::roots::{Location, MEMORY, RootKind, WORKING_DIR};
use super::scan::words::header_definitions;
use super::scan::{Include, Scan};
use super::stamps::Stamps;
use super::text::names::normalised;
use super::unit::{PreInclude, Unit};
use super::user_file::UserFile;
use crate::util::files::with_real_folder;
use crate::{Error, Result, limits};

pub(crate) struct DependencyScan<'a> {
    pub(crate) unit: &'a Unit,
    pub(crate) finder: Finder<'a>,
    pub(crate) source: UserFile,
    pub(crate) headers: Vec<UserFile>,
    /// Each place at which a header was found, and its position in `headers`.
    pub(crate) positions: BTreeMap<Location, usize>,
    /// For each name that an include spelled, the files that it led to.
    pub(crate) files_by_name: BTreeMap<String, BTreeSet<Location>>,
    /// The names of headers in memory that a compiler would first find on disk, beside an includer.
    pub(crate) shadowed: BTreeSet<String>,
    by_real_path: HashMap<RealPath, usize>,
    seen_supplied: HashSet<String>,
    unfollowed: VecDeque<Includer>,
    bytes: usize,
}

/// What is equal for two spellings of one header in one folder. A link in another folder is a
/// header of its own, since its includes are looked for beside the link.
#[derive(PartialEq, Eq, Hash)]
enum RealPath {
    Memory(String),
    Disk(PathBuf),
}

struct Includer {
    /// `None` for text that has no folder.
    location: Option<Location>,
    scan: Arc<Scan>,
    depth: usize,
}

impl<'a> DependencyScan<'a> {
    pub(super) fn new(unit: &'a Unit, supplied: HeaderSet, stamps: Stamps) -> Result<Self> {
        let source = UserFile::source(unit);
        let first = Includer {
            location: Some(source.location.clone()),
            scan: source.scan.clone(),
            depth: 0,
        };
        let mut dependencies = Self {
            unit,
            finder: Finder::new(unit, supplied, stamps),
            bytes: source.text.len(),
            source,
            headers: Vec::new(),
            positions: BTreeMap::new(),
            files_by_name: BTreeMap::new(),
            shadowed: BTreeSet::new(),
            by_real_path: HashMap::new(),
            seen_supplied: HashSet::new(),
            unfollowed: VecDeque::from([first]),
        };
        for pre_include in &unit.pre_includes {
            dependencies.add_pre_include(pre_include)?;
        }
        dependencies.follow()?;
        Ok(dependencies)
    }

    /// The source and the headers, even those under a conditional that the compiler will skip. A manifest
    /// lacks those, so no result may depend on their text.
    pub(crate) fn files(&self) -> impl Iterator<Item = &UserFile> {
        [&self.source].into_iter().chain(&self.headers)
    }

    /// For each `#include NAME`, the header that each definition of `NAME` spells, with the includer's folder.
    /// It is `None` for a definition that is not a plain name.
    pub(crate) fn names_from_macros(&self) -> Vec<(Option<HeaderName>, Location)> {
        let mut uses = BTreeSet::new();
        for file in self.files() {
            for name in &file.scan.included_macros {
                uses.insert((name, file.location.sibling("")));
            }
        }
        let from_request = self.unit.macro_directives();
        let mut texts = Vec::from_iter(self.files().map(|file| &*file.text));
        texts.push(&from_request);
        let mut names = Vec::new();
        for (name, folder) in uses {
            for text in &texts {
                for header in header_definitions(text, name) {
                    names.push((header, folder.clone()));
                }
            }
        }
        names
    }

    /// Adds one of the user's files, and what it includes. Gives its position in `headers`.
    pub(crate) fn add_file(&mut self, location: &Location) -> Result<usize> {
        let position = self.read_once(location, 1)?;
        self.follow()?;
        Ok(position)
    }

    /// Adds what an include of `name` leads to.
    pub(crate) fn add_name(&mut self, name: &str, beside: Option<&Location>) -> Result<()> {
        if let Some(location) = self.find(name, beside) {
            self.note_meaning(name, location, 1)?;
        }
        self.follow()
    }

    /// Adds what the text of `scan`, which is in no file, includes.
    pub(crate) fn add_text(&mut self, scan: &Arc<Scan>) -> Result<()> {
        self.unfollowed.push_back(Includer {
            location: None,
            scan: scan.clone(),
            depth: 0,
        });
        self.follow()
    }

    /// The files that an include in the file `includer` may mean. There are several only for
    /// `#include_next`, on which compilers differ.
    pub(crate) fn find_include(
        &mut self,
        include: &Include,
        includer: Option<&Location>,
    ) -> Vec<Location> {
        let name = &include.header.name;
        let beside = includer.filter(|_| include.header.is_quoted);
        if !include.is_next {
            return Vec::from_iter(self.find(name, beside));
        }
        let mut places = self.finder.places(name, beside);
        places.retain(|place| self.finder.has_file(place));
        places
    }

    /// The position of the first header that is the same file as the one at `position`.
    pub(crate) fn first_of_same_file(&self, position: usize) -> usize {
        let identity = &self.headers[position].identity;
        if identity.is_none() {
            return position;
        }
        let mut headers = self.headers.iter();
        headers
            .position(|header| header.identity == *identity)
            .unwrap_or(position)
    }

    /// A header in memory beats any file of its name, even one beside the includer, unless that is a supplied header.
    fn find(&mut self, name: &str, beside: Option<&Location>) -> Option<Location> {
        // A name that comes from a macro still has the backslashes of code written on Windows.
        let mut places = self
            .finder
            .places(&name.replace('\\', "/"), beside)
            .into_iter();
        let found = places.find(|place| self.finder.has_file(place));
        let is_in_supplied =
            beside.is_some_and(|file| self.unit.roots[file.root].kind == RootKind::Supplied);
        if self.unit.memory_header(name).is_none() || is_in_supplied {
            return found;
        }
        match found {
            Some(location) if location.root == MEMORY => Some(location),
            _ => {
                self.shadowed.insert(name.to_owned());
                Some(Location::new(MEMORY, name))
            }
        }
    }

    fn add_pre_include(&mut self, pre_include: &PreInclude) -> Result<()> {
        let name = match pre_include {
            PreInclude::Name(name) => {
                let working_dir = Location::new(WORKING_DIR, "");
                if let Some(location) = self.find(name, Some(&working_dir)) {
                    return self.note_meaning(name, location, 1);
                }
                name.clone()
            }
            PreInclude::File(location) => {
                if self.finder.has_file(location) {
                    return self.read_once(location, 1).map(drop);
                }
                self.unit.roots.spelling(location)
            }
        };
        Err(Error::input(format!(
            "the header {name:?} to pre-include was not found"
        )))
    }

    fn follow(&mut self) -> Result<()> {
        while let Some(includer) = self.unfollowed.pop_front() {
            for include in includer.scan.includes.iter().chain(&includer.scan.probes) {
                for location in self.find_include(include, includer.location.as_ref()) {
                    self.note_meaning(&include.header.name, location, includer.depth + 1)?;
                }
            }
        }
        Ok(())
    }

    fn note_meaning(&mut self, name: &str, mut location: Location, depth: usize) -> Result<()> {
        match self.unit.roots[location.root].kind {
            RootKind::Toolkit => {}
            // With no temporary folder, each supplied header has to be known beforehand.
            RootKind::Supplied => {
                location.path = normalised(&location.path);
                if self.seen_supplied.insert(location.path.clone())
                    && let Some(scan) = self.finder.supplied.scan(&location.path)
                {
                    self.unfollowed.push_back(Includer {
                        location: Some(location.clone()),
                        scan,
                        depth: 0,
                    });
                }
            }
            _ => {
                let position = self.read_once(&location, depth)?;
                if location.root != WORKING_DIR {
                    location = self.headers[position].location.clone();
                }
            }
        }
        self.files_by_name
            .entry(name.to_owned())
            .or_default()
            .insert(location);
        Ok(())
    }

    fn read_once(&mut self, location: &Location, depth: usize) -> Result<usize> {
        if let Some(&position) = self.positions.get(location) {
            return Ok(position);
        }
        let real_path = self.real_path(location);
        let position = match self.by_real_path.get(&real_path) {
            Some(&position) => position,
            None => self.read(location, depth)?,
        };
        self.by_real_path.insert(real_path, position);
        self.positions.insert(location.clone(), position);
        Ok(position)
    }

    fn real_path(&self, location: &Location) -> RealPath {
        if location.root == MEMORY {
            return RealPath::Memory(normalised(&location.path));
        }
        RealPath::Disk(with_real_folder(&self.unit.roots.path(location)))
    }

    fn read(&mut self, location: &Location, depth: usize) -> Result<usize> {
        let name = self.unit.header_name(location);
        if self.headers.len() >= limits::HEADERS {
            return Err(limits::too_many(&name, limits::HEADERS, "headers"));
        }
        if depth > limits::INCLUDE_DEPTH {
            return Err(limits::too_many(
                &name,
                limits::INCLUDE_DEPTH,
                "nested includes",
            ));
        }
        let file = UserFile::header(self.unit, location)?;
        self.bytes += file.text.len();
        limits::check_size(
            format_args!("the source with its headers, at {name},"),
            self.bytes,
            limits::SOURCE_BYTES,
        )?;
        self.unfollowed.push_back(Includer {
            location: Some(location.clone()),
            scan: file.scan.clone(),
            depth,
        });
        self.headers.push(file);
        Ok(self.headers.len() - 1)
    }
}
