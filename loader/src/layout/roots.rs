//! From a folder that someone named to the roots of the installs that it may mean.

use std::path::{Path, PathBuf};

use super::folders::SPLIT_WHEELS;
use crate::folders::newest_first;

/// The root around `folder`. People and dynamic loaders name a toolkit by an inner folder too.
pub(super) fn enclosing(folder: &Path) -> PathBuf {
    let mut inner = folder;
    // `bin/x64`, `bin/arm64` and `lib/x86_64-linux-gnu` are one level deeper than `lib64`.
    if matches!(name(inner), "x64" | "x86_64" | "arm64") || name(inner).ends_with("-linux-gnu") {
        inner = parent(inner);
    }
    let root = match name(inner) {
        "lib" | "lib64" | "bin" => parent(inner),
        _ => folder,
    };
    let root = match name(parent(root)) {
        "targets" => parent(parent(root)),
        "nvidia" if SPLIT_WHEELS.contains(&name(root)) => parent(root),
        _ => root,
    };
    root.to_owned()
}

/// The installs that `root` is known as the home of, although their files are elsewhere.
pub(super) fn stood_for_by(root: &Path) -> Vec<PathBuf> {
    // Debian's users set `CUDA_HOME=/usr/lib/cuda`, while the toolkit is spread over `/usr`.
    if root.ends_with("lib/cuda") || root.ends_with("lib/nvidia-cuda-toolkit") {
        return vec![parent(parent(root)).to_owned()];
    }
    // NVIDIA's HPC SDK has nvcc in `<sdk>/compilers/bin`, and its toolkits in `<sdk>/cuda/<X.Y>`.
    let sdk = match name(root) {
        "compilers" | "cuda" => parent(root),
        _ => root,
    };
    if !sdk.join("compilers").is_dir() {
        return Vec::new();
    }
    let mut releases = newest_first(&sdk.join("cuda"), "");
    releases.retain(|folder| name(folder).starts_with(|c: char| c.is_ascii_digit()));
    releases
}

/// The `nvidia` folders of a Python prefix or of a site-packages folder.
pub(super) fn wheel_folders(root: &Path) -> Vec<PathBuf> {
    if root.ends_with("nvidia") {
        return vec![root.to_owned()];
    }
    let mut folders = vec![root.join("nvidia"), root.join("Lib/site-packages/nvidia")];
    for lib in ["lib", "lib64"] {
        for python in newest_first(&root.join(lib), "python") {
            folders.push(python.join("site-packages/nvidia"));
            folders.push(python.join("dist-packages/nvidia"));
        }
    }
    folders.retain(|folder| folder.is_dir());
    folders
}

/// From CUDA 13 on, the wheels of one major release share a folder such as `nvidia/cu13`.
pub(super) fn unified_wheels(nvidia: &Path) -> Vec<PathBuf> {
    let mut folders = newest_first(nvidia, "cu");
    folders.retain(|folder| name(folder)["cu".len()..].parse::<u32>().is_ok());
    folders
}

fn name(path: &Path) -> &str {
    let name = path.file_name().unwrap_or_default();
    name.to_str().unwrap_or_default()
}

fn parent(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}
