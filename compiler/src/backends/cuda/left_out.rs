//! Leaving out the headers that only host code uses.
//!
//! Each gets a stand-in in memory, which declares nothing of its own. So device code that needs the real header
//! fails, and only a condition on one of its macros could change in silence.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::CudaTask;
use super::causes::{Cause, Failure, failures};
use crate::includes::header_set::HeaderSet;
use crate::includes::host_libraries::{self, HostLibrary, covers, is_pytorchs};
use crate::includes::scan::directives::Directives;
use crate::includes::scan::words::mentions;
use crate::includes::tracker::Tracker;
use crate::model::finding::Finding;
use crate::{Error, ErrorKind, Result};

/// The headers that the task's `host_headers` cover.
pub(super) fn requested(task: &CudaTask) -> Result<BTreeSet<String>> {
    let mut names = BTreeSet::new();
    if task.host_headers.is_empty() {
        return Ok(names);
    }
    // A macro may name a header, and then no scan shows it.
    for given in &task.host_headers {
        if !given.ends_with('/') && given.contains('.') {
            names.insert(given.clone());
        }
    }
    let tracker = Tracker::start(&task.unit, &[], HeaderSet::Supplied)?;
    for file in tracker.dependencies.files() {
        for include in file.scan.includes.iter().chain(&file.scan.probes) {
            let name = &include.header.name;
            if task.host_headers.iter().any(|given| covers(given, name)) {
                names.insert(name.clone());
            }
        }
    }
    Ok(names)
}

pub(super) fn without(task: &CudaTask, names: &BTreeSet<String>) -> CudaTask {
    let mut task = task.clone();
    for name in names {
        task.unit.add_header(name, host_libraries::stand_in(name));
    }
    task
}

/// The known libraries' headers to leave out after `error`, which are none unless it is about one of them.
pub(super) fn to_blame(error: &Error, tracker: &mut Tracker<'_>) -> Result<BTreeSet<String>> {
    let mut lacks_one = false;
    let mut broken = Vec::new();
    let failures = failures(&error.log);
    for failure in &failures {
        if let Cause::MissingHeader(name) = &failure.cause {
            lacks_one |= HostLibrary::with_header(name).is_some();
        }
    }
    for header in headers_with(&failures, tracker) {
        broken.extend(HostLibrary::with_header(&header));
    }
    broken.retain(|library| !has_device_code(library, tracker));
    if !lacks_one && broken.is_empty() {
        return Ok(BTreeSet::new());
    }

    let dependencies = &tracker.dependencies;
    let is_broken = |name: &str| broken.iter().any(|library| library.has_header(name));
    let mut names = BTreeSet::new();
    let mut probed = HashSet::new();
    for file in dependencies.files() {
        if is_broken(&file.location.path) {
            continue;
        }
        for include in &file.scan.includes {
            let name = &include.header.name;
            let is_missing = !dependencies.files_by_name.contains_key(name);
            if is_broken(name) || (is_missing && HostLibrary::with_header(name).is_some()) {
                names.insert(name.clone());
            }
        }
        probed.extend(file.scan.probes.iter().map(|probe| &probe.header.name));
    }
    // A stand-in would change the answer of a `__has_include`.
    names.retain(|name| is_broken(name) || !probed.contains(name));
    for name in &names {
        tracker.note_missing(name)?;
    }
    Ok(names)
}

/// The user's headers in which these errors lie, by their paths from their include folders.
fn headers_with(failures: &[Failure], tracker: &Tracker<'_>) -> Vec<String> {
    let places = failures.iter().filter_map(|failure| failure.place.as_ref());
    let files: HashSet<_> = places.map(|place| &place.file).collect();
    let mut headers = Vec::new();
    for file in tracker.users_files() {
        if files.contains(&file.name) {
            headers.push(file.location.path.clone());
        }
    }
    headers
}

