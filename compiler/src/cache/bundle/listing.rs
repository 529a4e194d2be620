//! What a caller can learn of a bundle's entries.

use std::sync::Arc;

use rtc::Version;

use super::entry::Entry;
use crate::Output;
use crate::formats::log;

/// One recorded output in a [`Bundle`](crate::Bundle).
#[derive(Clone, Debug)]
pub struct BundleEntry(pub(super) Arc<Entry>);

impl BundleEntry {
    /// The name of its source, or those of a link's inputs.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// What its request said, as names and values for a person to read. Later releases may add names.
    pub fn settings(&self) -> impl Iterator<Item = (&str, &str)> {
        let settings = self.0.settings.iter();
        settings.map(|(name, value)| (name.as_str(), value.as_str()))
    }

    /// The release of the toolkit that compiled it. OpenCL has none.
    pub fn toolkit(&self) -> Option<Version> {
        self.0.toolkit()
    }

    /// The output, without [dependencies](Output::dependencies) and without quotes from its sources.
    pub fn output(&self) -> Output {
        let mut output = self.0.to_output(Vec::new());
        log::restore_source_lines(Arc::make_mut(&mut output.diagnostics), &[]);
        output
    }
}
