//! `rtc link`.

use std::path::PathBuf;

use rtc_compiler::{Link, Nvvm, limits};

use crate::args::{Language, LinkArgs};
use crate::destination::Destination;
use crate::failure::Failure;
use crate::inputs::{Source, language_from_extension};
use crate::jobs::{self, Job};
use crate::requests;
use crate::stdio::{self, STDIN_NAME, is_standard_stream};

pub(crate) fn run(args: &LinkArgs) -> Result<(), Failure> {
    let stdin = stdio::read_stdin_if_named(&args.inputs, limits::LINK_INPUT_BYTES)?;
    let job = Job {
        name: job_name(&args.inputs),
        inputs: args.inputs.clone(),
        request: request(args, &stdin)?.into(),
        destination: Destination::from_argument(&args.output),
        bindings: None,
    };
    jobs::run(&args.job, None, &[job])
}

fn request(args: &LinkArgs, stdin: &[u8]) -> Result<Link, Failure> {
    let job = &args.job;
    let first_cuda = args
        .inputs
        .iter()
        .position(|path| language_from_extension(path) == Some(Language::Cuda));
    if first_cuda.is_none() && !job.instantiate.is_empty() {
        return Err(Failure::Usage("--instantiate needs a .cu input".into()));
    }

    let mut link = requests::link_without_inputs(args);
    for (index, path) in args.inputs.iter().enumerate() {
        link = match language_from_extension(path) {
            Some(Language::Cuda) => {
                let instantiations = if first_cuda == Some(index) {
                    job.instantiate.as_slice()
                } else {
                    &[]
                };
                link.source(requests::cuda_source(
                    job,
                    Source::File(path),
                    instantiations,
                ))
            }
            Some(Language::Nvvm) => link.source(Nvvm::file(path)),
            Some(Language::Opencl) => {
                return Err(Failure::Usage(format!(
                    "{} is OpenCL C, which cannot be linked",
                    path.display()
                )));
            }
            None if is_standard_stream(path) => link.image(STDIN_NAME, stdin),
            None => link.file(path),
        };
    }
    Ok(link)
}

fn job_name(inputs: &[PathBuf]) -> String {
    let names: Vec<String> = inputs
        .iter()
        .map(|path| path.display().to_string())
        .collect();
    names.join(" + ")
}
