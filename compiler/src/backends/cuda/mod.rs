//! CUDA C++, which NVRTC compiles.
//!
//! [`modes`] chooses between [`nvrtc_mode`] and [`nvcc_mode`]. Both reach NVRTC through a [`runner`].
//!
//! NVRTC finds each include itself, and lists what it opened. A [`Plan`](plan::Plan) says where the
//! files are to be put for that, a [`Layout`](layout::Layout) puts them there, and a
//! [`Call`](call::Call) is one run of NVRTC.

mod call;
mod causes;
mod code;
mod evidence;
mod host_compiler;
mod huge_headers;
mod image;
mod layout;
mod left_out;
mod minimal;
mod mirror;
mod modes;
mod nvcc_mode;
mod nvrtc_mode;
mod opened;
pub(crate) mod options;
mod output_file;
mod plan;
mod preprocessed;
mod runner;
mod signatures;
pub(super) mod staging;
mod variants;

use serde::{Deserialize, Serialize};

use super::cores::Cores;
use super::identity::{Describer, KEEP_PTX, raw_options};
use super::options::{HostFlag, Options};
use super::{Backend, Inputs, Job, Outcome, Preparation, Prepared, Session, Task, warnings};
use crate::includes::macros::check_one_line;
use crate::includes::roots::Roots;
use crate::includes::scan::words::mentions;
use crate::includes::unit::Unit;
use crate::includes::{header_set, host_headers};
use crate::model::artifact::Artifact;
use crate::model::finding::HOST_CODE_HINT;
use crate::model::target::Target;
use crate::request::Codegen;
use crate::{Arch, Cuda, Diagnostic, Dialect, Emit, Error, Result, Severity, limits};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct CudaTask {
    pub(crate) target: Target,
    /// All of the request's, although the target of one job has only one.
    pub(crate) archs: Vec<Arch>,
    /// Whether another arch has a kernel, so that this one needs none.
    pub(crate) may_lack_kernels: bool,
    pub(crate) unit: Unit,
    /// The typed options and then the raw ones, without the preprocessor's.
    pub(crate) options: Vec<String>,
    pub(crate) host_flags: Vec<HostFlag>,
    pub(crate) other_processor: Option<String>,
    pub(crate) expressions: Vec<String>,
    /// Whether the image has line or debug information, which holds absolute paths.
    pub(crate) has_line_info: bool,
    pub(crate) denies_host_code: bool,
    /// The headers, and the folders of them, that the request says only host code uses.
    pub(crate) host_headers: Vec<String>,
    pub(crate) is_like_nvcc: bool,
    /// Whether nvcc would be given `-std`, which turns GNU's dialect off.
    pub(crate) has_strict_dialect: bool,
    /// Whether a raw option may read or write files, as those for NVRTC's own precompiled headers do.
    pub(crate) has_options_with_effects: bool,
    pub(crate) keeps_ptx: bool,
    pub(crate) wants_signatures: bool,
    /// The expressions to evaluate.
    pub(crate) constants: Vec<String>,
    /// Whether the expressions are several variants of a sweep. They get the same image, or an error.
    pub(crate) has_variants: bool,
}

impl Backend for CudaTask {
    type Request = Cuda;

    fn describe(request: &Cuda, describer: &mut Describer) -> Result<Option<Codegen>> {
        let Cuda {
            code,
            codegen,
            common,
            expressions,
            dialect,
            default_device,
            deny_host_code,
            host_headers,
            like_nvcc,
            keep_ptx,
            signatures,
            constants,
            other_processor,
        } = request;
        let options = Options::read(raw_options(common), &code.typed_options)?;
        describer.set("language", "CUDA C++");
        describer.set("dialect", dialect_name(*dialect));
        describer.set_flag("default device", *default_device);
        describer.set_flag("deny host code", *deny_host_code);
        describer.set_list("host headers", host_headers);
        describer.set_flag("like nvcc", *like_nvcc);
        describer.set_flag(KEEP_PTX, *keep_ptx);
        describer.set_flag("signatures", *signatures || !constants.is_empty());
        describer.set_list("constants", constants);
        describer.expressions(expressions);
        let codegen = describer.codegen(codegen, &options)?;
        // These change no image, but can make the request an error.
        for flag in &options.host_flags {
            describer.add_to_digest(&flag.spelling);
        }
        if let Some(processor) = other_processor {
            describer.add_to_digest(processor);
        }
        describer.code(code, options.preprocessor)?;
        Ok(Some(codegen))
    }

