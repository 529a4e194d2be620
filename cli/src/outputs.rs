//! Running the jobs, and putting their outputs where they belong.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use rtc_compiler::{Output, Request};

use crate::args::JobArgs;
use crate::depfile::Depfile;
use crate::inputs::is_standard_stream;
use crate::reporter::Reporter;
use crate::stop::{self, Stop};

pub(crate) struct Job {
    pub(crate) name: String,
    pub(crate) request: Request,
    pub(crate) destination: Destination,
}

#[derive(PartialEq)]
pub(crate) enum Destination {
    Stdout,
    File(PathBuf),
    /// A path that still lacks the extension for the output's kind.
    Stem(PathBuf),
}

impl Destination {
    pub(crate) fn at(path: &Path) -> Self {
        if is_standard_stream(path) {
            Self::Stdout
        } else {
            Self::File(path.to_owned())
        }
    }

    /// Gives the path that was written, which is `-` for standard output.
    fn write(&self, output: &Output) -> Result<PathBuf, String> {
        let path = match self {
            Self::Stdout if output.ptx().is_none() && std::io::stdout().is_terminal() => {
                return Err(format!(
                    "a {} is not for a terminal. Redirect it, or use -o.",
                    output.emit()
                ));
            }
            Self::Stdout => {
                return stop::print(output.file_contents())
                    .map(|()| "-".into())
                    .map_err(|_| "cannot write to standard output".to_owned());
            }
            Self::File(path) => path.clone(),
            Self::Stem(stem) => {
                // If this fails, so does the write, with a better message.
                let _ = stem.parent().map(std::fs::create_dir_all);
                let mut name = stem.clone().into_os_string();
                name.push(format!(".{}", output.emit().extension()));
                name.into()
            }
        };
        refuse_to_overwrite(&path, output)?;
        output.write_to(&path).map_err(|error| error.to_string())?;
        Ok(path)
    }
}

fn refuse_to_overwrite(path: &Path, output: &Output) -> Result<(), String> {
    let Ok(real) = path.canonicalize() else {
        return Ok(());
    };
    if output
        .dependencies()
        .iter()
        .any(|input| input.canonicalize().is_ok_and(|input| input == real))
    {
        return Err(format!(
            "{} is one of the inputs. Write to another file.",
            path.display()
        ));
    }
    Ok(())
}

pub(crate) fn produce(args: &JobArgs, jobs: Vec<Job>) -> Result<(), Stop> {
    let uses_stdout = jobs
        .iter()
        .any(|job| job.destination == Destination::Stdout);
    if uses_stdout && args.depfile.is_some() {
        return Err(Stop::Usage(
            "--depfile needs an output file for its rule. Use -o.".into(),
        ));
    }
    let reporter = Reporter::new(args, jobs.len(), uses_stdout);
    let compiler = args.compiler().map_err(|error| {
        reporter.failed(None, &error);
        Stop::Reported
    })?;
    stop::cancel_on_interrupt(&compiler);

    let (mut depfile, mut all_succeeded) = (Depfile::default(), true);
    compiler.compile_each(jobs.iter().map(|job| &job.request), |index, result| {
        let Job {
            name, destination, ..
        } = &jobs[index];
        let succeeded = result
            .inspect_err(|error| reporter.failed(Some(name), error))
            .is_ok_and(|output| {
                reporter.diagnostics(Some(name), output.diagnostics());
                let checked = args
                    .depfile
                    .iter()
                    .try_for_each(|path| refuse_to_overwrite(path, &output));
                let written = checked.and_then(|()| destination.write(&output));
                written
                    .inspect_err(|message| reporter.unwritten(name, message))
                    .is_ok_and(|path| {
                        reporter.written(name, &path, &output);
                        depfile.add_rule(path, output.dependencies());
                        true
                    })
            });
        all_succeeded &= succeeded;
        reporter.advance();
    });
    match &args.depfile {
        _ if !all_succeeded => Err(Stop::Reported),
        Some(path) => depfile.write(path).map_err(Stop::Failed),
        None => Ok(()),
    }
}
