//! Following one request's includes, and copying the user's files as it goes.

mod rewrite;
mod search;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::lexer::with_plain_spaces;
use super::names::{Names, SourceFile, normal};
use super::scan::{Scan, scan};
use super::{ToolkitWalk, decode, standard};
use crate::job::TextFile;
use crate::model::request::{Code, Source};
use crate::util::files::{self, Stamp};
use crate::util::seal::Bytes;
use crate::{Error, ErrorKind, Result, limits};

const PRELUDE: &str = "rtc/prelude.h";

pub(crate) enum Language<'a> {
    Cuda(ToolkitWalk<'a>),
    OpenCl,
}

/// Everything that a compile could read, as it was at one moment.
pub(crate) struct Snapshot<'a> {
    language: Language<'a>,
    include_dirs: &'a [PathBuf],
    in_memory: HashMap<String, (&'a str, &'a Bytes)>,
    names: Names,
    places: Vec<Place>,
    by_identity: HashMap<Identity, usize>,
    by_path: HashMap<PathBuf, Option<usize>>,
    /// The names that the toolkit's and the standard headers have asked for.
    asked: HashSet<String>,
    bytes: u64,
    candidates: Vec<(usize, String, bool)>,
    unsure_files: Vec<usize>,
    /// Each name that an include spelled, and the file that it led to.
    spellings: Vec<(String, usize)>,
    defined: BTreeSet<&'static str>,

    /// The user's files, the source first.
    pub(crate) files: Vec<SourceFile>,
    /// The same files as the compiler is to see them.
    pub(crate) rewritten: Vec<TextFile>,
    /// Standard headers, and headers that only lead to one of the user's.
    pub(crate) supplied: Vec<TextFile>,
    pub(crate) read: Vec<(PathBuf, Stamp)>,
    pub(crate) mentioned: BTreeSet<&'static str>,
    /// The compiler may read files of the user's that are not here.
    pub(crate) unsure: bool,
    pub(crate) uses_clock: bool,
}

#[derive(PartialEq, Eq, Hash)]
enum Identity {
    Memory(String),
    Disk(PathBuf),
}

/// Where a file was found, which is where its own includes are sought from.
#[derive(Clone)]
struct Place {
    folder: Folder,
    /// The first include folder that its `#include_next` searches.
    next_dir: usize,
    depth: usize,
}

#[derive(Clone)]
enum Folder {
    Memory(String),
    Disk(PathBuf),
}

enum Found {
    Own(usize),
    Standard(&'static standard::Header),
    Toolkit(String),
    Nothing,
}

impl<'a> Snapshot<'a> {
    /// Reads the source. [`follow`](Self::follow) reads the rest.
    pub(crate) fn new(
        code: &'a Code,
        include_dirs: &'a [PathBuf],
        language: Language<'a>,
    ) -> Result<Self> {
        let mut snapshot = Self {
            language,
            include_dirs,
            in_memory: code
                .headers
                .iter()
                .map(|(name, bytes)| (normal(name), (&**name, bytes)))
                .collect(),
            names: Names::default(),
            places: Vec::new(),
            by_identity: HashMap::new(),
            by_path: HashMap::new(),
            asked: HashSet::new(),
            bytes: 0,
            candidates: Vec::new(),
            unsure_files: Vec::new(),
            spellings: Vec::new(),
            defined: BTreeSet::new(),
            files: Vec::new(),
            rewritten: Vec::new(),
            supplied: Vec::new(),
            read: Vec::new(),
            mentioned: BTreeSet::new(),
            unsure: false,
            uses_clock: false,
        };
        let shown = code.source.name();
        let bytes = code
            .source
            .contents(limits::SOURCE_BYTES, &mut snapshot.read)?;
        let text = decode(&shown, &bytes)?;
        if text.trim().is_empty() {
            return Err(Error::input(format!("{shown} is empty")));
        }
        let folder = match &code.source {
            Source::Memory(name, _) => Folder::Memory(format!("{name}/..")),
            Source::File(path) => {
                snapshot.by_identity.insert(Identity::of(path), 0);
                Folder::Disk(path.parent().unwrap_or(path).to_owned())
            }
        };
        // The source can be included by its name, so it must not take a header's.
        let taken = standard::header(&shown).is_some() || snapshot.in_memory.contains_key(&shown);
        let name = if taken {
            format!("./{shown}")
        } else {
            shown.clone()
        };
        snapshot.add(
            &name,
            shown,
            text.into(),
            Place {
                folder,
                next_dir: 0,
                depth: 0,
            },
        )?;
        Ok(snapshot)
    }

