//! Listing folders. File names vary by release, so they are never guessed.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use crate::host::Os;
use crate::version::numbers;
use crate::{Component, Version};

/// The entries of `folder` whose names start with `prefix`, newest version first.
pub(crate) fn newest_first(folder: &Path, prefix: &str) -> Vec<PathBuf> {
    let mut names = names_in(folder);
    names.retain(|name| name.starts_with(prefix));
    names.sort_by_cached_key(|name| Reverse((numbers(name), name.clone())));
    names.into_iter().map(|name| folder.join(name)).collect()
}

/// A folder that cannot be read counts as empty.
fn names_in(folder: &Path) -> Vec<String> {
    let Ok(entries) = folder.read_dir() else {
        return Vec::new();
    };
    let mut names = Vec::new();
    for entry in entries.flatten() {
        if let Ok(name) = entry.file_name().into_string() {
            names.push(name);
        }
    }
    names
}

/// A shared library, and the version that its name carries. The newer file is the greater.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct LibraryFile {
    pub(crate) version: Vec<u32>,
    pub(crate) path: PathBuf,
}

impl LibraryFile {
    /// A name with only a major version gives the minor version 0.
    pub(crate) fn release(&self) -> Option<Version> {
        match self.version[..] {
            [] => None,
            [major] => Some(Version::new(major, 0)),
            [major, minor, ..] => Some(Version::new(major, minor)),
        }
    }
}

/// A folder that may hold libraries. It is listed once, since a system's has thousands of files.
pub(crate) struct Folder {
    path: PathBuf,
    names: Vec<String>,
    os: Os,
}

impl Folder {
    pub(crate) fn list(path: &Path, os: Os) -> Self {
        Self {
            path: path.to_owned(),
            names: names_in(path),
            os,
        }
    }

    /// The newest `component` whose version starts with `release`, or that has no version.
    pub(crate) fn library(&self, component: Component, release: &[u32]) -> Option<LibraryFile> {
        let mut files = Vec::new();
        for name in &self.names {
            if let Some(file) = self.read_as(component, name)
                && file.version.iter().zip(release).all(|(a, b)| a == b)
            {
                files.push(file);
            }
        }
        files.into_iter().max()
    }

    /// The builtins that belong to `nvrtc`.
    pub(crate) fn builtins_of(&self, nvrtc: &LibraryFile) -> Option<LibraryFile> {
        // The minor version in NVRTC's name may be missing, or frozen (11.8 is `.so.11.2`), so the
        // major version alone is tried too.
        for length in [2, 1] {
            let release = &nvrtc.version[..nvrtc.version.len().min(length)];
            if let Some(builtins) = self.library(Component::NvrtcBuiltins, release) {
                return Some(builtins);
            }
        }
        None
    }

    /// The entry `name`, if it is `component`.
    fn read_as(&self, component: Component, name: &str) -> Option<LibraryFile> {
        let mut version = component.version_in_name(name, self.os)?;
        let path = self.path.join(name);
        let real_path = path.canonicalize().ok()?;
        if !real_path.is_file() {
            return None;
        }
        // A symlink farm points elsewhere, and only the real file has the full version.
        let real_name = real_path.file_name()?.to_str()?;
        if let Some(real_version) = component.version_in_name(real_name, self.os) {
            version = version.max(real_version);
        }
        // On Windows a canonical path starts with `\\?\`, which is no path to show or pass on.
        let path = match self.os {
            Os::Windows => path,
            _ => real_path,
        };
        Some(LibraryFile { version, path })
    }
}
