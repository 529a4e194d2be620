//! Links of device code.

mod checks;
mod device_runtime;
mod long_long;
mod lto;
mod options;
mod run;

use bytes::Bytes;
use rtc::InputKind;
use serde::{Deserialize, Serialize};

pub(crate) use self::device_runtime::second_try;
pub(super) use self::run::Linking;
use super::arithmetic::Arithmetic;
use super::cores::Cores;
use super::identity::{Describer, raw_options};
use super::options::{Library, Options, for_assembler, has_named, without_warning_flags};
use super::{
    Backend, Input, Inputs, Job, Outcome, Preparation, Prepared, Session, Task, WarningLevel,
    roots_of, warnings,
};
use crate::includes::roots::Roots;
use crate::includes::text::decode::decode_lossily;
use crate::includes::text::names::printable;
use crate::model::artifact::Artifact;
use crate::model::target::{Target, Tuning};
use crate::request::{Codegen, LinkInput, Source};
use crate::toolkit::Machine;
use crate::util::hash::digest_of_bytes;
use crate::{Arch, Diagnostic, Emit, Error, Link, Request, Result, limits};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct LinkTask {
    pub(crate) target: Target,
    pub(crate) inputs: Vec<Input>,
    /// Whether the last input is the toolkit's device runtime, which the request did not name.
    pub(crate) has_device_runtime: bool,
    pub(crate) roots: Roots,
    /// How to compile the inputs that are LTO-IR, if there are any. The target's `lto` would mean emitting LTO-IR.
    pub(crate) lto: Option<Arithmetic>,
    pub(crate) options: Vec<String>,
    pub(crate) tuning: Tuning,
}

impl LinkTask {
    pub(super) fn assembler_options(&self) -> Vec<String> {
        for_assembler(&self.options, self.tuning.max_registers)
    }
}

impl Backend for LinkTask {
    type Request = Link;

    fn describe(link: &Link, describer: &mut Describer) -> Result<Option<Codegen>> {
        // The device runtime follows from the inputs, and counts once it has been read.
        let Link {
            inputs,
            codegen,
            common,
            needs_device_runtime: _,
        } = link;
        let options = Options::read_for_ir(Library::NvJitLink, raw_options(common))?;
        for (position, input) in inputs.iter().enumerate() {
            describer.within_input(position, |describer| describe_input(input, describer))?;
        }
        let mut codegen = describer.codegen(codegen, &options)?;
        // For a link, LTO does not mean that the image is LTO-IR.
        codegen.lto = false;
        Ok(Some(codegen))
    }

    fn prepare(link: &Link, preparation: Preparation<'_>) -> Result<Prepared> {
        let machine = preparation.machine;
        let setup = machine.setup()?;
        let raw = Options::read_for_ir(Library::NvJitLink, &link.common.options)?;
        let codegen = raw.codegen(&link.codegen)?;
        let mut target = target(link, &codegen, machine)?;
        let mut options = without_warning_flags(&raw.passed);
        let arithmetic = Arithmetic::take_from(&mut options, codegen.tuning)?;
        let options = options::for_nvjitlink(&options)?;
        target.relocatable |= has_named(&options, "r");
        let mut compiled = preparation.compiled_sources.into_iter();
        let mut inputs = Inputs::default();
        let mut images = Vec::new();
        for input in &link.inputs {
            let name = input.name();
            let bytes = match input {
                LinkInput::Request(_) => {
                    let output = compiled.next().expect("each source has been compiled");
                    inputs.depend_on(&digest_of_bytes(&output.artifact.image));
                    inputs.linked_outputs.push(output.clone());
                    output.artifact.image.clone()
                }
                LinkInput::Output(_, output) => {
                    inputs.linked_outputs.push(output.clone());
                    output.artifact.image.clone()
                }
                LinkInput::Image(source) => {
                    with_clean_ptx(inputs.read(source, limits::LINK_INPUT_BYTES)?)
                }
            };
            InputKind::Any.check(&bytes, &name)?;
            let name = printable(&name);
            images.push(Input { name, bytes });
        }
        let lto = lto::arithmetic(link, &images, &codegen, &target, arithmetic)?;
        let device_runtime = device_runtime::input_if_needed(link, &images, &target, setup)?;
        let has_device_runtime = device_runtime.is_some();
        let mut images = split_merged_objects(images)?;
        if let Some(archive) = device_runtime {
            inputs.depend_on(&digest_of_bytes(&archive.bytes));
            inputs.bytes += archive.bytes.len();
            images.push(archive);
        }

        inputs.warnings = Vec::from_iter(machine.driver_warning(&codegen, target.emit));
        inputs.warnings.extend(machine.linker_warning());
        inputs.not_cached = raw.not_cached;
        inputs.libraries.push(|all| &all.nvjitlink);
        inputs.depend_on_target(&target);
        let task = Self {
            target,
            roots: roots_of(&images),
            inputs: images,
            has_device_runtime,
            lto,
            options,
            tuning: link.codegen.tuning,
        };
        Ok(inputs.with_task(Task::Link(task), setup.libraries.clone()))
    }