/// A folder of the user's own may have a library's name.
fn has_device_code(library: &HostLibrary, tracker: &Tracker<'_>) -> bool {
    tracker.dependencies.files().any(|file| {
        library.has_header(&file.location.path)
            && (mentions(&file.text, "__global__") || mentions(&file.text, "__device__"))
    })
}

/// Those of the headers `names` that the compile came to.
pub(super) fn opened(names: &BTreeSet<String>, tracker: &Tracker<'_>) -> Vec<String> {
    let paths = tracker.opened_headers().map(|header| &header.path);
    paths
        .filter(|&path| names.contains(path))
        .cloned()
        .collect()
}

/// Whether the compile without the headers `names` may have needed one of them after all.
pub(super) fn are_needed(names: &[String], error: Option<&Error>, tracker: &Tracker<'_>) -> bool {
    let mut libraries = Vec::new();
    for name in names {
        libraries.extend(HostLibrary::with_header(name));
    }
    let mut words = tested_words(tracker);
    for failure in failures(error.map_or("", |error| &error.log)) {
        if let Cause::UnknownName(name) = failure.cause {
            words.insert(name);
        }
    }
    let is_theirs = |word: &String| libraries.iter().any(|library| library.may_declare(word));
    words.iter().any(is_theirs)
}

/// The words that the user's conditions test, directly or through the user's macros.
fn tested_words(tracker: &Tracker<'_>) -> HashSet<String> {
    let mut pending = Vec::new();
    let mut values: HashMap<String, Vec<String>> = HashMap::new();
    for text in tracker.users_texts() {
        let directives = Directives::of(text);
        for (position, (word, _)) in directives.tested.iter().enumerate() {
            let is_include_guard = position == 0
                && directives.defines(word)
                && ["_H", "_HPP", "_CUH"]
                    .iter()
                    .any(|end| word.trim_end_matches('_').ends_with(end));
            if !is_include_guard {
                pending.push(word.clone());
            }
        }
        for definition in directives.definitions {
            let words = values.entry(definition.name).or_default();
            words.extend(definition.words);
        }
    }
    let mut tested = HashSet::new();
    while let Some(word) = pending.pop() {
        pending.extend(values.remove(&word).unwrap_or_default());
        tested.insert(word);
    }
    tested
}

/// The one error for a compile that failed in PyTorch's headers, or for the lack of them.
pub(super) fn blame_pytorch(error: &Error, tracker: &mut Tracker<'_>) -> Option<Error> {
    let failures = failures(&error.log);
    let mut headers = headers_with(&failures, tracker);
    for failure in &failures {
        if let Cause::MissingHeader(name) = &failure.cause {
            headers.push(name.clone());
        }
    }
    // A limit or a refusal of the slicer's has no log.
    if failures.is_empty() {
        let unit = tracker.dependencies.unit;
        let opened = tracker.opened_headers().map(|file| &file.path);
        headers.extend(
            opened
                .filter(|path| unit.memory_header(path).is_none())
                .cloned(),
        );
    }
    if !headers.iter().any(|header| is_pytorchs(header)) {
        return None;
    }
    let finding = first_pytorch_include(&failures, tracker)?;
    tracker.take_findings();
    tracker.add_finding(finding);
    Some(Error::new(ErrorKind::Compile, "it needs PyTorch's headers"))
}

/// A missing header's own include is preferred, since an earlier one may be under a false condition.
fn first_pytorch_include(failures: &[Failure], tracker: &Tracker<'_>) -> Option<Finding> {
    let mut first = None;
    for file in tracker.users_files() {
        if is_pytorchs(&file.location.path) {
            continue;
        }
        for include in &file.scan.includes {
            if !is_pytorchs(&include.header.name) {
                continue;
            }
            let place = file.place_at(include.span.start);
            let has_failed = failures
                .iter()
                .any(|failure| failure.place.as_ref() == Some(&place));
            let header = include.header.name.clone();
            let finding = Finding::NeedsPyTorch { place, header };
            if has_failed {
                return Some(finding);
            }
            first.get_or_insert(finding);
        }
    }
    first
}
