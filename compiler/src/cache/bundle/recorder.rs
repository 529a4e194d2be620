//! Collecting a compiler's outputs, and adding them to a bundle on disk.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use rtc::Version;

use super::Bundle;
use super::description::{Description, WORKING_DIR};
use super::entry::{Entry, RecordedDiagnostic, RecordedFile};
use super::files::{Content, LocalFiles, spelling};
use crate::includes::roots::real_path;
use crate::model::not_cached::NotCached;
use crate::model::observed::{FileState, Observed};
use crate::util::lock;
use crate::{Error, Output, Result};

#[derive(Debug, Default)]
pub(crate) struct Recorder(Mutex<Recording>);

#[derive(Clone, Debug, Default)]
struct Recording {
    bundle: Bundle,
    /// Why an output could not be recorded, by its name.
    left_out: BTreeMap<String, String>,
}

impl Recorder {
    /// `before` holds the request's own files as they were before the output was made.
    pub(crate) fn record(
        &self,
        description: &Description,
        before: &mut LocalFiles,
        output: &Output,
        toolkit: Option<Version>,
    ) {
        let Some(observed) = &output.observed else {
            return;
        };
        match recorded_files(description, before, observed) {
            Ok(files) => self.record_entry(Arc::new(entry_of(description, files, output, toolkit))),
            Err(reason) => {
                lock(&self.0)
                    .left_out
                    .insert(description.name.clone(), reason);
            }
        }
    }

    pub(crate) fn record_entry(&self, entry: Arc<Entry>) {
        Arc::make_mut(&mut lock(&self.0).bundle.0).record(entry);
    }

    pub(crate) fn save(&self, path: &Path) -> Result<()> {
        let recording = lock(&self.0).clone();
        recording.bundle.add_to(path)?;

        if recording.left_out.is_empty() {
            return Ok(());
        }
        let mut message = format!(
            "{} was written without these outputs, since a change to what they depend on could not \
             be noticed:",
            path.display()
        );
        for (name, reason) in &recording.left_out {
            message += &format!("\n  {name}: {reason}");
        }
        Err(Error::input(message))
    }
}

fn entry_of(
    description: &Description,
    files: Vec<RecordedFile>,
    output: &Output,
    toolkit: Option<Version>,
) -> Entry {
    let mut expressions = description.expressions.clone();
    // A sweep's program holds its variants' expressions besides those of the request.
    if description.is_cuda {
        expressions.extend(
            output
                .symbols()
                .map(|(expression, _)| expression.to_owned()),
        );
    }
    let archs: Vec<_> = output.archs().iter().map(ToString::to_string).collect();
    let diagnostics = output.diagnostics().iter().cloned();
    Entry {
        name: description.name.clone(),
        settings: description.settings.clone(),
        expressions,
        target: description.target.clone(),
        fell_back: description.may_fall_back && archs != description.target.archs,
        folders: description
            .folders
            .iter()
            .map(|folder| spelling(&folder.path))
            .collect(),
        files,
        toolkit: toolkit.map(|release| (release.major, release.minor)),
        artifact: output.artifact.clone(),
        diagnostics: diagnostics.map(RecordedDiagnostic).collect(),
    }
}

/// The error is the reason why the output cannot be recorded.
fn recorded_files(
    description: &Description,
    before: &mut LocalFiles,
    observed: &Observed,
) -> Result<Vec<RecordedFile>, String> {
    if let Some(reason) = &observed.not_cached {
        return Err(reason.to_string());
    }
    let mut files = Vec::new();
    for input in &description.inputs {
        let Some(name) = input.name.to_str() else {
            return Err(format!("the name {:?} is not UTF-8", input.name));
        };
        let path = description.input_path(input);
        let Content::Read { bytes, .. } = before.content(&path) else {
            return Err(changed(&path));
        };
        files.push(RecordedFile {
            folder: input.folder,
            path: name.to_owned(),
            state: FileState::Read(bytes),
        });
    }
    files.extend(headers(description, observed));

    let mut after = LocalFiles::default();
    for file in &mut files {
        let FileState::Read(compiled) = file.state else {
            continue;
        };
        let path = description.path(file);
        match after.content(&path) {
            Content::Read { bytes, text } if bytes == compiled => {
                file.state = FileState::Read(text)
            }
            _ => return Err(changed(&path)),
        }
    }
    Ok(files)
}

/// What was observed under the request's own folders. The toolkit's are none of them.
fn headers(description: &Description, observed: &Observed) -> Vec<RecordedFile> {
    let mut positions_by_folder = HashMap::new();
    let mut seen = BTreeSet::new();
    let mut files = Vec::new();
    for file in &observed.files {
        let positions = positions_by_folder
            .entry(&file.folder)
            .or_insert_with(|| positions_of(description, file.folder.as_ref()));
        for &folder in positions.iter() {
            let recorded = RecordedFile {
                folder,
                path: file.path.clone(),
                state: file.state,
            };
            if seen.insert(recorded.clone()) {
                files.push(recorded);
            }
        }
    }
    files
}

/// A request may name one folder twice, and the two may be different folders on another machine.
fn positions_of(description: &Description, folder: Option<&PathBuf>) -> Vec<usize> {
    let Some(folder) = folder else {
        return vec![WORKING_DIR];
    };
    let real_folder = real_path(folder);
    let mut positions = Vec::new();
    for (position, own) in description.folders.iter().enumerate() {
        if position != WORKING_DIR && real_path(&own.path) == real_folder {
            positions.push(position);
        }
    }
    positions
}

fn changed(path: &Path) -> String {
    let file = path.display().to_string();
    NotCached::FileChanged { file }.to_string()
}
