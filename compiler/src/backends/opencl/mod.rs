//! OpenCL C, which the device's driver builds.

mod copies;

use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use rtc::opencl::{Context, Program};
use serde::{Deserialize, Serialize};

use self::copies::Copies;
use super::options::{Options, has_named};
use super::{Outcome, Prepared, Session, Task};
use crate::includes::macros::Macro;
use crate::includes::tracker::Tracker;
use crate::includes::unit::Unit;
use crate::model::artifact::Artifact;
use crate::toolkit::opencl::choose_device;
use crate::util::files;
use crate::{Emit, Error, ErrorKind, OpenCl, Result};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct OpenClTask {
    /// Its position among all the platforms' devices.
    pub(crate) device: usize,
    /// Its name and versions, and its platform's.
    pub(crate) identity: String,
    pub(crate) unit: Unit,
    pub(crate) options: Vec<String>,
}

/// An include folder that the driver knows by an alias, which lasts while the folder is open.
struct OpenFolder {
    _file: File,
    prefix: String,
    alias_prefix: String,
}

pub(super) fn prepare(request: &OpenCl) -> Result<Prepared> {
    let raw = Options::read_for_opencl(&request.common.options, &request.code.typed_options)?;
    if !raw.preprocessor.pre_includes.is_empty() || raw.lto {
        return Err(Error::input(
            "OpenCL has no option to pre-include a header, and none for LTO",
        ));
    }
    let unit = Unit::read(&request.code, raw.preprocessor, None)?;
    let mut options = Vec::new();
    if request.fast_math {
        options.push("-cl-fast-relaxed-math".to_owned());
    }
    options.extend(raw.passed);
    let chosen = choose_device(request.device.as_deref())?;
    let findings = unit.findings.clone();
    let task = OpenClTask {
        device: chosen.position,
        identity: chosen.identity,
        unit,
        options,
    };
    Ok(Prepared {
        files: Vec::from_iter(request.code.source.path().cloned()),
        findings,
        ..Prepared::new(Task::OpenCl(task), Arc::default(), raw.not_cached)
    })
}

pub(super) fn run(task: &OpenClTask, session: &Session) -> Result<Outcome> {
    let mut tracker = Tracker::start(&task.unit, &[])?;
    let copies = Copies::new(&mut tracker)?;
    // A driver's binary cannot be searched for paths, so any way for one to get in counts.
    let has_file_macro = tracker.users_texts().any(|text| text.contains("_FILE"));
    if has_file_macro || has_named(&task.options, "g") {
        tracker.note_all_paths_embedded();
    }
    let result = build(task, &copies, session);
    Ok(Outcome::tracked(result, tracker.finish()))
}

fn build(task: &OpenClTask, copies: &Copies, session: &Session) -> Result<Artifact> {
    let chosen = choose_device(Some(&task.device.to_string()))?;
    if chosen.identity != task.identity {
        return Err(Error::new(
            ErrorKind::Unavailable,
            "the OpenCL devices have changed since this program started. Restart it.",
        ));
    }
    let folder = copies.write_headers(&session.scratch)?;
    let mut options = Vec::new();
    let mut open_folders = Vec::new();
    if let Some(folder) = &folder {
        options.push(include_option(folder.path(), &mut open_folders)?);
    }
    options.extend_from_slice(&task.options);
    for each in &task.unit.macros {
        if !matches!(each, Macro::Typed { .. }) {
            options.push(each.as_option());
        }
    }
    for folder in &copies.include_dirs {
        options.push(include_option(folder, &mut open_folders)?);
    }

    let context = Context::new(&[chosen.device])?;
    let program = Program::from_sources(&context, &[&copies.source])?;
    let in_users_terms = |log: &str| {
        let mut log = copies.with_users_lines(log);
        for folder in &open_folders {
            log = log.replace(&folder.alias_prefix, &folder.prefix);
        }
        log
    };
    let built = program.build(&[], &options.join(" ")).map_err(|error| {
        let log = in_users_terms(error.log());
        Error::from(error).with_log(log)
    })?;
    let mut log = String::new();
    for report in built.reports()? {
        log += &in_users_terms(&report.log);
    }
    let mut kernels = built.kernel_names()?;
    kernels.sort();
    Ok(Artifact {
        emit: Emit::OpenClBinary,
        archs: Vec::new(),
        image: built.binaries()?.swap_remove(0).into_bytes().into(),
        ptx: None,
        kernels_share_resources: false,
        log,
        symbols: Vec::new(),
        kernels,
    })
}

/// OpenCL's options are one string, which drivers split at spaces, and not all of them understand quotes.
/// So on Linux a folder with an awkward name is opened, added to `open_folders`, and named through `/proc`.
fn include_option(folder: &Path, open_folders: &mut Vec<OpenFolder>) -> Result<String> {
    let name = folder.to_str().filter(|name| !name.contains(['\n', '"']));
    if let Some(name) = name
        && !name.contains(char::is_whitespace)
    {
        return Ok(format!("-I {name}"));
    }
    if let Ok(open_folder) = File::open(folder)
        && let Some(path) = files::path_of_open(&open_folder)
    {
        open_folders.push(OpenFolder {
            _file: open_folder,
            prefix: format!("{}/", folder.display()),
            alias_prefix: format!("{}/", path.display()),
        });
        return Ok(format!("-I {}", path.display()));
    }
    match name {
        Some(name) => Ok(format!("-I \"{name}\"")),
        None => Err(Error::input(format!(
            "the compiler cannot be given the folder {folder:?}. Rename it."
        ))),
    }
}
