//! Telling the user what came of each job, in words or as JSON.
//!
//! Errors in printing are ignored, because a closed stream is no reason to leave outputs unwritten.

mod records;

use std::io::Write;
use std::path::Path;

use indicatif::{ProgressBar, ProgressFinish};
use rtc_compiler::{Diagnostic, Error, ErrorKind, Output, Severity};
use serde::Serialize;

use self::records::{BindingsRecord, DiagnosticRecord, ErrorRecord, OutputRecord, constants_of};
use crate::args::{ARCH_VARIABLE, JobArgs, MessageFormat};
use crate::jobs::{Job, any_writes_to_stdout};
use crate::json;
use crate::stdio::ERROR_LABEL;

pub(crate) struct Reporter {
    format: MessageFormat,
    quiet: bool,
    /// When an image goes to standard output, JSON has to go to standard error.
    stdout_is_taken: bool,
    /// The bar hides itself unless standard error is a terminal.
    progress: ProgressBar,
}

impl Reporter {
    pub(crate) fn new(args: &JobArgs, jobs: &[Job]) -> Self {
        Self {
            stdout_is_taken: any_writes_to_stdout(jobs),
            ..Self::counting(args, jobs.len())
        }
    }

    /// A reporter for `count` results, of which none goes to standard output.
    pub(crate) fn counting(args: &JobArgs, count: usize) -> Self {
        let format = args.message_format;
        let progress = if count > 1 && format == MessageFormat::Human && !args.quiet {
            ProgressBar::new(count as u64)
        } else {
            ProgressBar::hidden()
        };
        progress.tick();
        Self {
            format,
            quiet: args.quiet,
            stdout_is_taken: false,
            progress: progress.with_finish(ProgressFinish::AndClear),
        }
    }

    pub(crate) fn advance_progress(&self) {
        self.progress.inc(1);
    }

    pub(crate) fn diagnostics(&self, input: Option<&str>, diagnostics: &[Diagnostic]) {
        for diagnostic in diagnostics {
            match self.format {
                MessageFormat::Json => self.print_json(&DiagnosticRecord::new(input, diagnostic)),
                MessageFormat::Human => self.print_diagnostic_text(diagnostic),
            }
        }
    }

    pub(crate) fn output_written(&self, input: &str, path: &Path, output: &Output) {
        match self.format {
            MessageFormat::Json => self.print_json(&OutputRecord::new(input, path, output)),
            MessageFormat::Human if self.quiet => {}
            MessageFormat::Human => self.print_text(&describe_output(input, path, output)),
        }
    }

    pub(crate) fn bindings_written(&self, input: &str, path: &Path, output: &Output) {
        match self.format {
            MessageFormat::Json => self.print_json(&BindingsRecord::new(input, path, output)),
            MessageFormat::Human if self.quiet => {}
            MessageFormat::Human => {
                let kernels = match output.kernels().len() {
                    1 => "1 kernel".to_owned(),
                    count => format!("{count} kernels"),
                };
                self.print_text(&format!("{input} -> {} ({kernels})", path.display()));
            }
        }
    }

    pub(crate) fn setup_failed(&self, error: &Error) {
        self.print_compiler_error(None, error);
    }

    pub(crate) fn job_failed(&self, input: &str, error: &Error) {
        self.print_compiler_error(Some(input), error);
    }

    /// Follows the errors, since the command line does not show that the variable was at work.
    pub(crate) fn note_arch_variable(&self, args: &JobArgs) {
        if self.format == MessageFormat::Human
            && let Some(value) = args.arch_from_environment()
        {
            self.print_text(&format!(
                "The arch came from the environment: {ARCH_VARIABLE}={value:?}."
            ));
        }
    }

    pub(crate) fn write_failed(&self, input: Option<&str>, message: &str) {
        self.print_error(&ErrorRecord {
            input,
            kind: "io",
            message,
            log: "",
        });
    }

    fn print_compiler_error(&self, input: Option<&str>, error: &Error) {
        // Only an interrupt cancels jobs, so the user already knows why they stopped.
        if error.kind() == ErrorKind::Cancelled {
            return;
        }
        self.diagnostics(input, error.diagnostics());
        let kind = kind_name(error.kind());
        self.print_error(&ErrorRecord {
            input,
            kind: &kind,
            message: error.message(),
            log: error.log(),
        });
    }

    fn print_error(&self, error: &ErrorRecord) {
        match self.format {
            MessageFormat::Json => self.print_json(error),
            MessageFormat::Human => self.print_text(&format!("{ERROR_LABEL} {}", error.message)),
        }
    }

    fn print_diagnostic_text(&self, diagnostic: &Diagnostic) {
        let text = diagnostic.to_ansi_string();
        if diagnostic.severity != Severity::Note {
            self.print_text(&format!("{text}\n"));
        } else if !self.quiet {
            self.print_text(&text);
        }
    }

    pub(crate) fn print_text(&self, text: &str) {
        let _ = self
            .progress
            .suspend(|| writeln!(anstream::stderr(), "{text}"));
    }

    pub(crate) fn print_json(&self, record: &impl Serialize) {
        let line = json::compact(record);
        if self.stdout_is_taken {
            let _ = writeln!(std::io::stderr(), "{line}");
        } else {
            let _ = writeln!(std::io::stdout(), "{line}");
        }
    }
}

/// An error's `kind` in JSON.
pub(crate) fn kind_name(kind: ErrorKind) -> String {
    format!("{kind:?}").to_lowercase()
}

/// A file's launchers can make hundreds of instantiations.
const MOST_SYMBOLS_SHOWN: usize = 20;

fn describe_output(input: &str, path: &Path, output: &Output) -> String {
    let mut details = Vec::new();
    for arch in output.archs() {
        details.push(arch.to_string());
    }
    details.push(format!("{} bytes", output.file_contents().len()));
    if output.is_cached() {
        details.push("cached".to_owned());
    }

    let mut text = format!("{input} -> {} ({})", path.display(), details.join(", "));
    let mut symbols = output.symbols();
    for (expression, symbol) in symbols.by_ref().take(MOST_SYMBOLS_SHOWN) {
        text.push_str(&format!("\n  {expression} is {symbol}"));
    }
    if let rest @ 1.. = symbols.count() {
        text.push_str(&format!(
            "\n  and {rest} more, which `--message-format json` lists"
        ));
    }
    for (expression, value) in constants_of(output) {
        text.push_str(&format!("\n  {expression} = {value}"));
    }
    if let Some(reason) = output.not_cached() {
        text.push_str(&format!(
            "\n  this will be compiled again next time: {reason}"
        ));
    }
    text
}
