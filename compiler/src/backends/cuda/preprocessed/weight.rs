//! Whether a source includes enough of the toolkit for cutting it to save time.

use std::collections::HashSet;

use crate::includes::dependency_scan::DependencyScan;
use crate::includes::roots::{Location, RootKind};
use crate::includes::toolkit_headers::ToolkitHeader;

/// Nearly any header of libcu++ leads to more files than this. Those for half precision, tensor cores and
/// the runtime have fewer together, and most of their text is under conditionals that NVRTC skips.
const HEAVY_FILES: usize = 120;
/// cuRAND has fewer files, but large tables.
const HEAVY_BYTES: u64 = 4608 << 10;

/// This counts the headers under every conditional, with their comments, so it needs no preprocessor.
pub(super) fn is_heavy(dependencies: &mut DependencyScan<'_>) -> bool {
    let roots = &dependencies.unit.roots;
    let named = dependencies.files_by_name.values().flatten();
    let mut pending: Vec<Location> = named.cloned().collect();
    let mut seen = HashSet::new();
    let mut bytes = 0;
    while let Some(location) = pending.pop() {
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
        if seen.len() >= HEAVY_FILES || bytes >= HEAVY_BYTES {
            return true;
        }
        for include in &header.scan.includes {
            pending.extend(dependencies.find_include(include, Some(&location)));
        }
    }
    false
}
