//! Keeping track of what a compile reads and looks for, to make its [`Manifest`].

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;
use std::time::SystemTime;
use std::{env, fs, mem};

use serde::{Deserialize, Serialize};

use super::dependency_scan::DependencyScan;
use super::header_set::HeaderSet;
use super::manifest::{EmbeddedPath, FileNumbers, Manifest, Observation, State};
use super::roots::{Location, RootKind};
use super::scan::pasting::{Fragments, PROBE_WORDS, may_have_operator};
use super::scan::{Scan, words};
use super::stamps::Stamps;
use super::text::names::normalised;
use super::toolkit_headers::ToolkitHeader;
use super::unit::Unit;
use crate::Result;
use crate::model::finding::{Finding, Place};
use crate::model::not_cached::NotCached;
use crate::util::contains;
use crate::util::hash::{Digest, digest_of};
use crate::util::metadata::FileMetadata;

pub(crate) struct Tracker<'a> {
    pub(crate) dependencies: DependencyScan<'a>,
    started: SystemTime,
    /// The request's own macros and expressions.
    from_request: OpenedText,
    source: OpenedText,
    /// Each header that any call has opened, and its position in that list.
    headers: Vec<OpenedText>,
    header_positions: HashMap<Location, usize>,
    /// The toolkit's and the supplied headers that a precompiled header holds. They are not scanned again.
    precompiled: Vec<Location>,
    observations: Vec<Observation>,
    positions: HashMap<Location, usize>,
    embedded_roots: BTreeSet<usize>,
    embeds_working_dir: bool,
    findings: Vec<Finding>,
    finding_digests: HashSet<Digest>,
    not_cached: Option<NotCached>,
}

#[derive(Clone)]
pub(super) struct OpenedText {
    /// `None` for the request's own macros and expressions.
    pub(super) location: Option<Location>,
    pub(super) scan: Arc<Scan>,
    /// The text of the toolkit's and the supplied headers is not kept.
    pub(super) users_text: Option<Arc<str>>,
}

/// One of the user's files that was opened.
pub(crate) struct OpenedFile<'a> {
    /// As logs spell it.
    pub(crate) name: String,
    pub(crate) location: &'a Location,
    pub(crate) text: &'a str,
    pub(crate) scan: &'a Scan,
}

impl OpenedFile<'_> {
    pub(crate) fn place_at(&self, offset: usize) -> Place {
        let line_breaks = memchr::memchr_iter(b'\n', &self.text.as_bytes()[..offset]);
        Place {
            file: self.name.clone(),
            line: line_breaks.count() as u32 + 1,
        }
    }
}

/// What is known of a run besides its result, whether or not it succeeded.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Tracked {
    pub(crate) manifest: Manifest,
    /// What this crate found itself, such as a call of a host function.
    pub(crate) findings: Vec<Finding>,
    pub(crate) not_cached: Option<NotCached>,
}

impl Tracked {
    /// Adds what another run met, since this result stands only while that run would end as it did.
    pub(crate) fn depend_on(&mut self, other: Self) {
        self.manifest.merge(other.manifest);
        self.not_cached = self.not_cached.take().or(other.not_cached);
    }

    /// Adds all that the run for another arch tracked.
    pub(crate) fn merge(&mut self, mut other: Self) {
        let known: HashSet<_> = self.findings.iter().map(digest_of).collect();
        let findings = other.findings.drain(..);
        self.findings
            .extend(findings.filter(|finding| !known.contains(&digest_of(finding))));
        self.depend_on(other);
    }
}

impl<'a> Tracker<'a> {
    /// Scans the unit. `expressions` are compiled along with it.
    pub(crate) fn start(
        unit: &'a Unit,
        expressions: &[String],
        supplied: HeaderSet,
    ) -> Result<Self> {
        let started = SystemTime::now();
        let mut stamps = Stamps::default();
        for root in unit.roots.iter() {
            if root.kind == RootKind::Toolkit {
                stamps.watch(root.folder());
            }
        }
        let dependencies = DependencyScan::new(unit, supplied, stamps)?;
        let mut from_request = unit.macro_directives();
        for expression in expressions {
            from_request += &format!("({expression})\n");
        }
        let from_request = OpenedText {
            location: None,
            scan: Arc::new(Scan::new(&from_request)),
            users_text: Some(from_request.into()),
        };
        let source = OpenedText {
            location: Some(unit.source_location()),
            scan: dependencies.source.scan.clone(),
            users_text: Some(dependencies.source.text.clone()),
        };
        Ok(Self {
            dependencies,
            started,
            from_request,
            source,
            headers: Vec::new(),
            header_positions: HashMap::new(),
            precompiled: Vec::new(),
            observations: Vec::new(),
            positions: HashMap::new(),
            embedded_roots: BTreeSet::new(),
            embeds_working_dir: false,
            findings: Vec::new(),
            finding_digests: HashSet::new(),
            not_cached: None,
        })
    }

