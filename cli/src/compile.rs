//! `rtc compile`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use rtc_compiler::{Request, limits};

use crate::args::{CompileArgs, Language};
use crate::inputs::{self, is_standard_stream, with_codegen, with_common};
use crate::outputs::{self, Destination, Job};
use crate::stop::Stop;

pub(crate) fn run(args: &CompileArgs) -> Result<(), Stop> {
    if args.output.is_some() && args.files.len() > 1 {
        return Err(Stop::Usage(
            "-o takes one input. For several, use --out-dir, or `rtc link`.".into(),
        ));
    }
    let languages = args
        .files
        .iter()
        .map(|file| language(args, file))
        .collect::<Result<Vec<_>, _>>()?;
    refuse_collisions(&args.files, &languages)?;
    let stdin = inputs::stdin_for(&args.files, limits::SOURCE_BYTES)?;
    let job = |(file, &language): (&PathBuf, &Language)| Job {
        name: if is_standard_stream(file) {
            inputs::STDIN.to_owned()
        } else {
            file.display().to_string()
        },
        request: request(args, file, language, &stdin),
        destination: match (&args.output, &args.out_dir) {
            (Some(path), _) => Destination::at(path),
            (None, None) if is_standard_stream(file) => Destination::Stdout,
            (None, folder) => {
                Destination::Stem(folder.clone().unwrap_or_default().join(stem(file)))
            }
        },
    };
    outputs::produce(
        &args.job,
        args.files.iter().zip(&languages).map(job).collect(),
    )
}

fn language(args: &CompileArgs, file: &Path) -> Result<Language, Stop> {
    let by_default = is_standard_stream(file).then_some(Language::Cuda);
    let language = args.language.or(inputs::language_of(file)).or(by_default).ok_or_else(|| {
        let file = file.display();
        Stop::Usage(format!("{file} is not a .cu, .ll, .bc or .cl file. Name its language with -x; for an image, use `rtc link`."))
    })?;
    let job = &args.job;
    // In a batch of several languages, each option goes to the files that it suits.
    let unsuited = match language {
        _ if args.files.len() > 1 => None,
        Language::Opencl if job.emit.is_some() || !job.arch.is_empty() => {
            Some("--arch and --emit are not for OpenCL. Pick a device with --device.")
        }
        Language::Opencl | Language::Nvvm if !job.instantiate.is_empty() => {
            Some("--instantiate is for CUDA C++")
        }
        Language::Cuda | Language::Nvvm if args.device.is_some() => {
            Some("--device is for OpenCL. Pick a GPU's arch with --arch.")
        }
        _ => None,
    };
    unsuited.map_or(Ok(language), |message| Err(Stop::Usage(message.into())))
}

fn request(args: &CompileArgs, file: &Path, language: Language, stdin: &[u8]) -> Request {
    let (job, output) = (&args.job, args.output.as_deref());
    match language {
        Language::Cuda => {
            with_common!(with_codegen!(job.cuda(file, stdin, true), job, output), job)
                .relocatable(args.rdc)
                .into()
        }
        Language::Nvvm => with_common!(with_codegen!(inputs::nvvm(file, stdin), job, output), job)
            .relocatable(args.rdc)
            .into(),
        Language::Opencl => args
            .device
            .iter()
            .fold(
                with_common!(job.opencl(file, stdin), job),
                |request, device| request.device(device),
            )
            .into(),
    }
}

fn stem(file: &Path) -> &std::ffi::OsStr {
    file.file_stem()
        .filter(|_| !is_standard_stream(file))
        .unwrap_or("stdin".as_ref())
}

fn refuse_collisions(files: &[PathBuf], languages: &[Language]) -> Result<(), Stop> {
    let mut owners = HashMap::new();
    for (file, &language) in files.iter().zip(languages) {
        let stem = if cfg!(target_os = "linux") {
            stem(file).to_owned()
        } else {
            stem(file).to_ascii_lowercase()
        };
        if let Some(other) = owners.insert((stem, language == Language::Opencl), file) {
            let (other, file) = (other.display(), file.display());
            return Err(Stop::Usage(format!(
                "{other} and {file} would be written to the same file. Rename one, or compile them apart."
            )));
        }
    }
    Ok(())
}
