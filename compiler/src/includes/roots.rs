//! The folders that a compile's files lie under.
//!
//! A file is known by its folder's position in this list, and by its path from there. So the same
//! files in another checkout, or the same toolkit in another folder, have the same locations.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs;
use std::ops::Index;
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::text::names::{FOLDER_NAME_REMEDY, folder_of, prefix_for_nvrtc, printable};
use crate::request::Source;
use crate::util::ascii_paths;
use crate::{Error, Result};

/// The root with an empty path. What lies under it is relative to the working directory, as a
/// pre-included header may be, or else absolute.
pub(crate) const WORKING_DIR: usize = 0;
pub(crate) const SOURCE: usize = 1;
pub(crate) const MEMORY: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum RootKind {
    /// A folder of the user's that is not searched for includes, such as the source's own.
    Folder,
    IncludeDir,
    Toolkit,
    Memory,
    Supplied,
    /// The name of an input in memory, or its part before the last `/`. No file lies under it.
    Name,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Root {
    pub(crate) kind: RootKind,
    folder: OsString,
    /// What comes before the rest of a file's path in logs and in `__FILE__`.
    pub(crate) prefix: String,
    /// Whether it holds the host's standard headers, for which the supplied ones stand.
    pub(crate) is_host_compilers: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Location {
    pub(crate) root: usize,
    /// As the includes spelled it. Only the file system can tell what `..` means. A folder's ends in `/`.
    pub(crate) path: String,
}

/// Those that are searched for includes are in the order of the search.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Roots(Vec<Root>);

impl Root {
    fn named(kind: RootKind, prefix: &str) -> Self {
        Self {
            kind,
            folder: OsString::new(),
            prefix: prefix.to_owned(),
            is_host_compilers: false,
        }
    }

    fn on_disk(kind: RootKind, folder: &Path) -> Self {
        let folder = if folder.as_os_str().is_empty() {
            Path::new(".")
        } else {
            dunce::simplified(folder)
        };
        let name = printable(&folder.to_string_lossy());
        let prefix = match name.trim_end_matches('/') {
            "" => "/./".to_owned(),
            name => format!("{name}/"),
        };
        Self {
            kind,
            folder: folder.into(),
            prefix,
            is_host_compilers: false,
        }
    }

    fn of_toolkit(folder: &Path) -> Result<Self> {
        let Some(prefix) = prefix_for_nvrtc(&ascii_paths::alias(folder)) else {
            return Err(Error::input(format!(
                "NVRTC cannot be given the toolkit's folder {folder:?}. {FOLDER_NAME_REMEDY}"
            )));
        };
        Ok(Self {
            kind: RootKind::Toolkit,
            folder: dunce::simplified(folder).into(),
            prefix,
            // Debian installs the toolkit's headers among the system's.
            is_host_compilers: folder == Path::new("/usr/include"),
        })
    }

    pub(crate) fn folder(&self) -> &Path {
        self.folder.as_ref()
    }

    pub(crate) fn is_searched(&self) -> bool {
        !matches!(self.kind, RootKind::Folder | RootKind::Name)
    }

    pub(crate) fn is_users_folder(&self) -> bool {
        matches!(self.kind, RootKind::Folder | RootKind::IncludeDir)
    }

    /// Whether the prefix leads NVRTC to the folder. It does not if the name had to be made printable.
    pub(crate) fn is_spellable(&self) -> bool {
        let has_trailing_space = self.prefix.ends_with(" /");
        !has_trailing_space
            && ascii_paths::can_be_opened(&self.prefix)
            && tidy(self.prefix.as_ref()) == tidy(self.folder())
    }
}

impl Location {
    pub(crate) fn new(root: usize, path: &str) -> Self {
        Self {
            root,
            path: path.to_owned(),
        }
    }

    pub(crate) fn is_folder(&self) -> bool {
        self.path.ends_with('/')
    }

    /// Whether `path`, which this location leads to, has what it names. Anything but a folder counts as
    /// a file, since a compiler would try to read it.
    pub(crate) fn exists_at(&self, path: &Path) -> bool {
        fs::metadata(path).is_ok_and(|metadata| metadata.is_dir() == self.is_folder())
    }

    /// The file `name` in the same folder.
    pub(crate) fn sibling(&self, name: &str) -> Self {
        Self {
            root: self.root,
            path: format!("{}{name}", folder_of(&self.path)),
        }
    }
}

impl Roots {
    /// The roots of a link, or of IR, which are only the inputs' names.
    pub(crate) fn of_names<'a>(names: impl IntoIterator<Item = &'a str>) -> Self {
        let names = names.into_iter();
        Self(
            names
                .map(|name| Root::named(RootKind::Name, name))
                .collect(),
        )
    }

    /// The roots of a source, with no include folder yet.
    pub(super) fn of_source(source: &Source) -> Self {
        let name = printable(&source.name());
        let mut source_root = Root::named(RootKind::Name, folder_of(&name));
        if let Some(path) = source.path() {
            source_root.kind = RootKind::Folder;
            source_root.folder = path.parent().unwrap_or(path).into();
        }
        Self(vec![
            Root::named(RootKind::Folder, ""),
            source_root,
            Root::named(RootKind::Memory, ""),
        ])
    }

    /// Adds the user's folders, then the supplied headers if there is a toolkit, then its folders.
    /// Each folder is added once, as `#include_next` needs.
    pub(super) fn add_include_dirs(
        &mut self,
        users: &[PathBuf],
        toolkits: Option<&[PathBuf]>,
    ) -> Result<()> {
        let toolkit_dirs = toolkits.unwrap_or_default();
        let mut early_toolkit_dirs = Vec::new();
        if !users.is_empty() {
            let real_toolkit_dirs: Vec<_> = toolkit_dirs.iter().map(|dir| real_path(dir)).collect();
            let mut seen = HashSet::new();
            // People pass the toolkit's own folder out of habit. That matters only if it comes
            // before a folder of theirs.
            let mut waiting = Vec::new();
            for folder in users {
                let real_folder = real_path(folder);
                let position = real_toolkit_dirs.iter().position(|dir| *dir == real_folder);
                if !seen.insert(real_folder) {
                    continue;
                }
                if let Some(position) = position {
                    waiting.push(&toolkit_dirs[position]);
                    continue;
                }
                for toolkit_dir in waiting.drain(..) {
                    self.0.push(Root::of_toolkit(toolkit_dir)?);
                    early_toolkit_dirs.push(toolkit_dir);
                }
                self.0.push(Root::on_disk(RootKind::IncludeDir, folder));
            }
        }
        if toolkits.is_some() {
            self.0.push(Root::named(RootKind::Supplied, ""));
        }
        for folder in toolkit_dirs {
            if !early_toolkit_dirs.contains(&folder) {
                self.0.push(Root::of_toolkit(folder)?);
            }
        }
        Ok(())
    }

    /// Adds the user's folders that are searched last, but for those that are searched already.
    pub(super) fn add_system_dirs(&mut self, folders: &[PathBuf]) {
        if folders.is_empty() {
            return;
        }
        let mut seen = HashSet::new();
        for root in &self.0 {
            if matches!(root.kind, RootKind::IncludeDir | RootKind::Toolkit) {
                seen.insert(real_path(root.folder()));
            }
        }
        for folder in folders {
            if seen.insert(real_path(folder)) {
                let mut root = Root::on_disk(RootKind::IncludeDir, folder);
                root.is_host_compilers = is_host_compilers(folder);
                self.0.push(root);
            }
        }
    }

    /// Adds a folder that is not searched, and gives its position.
    pub(super) fn add_folder(&mut self, folder: &Path) -> usize {
        self.0.push(Root::on_disk(RootKind::Folder, folder));
        self.0.len() - 1
    }

    pub(crate) fn get(&self, position: usize) -> Option<&Root> {
        self.0.get(position)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Root> {
        self.0.iter()
    }

    /// Whether `path`, as NVRTC spells it, lies under one of the toolkit's folders.
    pub(crate) fn is_in_toolkit(&self, path: &str) -> bool {
        self.iter()
            .any(|root| root.kind == RootKind::Toolkit && path.starts_with(&root.prefix))
    }

    pub(crate) fn count(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn prefixes(&self) -> Vec<String> {
        self.iter().map(|root| root.prefix.clone()).collect()
    }

    /// Where the file is, if its root is on disk.
    pub(crate) fn path(&self, location: &Location) -> PathBuf {
        self[location.root].folder().join(&location.path)
    }

    /// The file as the user would name it.
    pub(crate) fn shown_path(&self, location: &Location) -> PathBuf {
        tidy(&self.path(location))
    }

    /// The file as logs and `__FILE__` name it.
    pub(crate) fn spelling(&self, location: &Location) -> String {
        format!("{}{}", self[location.root].prefix, location.path)
    }
}

impl Index<usize> for Roots {
    type Output = Root;

    fn index(&self, position: usize) -> &Root {
        &self.0[position]
    }
}

/// Whether `folder` is one of those of glibc, GCC or their C++ library. Its files tell, since a sysroot may be anywhere.
pub(super) fn is_host_compilers(folder: &Path) -> bool {
    const MARKERS: [&str; 5] = [
        "gnu-versions.h",
        "bits/wordsize.h",
        "stdint-gcc.h",
        "bits/stl_vector.h",
        "bits/c++config.h",
    ];
    MARKERS.iter().any(|name| folder.join(name).is_file())
}

pub(crate) fn real_path(folder: &Path) -> PathBuf {
    // An empty path is the working directory.
    let found = Path::new(".").join(folder).canonicalize();
    found.unwrap_or_else(|_| tidy(folder))
}

/// `path` without any `.`, or doubled separator.
pub(crate) fn tidy(path: &Path) -> PathBuf {
    let parts = path.components();
    parts.filter(|&part| part != Component::CurDir).collect()
}