    /// Forgets which files were opened, for a compile with other supplied headers. The manifest keeps
    /// what the earlier compiles met, since their failure led to this one.
    pub(crate) fn start_again_with(&mut self, supplied: HeaderSet) -> Result<()> {
        let stamps = mem::take(&mut self.dependencies.finder.stamps);
        self.dependencies = DependencyScan::new(self.dependencies.unit, supplied, stamps)?;
        self.headers.clear();
        self.header_positions.clear();
        self.precompiled.clear();
        Ok(())
    }

    /// Whether the preprocessor may look for any file at all.
    pub(crate) fn names_files(&self) -> bool {
        !self.dependencies.unit.pre_includes.is_empty()
            || self.texts().any(|text| text.scan.names_files())
            || self.may_paste(&PROBE_WORDS)
    }

    /// Whether an include in the user's files, other than in the toolkit's, gets its name from a macro.
    pub(crate) fn has_computed_include(&self) -> bool {
        let mut files = self.dependencies.files();
        files.any(|file| file.scan.has_computed_include)
    }

    /// Whether macros may paste one of `words` together from the user's texts.
    pub(crate) fn may_paste(&self, words: &[&str]) -> bool {
        let mut texts = Vec::new();
        if let Some(text) = &self.from_request.users_text {
            texts.push((text, &self.from_request.scan));
        }
        for file in self.dependencies.files() {
            texts.push((&file.text, &file.scan));
        }
        // The toolkit's headers have macros that paste their arguments.
        let has_toolkit_header = self.toolkit_header_names().next().is_some();
        if !has_toolkit_header && !texts.iter().any(|(text, _)| may_have_operator(text)) {
            return false;
        }
        let mut fragments = Fragments::default();
        for (text, scan) in texts {
            fragments.extend(scan.fragments(text));
        }
        fragments.make_any_of(words)
    }

    pub(super) fn texts(&self) -> impl Iterator<Item = &OpenedText> {
        [&self.from_request, &self.source]
            .into_iter()
            .chain(&self.headers)
    }

    fn opened_files(&self) -> impl Iterator<Item = &Location> {
        let scanned = self.texts().filter_map(|opened| opened.location.as_ref());
        scanned.chain(&self.precompiled)
    }

    /// The opened files but the source.
    pub(crate) fn opened_headers(&self) -> impl Iterator<Item = &Location> {
        self.opened_files().skip(1)
    }

    pub(super) fn opened_folders(&self) -> BTreeSet<Location> {
        self.opened_files().map(|file| file.sibling("")).collect()
    }

    /// Notes that the compiler read the header at `location`, and gives its scan.
    pub(crate) fn note_read(&mut self, location: &Location) -> Result<Arc<Scan>> {
        if let Some(&position) = self.header_positions.get(location) {
            return Ok(self.headers[position].scan.clone());
        }
        let roots = &self.dependencies.unit.roots;
        let mut users_text = None;
        let scan = match roots[location.root].kind {
            RootKind::Supplied => {
                let name = normalised(&location.path);
                self.dependencies
                    .finder
                    .supplied
                    .scan(&name)
                    .unwrap_or_default()
            }
            RootKind::Toolkit => {
                let header = ToolkitHeader::at(&roots.path(location));
                self.note_digest(location, header.as_ref().map(|header| header.digest));
                header.map(|header| header.scan).unwrap_or_default()
            }
            kind => {
                let position = self.dependencies.add_file(location)?;
                if kind != RootKind::Memory {
                    self.note_digest(location, self.dependencies.headers[position].digest);
                }
                let file = &self.dependencies.headers[position];
                users_text = Some(file.text.clone());
                file.scan.clone()
            }
        };
        self.header_positions
            .insert(location.clone(), self.headers.len());
        self.headers.push(OpenedText {
            location: Some(location.clone()),
            scan: scan.clone(),
            users_text,
        });
        Ok(scan)
    }

