//! Running the jobs of `rtc compile` and `rtc link`.

use std::path::{Path, PathBuf};

use rtc_compiler::{Bundle, Compiler, Output, Request};

use crate::args::JobArgs;
use crate::depfile::{self, Depfile};
use crate::destination::{Destination, check_is_not_an_input};
use crate::failure::Failure;
use crate::interrupt;
use crate::report::Reporter;

pub(crate) struct Job {
    pub(crate) name: String,
    /// The inputs as the command line names them.
    pub(crate) inputs: Vec<PathBuf>,
    pub(crate) request: Request,
    pub(crate) destination: Destination,
}

enum Outcome {
    Written { path: PathBuf, output: Output },
    Failed,
}

pub(crate) fn run(args: &JobArgs, jobs: &[Job]) -> Result<(), Failure> {
    if let Some(path) = &args.depfile {
        check_depfile_suits_destinations(path, jobs)?;
    }
    check_spares_bundles(args, jobs)?;
    let reporter = Reporter::new(args, jobs);
    let compiler = start_compiler(args, &reporter)?;

    let mut depfile = Depfile::default();
    let mut any_failed = false;
    let requests = jobs.iter().map(|job| &job.request);
    compiler.compile_each(requests, |index, result| {
        let job = &jobs[index];
        match finish_job(args, &reporter, job, result) {
            Outcome::Written { path, output } => {
                depfile.add_rule(path, output.dependencies(), &job.inputs)
            }
            Outcome::Failed => any_failed = true,
        }
        reporter.advance_progress();
    });

    finish_compiler(args, &compiler, &reporter)?;
    if any_failed {
        return Err(Failure::AlreadyReported);
    }
    if let Some(path) = &args.depfile
        && let Err(message) = depfile.write(path)
    {
        reporter.write_failed(None, &message);
        return Err(Failure::AlreadyReported);
    }
    Ok(())
}

fn check_depfile_suits_destinations(depfile: &Path, jobs: &[Job]) -> Result<(), Failure> {
    if any_writes_to_stdout(jobs) {
        return Err(Failure::Usage(
            "--depfile needs an output file for its rule. Use -o.".into(),
        ));
    }
    for job in jobs {
        if let Destination::File(output) = &job.destination
            && depfile::would_replace(depfile, output)
        {
            return Err(Failure::Usage(format!(
                "-o {} and --depfile {} are the same file. Give each its own.",
                output.display(),
                depfile.display()
            )));
        }
    }
    Ok(())
}

fn check_spares_bundles(args: &JobArgs, jobs: &[Job]) -> Result<(), Failure> {
    let mut written = Vec::from_iter(&args.depfile);
    for job in jobs {
        if let Destination::File(output) = &job.destination {
            written.push(output);
        }
    }
    for bundle in args.bundles.iter().chain(&args.save_bundle) {
        if written
            .iter()
            .any(|path| depfile::would_replace(path, bundle))
        {
            return Err(Failure::Usage(format!(
                "{} is named both as a bundle and as an output. Give each its own file.",
                bundle.display()
            )));
        }
    }
    Ok(())
}

pub(crate) fn any_writes_to_stdout(jobs: &[Job]) -> bool {
    jobs.iter()
        .any(|job| job.destination == Destination::Stdout)
}

/// A compiler that an interrupt cancels.
pub(crate) fn start_compiler(args: &JobArgs, reporter: &Reporter) -> Result<Compiler, Failure> {
    match build_compiler(args) {
        Ok(compiler) => {
            interrupt::cancel_on_interrupt(&compiler);
            Ok(compiler)
        }
        Err(error) => {
            reporter.setup_failed(&error);
            Err(Failure::AlreadyReported)
        }
    }
}

/// Waits for the uploads, and saves the outputs of the jobs that succeeded if a bundle is being recorded.
pub(crate) fn finish_compiler(
    args: &JobArgs,
    compiler: &Compiler,
    reporter: &Reporter,
) -> Result<(), Failure> {
    reporter.diagnostics(None, compiler.finish_uploads().as_slice());
    if let Some(path) = &args.save_bundle
        && let Err(error) = compiler.save_bundle(path)
    {
        reporter.setup_failed(&error);
        return Err(Failure::AlreadyReported);
    }
    Ok(())
}

fn build_compiler(args: &JobArgs) -> rtc_compiler::Result<Compiler> {
    // A count of 0 lets the compiler choose.
    let mut builder = Compiler::builder().jobs(args.jobs.unwrap_or(0));
    if let Some(root) = &args.toolkit {
        builder = builder.toolkit(root);
    }
    if args.no_cache {
        builder = builder.no_cache();
    }
    for path in &args.bundles {
        builder = builder.bundle(Bundle::open(path)?);
    }
    if args.save_bundle.is_some() {
        builder = builder.record_bundle();
    }
    if args.no_compile {
        builder = builder.no_compile();
    }
    builder.build()
}

/// Writes a job's output, if it has one, and tells the user what happened.
fn finish_job(
    args: &JobArgs,
    reporter: &Reporter,
    job: &Job,
    result: rtc_compiler::Result<Output>,
) -> Outcome {
    let output = match result {
        Ok(output) => output,
        Err(error) => {
            reporter.job_failed(&job.name, &error);
            return Outcome::Failed;
        }
    };
    reporter.diagnostics(Some(&job.name), output.diagnostics());
    match write_output(args, job, &output) {
        Ok(path) => {
            reporter.output_written(&job.name, &path, &output);
            Outcome::Written { path, output }
        }
        Err(message) => {
            reporter.write_failed(Some(&job.name), &message);
            Outcome::Failed
        }
    }
}

fn write_output(args: &JobArgs, job: &Job, output: &Output) -> Result<PathBuf, String> {
    if let Some(depfile) = &args.depfile {
        check_is_not_an_input(depfile, output)?;
    }
    job.destination.write(output)
}
