//! Running the jobs of `rtc compile`, `rtc bindings` and `rtc link`.

use std::path::{Path, PathBuf};

use rtc_compiler::{Bindings, Bundle, Compiler, ErrorKind, Output, Request};

use crate::args::JobArgs;
use crate::depfile::Depfile;
use crate::destination::{Destination, check_is_not_host_code};
use crate::failure::Failure;
use crate::report::Reporter;
use crate::roles::{Role, Roles};
use crate::{folders, interrupt};

pub(crate) struct Job {
    pub(crate) name: String,
    /// The inputs as the command line names them.
    pub(crate) inputs: Vec<PathBuf>,
    pub(crate) request: Request,
    pub(crate) destination: Destination,
    /// If it is set, these are written in place of the image.
    pub(crate) bindings: Option<Bindings>,
}

impl Job {
    fn has_archs(&self) -> bool {
        !matches!(self.request, Request::OpenCl(_))
    }
}

/// What has become of the jobs so far.
struct Progress<'a> {
    reporter: &'a Reporter,
    roles: Roles,
    /// `None` unless one was asked for.
    depfile: Option<Depfile>,
    /// The outputs that would replace what may be a header of a job that has not ended.
    waiting: Vec<(&'a Job, Output)>,
    any_failed: bool,
    /// Whether a job failed that might have compiled for another arch.
    may_blame_arch: bool,
}

pub(crate) fn run(args: &JobArgs, out_dir: Option<&Path>, jobs: &[Job]) -> Result<(), Failure> {
    check_given_names(args, jobs).map_err(Failure::Usage)?;
    let reporter = Reporter::new(args, jobs);
    folders::prepare(args, out_dir, jobs, &reporter)?;
    let compiler = start_compiler(args, &reporter)?;

    let mut progress = Progress {
        reporter: &reporter,
        roles: Roles::new(args, jobs.iter().flat_map(|job| &job.inputs)),
        depfile: args.depfile.as_deref().map(Depfile::new),
        waiting: Vec::new(),
        any_failed: false,
        may_blame_arch: false,
    };
    let requests = jobs.iter().map(|job| &job.request);
    compiler.compile_each(requests, |index, result| {
        progress.finish(&jobs[index], result);
        reporter.advance_progress();
    });
    for (job, output) in std::mem::take(&mut progress.waiting) {
        progress.write(job, &output);
    }
    if progress.may_blame_arch {
        reporter.note_arch_variable(args);
    }

    finish_compiler(args, &compiler, &reporter, &mut progress.roles)?;
    if progress.any_failed {
        return Err(Failure::AlreadyReported);
    }
    if let Some(depfile) = &progress.depfile
        && let Err(message) = depfile.write(&mut progress.roles)
    {
        reporter.write_failed(None, &message);
        return Err(Failure::AlreadyReported);
    }
    Ok(())
}

impl<'a> Progress<'a> {
    fn finish(&mut self, job: &'a Job, result: rtc_compiler::Result<Output>) {
        match result {
            Ok(output) => {
                self.reporter
                    .diagnostics(Some(&job.name), output.diagnostics());
                self.roles.add_headers(&job.name, &output);
                if job.destination.may_replace_header(&output) {
                    self.waiting.push((job, output));
                } else {
                    self.write(job, &output);
                }
            }
            Err(error) => {
                self.reporter.job_failed(&job.name, &error);
                self.roles.add_failure(&job.name);
                let is_unrelated = matches!(error.kind(), ErrorKind::Io | ErrorKind::Cancelled);
                self.may_blame_arch |= job.has_archs() && !is_unrelated;
                self.any_failed = true;
            }
        }
    }

    fn write(&mut self, job: &Job, output: &Output) {
        let written = match job.bindings {
            Some(bindings) => self.write_bindings(job, bindings, output),
            None => self.write_image(job, output),
        };
        match written {
            Ok(path) => {
                if let Some(depfile) = &mut self.depfile {
                    depfile.add_rule(path, output.dependencies(), &job.inputs);
                }
            }
            Err(message) => {
                self.reporter.write_failed(Some(&job.name), &message);
                self.any_failed = true;
            }
        }
    }

    fn write_image(&mut self, job: &Job, output: &Output) -> Result<PathBuf, String> {
        let path = job.destination.write(&job.name, output, &mut self.roles)?;
        self.reporter.output_written(&job.name, &path, output);
        Ok(path)
    }

    fn write_bindings(
        &mut self,
        job: &Job,
        bindings: Bindings,
        output: &Output,
    ) -> Result<PathBuf, String> {
        let code = bindings
            .generate(output)
            .map_err(|error| error.to_string())?;
        let path = job
            .destination
            .write_rust(&job.name, &code, &mut self.roles)?;
        self.reporter.bindings_written(&job.name, &path, output);
        Ok(path)
    }
}

/// Fails if the options name one file for two of the output, the depfile and a bundle, or ask for host code.
fn check_given_names(args: &JobArgs, jobs: &[Job]) -> Result<(), String> {
    let mut roles = Roles::new(args, []);
    for job in jobs {
        if let Destination::File(path) = &job.destination {
            if job.has_archs() && job.bindings.is_none() && !args.names_a_kind() {
                check_is_not_host_code(path)?;
            }
            roles.assign(path, &Role::Output(job.name.clone()))?;
        }
    }
    if let Some(path) = &args.depfile {
        if any_writes_to_stdout(jobs) {
            return Err("--depfile needs an output file for its rule. Use -o.".into());
        }
        roles.assign(path, &Role::Depfile)?;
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
    roles: &mut Roles,
) -> Result<(), Failure> {
    let warning = compiler.finish_uploads();
    let is_silencing = |option: &String| option == "-w" || option == "--disable-warnings";
    if !args.raw.iter().any(is_silencing) {
        reporter.diagnostics(None, warning.as_slice());
    }
    let Some(path) = &args.save_bundle else {
        return Ok(());
    };
    if let Err(message) = roles.claim(path, &Role::Bundle) {
        reporter.write_failed(None, &message);
        return Err(Failure::AlreadyReported);
    }
    if let Err(error) = compiler.save_bundle(path) {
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
