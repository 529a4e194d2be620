//! Resolving a link.

use rtc::InputKind;

use super::options::RawOptions;
use super::{Resolved, Resolver, key};
use crate::job::{Blob, Job, LinkTask, Target, Task};
use crate::model::request::{Codegen, LinkInput};
use crate::source::{decode, printable};
use crate::util::seal::Bytes;
use crate::{Emit, Error, Link, Output, Request, Result, limits};

impl Resolver {
    /// The link's sources, as the requests that make them fit to be linked.
    pub(crate) fn link_sources(&self, link: &Link) -> Result<Vec<Request>> {
        let target = self.link_target(link)?;
        let lto = link.codegen.lto
            || RawOptions::read(&link.common.options)?.lto
            || target.emit == Emit::Ptx;
        let fit = |own: &mut Codegen, as_ptx: bool| {
            own.lto |= lto || own.emit == Some(Emit::LtoIr);
            let archs = target
                .archs
                .iter()
                .map(|&arch| if as_ptx { arch.to_virtual() } else { arch });
            (own.archs, own.emit, own.relocatable) =
                (archs.map(|arch| arch.to_string()).collect(), None, true);
            let (tuning, shared) = (&mut own.tuning, link.codegen.tuning);
            tuning.fast_math |= shared.fast_math;
            tuning.line_info |= shared.line_info;
            tuning.debug |= shared.debug;
            tuning.max_registers = tuning.max_registers.or(shared.max_registers);
        };
        let mut sources = Vec::new();
        for input in &link.inputs {
            let LinkInput::Request(request) = input else {
                continue;
            };
            let mut request = (**request).clone();
            let common = match &mut request {
                Request::Cuda(cuda) => {
                    fit(&mut cuda.codegen, false);
                    &mut cuda.common
                }
                Request::Nvvm(nvvm) => {
                    fit(&mut nvvm.codegen, true);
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

    pub(super) fn link(&self, link: &Link, compiled: Vec<Output>) -> Result<Resolved> {
        let libraries = self.setup()?.libraries.clone();
        let raw = RawOptions::read(&link.common.options)?;
        let target = self.link_target(link)?;
        let mut lto = link.codegen.lto
            || raw.lto
            || target
                .archs
                .iter()
                .any(|&arch| target.piece(arch) == Emit::Ptx);
        let (mut compiled, mut outputs, mut inputs, mut read) =
            (compiled.into_iter(), Vec::new(), Vec::new(), Vec::new());
        for input in &link.inputs {
            let name = input.name();
            let (output, bytes) = match input {
                LinkInput::Request(_) => (compiled.next(), Bytes::default()),
                LinkInput::Output(_, output) => (Some(output.clone()), Bytes::default()),
                LinkInput::Image(source) => (
                    None,
                    as_clean_text(&name, source.contents(limits::LINK_INPUT_BYTES, &mut read)?),
                ),
            };
            let bytes = output
                .as_ref()
                .map_or(bytes, |output| output.artifact.image.clone());
            let kind = InputKind::Any.check(&bytes, &name)?;
            lto |= kind == InputKind::LtoIr;
            if let LinkInput::Request(request) = input {
                lto |= matches!(&**request, Request::Cuda(cuda) if cuda.codegen.lto)
                    || matches!(&**request, Request::Nvvm(nvvm) if nvvm.codegen.lto);
            }
            inputs.push(Blob {
                name: printable(&name),
                bytes,
            });
            outputs.extend(output);
        }
        let task = Task::Link(LinkTask {
            target,
            inputs,
            lto,
            options: raw.passed,
            tuning: link.codegen.tuning,
        });
        let mut toolkit_read = Vec::new();
        let surroundings =
            self.surroundings(&task, &libraries, Vec::new(), false, &mut toolkit_read);
        let key = surroundings
            .filter(|_| !raw.has_effects)
            .map(|surroundings| key::key(&task, &surroundings));
        Ok(Resolved {
            job: Job {
                task,
                libraries,
                pch: None,
            },
            key,
            sources: Vec::new(),
            read,
            toolkit_read,
            inputs: outputs,
            warnings: Vec::new(),
        })
    }

    fn link_target(&self, link: &Link) -> Result<Target> {
        if link.inputs.is_empty() {
            return Err(Error::input("the link has no input. Add one."));
        }
        let target = self.target(&Codegen {
            lto: false,
            ..link.codegen.clone()
        })?;
        if !matches!(target.emit, Emit::Cubin | Emit::Ptx | Emit::Fatbin) {
            return Err(Error::input(format!(
                "a link gives a cubin, PTX or a fatbin, not {}",
                target.emit
            )));
        }
        Ok(Target {
            may_fall_back: false,
            ..target
        })
    }
}

/// PTX is text that people edit and save. Any other input is left as it is.
fn as_clean_text(name: &str, bytes: Bytes) -> Bytes {
    if InputKind::detect(&bytes).is_some_and(|kind| kind != InputKind::Ptx) {
        return bytes;
    }
    let text = decode(name, &bytes)
        .ok()
        .filter(|text| InputKind::detect(text.as_bytes()) == Some(InputKind::Ptx));
    // ptxas refuses anything but ASCII, even in a comment.
    let ascii = text.map(|text| text.replace(|c: char| !c.is_ascii(), "?"));
    ascii.map_or(bytes, Bytes::from)
}
