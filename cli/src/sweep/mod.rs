//! `rtc sweep`.

mod images;
mod results;

use std::collections::HashSet;

use rtc_compiler::{Diagnostic, ErrorKind, Sweep, Variant, limits};

use self::images::Images;
use self::results::{Failed, VariantRecord};
use crate::args::sweep::SweepArgs;
use crate::args::{Language, MessageFormat};
use crate::failure::Failure;
use crate::inputs::{self, Source};
use crate::report::Reporter;
use crate::roles::Roles;
use crate::{folders, jobs, requests, stdio};

pub(crate) fn run(args: &SweepArgs) -> Result<(), Failure> {
    check_usage(args)?;
    let stdin = stdio::read_stdin_if_named(std::slice::from_ref(&args.file), limits::SOURCE_BYTES)?;
    let sweep = sweep_of(args, &stdin);
    let reporter = Reporter::counting(&args.job, sweep.variant_count());
    // If the folder cannot be created, each variant's record gives the cause.
    let _ = std::fs::create_dir_all(&args.out_dir);
    folders::prepare(&args.job, None, &[], &reporter)?;
    let compiler = jobs::start_compiler(&args.job, &reporter)?;

    let mut progress = Progress {
        args,
        input: inputs::shown_name(&args.file),
        reporter: &reporter,
        images: Images::new(&args.out_dir, &args.file),
        roles: Roles::new(&args.job, [&args.file]),
        waiting: Vec::new(),
        shown: HashSet::new(),
        shown_messages: HashSet::new(),
        rows: Vec::new(),
        any_failed: false,
    };
    let result = compiler.sweep_each(&sweep, |variant| progress.finish(variant));
    progress.images.are_headers_known = true;
    for variant in std::mem::take(&mut progress.waiting) {
        progress.finish(variant);
    }
    let Progress {
        mut roles,
        rows,
        any_failed,
        ..
    } = progress;
    let has_wrong_arch = result
        .as_ref()
        .is_err_and(|error| error.kind() == ErrorKind::Arch);
    if any_failed || has_wrong_arch {
        reporter.note_arch_variable(&args.job);
    }
    if let Err(error) = result {
        return Err(Failure::Usage(error.to_string()));
    }
    let finished = jobs::finish_compiler(&args.job, &compiler, &reporter, &mut roles);
    // This clears the progress bar.
    drop(reporter);
    if !rows.is_empty() && !args.job.quiet {
        stdio::print(&results::table(rows))?;
    }
    if any_failed {
        return Err(Failure::AlreadyReported);
    }
    finished
}

fn check_usage(args: &SweepArgs) -> Result<(), Failure> {
    let language = inputs::language_from_extension(&args.file);
    let problem = if language.is_some_and(|language| language != Language::Cuda) {
        "a sweep is for CUDA C++"
    } else if args.parameters.is_empty() && args.variants.is_empty() {
        "a sweep needs a --param or a --variant"
    } else if args.job.instantiate.len() > 1 {
        "a sweep takes one --instantiate. For several kernels, make the name a parameter."
    } else if args.job.depfile.is_some() {
        "--depfile is not for a sweep, whose files are not known in advance"
    } else {
        return Ok(());
    };
    Err(Failure::Usage(problem.into()))
}

fn sweep_of(args: &SweepArgs, stdin: &[u8]) -> Sweep {
    let source = Source::new(&args.file, stdin);
    let mut sweep = Sweep::new(requests::cuda_for_sweep(&args.job, source));
    for expression in &args.job.instantiate {
        sweep = sweep.instantiate(expression);
    }
    for parameter in &args.parameters {
        sweep = sweep.parameter(&parameter.name, &parameter.values);
    }
    for listed in &args.variants {
        sweep = sweep.variant(listed.0.clone());
    }
    sweep
}

/// What has become of the variants so far.
struct Progress<'a> {
    args: &'a SweepArgs,
    input: String,
    reporter: &'a Reporter,
    images: Images<'a>,
    roles: Roles,
    /// Those whose images would replace what may be a header of a variant that has not ended.
    waiting: Vec<Variant>,
    /// Many variants have the same diagnostics and errors, and each is shown once.
    shown: HashSet<Diagnostic>,
    shown_messages: HashSet<String>,
    rows: Vec<VariantRecord>,
    any_failed: bool,
}

impl Progress<'_> {
    fn finish(&mut self, variant: Variant) {
        let outcome = match variant.output() {
            Ok(output) => {
                self.show(output.diagnostics());
                self.roles.add_headers(&self.input, output);
                match self.images.write(&self.input, output, &mut self.roles) {
                    Ok(Some(path)) => Ok(path),
                    Ok(None) => return self.waiting.push(variant),
                    Err(message) => Err(Failed::of_write(message)),
                }
            }
            Err(error) => {
                self.roles.add_failure(&self.input);
                // Only an interrupt cancels variants, so the user already knows why they stopped.
                if error.kind() == ErrorKind::Cancelled {
                    return;
                }
                self.show(error.diagnostics());
                Err(Failed::of_compile(&error))
            }
        };
        self.any_failed |= outcome.is_err();
        let record = VariantRecord::new(&variant, outcome);
        if self.args.job.message_format == MessageFormat::Json {
            self.reporter.print_json(&record);
        } else {
            if let Some(message) = record.message()
                && self.shown_messages.insert(message.clone())
            {
                self.reporter.print_text(&message);
            }
            self.rows.push(record);
        }
        self.reporter.advance_progress();
    }

    fn show(&mut self, diagnostics: &[Diagnostic]) {
        let mut unseen = diagnostics.to_vec();
        unseen.retain(|diagnostic| self.shown.insert(diagnostic.clone()));
        self.reporter.diagnostics(Some(&self.input), &unseen);
    }
}
