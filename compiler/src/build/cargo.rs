//! What a build script says to Cargo, and takes from it.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use rtc::loader::{Component, Search};

use super::file::{ARCH_VARIABLES, ArchOrigin, KernelFile};
use crate::request::Setting;
use crate::{Compiler, Output, Severity};

/// docs.rs sets this variable.
const DOCS_RS: &str = "DOCS_RS";

pub(super) fn is_docs_rs() -> bool {
    std::env::var_os(DOCS_RS).is_some()
}

pub(super) fn watch_variables(files: &[KernelFile]) {
    let mut variables = vec![DOCS_RS];
    variables.extend(Search::VARIABLES);
    if files
        .iter()
        .any(|file| file.arch_origin != ArchOrigin::Script)
    {
        variables.extend(ARCH_VARIABLES);
    }
    for variable in variables {
        println!("cargo::rerun-if-env-changed={variable}");
    }
}

/// Folders are watched whole, since a new file in one can hide a header that is in use.
pub(super) fn watch_folders(
    kernels: &Path,
    files: &[KernelFile],
    compiler: &Compiler,
    out_dir: &Path,
) {
    let mut paths = BTreeSet::from([kernels]);
    for file in files {
        for option in &file.request.code.typed_options {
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
}

/// Watches the files that the outputs depend on, and shows their diagnostics. Each file that includes
/// a header repeats its warnings, so those are shown once.
pub(super) fn report<'a>(outputs: impl Iterator<Item = &'a Output>) {
    let mut seen_warnings = HashSet::new();
    for output in outputs {
        for path in output.dependencies() {
            watch(path);
        }
        for diagnostic in output.diagnostics() {
            if diagnostic.severity == Severity::Note {
                // Cargo has no level below a warning, and repeats warnings at every build. It keeps
                // this stream in a log, and takes no directive from it.
                eprintln!("{diagnostic}");
            } else if seen_warnings.insert(diagnostic) {
                warn(&diagnostic.to_string());
            }
        }
    }
}

/// Each line gets the prefix, so that none can be read as another directive.
pub(super) fn warn(text: &str) {
    for line in text.split(['\n', '\r']) {
        println!("cargo::warning={line}");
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
