//! `rtc link`.

use rtc_compiler::{Link, limits};

use crate::args::{Language, LinkArgs};
use crate::inputs::{self, is_standard_stream, with_codegen, with_common};
use crate::outputs::{self, Destination, Job};
use crate::stop::Stop;

pub(crate) fn run(args: &LinkArgs) -> Result<(), Stop> {
    let job = &args.job;
    let stdin = inputs::stdin_for(&args.inputs, limits::LINK_INPUT_BYTES)?;
    let first_cuda = args
        .inputs
        .iter()
        .position(|path| inputs::language_of(path) == Some(Language::Cuda));
    if first_cuda.is_none() && !job.instantiate.is_empty() {
        return Err(Stop::Usage("--instantiate needs a .cu input".into()));
    }
    let mut link = with_common!(with_codegen!(Link::new(), job, Some(&*args.output)), job);
    for (index, path) in args.inputs.iter().enumerate() {
        link = match inputs::language_of(path) {
            Some(Language::Cuda) => link.source(job.cuda(path, &[], first_cuda == Some(index))),
            Some(Language::Nvvm) => link.source(inputs::nvvm(path, &[])),
            Some(Language::Opencl) => {
                return Err(Stop::Usage(format!(
                    "{} is OpenCL C, which cannot be linked",
                    path.display()
                )));
            }
            None if is_standard_stream(path) => link.image(inputs::STDIN, &stdin),
            None => link.file(path),
        };
    }
    let name = args
        .inputs
        .iter()
        .map(|path| path.display().to_string())
        .collect::<Vec<_>>()
        .join(" + ");
    outputs::produce(
        job,
        vec![Job {
            name,
            request: link.into(),
            destination: Destination::at(&args.output),
        }],
    )
}
