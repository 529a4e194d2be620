//! Turning the command line's options into requests.
//!
//! The request types have methods of the same names but share no trait, so each type has its own
//! function here. An option that suits several types has to be added to each of their functions.

use std::path::Path;

use rtc_compiler::{Cuda, Emit, Link, Nvvm, OpenCl};

use crate::args::{CompileArgs, JobArgs, LinkArgs, parse};
use crate::inputs::Source;
use crate::stdio::STDIN_NAME;

/// A CUDA source with only its front-end options, since a link sets code generation for its sources.
pub(crate) fn cuda_source(job: &JobArgs, source: Source, instantiations: &[String]) -> Cuda {
    let mut request = match source {
        Source::File(path) => Cuda::file(path),
        Source::Stdin(bytes) => Cuda::new(STDIN_NAME, bytes).include_dir("."),
    };
    for folder in &job.include_dirs {
        request = request.include_dir(folder);
    }
    for define in &job.defines {
        let (name, value) = split_define(define);
        request = request.define(name, value);
    }
    request = request
        .dialect(job.std)
        .default_device(job.default_device)
        .deny_host_code(job.deny_host_code);
    for expression in instantiations {
        request = request.instantiate(expression);
    }
    request
}

pub(crate) fn cuda(args: &CompileArgs, source: Source) -> Cuda {
    let job = &args.job;
    let request = cuda_source(job, source, &job.instantiate);
    with_codegen(request, job, args.output.as_deref())
        .relocatable(args.rdc)
        .keep_ptx(args.keep_ptx)
}

/// Adds the options that [`cuda_source`] leaves out.
pub(crate) fn with_codegen(source: Cuda, job: &JobArgs, output: Option<&Path>) -> Cuda {
    let mut request = source
        .fast_math(job.fast_math)
        .line_info(job.line_info)
        .debug(job.debug)
        .lto(job.lto);
    for arch in &job.arch {
        request = request.arch(arch);
    }
    if let Some(emit) = requested_emit(job, output) {
        request = request.emit(emit);
    }
    if let Some(count) = job.max_registers {
        request = request.max_registers(count);
    }
    if let Some(limit) = job.timeout {
        request = request.timeout(limit);
    }
    for option in &job.raw {
        request = request.option(option);
    }
    request
}

pub(crate) fn nvvm(args: &CompileArgs, source: Source) -> Nvvm {
    let job = &args.job;
    let mut request = match source {
        Source::File(path) => Nvvm::file(path),
        Source::Stdin(bytes) => Nvvm::new(STDIN_NAME, bytes),
    };
    request = request
        .fast_math(job.fast_math)
        .line_info(job.line_info)
        .debug(job.debug)
        .lto(job.lto)
        .relocatable(args.rdc);
    for arch in &job.arch {
        request = request.arch(arch);
    }
    if let Some(emit) = requested_emit(job, args.output.as_deref()) {
        request = request.emit(emit);
    }
    if let Some(count) = job.max_registers {
        request = request.max_registers(count);
    }
    if let Some(limit) = job.timeout {
        request = request.timeout(limit);
    }
    for option in &job.raw {
        request = request.option(option);
    }
    request
}

pub(crate) fn opencl(args: &CompileArgs, source: Source) -> OpenCl {
    let job = &args.job;
    let mut request = match source {
        Source::File(path) => OpenCl::file(path),
        Source::Stdin(bytes) => OpenCl::new(STDIN_NAME, bytes).include_dir("."),
    };
    for folder in &job.include_dirs {
        request = request.include_dir(folder);
    }
    for define in &job.defines {
        let (name, value) = split_define(define);
        request = request.define(name, value);
    }
    request = request.fast_math(job.fast_math);
    if let Some(device) = &args.device {
        request = request.device(device);
    }
    if let Some(limit) = job.timeout {
        request = request.timeout(limit);
    }
    for option in &job.raw {
        request = request.option(option);
    }
    request
}

pub(crate) fn link_without_inputs(args: &LinkArgs) -> Link {
    let job = &args.job;
    let mut request = Link::new()
        .fast_math(job.fast_math)
        .line_info(job.line_info)
        .debug(job.debug)
        .lto(job.lto);
    for arch in &job.arch {
        request = request.arch(arch);
    }
    if let Some(emit) = requested_emit(job, Some(&args.output)) {
        request = request.emit(emit);
    }
    if let Some(count) = job.max_registers {
        request = request.max_registers(count);
    }
    if let Some(limit) = job.timeout {
        request = request.timeout(limit);
    }
    for option in &job.raw {
        request = request.option(option);
    }
    request
}

/// The kind that `--emit` or else the output's extension names. With neither, the archs decide.
fn requested_emit(job: &JobArgs, output: Option<&Path>) -> Option<Emit> {
    if job.emit.is_some() {
        return job.emit;
    }
    let extension = output?.extension()?.to_str()?;
    parse::emit(extension).ok()
}

fn split_define(define: &str) -> (&str, &str) {
    define.split_once('=').unwrap_or((define, "1"))
}
