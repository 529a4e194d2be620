//! Compiling CUDA C++ with NVRTC.

use std::sync::PoisonError;

use rtc::Version;
use rtc::nvrtc::sys::nvrtcResult;
use rtc::nvrtc::{Compiled, Header, Nvrtc, Program};

use super::Session;
use super::pieces::{Piece, assemble, terminated};
use crate::job::{CudaTask, Finished, Job, as_strs, flags};
use crate::util::seal::digest_of;
use crate::{Arch, Emit, Error, ErrorKind, Result};

pub(super) fn run(task: &CudaTask, job: &Job, session: &Session) -> Result<Finished> {
    let nvrtc = job.libraries.nvrtc()?;
    let release = nvrtc.version()?;
    let mut reused_pch = false;
    let artifact = assemble(&task.target, &job.libraries, |arch, kind| {
        let options = options(task, arch, kind, release);
        let unit = Unit {
            nvrtc: &nvrtc,
            task,
            options,
        };
        let with_pch = job
            .pch
            .filter(|_| release >= Version::new(12, 8))
            .and_then(|pch| {
                let mut store = session.pchs.lock().unwrap_or_else(PoisonError::into_inner);
                store.compile(&unit, &pch, &session.scratch)
            });
        let (compiled, log) = match with_pch {
            Some((compiled, log, reused)) => {
                reused_pch = reused;
                (compiled, log)
            }
            None => {
                let compiled = unit.compile(&task.source.text, &[]).map_err(explain)?;
                let log = compiled.log()?;
                (compiled, log)
            }
        };
        let symbol = |expression: &String| {
            Ok((
                expression.clone(),
                compiled.lowered_name(expression)?.to_owned(),
            ))
        };
        Ok(Piece {
            image: image(&compiled, kind)?,
            log,
            symbols: task.expressions.iter().map(symbol).collect::<Result<_>>()?,
        })
    })?;
    Ok(Finished {
        artifact,
        reused_pch,
    })
}

/// One task for one arch.
pub(super) struct Unit<'a> {
    pub(super) nvrtc: &'a Nvrtc,
    pub(super) task: &'a CudaTask,
    options: Vec<String>,
}

impl Unit<'_> {
    pub(super) fn compile(&self, source: &str, extra_options: &[&str]) -> rtc::Result<Compiled> {
        let headers: Vec<_> = self
            .task
            .headers
            .iter()
            .map(|header| Header::new(&header.name, &*header.text))
            .collect();
        let mut program = Program::new(self.nvrtc, source, Some(&self.task.source.name), &headers)?;
        for expression in &self.task.expressions {
            program.add_name_expression(expression)?;
        }
        program.compile(&[&as_strs(&self.options), extra_options].concat())
    }
}

fn options(task: &CudaTask, arch: Arch, kind: Emit, release: Version) -> Vec<String> {
    // A real arch would also run the assembler, for a cubin that nobody wants.
    let arch = if kind == Emit::Cubin {
        arch
    } else {
        arch.to_virtual()
    };
    let unset = |name| {
        !task
            .options
            .iter()
            .any(|option| option.trim_start_matches('-').starts_with(name))
    };
    let from_12_9 = release >= Version::new(12, 9);
    // Internal symbols hold a random number, which must differ between the inputs of one link.
    let [a, b, c, d, ..] = digest_of(&(&task.source, &task.options, &task.expressions));
    let mut options = flags([
        (true, &format!("-arch={arch}")),
        (kind == Emit::LtoIr, "-dlto"),
        (kind == Emit::OptixIr, "-optix-ir"),
        (unset("modify-stack-limit"), "-modify-stack-limit=false"),
        // NVIDIA's cache spares only the back end, and costs an initialised driver.
        (from_12_9 && unset("no-cache"), "-no-cache"),
        (
            from_12_9 && unset("frandom-seed"),
            &format!("-frandom-seed={}", u32::from_le_bytes([a, b, c, d])),
        ),
    ]);
    options.extend(task.options.iter().cloned());
    options
}

fn image(compiled: &Compiled, kind: Emit) -> rtc::Result<Vec<u8>> {
    match kind {
        Emit::Ptx => compiled.ptx().map(terminated),
        Emit::OptixIr => compiled.optix_ir(),
        Emit::LtoIr => match compiled.lto_ir() {
            Err(rtc::Error::Unsupported { .. }) => compiled.nvvm(),
            ir => ir,
        },
        _ => compiled.cubin(),
    }
}

fn explain(error: rtc::Error) -> Error {
    if error.code() != Some(nvrtcResult::NVRTC_ERROR_BUILTIN_OPERATION_FAILURE.0 as i32) {
        return error.into();
    }
    let message = "NVRTC cannot open its builtins library. Put the nvrtc-builtins of the same release \
                   in NVRTC's folder, or reinstall the toolkit.";
    Error {
        log: error.log().to_owned(),
        ..Error::new(ErrorKind::Unavailable, message)
    }
}
