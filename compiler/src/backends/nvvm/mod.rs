//! NVVM IR, which libNVVM compiles.

mod run;

use rtc_image::ir;
use serde::{Deserialize, Serialize};

pub(super) use self::run::run;
use super::options::{Library, Options, for_assembler};
use super::{Input, Prepared, Task, roots_of};
use crate::formats::log::SourceFile;
use crate::includes::roots::Roots;
use crate::includes::text::code_page::CommentStyle;
use crate::includes::text::decode::decode;
use crate::includes::text::names::printable;
use crate::model::finding::Finding;
use crate::model::target::{Target, Tuning};
use crate::request::Source;
use crate::toolkit::Machine;
use crate::{Emit, Error, Nvvm, Result, limits};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct NvvmTask {
    pub(crate) target: Target,
    pub(crate) modules: Vec<Input>,
    pub(crate) roots: Roots,
    pub(crate) libdevice: bool,
    pub(crate) options: Vec<String>,
    /// For the step from PTX to a cubin.
    pub(crate) tuning: Tuning,
}

impl NvvmTask {
    pub(super) fn assembler_options(&self) -> Vec<String> {
        for_assembler(&self.options, self.tuning.max_registers)
    }
}

/// A module that has been read and checked.
struct Module {
    input: Input,
    source: SourceFile,
    findings: Vec<Finding>,
}

pub(super) fn prepare(request: &Nvvm, machine: &Machine) -> Result<Prepared> {
    let libraries = machine.setup()?.libraries.clone();
    let raw = Options::read_for_ir(Library::Nvvm, &request.common.options)?;
    let mut inputs = Vec::new();
    let mut sources = Vec::new();
    let mut findings = Vec::new();
    let mut size = 0;
    for source in &request.modules {
        let module = read_module(source)?;
        size += module.input.bytes.len();
        let so_far = format!("the IR, at {},", source.name());
        limits::check_size(so_far, size, limits::SOURCE_BYTES)?;
        inputs.push(module.input);
        sources.push(module.source);
        findings.extend(module.findings);
    }

    let codegen = raw.codegen(&request.codegen)?;
    let target = machine.target(&codegen)?;
    if target.emit == Emit::TileIr {
        return Err(Error::input("only CUDA C++ gives Tile IR"));
    }
    if target.emit == Emit::OptixIr || (target.has_piece(Emit::Cubin) && target.relocatable) {
        return Err(Error::input(
            "NVVM IR gives neither OptiX IR nor a relocatable cubin. Emit PTX or LTO-IR.",
        ));
    }
    let warnings = Vec::from_iter(machine.driver_warning(&codegen, target.emit));
    let mut options = typed_options(codegen.tuning);
    options.extend(raw.passed);
    let task = NvvmTask {
        target,
        roots: roots_of(&inputs),
        modules: inputs,
        libdevice: request.libdevice,
        options,
        tuning: codegen.tuning,
    };
    Ok(Prepared {
        files: request
            .modules
            .iter()
            .filter_map(Source::path)
            .cloned()
            .collect(),
        findings,
        modules: sources,
        warnings,
        ..Prepared::new(Task::Nvvm(task), libraries, raw.not_cached)
    })
}

fn read_module(source: &Source) -> Result<Module> {
    let shown = source.name();
    let name = printable(&shown);
    let mut bytes = source.read(limits::SOURCE_BYTES)?;
    let mut text = String::new();
    let mut findings = Vec::new();
    if ir::is_text(&shown, &bytes)? {
        let decoded = decode(&shown, &bytes)?;
        ir::check_text(&shown, &decoded.text)?;
        if let Some(guess) = &decoded.guess {
            findings = guess.findings(&name, &decoded.text, CommentStyle::Llvm);
        }
        text = decoded.text.into_owned();
        bytes = text.clone().into();
    } else {
        ir::check_bitcode(&shown, &bytes)?;
    }
    Ok(Module {
        input: Input {
            name: name.clone(),
            bytes,
        },
        source: SourceFile {
            name,
            shown,
            text: text.into(),
        },
        findings,
    })
}

fn typed_options(tuning: Tuning) -> Vec<String> {
    let mut options = Vec::new();
    if tuning.fast_math {
        options.extend(["-ftz=1", "-prec-div=0", "-prec-sqrt=0"]);
    }
    if tuning.debug {
        options.extend(["-g", "-opt=0"]);
    } else if tuning.line_info {
        options.push("-generate-line-info");
    }
    options.into_iter().map(str::to_owned).collect()
}