    /// Follows every include. `outside` is what the options add to the code, as source text.
    pub(crate) fn follow(&mut self, outside: &str) -> Result<()> {
        if !outside.is_empty() {
            self.note(0, scan(outside));
        }
        self.rewrite_new_files()?;
        if self.unsure {
            self.guess_macro_includes()?;
        }
        Ok(())
    }

    /// The name for a `--pre-include` of the user's header `name`.
    pub(crate) fn pre_include(&mut self, name: &str) -> Result<Arc<str>> {
        let here = Place {
            folder: Folder::Disk(PathBuf::new()),
            next_dir: 0,
            depth: 0,
        };
        Ok(match self.find(name, true, false, &here)? {
            Found::Own(index) => self.files[index].name.clone(),
            Found::Standard(header) => self.supply(header, name).map(|()| name.into())?,
            Found::Toolkit(path) => path.into(),
            Found::Nothing => {
                return Err(Error::input(format!(
                    "the header {name:?} to pre-include was not found"
                )));
            }
        })
    }

    /// Supplies what the code uses of nvcc's implicit names, followed by `definitions`, and gives
    /// the name to pre-include.
    pub(crate) fn prelude(&mut self, definitions: &str) -> Result<Option<Arc<str>>> {
        let text = standard::prelude(&self.mentioned, &self.defined) + definitions;
        if text.is_empty() {
            return Ok(None);
        }
        for include in scan(&text).includes.iter().filter(|include| !include.probe) {
            self.ask(&include.name)?;
        }
        self.rewrite_new_files()?;
        let name = self.names.claim(PRELUDE);
        self.supplied.push(TextFile {
            name: name.clone(),
            text: text.into(),
        });
        Ok(Some(name))
    }

    pub(crate) fn toolkit(&mut self) -> Option<&mut ToolkitWalk<'a>> {
        match &mut self.language {
            Language::Cuda(toolkit) => Some(toolkit),
            Language::OpenCl => None,
        }
    }

    fn rewrite_new_files(&mut self) -> Result<()> {
        loop {
            if self.rewritten.len() < self.files.len() {
                let file = self.rewrite(self.rewritten.len())?;
                self.rewritten.push(file);
            } else if let Some((path, known)) = self.toolkit().and_then(ToolkitWalk::next) {
                self.uses_clock |= known.uses_clock;
                self.unsure |= known.unsure;
                for (name, quoted) in known.includes() {
                    if !(quoted
                        && self
                            .toolkit()
                            .is_some_and(|toolkit| toolkit.beside(&path, name)))
                    {
                        self.ask(name)?;
                    }
                }
            } else {
                return Ok(());
            }
        }
    }

    fn note(&mut self, index: usize, scan: Scan) {
        self.unsure |= scan.unsure;
        self.unsure_files.extend(scan.unsure.then_some(index));
        self.uses_clock |= scan.uses_clock;
        self.mentioned.extend(scan.mentions);
        self.defined.extend(scan.defines);
        self.candidates.extend(
            scan.candidates
                .into_iter()
                .map(|(name, quoted)| (index, name, quoted)),
        );
    }

