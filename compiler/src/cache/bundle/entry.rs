//! One recorded output. Format 2 stores these fields by name, so a new one needs only a default.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rtc::Version;
use serde::{Deserialize, Serialize};

use crate::backends::identity::{Identity, Settings};
use crate::includes::manifest::Manifest;
use crate::includes::roots::{Location, tidy};
use crate::model::artifact::Artifact;
use crate::model::target::PortableTarget;
use crate::{Diagnostic, Emit, Output, Severity};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Entry {
    /// The names of the request's inputs, without their folders.
    pub(super) name: String,
    pub(super) settings: Settings,
    #[serde(default)]
    pub(super) expressions: BTreeSet<String>,
    pub(super) target: PortableTarget,
    /// The settings that made no difference in the time of format 1. Its entries have none, and answer a
    /// request with any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) newer_settings: Option<Settings>,
    /// The toolkit did not know the GPU, so the image is PTX for an older one.
    #[serde(default)]
    pub(super) fell_back: bool,
    /// The request's folders, as it spelled them.
    pub(super) folders: Vec<String>,
    /// Its roots are the `folders`, its digests are those of texts, and the files that the request names
    /// come first.
    #[serde(default)]
    pub(super) manifest: Manifest,
    /// The major and minor release of the toolkit.
    pub(super) toolkit: Option<(u32, u32)>,
    pub(super) artifact: Arc<Artifact>,
    #[serde(default)]
    pub(super) diagnostics: Vec<RecordedDiagnostic>,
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

    /// Its quotes are still empty.
    pub(super) fn to_output(&self, dependencies: Vec<PathBuf>) -> Output {
        let diagnostics = self.diagnostics.iter().map(|recorded| recorded.0.clone());
        let mut output = Output::new(self.artifact.clone(), diagnostics.collect(), dependencies);
        output.is_cached = true;
        output
    }

    /// The path as the recorded request spelled it. A folder's ends in `/`.
    pub(super) fn spelling(&self, location: &Location) -> String {
        let path = spelling(&Path::new(&self.folders[location.root]).join(&location.path));
        if location.is_folder() {
            path + "/"
        } else {
            path
        }
    }
}

pub(super) const COMPRESSION: &str = "compression";

/// `target` is the entry's, since a fatbin also answers a request for `native`.
pub(super) fn newer_settings_of(request: &Identity, target: &PortableTarget) -> Settings {
    let mut settings = Settings::new();
    if let Some(codegen) = &request.codegen
        && target.emit == Emit::Fatbin
    {
        let options = codegen.packing.requested_options();
        settings.insert(COMPRESSION.to_owned(), options.join(" "));
    }
    let positions = request.system_folders.iter().map(usize::to_string);
    settings.insert(
        "system folders".to_owned(),
        Vec::from_iter(positions).join(" "),
    );
    settings.retain(|_, value| !value.is_empty());
    settings
}

/// A path as a bundle holds it, which is the same on every system.
pub(super) fn spelling(path: &Path) -> String {
    let text = tidy(path).to_string_lossy().into_owned();
    text.replace(std::path::MAIN_SEPARATOR, "/")
}
