//! What a build script says to Cargo, and takes from it.

use std::collections::{BTreeSet, HashSet};
use std::path::Path;

use rtc::loader::{Component, Search};

use super::file::{ARCH_VARIABLES, ArchOrigin, KernelFile};
use super::nvcc_variables;
use crate::backends::options::Options;
use crate::backends::variables;
use crate::{Compiler, Output, Result, Severity};

/// docs.rs sets this variable.
const DOCS_RS: &str = "DOCS_RS";

pub(super) fn is_docs_rs() -> bool {
    std::env::var_os(DOCS_RS).is_some()
}

pub(super) fn watch_variables(files: &[KernelFile]) {
    let in_key = variables::cuda_names();
    let mut names = vec![DOCS_RS];
    names.extend(Search::VARIABLES);
    names.extend(nvcc_variables::NAMES);
    names.extend(in_key.iter().map(String::as_str));
    if files
        .iter()
        .any(|file| file.arch_origin != ArchOrigin::Script)
    {
        names.extend(ARCH_VARIABLES);
    }
    for name in names {
        if fits_on_a_line(name) {
            println!("cargo::rerun-if-env-changed={name}");
        }
    }
}

/// Folders are watched whole, since a new file in one can hide a header that is in use.
pub(super) fn watch_folders(
    kernels: &Path,
    files: &[KernelFile],
    compiler: &Compiler,
    out_dir: &Path,
) {
    let mut paths = BTreeSet::from([kernels.to_owned()]);
    for KernelFile { request, .. } in files {
        // Options that cannot be read fail the compile, which reports them.
        if let Ok(options) = Options::read(&request.common.options, &request.code.typed_options) {
            paths.extend(options.preprocessor.include_dirs);
            paths.extend(options.preprocessor.system_include_dirs);
        }
    }
    if let Ok(toolkit) = compiler.toolkit() {
        paths.extend(toolkit.include_dirs().iter().cloned());
        paths.extend(toolkit.library(Component::Nvrtc).map(Path::to_owned));
    }
    // One that is missing, or holds the build's own output, would rerun the script every time.
    let out_dir = out_dir.canonicalize().unwrap_or_default();
    for path in paths {
        if path
            .canonicalize()
            .is_ok_and(|real_path| !out_dir.starts_with(real_path))
        {
            watch(&path);
        }
    }
}

/// Watches the files that the outputs depend on, and shows each compile's warnings and notes. Each file
/// that includes a header repeats its warnings, so those are shown once.
pub(super) fn report(results: &[Result<Output>]) {
    let mut seen_warnings = HashSet::new();
    for result in results {
        let diagnostics = match result {
            Ok(output) => {
                for path in output.dependencies() {
                    watch(path);
                }
                output.diagnostics()
            }
            Err(error) => error.diagnostics(),
        };
        for diagnostic in diagnostics {
            match diagnostic.severity {
                // Cargo has no level below a warning, and repeats warnings at every build. It keeps
                // this stream in a log, and takes no directive from it.
                Severity::Note => eprintln!("{diagnostic}"),
                Severity::Warning if seen_warnings.insert(diagnostic) => {
                    warn(&diagnostic.to_string());
                }
                // The errors are in the text of the one that the script is given.
                Severity::Warning | Severity::Error => {}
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
    let mut ancestors = path.ancestors().filter_map(Path::to_str);
    match ancestors.find(|text| fits_on_a_line(text)) {
        Some(text) if !text.is_empty() => println!("cargo::rerun-if-changed={text}"),
        _ => println!("cargo::rerun-if-changed=."),
    }
}

fn fits_on_a_line(text: &str) -> bool {
    !text.contains(['\n', '\r']) && text.trim() == text
}

#[allow(unsafe_code)]
pub(super) fn jobserver() -> Option<jobserver::Client> {
    // SAFETY: this trusts the descriptors that the environment names. Cargo keeps them open for the
    // whole of a build script, and the call checks that they are pipes and duplicates them.
    unsafe { jobserver::Client::from_env_ext(true) }.client.ok()
}