    /// An include through a macro cannot be rewritten. Make each file that it plausibly names
    /// reachable by that name; the compiler reads any other from disk.
    fn guess_macro_includes(&mut self) -> Result<()> {
        while let Some((index, name, quoted)) = self.candidates.pop() {
            for place in [self.places[index].clone(), self.places[0].clone()] {
                match self.find(&name, quoted, false, &place)? {
                    Found::Own(file) => self.spellings.push((name.clone(), file)),
                    _ => self.ask(&name)?,
                }
            }
            self.rewrite_new_files()?;
        }
        let mut in_memory: Vec<_> = self.in_memory.values().map(|&(name, _)| name).collect();
        in_memory.sort_unstable();
        for name in in_memory {
            self.ask(name)?;
        }
        for name in standard::names() {
            if self.macro_meanings(name)?.is_empty() {
                self.ask(name)?;
            }
        }
        self.rewrite_new_files()?;
        // A file that is read from disk must still reach the copies, or `#pragma once` would fail.
        let mut meanings = std::collections::BTreeMap::<_, BTreeSet<_>>::new();
        for (name, index) in std::mem::take(&mut self.spellings) {
            meanings.entry(name).or_default().insert(index);
        }
        for (name, mut files) in meanings {
            files.extend(self.macro_meanings(&name)?);
            if let (1, Some(&index)) = (files.len(), files.first()) {
                self.alias(&name, index);
            }
        }
        self.rewrite_new_files()
    }

    /// The user's files that `name` would mean to the includes that go through macros.
    fn macro_meanings(&mut self, name: &str) -> Result<Vec<usize>> {
        let mut files = Vec::new();
        for index in self.unsure_files.clone() {
            if let Found::Own(file) = self.find(name, true, false, &self.places[index].clone())? {
                files.push(file);
            }
        }
        Ok(files)
    }

    /// Answers an include in a file that is not rewritten, where the name has to lead to the file.
    fn ask(&mut self, name: &str) -> Result<()> {
        if self.asked.contains(name) {
            return Ok(());
        }
        self.asked.insert(name.to_owned());
        let nowhere = Place {
            folder: Folder::Memory(String::new()),
            next_dir: 0,
            depth: 0,
        };
        match self.find(name, false, false, &nowhere)? {
            Found::Own(index) => self.alias(name, index),
            Found::Standard(header) => self.supply(header, name)?,
            Found::Toolkit(_) | Found::Nothing => {}
        }
        Ok(())
    }

    fn alias(&mut self, name: &str, index: usize) {
        let is_opencl = self.toolkit().is_none();
        if self.names.claim_exactly(name) || is_opencl {
            let text = format!("#include \"{}\"\n", self.spelling(index));
            self.supplied.push(TextFile {
                name: name.into(),
                text: text.into(),
            });
        }
    }

    fn supply(&mut self, header: &standard::Header, name: &str) -> Result<()> {
        if self.names.claim_exactly(name) {
            self.supplied.push(TextFile {
                name: name.into(),
                text: header.text.clone(),
            });
            header.includes.iter().try_for_each(|name| self.ask(name))?;
        }
        Ok(())
    }

    fn add(&mut self, name: &str, shown: String, text: Arc<str>, place: Place) -> Result<usize> {
        self.bytes += text.len() as u64;
        files::within(
            limits::SOURCE_BYTES,
            self.bytes,
            format_args!("the source with its headers, at {shown},"),
        )?;
        let past = |what: String| {
            Err(Error::new(
                ErrorKind::Limit,
                format!("{shown} is past the limit of {what}. Merge some headers."),
            ))
        };
        if self.files.len() > limits::HEADERS {
            return past(format!("{} headers", limits::HEADERS));
        } else if place.depth > limits::INCLUDE_DEPTH {
            return past(format!("{} nested includes", limits::INCLUDE_DEPTH));
        }
        self.files.push(SourceFile {
            name: self.names.claim(name),
            shown,
            text: with_plain_spaces(text),
        });
        self.places.push(place);
        Ok(self.files.len() - 1)
    }
}

impl Identity {
    fn of(path: &Path) -> Self {
        let real = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        // A link to a header seeks its includes beside the link, so it is a file of its own, unless
        // it asks to be read only once.
        let is_read_once = || {
            files::read(path, limits::SOURCE_BYTES)
                .is_ok_and(|(bytes, _)| memchr::memmem::find(&bytes, b"pragma once").is_some())
        };
        let own = (path.is_symlink() && !is_read_once()).then(|| {
            Some(
                std::path::absolute(path)
                    .ok()?
                    .parent()?
                    .canonicalize()
                    .ok()?
                    .join(path.file_name()?),
            )
        });
        Self::Disk(own.flatten().unwrap_or(real))
    }
}