    fn run(&self, job: &Job, session: &Session, _: &dyn Cores) -> Result<Outcome> {
        let mut artifact = run::run(self, &job.libraries, session)?;
        if self.has_device_runtime {
            let kernels = &mut artifact.kernels;
            kernels.retain(|kernel| !device_runtime::is_own_kernel(kernel));
        }
        Ok(Outcome::of_artifact(artifact))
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

    fn verb(&self) -> &'static str {
        "link"
    }

    fn may_print_errors(&self) -> bool {
        true
    }
}

fn describe_input(input: &LinkInput, describer: &mut Describer) -> Result<()> {
    match input {
        LinkInput::Request(request) => describer.inner_request(request),
        LinkInput::Output(name, output) => {
            for (expression, symbol) in output.symbols() {
                describer.set(&format!("symbol of {expression}"), symbol);
            }
            let image = Source::Memory(name.clone(), output.artifact.image.clone());
            describer.source("image", &image, limits::LINK_INPUT_BYTES)
        }
        LinkInput::Image(source) => describer.source("image", source, limits::LINK_INPUT_BYTES),
    }
}

/// What has to be compiled before `request` can be prepared: a link's sources, as the requests that make
/// them fit to be linked.
pub(crate) fn sources(request: &Request, machine: &Machine) -> Result<Vec<Request>> {
    let Request::Link(link) = request else {
        return Ok(Vec::new());
    };
    let raw = Options::read_for_ir(Library::NvJitLink, &link.common.options)?;
    let mut shared = raw.codegen(&link.codegen)?;
    let target = target(link, &shared, machine)?;
    // nvJitLink makes PTX only from LTO-IR.
    shared.lto |= target.has_piece(Emit::Ptx);
    // Debug code is not inlined, and from sm_100 on LTO takes only one input that has debug information.
    if !shared.tuning.debug {
        for input in &link.inputs {
            shared.lto = shared.lto || lto::is_needed_by(input, newest_arch(&target))?;
        }
    }
    let arithmetic = Arithmetic::of_options(&raw.passed, shared.tuning)?;
    shared.tuning.fast_math = arithmetic.fast_math;
    // libNVVM makes no relocatable cubin, so IR goes in as PTX.
    let virtual_archs: Vec<_> = target.archs.iter().map(|arch| arch.to_virtual()).collect();

    let mut sources = Vec::new();
    for input in &link.inputs {
        let LinkInput::Request(request) = input else {
            continue;
        };
        let arithmetic_options = arithmetic.for_source(lto::arithmetic_of(request)?);
        let mut request = Request::clone(request);
        let common = match &mut request {
            Request::Cuda(cuda) => {
                make_linkable(&mut cuda.codegen, &shared, &target.archs);
                &mut cuda.common
            }
            Request::Nvvm(nvvm) => {
                make_linkable(&mut nvvm.codegen, &shared, &virtual_archs);
                &mut nvvm.common
            }
            _ => {
                return Err(Error::input(format!(
                    "{} cannot be linked: only CUDA C++ and NVVM IR can",
                    input.name()
                )));
            }
        };
        common.options.extend(arithmetic_options);
        common.timeout = common.timeout.or(link.common.timeout);
        if raw.warning_level() == WarningLevel::Errors {
            common.options.push("-Werror=all-warnings".to_owned());
        }
        sources.push(request);
    }
    Ok(sources)
}

