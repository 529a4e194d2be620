//! CUDA C++, which NVRTC compiles.
//!
//! NVRTC finds each include itself, and lists what it opened. A [`Plan`](plan::Plan) says where the
//! files are to be put for that, a [`Layout`](layout::Layout) puts them there, and a
//! [`Call`](call::Call) is one run of NVRTC. Most compiles take one call; [`tries`] has the others.
//! If they all fail because of [`host_code`], that is set aside.

mod call;
mod host_code;
mod image;
mod layout;
mod minimal;
mod mirror;
mod opened;
pub(crate) mod options;
mod output_file;
pub(crate) mod pch;
mod plan;
pub(super) mod staging;
mod tries;

use serde::{Deserialize, Serialize};

use self::host_code::{KernelsOnly, Obstacle};
use self::tries::Tries;
use super::options::Options;
use super::pieces::assemble;
use super::{Job, Outcome, Prepared, Session, Task};
use crate::includes::macros::check_one_line;
use crate::includes::scan::host_macros::Predefined;
use crate::includes::unit::Unit;
use crate::model::target::Target;
use crate::toolkit::Machine;
use crate::{Cuda, Emit, Error, Result};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct CudaTask {
    pub(crate) target: Target,
    pub(crate) unit: Unit,
    /// The typed options and then the raw ones, without the preprocessor's.
    pub(crate) options: Vec<String>,
    pub(crate) expressions: Vec<String>,
    /// Whether the image has line or debug information, which holds absolute paths.
    pub(crate) has_line_info: bool,
    pub(crate) denies_host_code: bool,
    pub(crate) keeps_ptx: bool,
}

pub(super) fn prepare(request: &Cuda, machine: &Machine) -> Result<Prepared> {
    let setup = machine.setup()?;
    let mut raw = Options::read(&request.common.options, &request.code.typed_options)?;
    for expression in &request.expressions {
        check_one_line("the expression to instantiate", expression)?;
    }
    let mut codegen = raw.codegen(&request.codegen)?;
    codegen.relocatable |= raw.has(options::RELOCATABLE);
    let tuning = codegen.tuning;
    // Tile IR always names its source files.
    let is_tile_ir = codegen.emit == Some(Emit::TileIr);
    let has_line_info =
        tuning.debug || tuning.line_info || is_tile_ir || raw.has(options::LINE_INFO);

    let preprocessor = std::mem::take(&mut raw.preprocessor);
    let unit = Unit::read(&request.code, preprocessor, Some(&machine.include_dirs()?))?;
    let target = machine.target(&codegen)?;
    let mut options = options::typed(request, &target, &raw);
    options.extend(raw.passed);

    let warnings = Vec::from_iter(machine.driver_warning(&codegen, target.emit));
    let findings = unit.findings.clone();
    let task = CudaTask {
        keeps_ptx: keeps_ptx(request, &target)?,
        target,
        unit,
        options,
        expressions: request.expressions.clone(),
        has_line_info,
        denies_host_code: request.deny_host_code,
    };
    Ok(Prepared {
        files: Vec::from_iter(request.code.source.path().cloned()),
        findings,
        warnings,
        ..Prepared::new(Task::Cuda(task), setup.libraries.clone(), raw.not_cached)
    })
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

pub(super) fn run(task: &CudaTask, job: &Job, session: &Session) -> Result<Outcome> {
    let mut tries = Tries::new(task, job, session)?;
    let assembler_options = task.assembler_options();
    let libraries = &job.libraries;
    let mut result = assemble(&task.target, &assembler_options, libraries, |arch, kind| {
        tries.piece(arch, kind)
    });
    let mut predefined = Predefined::Nvrtc;
    if let Err(error) = &result
        && !task.denies_host_code
        && let Some(obstacle) =
            Obstacle::find(&error.log, &tries.tracker, task.has_default_device())
    {
        // Every arch is compiled this way, since symbols with an `int64_t` differ between the two.
        let mut kernels = KernelsOnly::new(&mut tries, obstacle)?;
        result = assemble(&task.target, &assembler_options, libraries, |arch, kind| {
            kernels.piece(arch, kind)
        });
        result = kernels.finish(result);
        predefined = Predefined::NvrtcAndPlatform;
    }
    tries.tracker.note_host_macros(predefined);
    Ok(tries.finish(result))
}
