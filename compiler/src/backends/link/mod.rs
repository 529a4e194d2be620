//! Links of device code.

mod checks;
mod device_runtime;
mod run;

use bytes::Bytes;
use rtc::InputKind;
use serde::{Deserialize, Serialize};

pub(crate) use self::device_runtime::retry_with_device_runtime;
pub(super) use self::run::{Linking, run};
use super::options::{Library, Options, for_assembler};
use super::{Input, Prepared, Task, roots_of};
use crate::includes::roots::Roots;
use crate::includes::text::decode::decode;
use crate::includes::text::names::printable;
use crate::model::target::{Target, Tuning};
use crate::request::{Codegen, LinkInput};
use crate::toolkit::Machine;
use crate::{Arch, Emit, Error, Link, Output, Request, Result, limits};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct LinkTask {
    pub(crate) target: Target,
    pub(crate) inputs: Vec<Input>,
    /// Whether the last input is the toolkit's device runtime, which the request did not name.
    pub(crate) has_device_runtime: bool,
    pub(crate) roots: Roots,
    /// Whether to optimise across inputs. The target's `lto` would mean emitting LTO-IR.
    pub(crate) lto: bool,
    pub(crate) options: Vec<String>,
    pub(crate) tuning: Tuning,
}

impl LinkTask {
    pub(super) fn assembler_options(&self) -> Vec<String> {
        for_assembler(&self.options, self.tuning.max_registers)
    }
}

/// The link's sources, as the requests that make them fit to be linked.
pub(crate) fn sources(link: &Link, machine: &Machine) -> Result<Vec<Request>> {
    let raw = Options::read_for_ir(Library::NvJitLink, &link.common.options)?;
    let mut shared = raw.codegen(&link.codegen)?;
    let target = target(link, &shared, machine)?;
    // nvJitLink makes PTX only from LTO-IR.
    shared.lto |= target.has_piece(Emit::Ptx);
    // libNVVM makes no relocatable cubin, so IR goes in as PTX.
    let virtual_archs: Vec<_> = target.archs.iter().map(|arch| arch.to_virtual()).collect();

    let mut sources = Vec::new();
    for input in &link.inputs {
        let LinkInput::Request(request) = input else {
            continue;
        };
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
        common.timeout = common.timeout.or(link.common.timeout);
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

pub(super) fn prepare(link: &Link, compiled: Vec<Output>, machine: &Machine) -> Result<Prepared> {
    let setup = machine.setup()?;
    let raw = Options::read_for_ir(Library::NvJitLink, &link.common.options)?;
    let codegen = raw.codegen(&link.codegen)?;
    let target = target(link, &codegen, machine)?;
    let mut lto = codegen.lto || target.has_piece(Emit::Ptx);
    let source_not_cached = compiled.iter().find_map(|output| output.not_cached.clone());
    let mut compiled = compiled.into_iter();
    let mut inputs = Vec::new();
    let mut files = Vec::new();
    let mut linked_outputs = Vec::new();
    for input in &link.inputs {
        let name = input.name();
        let bytes = match input {
            LinkInput::Request(request) => {
                lto |= asks_for_lto(request);
                let output = compiled.next().expect("each source has been compiled");
                linked_outputs.push(output.clone());
                output.artifact.image.clone()
            }
            LinkInput::Output(_, output) => {
                linked_outputs.push(output.clone());
                output.artifact.image.clone()
            }
            LinkInput::Image(source) => {
                files.extend(source.path().cloned());
                with_clean_ptx(&name, source.read(limits::LINK_INPUT_BYTES)?)
            }
        };
        lto |= InputKind::Any.check(&bytes, &name)? == InputKind::LtoIr;
        let name = printable(&name);
        inputs.push(Input { name, bytes });
    }
    let device_runtime = device_runtime::input_if_needed(link, &inputs, &target, setup)?;
    let has_device_runtime = device_runtime.is_some();
    inputs.extend(device_runtime);

    let mut warnings = Vec::from_iter(machine.driver_warning(&codegen, target.emit));
    warnings.extend(machine.linker_warning());
    let task = LinkTask {
        target,
        roots: roots_of(&inputs),
        inputs,
        has_device_runtime,
        lto,
        options: raw.passed,
        tuning: link.codegen.tuning,
    };
    Ok(Prepared {
        files,
        linked_outputs,
        source_not_cached,
        warnings,
        ..Prepared::new(Task::Link(task), setup.libraries.clone(), raw.not_cached)
    })
}

fn asks_for_lto(request: &Request) -> bool {
    match request {
        Request::Cuda(cuda) => cuda.codegen.lto,
        Request::Nvvm(nvvm) => nvvm.codegen.lto,
        _ => false,
    }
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
fn with_clean_ptx(name: &str, bytes: Bytes) -> Bytes {
    if InputKind::detect(&bytes).is_none_or(|kind| kind == InputKind::Ptx)
        && let Ok(decoded) = decode(name, &bytes)
        && InputKind::detect(decoded.text.as_bytes()) == Some(InputKind::Ptx)
    {
        // ptxas refuses anything but ASCII, even in a comment.
        return decoded.text.replace(|c: char| !c.is_ascii(), "?").into();
    }
    bytes
}
