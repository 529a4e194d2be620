//! Listing folders. File names vary by release, so they are never guessed.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use crate::component::Component;
use crate::host::Os;
use crate::version::numbers;

fn names(folder: &Path) -> Vec<String> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    entries
        .filter_map(|entry| entry.file_name().into_string().ok())
        .collect()
}

/// The entries of `folder` whose names start with `prefix`, newest version first.
pub(crate) fn newest_first(folder: &Path, prefix: &str) -> Vec<PathBuf> {
    let mut names = names(folder);
    names.retain(|name| name.starts_with(prefix));
    names.sort_by_cached_key(|name| Reverse((numbers(name), name.clone())));
    names.into_iter().map(|name| folder.join(name)).collect()
}

/// A shared library, and the version that its name carries.
pub(crate) struct LibraryFile {
    pub(crate) path: PathBuf,
    pub(crate) version: Vec<u32>,
}

/// The newest `component` in `folder` whose version starts with `release`, or that has no version.
pub(crate) fn library(
    folder: &Path,
    component: Component,
    os: Os,
    release: &[u32],
) -> Option<LibraryFile> {
    names(folder)
        .into_iter()
        .filter_map(|name| Some((component.version_in_name(&name, os)?, folder.join(name))))
        .filter_map(|(version, path)| {
            // Symlink farms point elsewhere, and only the real file has the full version.
            let real = path.canonicalize().ok().filter(|real| real.is_file())?;
            let real_version = component.version_in_name(real.file_name()?.to_str()?, os);
            let version = version.max(real_version.unwrap_or_default());
            let path = if os == Os::Windows { path } else { real };
            Some(LibraryFile { path, version })
        })
        .filter(|file| file.version.iter().zip(release).all(|(a, b)| a == b))
        .max_by(|a, b| (&a.version, &a.path).cmp(&(&b.version, &b.path)))
}

/// The builtins that belong to `nvrtc`, in `folder`.
pub(crate) fn builtins(folder: &Path, nvrtc: &LibraryFile, os: Os) -> Option<LibraryFile> {
    // Most of NVRTC's names carry no minor version, or one frozen years ago (11.8 is `.so.11.2`).
    [2, 1].into_iter().find_map(|parts| {
        let release = &nvrtc.version[..nvrtc.version.len().min(parts)];
        library(folder, Component::NvrtcBuiltins, os, release)
    })
}
