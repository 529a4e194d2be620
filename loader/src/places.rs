//! The folders that each step of the search order stands for.

use std::path::{Path, PathBuf};

use crate::folders::newest_first;
use crate::host::{Host, Os};

/// The prefixes of each `program` on `PATH`: `/opt/cuda` for `/opt/cuda/bin/nvcc`.
pub(crate) fn prefixes_of(program: &str, host: &Host) -> Vec<PathBuf> {
    let file = format!(
        "{program}{}",
        if host.os == Os::Windows { ".exe" } else { "" }
    );
    let programs = host
        .paths("PATH")
        .into_iter()
        .map(|folder| folder.join(&file));
    programs
        .filter(|program| program.is_file())
        .flat_map(|program| [program.canonicalize().ok(), Some(program)])
        .filter_map(|program| {
            let folder = program?.parent()?.to_owned();
            let inner = ["bin", "Scripts", "shims"]
                .iter()
                .any(|name| folder.ends_with(name));
            Some(if inner {
                folder.parent()?.to_owned()
            } else {
                folder
            })
        })
        .collect()
}

pub(crate) fn system(host: &Host) -> Vec<PathBuf> {
    if host.os == Os::Windows {
        let programs = host
            .path("ProgramFiles")
            .unwrap_or_else(|| r"C:\Program Files".into());
        return newest_first(
            &programs.join("NVIDIA GPU Computing Toolkit").join("CUDA"),
            "v",
        );
    }
    let at = |path| host.system_root.join(path);
    let mut roots = vec![at("usr/local/cuda")];
    roots.extend(newest_first(&at("usr/local"), "cuda-"));
    roots.extend([at("opt/cuda"), at("usr")]);
    roots
}

pub(crate) fn python(host: &Host) -> Vec<PathBuf> {
    let mut roots = host.paths("PYTHONPATH");
    if host.os == Os::Windows {
        let users = host
            .path("APPDATA")
            .map(|data| newest_first(&data.join("Python"), "Python"));
        roots.extend(
            users
                .into_iter()
                .flatten()
                .map(|python| python.join("site-packages")),
        );
    } else {
        roots.extend(host.path("HOME").map(|home| home.join(".local")));
    }
    for prefix in ["python3", "python"]
        .into_iter()
        .flat_map(|name| prefixes_of(name, host))
    {
        // pyenv puts a shim on PATH and keeps the interpreters here.
        roots.extend(newest_first(&prefix.join("versions"), ""));
        roots.push(prefix);
    }
    if host.os != Os::Windows {
        roots.push(host.system_root.join("usr/local"));
    }
    roots
}

/// The folders in which the dynamic loader would find NVRTC.
pub(crate) fn dynamic_loader(host: &Host) -> Vec<PathBuf> {
    let (variable, stem) = match host.os {
        Os::Windows => ("PATH", "nvrtc64"),
        _ => ("LD_LIBRARY_PATH", "libnvrtc.so"),
    };
    let mut folders = host.paths(variable);
    folders.retain(|folder| !newest_first(folder, stem).is_empty());
    // Whatever its format version, the cache holds each path as a C string.
    let cache = std::fs::read(host.system_root.join("etc/ld.so.cache")).unwrap_or_default();
    let paths = cache
        .split(|&byte| byte == 0)
        .filter_map(|text| str::from_utf8(text).ok());
    let paths = paths.filter(|path| path.starts_with('/') && path.contains("/libnvrtc.so"));
    folders.extend(paths.filter_map(|path| Some(Path::new(path).parent()?.to_owned())));
    folders
}