    /// Takes over what the making of a precompiled header read and looked for. The caller has checked
    /// that its `manifest` holds.
    pub(crate) fn adopt(&mut self, manifest: &Manifest, opened: &[Location]) -> Result<()> {
        let roots = &self.dependencies.unit.roots;
        let mut known: HashSet<_> = self.precompiled.iter().cloned().collect();
        for location in opened {
            match roots[location.root].kind {
                RootKind::Toolkit | RootKind::Supplied => {
                    if known.insert(location.clone()) {
                        self.precompiled.push(location.clone());
                    }
                }
                _ => _ = self.note_read(location)?,
            }
        }
        for observed in &manifest.observations {
            let location = &observed.location;
            if roots[location.root].kind == RootKind::Toolkit {
                let position = self.observe(location, observed.state);
                let state = &mut self.observations[position].state;
                *state = observed.state.max(*state);
                continue;
            }
            let now = match observed.state {
                State::Read(_) => self
                    .positions
                    .get(location)
                    .map(|&at| self.observations[at].state),
                // This stamps the place, so that a change from now on is noticed.
                _ if self.dependencies.finder.exists(location) => Some(State::Found),
                _ => Some(State::Absent),
            };
            if now != Some(observed.state) {
                let file = roots.spelling(location);
                self.mark_not_cached(NotCached::FileChanged { file });
            }
            self.observe(location, observed.state);
        }
        Ok(())
    }

    /// Notes that the result depends on the contents of a file. With no `digest` it has gone.
    pub(crate) fn note_digest(&mut self, location: &Location, digest: Option<Digest>) {
        let Some(digest) = digest else {
            let file = self.dependencies.unit.roots.spelling(location);
            return self.mark_not_cached(NotCached::FileChanged { file });
        };
        let state = State::Read(digest);
        let position = self.observe(location, state);
        self.observations[position].state = state;
    }

    /// Notes that the compiler may have looked for a file at `location`.
    pub(crate) fn note_searched(&mut self, location: &Location) -> Result<()> {
        let has_file = self.dependencies.finder.has_file(location);
        let root = &self.dependencies.unit.roots[location.root];
        match root.kind {
            // The key covers these.
            RootKind::Memory | RootKind::Name | RootKind::Supplied => {}
            RootKind::Folder | RootKind::IncludeDir | RootKind::Toolkit => {
                let place = self.dependencies.finder.deciding_place(location);
                let state = if has_file {
                    State::Found
                } else {
                    State::Absent
                };
                self.observe(&place, state);
            }
        }
        if has_file && root.is_users_folder() {
            self.dependencies.add_file(location)?;
        }
        Ok(())
    }

    /// Notes that the compiler found no header `name`. Its error does not say for certain which file
    /// has the include, so it may be any of them.
    pub(crate) fn note_missing(&mut self, name: &str) -> Result<()> {
        // Looking beside every includer could count a header in memory as shadowed when it is not, and
        // then `#include_next` could not get past it.
        let is_in_memory = self.dependencies.unit.memory_header(name).is_some();
        for folder in &self.opened_folders() {
            for place in self.dependencies.finder.places(name, Some(folder)) {
                self.note_searched(&place)?;
            }
            if is_in_memory {
                self.dependencies.add_name(name, None)?;
            } else if self.dependencies.unit.roots[folder.root].kind != RootKind::Toolkit {
                self.dependencies.add_name(name, Some(folder))?;
            }
        }
        Ok(())
    }

    /// The position of the observation of `location`, which is `state` if there was none.
    fn observe(&mut self, location: &Location, state: State) -> usize {
        if let Some(&position) = self.positions.get(location) {
            return position;
        }
        self.positions
            .insert(location.clone(), self.observations.len());
        self.observations.push(Observation {
            location: location.clone(),
            state,
            file_number: None,
        });
        self.observations.len() - 1
    }

    /// Keeps the result out of the cache. The first reason is the one that is reported.
    pub(crate) fn mark_not_cached(&mut self, reason: NotCached) {
        self.not_cached.get_or_insert(reason);
    }

    /// The user's texts that were compiled.
    pub(crate) fn users_texts(&self) -> impl Iterator<Item = &str> {
        self.texts()
            .filter_map(|opened| opened.users_text.as_deref())
    }

    pub(crate) fn users_header_texts(&self) -> impl Iterator<Item = &str> {
        let headers = self.headers.iter();
        headers.filter_map(|opened| opened.users_text.as_deref())
    }

