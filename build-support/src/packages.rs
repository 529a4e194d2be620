//! Asking pkg-config where NVRTC is.

use std::cmp::Reverse;
use std::env;
use std::path::{Path, PathBuf};

/// The library folder of each NVRTC that pkg-config knows, newest first.
pub(crate) fn nvrtc_folders() -> Vec<PathBuf> {
    // NVIDIA puts the release in the package's name (`nvrtc-12.8`), so the names have to be listed.
    let mut packages = Vec::new();
    for folder in package_folders() {
        packages.extend(nvrtc_packages_in(&folder));
    }
    packages.sort_by_cached_key(|package| Reverse(release_in_name(package)));

    let mut folders = Vec::new();
    for package in packages {
        if let Ok(folder) = pkg_config::get_variable(&package, "libdir") {
            folders.push(PathBuf::from(folder));
        }
    }
    folders
}

/// The folders in which pkg-config looks for `.pc` files.
fn package_folders() -> Vec<PathBuf> {
    let mut folders = Vec::new();
    if let Some(list) = env::var_os("PKG_CONFIG_PATH") {
        folders.extend(env::split_paths(&list));
    }
    if let Ok(list) = pkg_config::get_variable("pkg-config", "pc_path") {
        folders.extend(env::split_paths(&list));
    }
    folders
}

fn nvrtc_packages_in(folder: &Path) -> Vec<String> {
    let Ok(entries) = folder.read_dir() else {
        return Vec::new();
    };
    let mut packages = Vec::new();
    for entry in entries.flatten() {
        let file = entry.file_name();
        if let Some(package) = file.to_string_lossy().strip_suffix(".pc")
            && (package == "nvrtc" || package.starts_with("nvrtc-"))
        {
            packages.push(package.to_owned());
        }
    }
    packages
}

fn release_in_name(package: &str) -> Vec<u32> {
    let parts = package.split(['-', '.']);
    parts.filter_map(|part| part.parse().ok()).collect()
}
