//! Putting the files where a [`Plan`] says, and telling NVRTC where they are.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::sync::Arc;

use super::mirror::{self, Mirror};
use super::plan::{Plan, STAGING_DEPTH, Storage, can_be_staged};
use super::staging::{Item, Staged};
use crate::backends::{HeaderStore, Session};
use crate::includes::dependency_scan::DependencyScan;
use crate::includes::header_set::{self, HeaderSet};
use crate::includes::roots::{Location, MEMORY, RootKind, SOURCE};
use crate::includes::text::names::under_name;
use crate::includes::unit::Unit;
use crate::includes::user_file::UserFile;
use crate::util::ascii_paths;
use crate::util::hash::digest_of;

/// A folder that does not exist, for the files that NVRTC gets in memory. NVRTC looks for a quoted
/// include beside the program's name, and `-no-source-include` would stop that for every header too.
const VIRTUAL_DIR: &str = "/__rtc_in_memory/";

pub(super) struct Layout {
    pub(super) program_name: String,
    /// The path of a copy of the source, if the program is only to include that.
    pub(super) source_copy: Option<String>,
    /// For each root, what NVRTC puts before the rest of a path. `None` if it is not given the root.
    pub(super) prefixes: Vec<Option<String>>,
    /// The include folders and the pre-includes.
    pub(super) options: Vec<String>,
    /// The headers that NVRTC gets in its memory, where one matches an include's exact spelling.
    pub(super) in_memory: BTreeMap<String, InMemory>,
    staged: Vec<Arc<Staged>>,
    mirror_prefix: Option<String>,
}

pub(super) struct InMemory {
    pub(super) text: String,
    /// The file that this header includes, or that it is a copy of.
    pub(super) file: Location,
}

impl Layout {
    /// Fails only if the temporary folder cannot be written.
    pub(super) fn new(
        plan: &Plan,
        dependencies: &DependencyScan<'_>,
        session: &Session,
        store: &HeaderStore,
    ) -> io::Result<Self> {
        let unit = dependencies.unit;
        let mut layout = Self {
            program_name: plain_program_name(unit),
            source_copy: None,
            prefixes: vec![None; unit.roots.iter().count()],
            options: Vec::new(),
            in_memory: BTreeMap::new(),
            staged: Vec::new(),
            mirror_prefix: None,
        };
        if plan.storage == Storage::Nothing {
            return Ok(layout);
        }
        if let Storage::Mirror(wanted) = plan.storage {
            let mut mirror = Mirror::of(dependencies)?;
            if wanted.has_source {
                mirror.add_source(dependencies);
            }
            if wanted.links_the_rest {
                mirror.link_the_rest();
            }
            let items = mirror.items;
            let key = digest_of(&format!("{items:?}"));
            let staged = session.staging.stage(&session.scratch, key, || items)?;
            layout.mirror_prefix = Some(staged.prefix.clone());
            layout.staged.push(staged);
        }
        for (position, root) in unit.roots.iter().enumerate() {
            let prefix = layout.prefix_of(position, plan, dependencies, session, store)?;
            if root.is_searched()
                && let Some(prefix) = &prefix
            {
                layout.options.push(format!("--include-path={prefix}"));
            }
            layout.prefixes[position] = prefix;
        }
        for pre_include in &unit.pre_includes {
            let name = pre_include.name();
            layout.options.push(format!("--pre-include={name}"));
        }
        for (name, file) in &plan.forwarded {
            layout.forward(name, file, plan, dependencies);
        }
        layout.name_program(plan, unit);
        Ok(layout)
    }

    /// Whether the program may include anything, so that a listing is needed.
    pub(super) fn names_files(&self) -> bool {
        self.prefixes.iter().any(Option::is_some)
    }

    pub(super) fn is_mirrored(&self) -> bool {
        self.mirror_prefix.is_some()
    }

    /// Whether `path` leads through one of the staged folders.
    pub(super) fn is_staged(&self, path: &str) -> bool {
        self.staged
            .iter()
            .any(|staged| path.starts_with(&staged.prefix))
    }

    fn prefix_of(
        &mut self,
        position: usize,
        plan: &Plan,
        dependencies: &DependencyScan<'_>,
        session: &Session,
        store: &HeaderStore,
    ) -> io::Result<Option<String>> {
        let unit = dependencies.unit;
        let root = &unit.roots[position];
        let has_temp_dir = plan.storage != Storage::NoTempDir;
        let staged = match root.kind {
            RootKind::Toolkit => return Ok(Some(root.prefix.clone())),
            RootKind::Folder | RootKind::IncludeDir => {
                if let Some(prefix) = &self.mirror_prefix {
                    let entrance = mirror::entrance(&unit.roots, position);
                    return Ok(Some(format!("{prefix}{}/", with_slashes(&entrance))));
                }
                return Ok(root.is_spellable().then(|| root.prefix.clone()));
            }
            RootKind::Memory if has_temp_dir && !unit.headers.is_empty() => {
                let key = digest_of(&unit.headers);
                session
                    .staging
                    .stage(&session.scratch, key, || memory_items(unit))?
            }
            RootKind::Supplied
                if has_temp_dir && dependencies.finder.supplied == HeaderSet::Supplied =>
            {
                stage_supplied(unit, session, store)?
            }
            RootKind::Memory | RootKind::Supplied | RootKind::Name => return Ok(None),
        };
        let prefix = staged.prefix.clone() + &nested_folder();
        self.staged.push(staged);
        Ok(Some(prefix))
    }

