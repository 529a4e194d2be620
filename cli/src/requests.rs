//! Turning the command line's options into requests.
//!
//! The request types have methods of the same names but share no trait, so the options that several
//! types take are set by the three macros here. Each option appears in one of them.

use std::path::Path;

use rtc_compiler::{Cuda, Emit, Link, Nvvm, OpenCl};

use crate::args::{BindingsArgs, CompileArgs, JobArgs, LinkArgs, parse};
use crate::inputs::Source;
use crate::stdio::STDIN_NAME;

/// Sets the options that every kind of request takes.
macro_rules! with_common_options {
    ($request:expr, $job:expr) => {{
        let mut request = $request.fast_math($job.fast_math);
        if let Some(limit) = $job.timeout {
            request = request.timeout(limit);
        }
        for option in &$job.raw {
            request = request.option(option);
        }
        request
    }};
}

/// Sets the options that every request for an NVIDIA GPU takes, the common ones among them.
macro_rules! with_codegen_options {
    ($request:expr, $job:expr, $output:expr) => {{
        let mut request = with_common_options!($request, $job)
            .line_info($job.line_info)
            .debug($job.debug)
            .lto($job.lto);
        for arch in &$job.arch {
            request = request.arch(arch);
        }
        if let Some(arch) = $job.arch_from_environment() {
            request = request.arch(arch);
        }
        if let Some(emit) = requested_emit($job, $output) {
            request = request.emit(emit);
        }
        if let Some(count) = $job.max_registers {
            request = request.max_registers(count);
        }
        request
    }};
}

/// Makes a request of a `$kind` that has a preprocessor, with the options for that.
macro_rules! preprocessed_request {
    ($kind:ident, $source:expr, $job:expr) => {{
        let mut request = match $source {
            Source::File(path) => $kind::file(path),
            Source::Stdin(bytes) => $kind::new(STDIN_NAME, bytes).include_dir("."),
        };
        for folder in &$job.include_dirs {
            request = request.include_dir(folder);
        }
        for define in &$job.defines {
            let (name, value) = define.split_once('=').unwrap_or((define, "1"));
            request = request.define(name, value);
        }
        request
    }};
}

/// A CUDA source with only its front-end options, since a link sets code generation for its sources.
pub(crate) fn cuda_source(job: &JobArgs, source: Source, instantiations: &[String]) -> Cuda {
    let mut request = preprocessed_request!(Cuda, source, job)
        .dialect(job.std)
        .default_device(job.default_device)
        .deny_host_code(job.deny_host_code)
        .like_nvcc(job.like_nvcc);
    for name in &job.host_header {
        request = request.host_header(name);
    }
    for expression in instantiations {
        request = request.instantiate(expression);
    }
    request
}

pub(crate) fn cuda(args: &CompileArgs, source: Source) -> Cuda {
    let request = cuda_source(&args.job, source, &args.job.instantiate);
    let request = with_codegen_options!(request, &args.job, args.output.as_deref())
        .relocatable(args.rdc)
        .keep_ptx(args.keep_ptx)
        .signatures(args.signatures);
    args.evaluate.iter().fold(request, Cuda::evaluate)
}

pub(crate) fn cuda_for_bindings(args: &BindingsArgs, source: Source) -> Cuda {
    let request = cuda_source(&args.job, source, &args.job.instantiate);
    let request = with_codegen_options!(request, &args.job, None)
        .relocatable(args.rdc)
        .signatures(true);
    args.evaluate.iter().fold(request, Cuda::evaluate)
}

pub(crate) fn cuda_for_sweep(job: &JobArgs, source: Source) -> Cuda {
    with_codegen_options!(cuda_source(job, source, &[]), job, None)
}

pub(crate) fn nvvm(args: &CompileArgs, source: Source) -> Nvvm {
    let request = match source {
        Source::File(path) => Nvvm::file(path),
        Source::Stdin(bytes) => Nvvm::new(STDIN_NAME, bytes),
    };
    with_codegen_options!(request, &args.job, args.output.as_deref()).relocatable(args.rdc)
}

pub(crate) fn opencl(args: &CompileArgs, source: Source) -> OpenCl {
    let mut request = preprocessed_request!(OpenCl, source, &args.job);
    if let Some(device) = &args.device {
        request = request.device(device);
    }
    with_common_options!(request, &args.job)
}

pub(crate) fn link_without_inputs(args: &LinkArgs) -> Link {
    with_codegen_options!(Link::new(), &args.job, Some(&args.output))
}

/// The kind that `--emit` or else the output's extension names. With neither, the archs decide.
fn requested_emit(job: &JobArgs, output: Option<&Path>) -> Option<Emit> {
    if job.emit.is_some() {
        return job.emit;
    }
    let extension = output?.extension()?.to_str()?;
    parse::emit(extension).ok()
}