    /// The source, and the user's headers that were opened.
    pub(crate) fn users_files(&self) -> impl Iterator<Item = OpenedFile<'_>> {
        self.texts().filter_map(|opened| {
            let location = opened.location.as_ref()?;
            Some(OpenedFile {
                name: self.name_of(location),
                location,
                text: opened.users_text.as_deref()?,
                scan: &opened.scan,
            })
        })
    }

    /// The path of each of the toolkit's opened headers from its include folder, such as `cub/cub.cuh`.
    pub(crate) fn toolkit_header_names(&self) -> impl Iterator<Item = &str> {
        let roots = &self.dependencies.unit.roots;
        let files = self.opened_files();
        let in_toolkit = files.filter(|file| roots[file.root].kind == RootKind::Toolkit);
        in_toolkit.map(|file| file.path.as_str())
    }

    /// Each opened file, as logs spell it.
    pub(crate) fn opened_file_names(&self) -> impl Iterator<Item = String> {
        self.opened_files().map(|file| self.name_of(file))
    }

    fn name_of(&self, file: &Location) -> String {
        let unit = self.dependencies.unit;
        if *file == unit.source_location() {
            unit.source_name()
        } else {
            unit.header_name(file)
        }
    }

    pub(crate) fn add_finding(&mut self, finding: Finding) {
        if self.finding_digests.insert(digest_of(&finding)) {
            self.findings.push(finding);
        }
    }

    /// Forgets the findings so far, and gives them.
    pub(crate) fn take_findings(&mut self) -> Vec<Finding> {
        self.finding_digests.clear();
        mem::take(&mut self.findings)
    }

    /// The text of each of the toolkit's headers that was opened.
    pub(crate) fn toolkit_texts(&self) -> impl Iterator<Item = String> {
        let roots = &self.dependencies.unit.roots;
        let files = self.opened_files();
        let in_toolkit = files.filter(|file| roots[file.root].kind == RootKind::Toolkit);
        in_toolkit.map(|file| {
            let bytes = fs::read(roots.path(file)).unwrap_or_default();
            String::from_utf8_lossy(&bytes).into_owned()
        })
    }

    /// Notes that the image may hold the path of any file that was compiled.
    pub(crate) fn note_all_paths_embedded(&mut self) {
        let roots: Vec<_> = self.opened_files().map(|file| file.root).collect();
        self.embedded_roots.extend(roots);
    }

    /// Line information holds each file's absolute path.
    pub(crate) fn note_absolute_paths_embedded(&mut self) {
        self.note_all_paths_embedded();
        self.embeds_working_dir = true;
    }

    /// Notes which files have their paths among the image's `constants`.
    pub(crate) fn note_paths_among(&mut self, constants: &[u8]) {
        if self.users_texts().any(words::may_compute_with_path)
            || self.may_paste(&words::PATH_WORDS)
        {
            return self.note_all_paths_embedded();
        }
        let roots = &self.dependencies.unit.roots;
        let mut recorded = Vec::new();
        for location in self.opened_files() {
            let is_in_key = matches!(
                roots[location.root].kind,
                RootKind::Memory | RootKind::Supplied
            );
            if !is_in_key && contains(constants, &roots.spelling(location)) {
                recorded.push(location.root);
            }
        }
        self.embedded_roots.extend(recorded);
    }

    fn manifest(&self) -> Manifest {
        let roots = &self.dependencies.unit.roots;
        let mut manifest = Manifest {
            observations: self.observations.clone(),
            embedded_paths: Vec::new(),
            working_dir: None,
        };
        let mut numbers = FileNumbers::default();
        for observation in &mut manifest.observations {
            if let State::Read(_) = observation.state
                && let Some(&header) = self.dependencies.positions.get(&observation.location)
                && let Some(file) = &self.dependencies.headers[header].identity
            {
                observation.file_number = Some(numbers.of(file.clone()));
            }
        }
        for &root in &self.embedded_roots {
            let prefix = roots[root].prefix.clone();
            manifest.embedded_paths.push(EmbeddedPath { root, prefix });
        }
        manifest
    }

    /// `None` if the files, and the links and folders on the way to them, have stood still.
    pub(crate) fn first_change(&self) -> Option<NotCached> {
        if self.observations.is_empty() {
            return None;
        }
        // Which of the toolkit's headers are read is known only afterwards, so they have no stamps.
        let roots = &self.dependencies.unit.roots;
        for file in self.opened_files() {
            if roots[file.root].kind == RootKind::Toolkit
                && let Some(metadata) = FileMetadata::of(&roots.path(file))
                && metadata.may_have_changed_since(self.started)
            {
                let file = roots.spelling(file);
                return Some(NotCached::FileChanged { file });
            }
        }
        self.dependencies.finder.stamps.first_change()
    }

    pub(crate) fn finish(mut self) -> Tracked {
        let mut manifest = self.manifest();
        if self.embeds_working_dir {
            match env::current_dir() {
                Ok(folder) => manifest.working_dir = Some(folder.into()),
                Err(_) => self.mark_not_cached(NotCached::NoWorkingDirectory),
            }
        }
        if let Some(change) = self.first_change() {
            self.mark_not_cached(change);
        }
        Tracked {
            manifest,
            findings: self.findings,
            not_cached: self.not_cached,
        }
    }
}