    /// Makes an include of `name` lead to `file`. Several names may lead to one file, which
    /// `#pragma once` must still know for one, so the header of that name only includes it.
    fn forward(
        &mut self,
        name: &str,
        file: &Location,
        plan: &Plan,
        dependencies: &DependencyScan<'_>,
    ) {
        let path = if plan.is_in_memory(dependencies, file) {
            self.add_copy(file, dependencies)
        } else {
            self.path_of(file)
        };
        // An include of its own name would lead to the forwarding header again.
        let path = if path == name {
            through_dot(&path)
        } else {
            path
        };
        let header = InMemory {
            text: format!("#include \"{path}\"\n"),
            file: file.clone(),
        };
        self.in_memory.insert(name.to_owned(), header);
    }

    /// Puts a copy of `file` in NVRTC's memory, and gives its name there.
    fn add_copy(&mut self, file: &Location, dependencies: &DependencyScan<'_>) -> String {
        let (name, text) = match dependencies.positions.get(file) {
            Some(&position) => {
                let text = named_text(dependencies.unit, &dependencies.headers[position]);
                (format!("{VIRTUAL_DIR}{position}"), text)
            }
            None => {
                let text = dependencies
                    .finder
                    .supplied
                    .text(&file.path)
                    .unwrap_or_default();
                (
                    format!("{VIRTUAL_DIR}supplied/{}", file.path),
                    under_name(&file.path, text),
                )
            }
        };
        let file = file.clone();
        self.in_memory.insert(name.clone(), InMemory { text, file });
        name
    }

    fn path_of(&self, file: &Location) -> String {
        let spelled = Path::new(&file.path);
        match &self.mirror_prefix {
            Some(prefix) if spelled.is_absolute() => {
                prefix.clone() + &with_slashes(&mirror::in_tree(spelled))
            }
            _ => self.prefixes[file.root].clone().unwrap_or_default() + &file.path,
        }
    }

    fn name_program(&mut self, plan: &Plan, unit: &Unit) {
        if let Storage::Mirror(mirror) = plan.storage
            && mirror.has_source
        {
            self.source_copy = Some(self.path_of(&Location::new(SOURCE, mirror::SOURCE_COPY)));
            if plan.source_hides_header {
                self.program_name = through_dot(&self.program_name);
            }
            return;
        }
        if plan.source_hides_header
            && let Some(prefix) = &mut self.prefixes[SOURCE]
        {
            *prefix = through_dot(prefix);
        }
        let folder = self.prefixes[SOURCE].as_deref().unwrap_or(VIRTUAL_DIR);
        self.program_name = format!("{folder}{}", ascii_paths::escaped(&unit.file_name));
    }
}

/// What a program that includes nothing is compiled as.
pub(super) fn plain_program_name(unit: &Unit) -> String {
    ascii_paths::escaped(&unit.roots.spelling(&unit.source_location()))
}

/// Whether a header in NVRTC's memory is a copy, rather than one that includes a file.
pub(super) fn is_copy(name: &str) -> bool {
    name.starts_with(VIRTUAL_DIR)
}

/// Another spelling of the same path, which no header in NVRTC's memory matches. The files beside it
/// get the `./` in their names too, in logs and in `__FILE__`.
fn through_dot(path: &str) -> String {
    match path.split_once('/') {
        Some((first, rest)) => format!("{first}/./{rest}"),
        None => format!("./{path}"),
    }
}

fn with_slashes(path: &Path) -> String {
    path.to_string_lossy()
        .replace(std::path::MAIN_SEPARATOR, "/")
}

fn nested_folder() -> String {
    "_/".repeat(STAGING_DEPTH)
}

fn named_text(unit: &Unit, file: &UserFile) -> String {
    under_name(&unit.header_name(&file.location), &file.text)
}

fn memory_items(unit: &Unit) -> Vec<Item> {
    let mut items = vec![Item::Folder(nested_folder().into())];
    for (name, header) in &unit.headers {
        if can_be_staged(unit, name) {
            let file = UserFile::from_memory(&Location::new(MEMORY, name), header);
            items.push(Item::File {
                path: (nested_folder() + name).into(),
                text: named_text(unit, &file),
            });
        }
    }
    items
}

fn stage_supplied(unit: &Unit, session: &Session, store: &HeaderStore) -> io::Result<Arc<Staged>> {
    let mut headers = header_set::all();
    headers.retain(|name, _| header_set::suits_toolkit(name, &unit.roots));
    let key = digest_of(&(header_set::digest(), Vec::from_iter(headers.keys())));
    let items = || {
        let mut items = Vec::new();
        for (name, text) in &headers {
            items.push(Item::File {
                path: (nested_folder() + name).into(),
                text: under_name(name, text),
            });
        }
        items
    };
    if let HeaderStore::OnDisk(cache) = store
        && let Ok(staged) = Staged::in_cache(cache.root.as_ref(), &key, items)
    {
        return Ok(Arc::new(staged));
    }
    session.staging.stage(&session.scratch, key, items)
}
