//! NVVM IR, which libNVVM compiles.

mod mismatch;
mod run;

use rtc_image::ir;
use serde::{Deserialize, Serialize};

use super::arithmetic::Arithmetic;
use super::cores::Cores;
use super::identity::{Describer, raw_options};
use super::options::{Library, Options, for_assembler, without_warning_flags};
use super::{
    Backend, Input, Inputs, Job, Outcome, Preparation, Prepared, Session, Task, roots_of, warnings,
};
use crate::formats::log::SourceFile;
use crate::includes::roots::Roots;
use crate::includes::text::decode::{Language, decode};
use crate::includes::text::names::printable;
use crate::model::artifact::Artifact;
use crate::model::target::{Target, Tuning};
use crate::request::{Codegen, Source};
use crate::{Diagnostic, Emit, Error, Nvvm, Result, limits};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct NvvmTask {
    pub(crate) target: Target,
    pub(crate) modules: Vec<Input>,
    pub(crate) roots: Roots,
    pub(crate) libdevice: bool,
    pub(crate) options: Vec<String>,
    pub(crate) arithmetic: Arithmetic,
    /// For the step from PTX to a cubin.
    pub(crate) tuning: Tuning,
}

impl NvvmTask {
    pub(super) fn assembler_options(&self) -> Vec<String> {
        for_assembler(&self.options, self.tuning.max_registers)
    }
}

impl Backend for NvvmTask {
    type Request = Nvvm;

    fn describe(request: &Nvvm, describer: &mut Describer) -> Result<Option<Codegen>> {
        let Nvvm {
            modules,
            libdevice,
            codegen,
            common,
        } = request;
        let options = Options::read_for_ir(Library::Nvvm, raw_options(common))?;
        describer.set("language", "NVVM IR");
        for (position, module) in modules.iter().enumerate() {
            let role = format!("module {}", position + 1);
            describer.source(&role, module, limits::SOURCE_BYTES)?;
        }
        describer.set_flag("no libdevice", !libdevice);
        describer.codegen(codegen, &options).map(Some)
    }

    fn prepare(request: &Nvvm, preparation: Preparation<'_>) -> Result<Prepared> {
        let machine = preparation.machine;
        let libraries = &machine.setup()?.libraries;
        let raw = Options::read_for_ir(Library::Nvvm, &request.common.options)?;
        let mut inputs = Inputs::default();
        let mut modules = Vec::new();
        for source in &request.modules {
            modules.push(read_module(source, &mut inputs)?);
            let so_far = format!("the IR, at {},", source.name());
            limits::check_size(so_far, inputs.bytes, limits::SOURCE_BYTES)?;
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
        let mut options = typed_options(codegen.tuning);
        options.extend(without_warning_flags(&raw.passed));
        let arithmetic = Arithmetic::take_from(&mut options, codegen.tuning)?;

        inputs.warnings = Vec::from_iter(machine.driver_warning(&codegen, target.emit));
        inputs.not_cached = raw.not_cached;
        inputs.libraries.push(|all| &all.nvvm);
        if request.libdevice {
            inputs.libraries.push(|all| &all.libdevice);
        }
        if target.has_piece(Emit::Cubin) {
            inputs.libraries.push(|all| &all.nvjitlink);
        }
        inputs.depend_on_target(&target);
        let task = Self {
            target,
            roots: roots_of(&modules),
            modules,
            libdevice: request.libdevice,
            options,
            arithmetic,
            tuning: codegen.tuning,
        };
        Ok(inputs.with_task(Task::Nvvm(task), libraries.clone()))
    }

    fn run(&self, job: &Job, _: &Session, _: &dyn Cores) -> Result<Outcome> {
        run::run(self, &job.libraries).map(Outcome::of_artifact)
    }

    fn roots(&self) -> &Roots {
        &self.roots
    }

    fn warnings(&self, name: &str, artifact: &Artifact) -> Vec<Diagnostic> {
        let mut found = Vec::new();
        if !self.target.relocatable {
            found.extend(warnings::of_no_kernel(name, artifact));
        }
        found.extend(warnings::of_unused_options(&self.options, artifact));
        found
    }

    /// nvJitLink makes its cubins.
    fn may_print_errors(&self) -> bool {
        true
    }
}

impl Input {
    /// A module's text, or `None` if it is bitcode.
    fn text(&self) -> Option<&str> {
        let is_text = ir::is_text(&self.name, &self.bytes).ok()?;
        str::from_utf8(&self.bytes).ok().filter(|_| is_text)
    }
}

/// Reads and checks a module.
fn read_module(source: &Source, inputs: &mut Inputs) -> Result<Input> {
    let shown = source.name();
    let name = printable(&shown);
    let mut bytes = inputs.read(source, limits::SOURCE_BYTES)?;
    let mut text = String::new();
    if ir::is_text(&shown, &bytes)? {
        text = decode(&shown, &bytes, Language::Llvm)?.into_owned();
        ir::check_text(&shown, &text)?;
        bytes = text.clone().into();
    } else {
        ir::check_bitcode(&shown, &bytes)?;
    }
    inputs.modules.push(SourceFile {
        name: name.clone(),
        shown,
        text: text.into(),
    });
    Ok(Input { name, bytes })
}

fn typed_options(tuning: Tuning) -> Vec<String> {
    let mut options = Vec::new();
    if tuning.debug {
        options.extend(["-g", "-opt=0"]);
    } else if tuning.line_info {
        options.push("-generate-line-info");
    }
    options.into_iter().map(str::to_owned).collect()
}
