//! Whether a precompiled header would pay, and whether reusing one gives the same program and log.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use crate::backends::cuda::call::PCH_END;
use crate::formats::listing::Listing;
use crate::formats::log::diagnostics;
use crate::includes::dependency_scan::DependencyScan;
use crate::includes::roots::{Location, RootKind};
use crate::includes::scan::words;
use crate::includes::toolkit_headers::ToolkitHeader;
use crate::includes::tracker::Tracker;
use crate::util::files::with_real_folder;
use crate::util::metadata::FileIdentity;

/// Headers of this many bytes, such as CUB's, repay a precompiled header at its first reuse.
const HEAVY_BYTES: u64 = 2 << 20;
/// Below this, as with a kernel's own small headers, one never pays.
const LIGHT_BYTES: u64 = 256 << 10;
const REUSES_FOR_LIGHT_HEADERS: usize = 8;
/// NVRTC's warnings about a pragma that it ignores. They are the same whatever follows the headers.
const REPEATABLE_WARNINGS: [&str; 2] = ["161", "20236"];

pub(super) fn should_create_pch(dependencies: &mut DependencyScan<'_>, reuses: usize) -> bool {
    if reuses == 0 {
        return false;
    }
    match header_bytes(dependencies) {
        HEAVY_BYTES.. => true,
        LIGHT_BYTES.. => reuses >= REUSES_FOR_LIGHT_HEADERS,
        _ => false,
    }
}

/// An estimate of how much text the source includes. It stops counting at `HEAVY_BYTES`.
fn header_bytes(dependencies: &mut DependencyScan<'_>) -> u64 {
    let roots = &dependencies.unit.roots;
    let mut bytes: u64 = dependencies
        .headers
        .iter()
        .map(|header| header.text.len() as u64)
        .sum();
    let mut pending: Vec<Location> = dependencies
        .files_by_name
        .values()
        .flatten()
        .cloned()
        .collect();
    let mut seen = HashSet::new();
    while bytes < HEAVY_BYTES
        && let Some(location) = pending.pop()
    {
        if roots[location.root].kind != RootKind::Toolkit {
            continue;
        }
        let Some(header) = ToolkitHeader::at(&roots.path(&location)) else {
            continue;
        };
        if !seen.insert(header.digest) {
            continue;
        }
        bytes += header.metadata.size;
        for include in &header.scan.includes {
            let beside = include.header.is_quoted.then_some(&location);
            let places = dependencies.finder.places(&include.header.name, beside);
            pending.extend(
                places
                    .into_iter()
                    .find(|place| dependencies.finder.has_file(place)),
            );
        }
    }
    bytes
}

/// Whether the headers that were opened, or the text `before` them, use one of the macros `names`.
pub(super) fn uses_any(tracker: &Tracker<'_>, before: &str, names: &BTreeSet<String>) -> bool {
    if names.is_empty() {
        return false;
    }
    let uses_one = |text: &str| names.iter().any(|name| words::mentions(text, name));
    uses_one(before) || tracker.header_texts().any(|text| uses_one(&text))
}

/// Whether another source that starts like `prefix` would get the same from these headers.
pub(super) fn can_be_shared(tracker: &Tracker<'_>, prefix: &str) -> bool {
    let mut texts = tracker.users_header_texts().chain([prefix]);
    !texts.any(|text| words::has_lasting_pragma(text) || words::mentions(text, "__BASE_FILE__"))
}

/// Whether what the headers added to the log can be repeated for another source.
pub(super) fn can_repeat_log(header_log: &str, program_name: &str) -> bool {
    diagnostics(header_log, &[]).iter().all(|diagnostic| {
        let code = diagnostic.code.as_deref().unwrap_or_default();
        REPEATABLE_WARNINGS.contains(&code) && diagnostic.file.as_deref() != Some(program_name)
    })
}

/// Whether a file of the precompiled header is read again after it, through a link. `#pragma once`
/// knows a link for the same file, but not once NVRTC has loaded a precompiled header.
pub(super) fn has_second_name_for_precompiled_file(listing: &Listing) -> bool {
    let mut parts = listing.entries.split(|entry| entry.path == PCH_END);
    let precompiled = parts.next().unwrap_or_default();
    let mut later_names: HashMap<FileIdentity, Vec<&Path>> = HashMap::new();
    for entry in parts.flatten() {
        let path = Path::new(&entry.path);
        if let Some(identity) = FileIdentity::of(path) {
            later_names.entry(identity).or_default().push(path);
        }
    }
    if later_names.is_empty() {
        return false;
    }
    for entry in precompiled {
        let path = Path::new(&entry.path);
        if let Some(identity) = FileIdentity::of(path)
            && let Some(names) = later_names.get(&identity)
        {
            let first_name = with_real_folder(path);
            if names
                .iter()
                .any(|name| with_real_folder(name) != first_name)
            {
                return true;
            }
        }
    }
    false
}
