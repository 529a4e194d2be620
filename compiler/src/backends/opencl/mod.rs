//! OpenCL C, which the device's driver builds.

mod copies;

use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use rtc::opencl::{Context, Program};
use serde::{Deserialize, Serialize};

use self::copies::Copies;
use super::cores::Cores;
use super::identity::{Describer, raw_options};
use super::options::{Options, has_named};
use super::variables::OPENCL_VARIABLES;
use super::{Backend, Inputs, Job, Outcome, Preparation, Prepared, Session, Task, warnings};
use crate::includes::header_set::HeaderSet;
use crate::includes::macros::Macro;
use crate::includes::roots::Roots;
use crate::includes::scan::words::PATH_WORDS;
use crate::includes::tracker::Tracker;
use crate::includes::unit::Unit;
use crate::model::artifact::Artifact;
use crate::request::Codegen;
use crate::toolkit::opencl::choose_device;
use crate::util::files;
use crate::{Diagnostic, Emit, Error, ErrorKind, OpenCl, Result, limits};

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

impl Backend for OpenClTask {
    type Request = OpenCl;

    fn describe(request: &OpenCl, describer: &mut Describer) -> Result<Option<Codegen>> {
        let OpenCl {
            code,
            common,
            device,
            fast_math,
        } = request;
        let options = Options::read_for_opencl(raw_options(common), &code.typed_options)?;
        if !options.preprocessor.pre_includes.is_empty() || options.lto {
            return Err(Error::input(
                "OpenCL has no option to pre-include a header, and none for LTO",
            ));
        }
        describer.set("language", "OpenCL C");
        describer.set_flag("fast math", *fast_math);
        describer.set_list("options", &options.passed);
        describer.code(code, options.preprocessor)?;
        describer.set("device", &choose_device(device.as_deref())?.identity);
        Ok(None)
    }

    fn prepare(request: &OpenCl, _: Preparation<'_>) -> Result<Prepared> {
        let raw = Options::read_for_opencl(&request.common.options, &request.code.typed_options)?;
        let mut inputs = Inputs::default();
        let source = inputs.read(&request.code.source, limits::SOURCE_BYTES)?;
        let unit = Unit::new(&request.code, &source, raw.preprocessor, None)?;
        let mut options = Vec::new();
        if request.fast_math {
            options.push("-cl-fast-relaxed-math".to_owned());
        }
        options.extend(raw.passed);
        let chosen = choose_device(request.device.as_deref())?;

        inputs.not_cached = raw.not_cached;
        inputs.depend_on(&unit.resolution());
        let task = Self {
            device: chosen.position,
            identity: chosen.identity,
            unit,
            options,
        };
        Ok(inputs.with_task(Task::OpenCl(task), Arc::default()))
    }

    fn run(&self, _: &Job, session: &Session, _: &dyn Cores) -> Result<Outcome> {
        let mut tracker = Tracker::start(&self.unit, &[], HeaderSet::Empty)?;
        let copies = Copies::new(&mut tracker)?;
        // A driver's binary cannot be searched for paths, so any way for one to get in counts.
        let has_file_macro = tracker.users_texts().any(|text| text.contains("_FILE"));
        if has_file_macro || tracker.may_paste(&PATH_WORDS) || has_named(&self.options, "g") {
            tracker.note_all_paths_embedded();
        }
        let result = build(self, &copies, session);
        Ok(Outcome::tracked(result, tracker.finish()))
    }

    fn roots(&self) -> &Roots {
        &self.unit.roots
    }

    fn warnings(&self, name: &str, artifact: &Artifact) -> Vec<Diagnostic> {
        Vec::from_iter(warnings::of_no_kernel(name, artifact))
    }

    fn variables(&self) -> &'static [&'static str] {
        OPENCL_VARIABLES
    }

    fn uses_toolkit(&self) -> bool {
        false
    }

    fn unit(&self) -> Option<&Unit> {
        Some(&self.unit)
    }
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
        kernels_affect_one_another: false,
        mode: None,
        signatures: None,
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
