//! What a build script says to Cargo, and takes from it.

use std::collections::BTreeSet;
use std::path::Path;

use rtc::loader::{Component, Search};

use crate::model::request::Setting;
use crate::{Compiler, Cuda, Output, Severity};

/// Folders are watched whole, since a new file in one can hide a header that is in use.
pub(super) fn watch_folders(
    kernels: &Path,
    requests: &[Cuda],
    compiler: &Compiler,
    out_dir: &Path,
) {
    let mut paths = BTreeSet::from([kernels]);
    for request in requests {
        for option in &request.code.typed_options {
            if let Setting::IncludeDir(folder) = &option.setting {
                paths.insert(folder);
            }
        }
    }
    if let Ok(toolkit) = compiler.toolkit() {
        for folder in toolkit.include_dirs() {
            paths.insert(folder);
        }
        paths.extend(toolkit.library(Component::Nvrtc).ok());
    }
    // One that is missing, or holds the build's own output, would rerun the script every time.
    let out_dir = out_dir.canonicalize().unwrap_or_default();
    for path in paths {
        if path
            .canonicalize()
            .is_ok_and(|real_path| !out_dir.starts_with(real_path))
        {
            watch(path);
        }
    }
    for variable in Search::VARIABLES {
        println!("cargo::rerun-if-env-changed={variable}");
    }
}

/// Watches the files that `output` depends on, and shows its warnings.
pub(super) fn report(output: &Output) {
    for path in output.dependencies() {
        watch(path);
    }
    for diagnostic in output.diagnostics() {
        if diagnostic.severity != Severity::Note {
            for line in diagnostic.to_string().split(['\n', '\r']) {
                println!("cargo::warning={line}");
            }
        }
    }
}

/// Cargo has no escapes, so for a path that cannot stand on its line, the folder above is watched.
fn watch(path: &Path) {
    let fits = |text: &&str| !text.contains(['\n', '\r']) && text.trim() == *text;
    match path.ancestors().filter_map(Path::to_str).find(fits) {
        Some(text) if !text.is_empty() => println!("cargo::rerun-if-changed={text}"),
        _ => println!("cargo::rerun-if-changed=."),
    }
}

#[allow(unsafe_code)]
pub(super) fn jobserver() -> Option<jobserver::Client> {
    // SAFETY: this trusts the descriptors that the environment names. Cargo keeps them open for the
    // whole of a build script, and the call checks that they are pipes and duplicates them.
    unsafe { jobserver::Client::from_env_ext(true) }.client.ok()
}
