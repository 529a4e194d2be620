//! One recorded output. Changing one of these types, or a type within them, changes the format.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use rtc::Version;
use serde::{Deserialize, Serialize};

use crate::model::artifact::Artifact;
use crate::model::observed::FileState;
use crate::model::target::PortableTarget;
use crate::{Diagnostic, Output, Severity, Timings};

/// What a request says, as text by name. One that is unset is left out, so a new kind of setting
/// changes no request that does not use it.
pub(super) type Settings = BTreeMap<String, String>;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Entry {
    /// The names of the request's inputs, without their folders.
    pub(super) name: String,
    pub(super) settings: Settings,
    pub(super) expressions: BTreeSet<String>,
    pub(super) target: PortableTarget,
    /// The toolkit did not know the GPU, so the image is PTX for an older one.
    pub(super) fell_back: bool,
    /// The request's folders, as it spelled them.
    pub(super) folders: Vec<String>,
    /// The files that the request names come first.
    pub(super) files: Vec<RecordedFile>,
    /// The major and minor release of the toolkit.
    pub(super) toolkit: Option<(u32, u32)>,
    pub(super) artifact: Arc<Artifact>,
    pub(super) diagnostics: Vec<RecordedDiagnostic>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct RecordedFile {
    /// A position among the entry's folders.
    pub(super) folder: usize,
    pub(super) path: String,
    pub(super) state: FileState,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct RecordedDiagnostic(#[serde(with = "DiagnosticFields")] pub(super) Diagnostic);

#[derive(Serialize, Deserialize)]
#[serde(remote = "Diagnostic")]
struct DiagnosticFields {
    #[serde(with = "SeverityVariants")]
    severity: Severity,
    message: String,
    code: Option<String>,
    file: Option<String>,
    line: Option<u32>,
    column: Option<u32>,
    source_line: Option<String>,
    notes: Vec<String>,
    hint: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Severity")]
enum SeverityVariants {
    Note,
    Warning,
    Error,
}

impl Entry {
    pub(crate) fn toolkit(&self) -> Option<Version> {
        let (major, minor) = self.toolkit?;
        Some(Version::new(major, minor))
    }

    pub(super) fn to_output(&self, dependencies: Vec<PathBuf>) -> Output {
        let diagnostics = self.diagnostics.iter().map(|recorded| recorded.0.clone());
        Output {
            artifact: self.artifact.clone(),
            diagnostics: diagnostics.collect(),
            dependencies: dependencies.into(),
            timings: Timings::default(),
            is_cached: true,
            not_cached: None,
            observed: None,
            facts: Arc::default(),
        }
    }

    /// The file's path as the recorded request spelled it.
    pub(super) fn spelling(&self, file: &RecordedFile) -> String {
        let folder = PathBuf::from(&self.folders[file.folder]);
        super::files::spelling(&folder.join(&file.path))
    }
}
