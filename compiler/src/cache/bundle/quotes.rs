//! Keeping source lines out of a bundle, and quoting them for a hit from the sources that are here.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::entry::{Entry, spelling};
use super::files::path_of;
use crate::backends::identity::Identity;
use crate::formats::log::{self, SourceFile};
use crate::includes::text::names::printable;
use crate::includes::unit::source_file;
use crate::util::files;
use crate::{Output, limits};

/// The entry with each quote emptied.
pub(super) fn removed(entry: &Arc<Entry>) -> Arc<Entry> {
    let mut entry = entry.clone();
    if entry.artifact.log.is_empty() && entry.diagnostics.is_empty() {
        return entry;
    }
    let own = Arc::make_mut(&mut entry);
    Arc::make_mut(&mut own.artifact).log = log::without_quotes(&own.artifact.log);
    for diagnostic in &mut own.diagnostics {
        if let Some(line) = &mut diagnostic.0.source_line {
            line.clear();
        }
    }
    entry
}

/// Fills in the quotes of `output`, which is `entry`'s, from the files and the texts of the request.
pub(super) fn restore(output: &mut Output, entry: &Entry, request: &Identity) {
    if output.diagnostics.is_empty() {
        return;
    }
    let in_log = log::diagnostics(output.log(), &[]);
    let mut names = BTreeSet::new();
    for diagnostic in output.diagnostics.iter().chain(&in_log) {
        names.extend(diagnostic.file.clone());
    }
    let sources = sources_named(names, entry, request);
    if log::lacks_quotes(output.log()) {
        Arc::make_mut(&mut output.artifact).log = log::with_quotes(output.log(), &sources);
    }
    log::restore_source_lines(Arc::make_mut(&mut output.diagnostics), &sources);
}

/// Those of the files that the recorded compile knew by `names` that are here.
fn sources_named(names: BTreeSet<String>, entry: &Entry, request: &Identity) -> Vec<SourceFile> {
    let mut texts = HashMap::new();
    for (name, bytes) in &request.texts {
        texts.insert(printable(name), bytes);
    }
    let mut locations = HashMap::new();
    for location in entry.manifest.files() {
        locations.insert(printable(&entry.spelling(location)), location);
    }
    let mut sources = Vec::new();
    for name in names {
        if let Some(bytes) = texts.get(&printable(&name)) {
            sources.push(source_file(name.clone(), name, bytes));
        } else if let Some(location) = locations.get(&printable(&spelling(name.as_ref())))
            && let Ok(bytes) = files::read(&path_of(request, location), limits::SOURCE_BYTES)
        {
            sources.push(source_file(name.clone(), name, &bytes));
        }
    }
    sources
}
