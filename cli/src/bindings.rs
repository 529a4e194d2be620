//! `rtc bindings`.

use std::slice;

use rtc_compiler::{Bindings, limits};

use crate::args::{BindingsArgs, Language};
use crate::destination::Destination;
use crate::failure::Failure;
use crate::inputs::{Source, language_from_extension, shown_name};
use crate::jobs::{self, Job};
use crate::{requests, stdio};

pub(crate) fn run(args: &BindingsArgs) -> Result<(), Failure> {
    if language_from_extension(&args.file).is_some_and(|language| language != Language::Cuda) {
        return Err(Failure::Usage(format!(
            "{} is not CUDA C++, and bindings are only for that",
            args.file.display()
        )));
    }
    let stdin = stdio::read_stdin_if_named(slice::from_ref(&args.file), limits::SOURCE_BYTES)?;
    let job = Job {
        name: shown_name(&args.file),
        inputs: vec![args.file.clone()],
        request: requests::cuda_for_bindings(args, Source::new(&args.file, &stdin)).into(),
        destination: Destination::from_argument(&args.output),
        bindings: Some(Bindings::new().cudarc(args.cudarc).half(args.half)),
    };
    jobs::run(&args.job, None, &[job])
}