    fn prepare(request: &Cuda, preparation: Preparation<'_>) -> Result<Prepared> {
        let machine = preparation.machine;
        let libraries = &machine.setup()?.libraries;
        let mut raw = Options::read(&request.common.options, &request.code.typed_options)?;
        for expression in &request.expressions {
            check_one_line("the expression to instantiate", expression)?;
        }
        for expression in &request.constants {
            check_one_line("the expression to evaluate", expression)?;
        }
        for name in &request.host_headers {
            check_one_line("the host header", name)?;
            if name.trim_matches('/').is_empty() || name.contains(['<', '>', '"', '*']) {
                return Err(Error::input(format!(
                    "the host header {name:?} must be a name as an include has it, such as mpi.h, or a \
                     folder, such as spdlog/"
                )));
            }
        }
        let mut codegen = raw.codegen(&request.codegen)?;
        codegen.relocatable |= raw.has(options::RELOCATABLE);
        let tuning = codegen.tuning;
        // Tile IR always names its source files.
        let is_tile_ir = codegen.emit == Some(Emit::TileIr);
        let has_line_info =
            tuning.debug || tuning.line_info || is_tile_ir || raw.has(options::LINE_INFO);

        let mut inputs = Inputs::default();
        let source = inputs.read(&request.code.source, limits::SOURCE_BYTES)?;
        let preprocessor = std::mem::take(&mut raw.preprocessor);
        let toolkit_dirs = machine.include_dirs()?;
        let mut unit = Unit::new(&request.code, &source, preprocessor, Some(&toolkit_dirs))?;
        let target = machine.target(&codegen)?;
        let mut options = options::typed(request, &target, &raw);
        let has_strict_dialect = request.dialect != Dialect::Cpp17 || raw.has(&["std"]);
        options.extend(raw.passed);

        inputs.warnings = Vec::from_iter(machine.driver_warning(&codegen, target.emit));
        // Line information names files, so text from memory needs one.
        if has_line_info && let Err(cause) = unit.save_texts(preparation.save_source) {
            inputs.warnings.push(unsaved_note(&unit.shown_name, &cause));
        }
        inputs.not_cached = raw.not_cached;
        inputs.libraries = vec![|all| &all.nvrtc, |all| &all.builtins];
        inputs.depend_on(&(unit.resolution(), header_set::digest()));
        inputs.depend_on_target(&target);
        let task = Self {
            keeps_ptx: keeps_ptx(request, &target)?,
            wants_signatures: wants_signatures(request, &target)?,
            constants: request.constants.clone(),
            archs: target.archs.clone(),
            may_lack_kernels: false,
            target,
            unit,
            options,
            host_flags: raw.host_flags,
            other_processor: request.other_processor.clone(),
            expressions: request.expressions.clone(),
            has_variants: preparation.is_for_sweep && request.expressions.len() > 1,
            has_line_info,
            denies_host_code: request.deny_host_code,
            host_headers: request.host_headers.clone(),
            is_like_nvcc: request.like_nvcc,
            has_strict_dialect,
            has_options_with_effects: inputs.not_cached.is_some(),
        };
        Ok(inputs.with_task(Task::Cuda(task), libraries.clone()))
    }

    fn run(&self, job: &Job, session: &Session, cores: &dyn Cores) -> Result<Outcome> {
        modes::compile(self, job, session, cores)
    }

    fn roots(&self) -> &Roots {
        &self.unit.roots
    }

    fn warnings(&self, name: &str, artifact: &Artifact) -> Vec<Diagnostic> {
        let mut found = Vec::new();
        if self.drops_tile_kernels() {
            let message = format!("tile kernels are left out of the {}", self.target.emit);
            let hint = "get them with `emit(Emit::TileIr)` (`--emit tileir`). To leave them out on \
                        purpose, add the option -simt-only";
            found.push(Diagnostic::new(Severity::Warning, &message).with_hint(hint));
        }
        if !self.target.relocatable
            && let Some(mut empty) = warnings::of_no_kernel(name, artifact)
        {
            // A project's files may have only host code or device functions, and nvcc builds those too.
            if mentions(&self.unit.text, "__global__") && mentions(&self.unit.text, "template") {
                empty = empty.with_hint("a kernel template needs `instantiate` (`--instantiate`)");
            } else {
                empty.severity = Severity::Note;
            }
            found.push(empty);
        }
        found.extend(warnings::of_unused_options(&self.options, artifact));
        found
    }

    fn unit(&self) -> Option<&Unit> {
        Some(&self.unit)
    }

    fn hint_for_missing(&self, header: &str) -> Option<&'static str> {
        let is_denied = self.denies_host_code && host_headers::is_only_for_host_code(header);
        is_denied.then_some(HOST_CODE_HINT)
    }
}

/// Whether PTX is to be kept besides the image.
fn keeps_ptx(request: &Cuda, target: &Target) -> Result<bool> {
    if !request.keep_ptx || target.emit == Emit::Ptx {
        return Ok(false);
    }
    if target.lto || !matches!(target.emit, Emit::Cubin | Emit::Fatbin) {
        return Err(Error::input(
            "`keep_ptx` (`--keep-ptx`) needs machine code, since IR is not made from PTX",
        ));
    }
    Ok(true)
}

fn wants_signatures(request: &Cuda, target: &Target) -> Result<bool> {
    let is_wanted = request.signatures || !request.constants.is_empty();
    if is_wanted && (target.lto || !matches!(target.emit, Emit::Cubin | Emit::Fatbin | Emit::Ptx)) {
        return Err(Error::input(
            "signatures and constants need a cubin, PTX or a fatbin of those, since IR does not list its \
             kernels. Ask for them in a request for PTX.",
        ));
    }
    Ok(is_wanted)
}

impl CudaTask {
    /// The expressions to instantiate, and then those to evaluate.
    fn all_expressions(&self) -> Vec<String> {
        [&self.expressions[..], &self.constants].concat()
    }
}

fn unsaved_note(name: &str, cause: &std::io::Error) -> Diagnostic {
    let message = format!(
        "a profiler cannot show the lines of {name} that are in memory, because no copy was saved: {cause}"
    );
    Diagnostic::new(Severity::Note, &message)
        .with_hint("use a cache on disk, or compile from files")
}

fn dialect_name(dialect: Dialect) -> &'static str {
    match dialect {
        Dialect::Cpp11 => "C++11",
        Dialect::Cpp14 => "C++14",
        Dialect::Cpp17 => "C++17",
        Dialect::Cpp20 => "C++20",
        Dialect::Cpp23 => "C++23",
    }
}
