//! Reading what `tracing` reports.

use std::fs::File;

use tracing::Level;
use tracing_subscriber::fmt::format::FmtSpan;

use super::Folder;

/// A line for each span that `work` closes, with the fields of that span and of its parents.
/// The lines are in the folder's file `trace` as soon as they are known.
///
/// Whether a span is wanted is remembered for the whole process, so the test must run [`alone`](super::alone).
pub fn trace(folder: &Folder, work: impl FnOnce()) -> String {
    let subscriber = tracing_subscriber::fmt()
        .with_max_level(Level::DEBUG)
        .with_span_events(FmtSpan::CLOSE)
        .with_writer(File::create(folder.path("trace")).unwrap())
        .finish();
    tracing::subscriber::with_default(subscriber, work);
    folder.read("trace")
}
