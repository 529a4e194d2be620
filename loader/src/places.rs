//! The places of the search order, and the folders that each stands for.

use std::fs;
use std::path::{Path, PathBuf};

use crate::folders::newest_first;
use crate::host::{Host, Os};

/// The prefix of each `program` on `PATH`: `/opt/cuda` for `/opt/cuda/bin/nvcc`.
pub(crate) fn prefixes_of(program: &str, host: &Host) -> Vec<PathBuf> {
    let file_name = match host.os {
        Os::Windows => format!("{program}.exe"),
        _ => program.to_owned(),
    };
    let mut prefixes = Vec::new();
    for folder in host.paths("PATH") {
        let file = folder.join(&file_name);
        if !file.is_file() {
            continue;
        }
        if let Ok(real_file) = file.canonicalize() {
            prefixes.push(prefix_of(real_file));
        }
        prefixes.push(prefix_of(file));
    }
    prefixes
}

fn prefix_of(mut program: PathBuf) -> PathBuf {
    program.pop();
    if ["bin", "Scripts", "shims"]
        .iter()
        .any(|name| program.ends_with(name))
    {
        program.pop();
    }
    program
}

/// Where NVIDIA's installer and the Linux distributions put a toolkit.
pub(crate) fn system(host: &Host) -> Vec<PathBuf> {
    if host.os == Os::Windows {
        let programs = host
            .path("ProgramFiles")
            .unwrap_or_else(|| r"C:\Program Files".into());
        let releases = programs.join("NVIDIA GPU Computing Toolkit").join("CUDA");
        return newest_first(&releases, "v");
    }
    let root = &host.system_root;
    let mut roots = vec![root.join("usr/local/cuda")];
    roots.extend(newest_first(&root.join("usr/local"), "cuda-"));
    roots.push(root.join("opt/cuda"));
    roots.push(root.join("usr"));
    roots
}

/// The folder that [`install_command`](crate::install_command) fills.
pub(crate) fn install_folder(host: &Host) -> Option<PathBuf> {
    let data = if host.os == Os::Windows {
        host.path("LOCALAPPDATA")?
    } else if let Some(data) = host.path("XDG_DATA_HOME") {
        data
    } else {
        host.path("HOME")?.join(".local/share")
    };
    Some(data.join("gpu-rtc").join("cuda"))
}

/// The install command's folder, and those beside it that hold one release each.
pub(crate) fn installed(host: &Host) -> Vec<PathBuf> {
    let Some(folder) = install_folder(host) else {
        return Vec::new();
    };
    let mut roots = vec![folder.clone()];
    if let Some(parent) = folder.parent() {
        roots.extend(newest_first(parent, "cuda-"));
    }
    roots
}

/// The prefixes and site-packages folders into which pip may have put NVIDIA's wheels.
pub(crate) fn python(host: &Host) -> Vec<PathBuf> {
    let mut roots = host.paths("PYTHONPATH");
    if host.os == Os::Windows {
        if let Some(data) = host.path("APPDATA") {
            for python in newest_first(&data.join("Python"), "Python") {
                roots.push(python.join("site-packages"));
            }
        }
    } else if let Some(home) = host.path("HOME") {
        roots.push(home.join(".local"));
    }
    for program in ["python3", "python"] {
        for prefix in prefixes_of(program, host) {
            // pyenv puts a shim on PATH, and keeps the interpreters in `versions`.
            roots.extend(newest_first(&prefix.join("versions"), ""));
            roots.push(prefix);
        }
    }
    if host.os != Os::Windows {
        roots.push(host.system_root.join("usr/local"));
    }
    roots
}

/// The folders in which the dynamic loader would find NVRTC.
pub(crate) fn dynamic_loader(host: &Host) -> Vec<PathBuf> {
    let (variable, nvrtc) = match host.os {
        Os::Windows => ("PATH", "nvrtc64"),
        _ => ("LD_LIBRARY_PATH", "libnvrtc.so"),
    };
    let mut folders = host.paths(variable);
    folders.retain(|folder| !newest_first(folder, nvrtc).is_empty());

    // Whatever its format version, the loader's cache holds each path as a C string.
    let cache = fs::read(host.system_root.join("etc/ld.so.cache")).unwrap_or_default();
    for string in cache.split(|&byte| byte == 0) {
        if string.starts_with(b"/")
            && let Ok(path) = str::from_utf8(string)
            && path.contains("/libnvrtc.so")
            && let Some(folder) = Path::new(path).parent()
        {
            folders.push(folder.to_owned());
        }
    }
    folders
}
