//! `rtc compile`.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::Path;

use rtc_compiler::{Request, limits};

use crate::args::{CompileArgs, Language};
use crate::destination::Destination;
use crate::failure::Failure;
use crate::inputs::{Source, language_from_extension, output_stem, shown_name};
use crate::jobs::{self, Job};
use crate::requests;
use crate::stdio::{self, is_standard_stream};

struct Input<'a> {
    path: &'a Path,
    language: Language,
}

pub(crate) fn run(args: &CompileArgs) -> Result<(), Failure> {
    if args.output.is_some() && args.files.len() > 1 {
        return Err(Failure::Usage(
            "-o takes one input. For several, use --out-dir, or `rtc link`.".into(),
        ));
    }
    let mut inputs = Vec::new();
    for path in &args.files {
        let language = choose_language(args, path)?;
        inputs.push(Input { path, language });
    }
    // A batch may mix languages, and there each option goes to the files that it suits.
    if let [input] = inputs.as_slice() {
        check_options_suit_language(args, input.language)?;
    }
    check_output_names_differ(&inputs)?;

    let is_for_stdout = |input: &Input| destination(args, input.path) == Destination::Stdout;
    if args.keep_ptx && inputs.iter().any(is_for_stdout) {
        return Err(Failure::Usage(
            "--keep-ptx needs an output file to write beside. Use -o.".into(),
        ));
    }

    let stdin = stdio::read_stdin_if_named(&args.files, limits::SOURCE_BYTES)?;
    let mut batch = Vec::new();
    for input in &inputs {
        batch.push(Job {
            name: shown_name(input.path),
            inputs: vec![input.path.to_owned()],
            request: request(args, input, &stdin),
            destination: destination(args, input.path),
            bindings: None,
        });
    }
    jobs::run(&args.job, args.out_dir.as_deref(), &batch)
}

fn choose_language(args: &CompileArgs, path: &Path) -> Result<Language, Failure> {
    if let Some(language) = args.language {
        return Ok(language);
    }
    if let Some(language) = language_from_extension(path) {
        return Ok(language);
    }
    if is_standard_stream(path) {
        return Ok(Language::Cuda);
    }
    Err(Failure::Usage(format!(
        "{} is not a .cu, .ll, .bc or .cl file. Name its language with -x; \
         for an image, use `rtc link`.",
        path.display()
    )))
}

fn check_options_suit_language(args: &CompileArgs, language: Language) -> Result<(), Failure> {
    let job = &args.job;
    if language == Language::Opencl && (job.emit.is_some() || !job.arch.is_empty()) {
        return Err(Failure::Usage(
            "--arch and --emit are not for OpenCL. Pick a device with --device.".into(),
        ));
    }
    if language != Language::Cuda && !job.instantiate.is_empty() {
        return Err(Failure::Usage("--instantiate is for CUDA C++".into()));
    }
    if language != Language::Cuda && args.keep_ptx {
        return Err(Failure::Usage("--keep-ptx is for CUDA C++".into()));
    }
    if language != Language::Cuda && (args.signatures || !args.evaluate.is_empty()) {
        return Err(Failure::Usage(
            "--signatures and --evaluate are for CUDA C++".into(),
        ));
    }
    if language != Language::Opencl && args.device.is_some() {
        return Err(Failure::Usage(
            "--device is for OpenCL. Pick a GPU's arch with --arch.".into(),
        ));
    }
    Ok(())
}

/// What is known of an output's file name before the input is compiled.
#[derive(PartialEq, Eq, Hash)]
struct OutputName {
    stem: OsString,
    /// An OpenCL binary has an extension of its own, so it cannot collide with a CUDA image.
    is_opencl: bool,
}

impl OutputName {
    fn of(input: &Input) -> Self {
        let mut stem = output_stem(input.path).to_owned();
        // File systems on Windows and macOS usually ignore case.
        if !cfg!(target_os = "linux") {
            stem.make_ascii_lowercase();
        }
        Self {
            stem,
            is_opencl: input.language == Language::Opencl,
        }
    }
}

fn check_output_names_differ(inputs: &[Input]) -> Result<(), Failure> {
    let mut input_by_output = HashMap::new();
    for input in inputs {
        if let Some(earlier) = input_by_output.insert(OutputName::of(input), input.path) {
            return Err(Failure::Usage(format!(
                "{} and {} would be written to the same file. Rename one, or compile them apart.",
                earlier.display(),
                input.path.display()
            )));
        }
    }
    Ok(())
}

fn request(args: &CompileArgs, input: &Input, stdin: &[u8]) -> Request {
    let source = Source::new(input.path, stdin);
    match input.language {
        Language::Cuda => requests::cuda(args, source).into(),
        Language::Nvvm => requests::nvvm(args, source).into(),
        Language::Opencl => requests::opencl(args, source).into(),
    }
}

fn destination(args: &CompileArgs, input: &Path) -> Destination {
    if let Some(path) = &args.output {
        Destination::from_argument(path)
    } else if let Some(folder) = &args.out_dir {
        Destination::WithoutExtension(folder.join(output_stem(input)))
    } else if is_standard_stream(input) {
        Destination::Stdout
    } else {
        Destination::WithoutExtension(output_stem(input).into())
    }
}