fn make_linkable(own: &mut Codegen, shared: &Codegen, archs: &[Arch]) {
    own.lto |= shared.lto || own.emit == Some(Emit::LtoIr);
    own.archs = archs.iter().map(Arch::to_string).collect();
    own.emit = None;
    own.relocatable = true;
    own.tuning.fast_math |= shared.tuning.fast_math;
    own.tuning.line_info |= shared.tuning.line_info;
    own.tuning.debug |= shared.tuning.debug;
    // A source that becomes PTX would only be warned about the limit. The link applies it instead.
    if archs.iter().any(|arch| !arch.is_virtual()) {
        own.tuning.max_registers = own.tuning.max_registers.or(shared.tuning.max_registers);
    }
}

impl Input {
    fn contents(&self, arch: Arch) -> rtc_image::LinkInput {
        rtc_image::LinkInput::read(&self.bytes, arch.to_image())
    }

    /// Each fatbin that it holds, named after this input and, if there are several, numbered.
    fn fatbins(&self) -> Vec<Self> {
        let fatbins = rtc_image::LinkInput::fatbins(&self.bytes);
        let mut parts = Vec::new();
        for (position, fatbin) in fatbins.iter().enumerate() {
            let mut name = self.name.clone();
            if fatbins.len() > 1 {
                name += &format!(" (part {})", position + 1);
            }
            let bytes = self.bytes.slice_ref(fatbin);
            parts.push(Self { name, bytes });
        }
        parts
    }
}

/// nvJitLink silently takes only the first of an object's fatbins, so each becomes an input of its own.
fn split_merged_objects(inputs: Vec<Input>) -> Result<Vec<Input>> {
    let mut apart = Vec::new();
    for input in inputs {
        if !rtc_image::LinkInput::is_merged(&input.bytes) {
            apart.push(input);
            continue;
        }
        for fatbin in input.fatbins() {
            InputKind::Fatbin.check(&fatbin.bytes, &fatbin.name)?;
            apart.push(fatbin);
        }
    }
    Ok(apart)
}

/// LTO-IR suits its own arch and all later ones, so this arch shows whether an input has any that is of use.
fn newest_arch(target: &Target) -> Arch {
    let archs = target.archs.iter().copied();
    archs
        .max_by_key(|arch| arch.number)
        .expect("a target has an arch")
}

fn target(link: &Link, codegen: &Codegen, machine: &Machine) -> Result<Target> {
    if link.inputs.is_empty() {
        return Err(Error::input("the link has no input. Add one."));
    }
    let mut codegen = codegen.clone();
    codegen.lto = false;
    let mut target = machine.target(&codegen)?;
    if !matches!(target.emit, Emit::Cubin | Emit::Ptx | Emit::Fatbin) {
        return Err(Error::input(format!(
            "a link gives a cubin, PTX or a fatbin, not {}",
            target.emit
        )));
    }
    target.may_fall_back = false;
    Ok(target)
}

/// PTX is text that people edit and save. Any other input is left as it is.
fn with_clean_ptx(bytes: Bytes) -> Bytes {
    if InputKind::detect(&bytes).is_none_or(|kind| kind == InputKind::Ptx)
        && let text = decode_lossily(&bytes)
        && InputKind::detect(text.as_bytes()) == Some(InputKind::Ptx)
    {
        // ptxas refuses anything but ASCII, even in a comment.
        return text.replace(|c: char| !c.is_ascii(), "?").into();
    }
    bytes
}
