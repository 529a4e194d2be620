//! Telling the user what came of each job, in words or as JSON.

use std::io::Write;
use std::path::Path;

use indicatif::{ProgressBar, ProgressFinish};
use rtc_compiler::{Diagnostic, Error, ErrorKind, Output, Severity};
use serde_json::{Map, Value, json};

use crate::args::{JobArgs, MessageFormat};

/// `anstream` takes the colour out unless it writes to a terminal.
pub(crate) const ERROR: &str = "\x1b[1;91merror\x1b[0m:";

pub(crate) struct Reporter {
    json: bool,
    quiet: bool,
    /// An image goes to standard output, so JSON cannot.
    stdout_is_taken: bool,
    /// It hides itself unless standard error is a terminal.
    progress: ProgressBar,
}

impl Reporter {
    pub(crate) fn new(args: &JobArgs, jobs: usize, stdout_is_taken: bool) -> Self {
        let json = args.message_format == MessageFormat::Json;
        let progress = if jobs > 1 && !json && !args.quiet {
            ProgressBar::new(jobs as u64)
        } else {
            ProgressBar::hidden()
        };
        progress.tick();
        Self {
            json,
            quiet: args.quiet,
            stdout_is_taken,
            progress: progress.with_finish(ProgressFinish::AndClear),
        }
    }

    pub(crate) fn advance(&self) {
        self.progress.inc(1);
    }

    pub(crate) fn diagnostics(&self, input: Option<&str>, diagnostics: &[Diagnostic]) {
        for diagnostic in diagnostics {
            let record = json!({
                "type": "diagnostic",
                "input": input,
                "severity": diagnostic.severity.to_string(),
                "file": diagnostic.file,
                "line": diagnostic.line,
                "column": diagnostic.column,
                "code": diagnostic.code,
                "message": diagnostic.message,
                "notes": diagnostic.notes,
                "hint": diagnostic.hint,
                "rendered": diagnostic.to_string(),
            });
            let is_note = diagnostic.severity == Severity::Note;
            self.say(
                &record,
                (!(is_note && self.quiet))
                    .then(|| diagnostic.to_ansi_string() + if is_note { "" } else { "\n" }),
            );
        }
    }

    pub(crate) fn written(&self, input: &str, path: &Path, output: &Output) {
        let archs: Vec<_> = output.archs().iter().map(ToString::to_string).collect();
        let size = output.file_contents().len();
        let record = json!({
            "type": "output",
            "input": input,
            "path": path.to_string_lossy(),
            "emit": output.emit().extension(),
            "archs": archs,
            "size": size,
            "cached": output.is_cached(),
            "kernels": output.kernels(),
            "symbols": output.symbols().map(|(expression, symbol)| (expression.to_owned(), symbol.into())).collect::<Map<_, _>>(),
        });
        let details = archs
            .into_iter()
            .chain([format!("{size} bytes")])
            .chain(output.is_cached().then(|| "cached".into()));
        let mut text = format!(
            "{input} -> {} ({})",
            path.display(),
            details.collect::<Vec<_>>().join(", ")
        );
        text.extend(
            output
                .symbols()
                .map(|(expression, symbol)| format!("\n  {expression} is {symbol}")),
        );
        self.say(&record, (!self.quiet).then_some(text));
    }

    pub(crate) fn failed(&self, input: Option<&str>, error: &Error) {
        let kind = match error.kind() {
            ErrorKind::Cancelled => return,
            kind => format!("{kind:?}").to_lowercase(),
        };
        self.diagnostics(input, error.diagnostics());
        self.error(input, &kind, error.message(), error.log());
    }

    pub(crate) fn unwritten(&self, input: &str, message: &str) {
        self.error(Some(input), "io", message, "");
    }

    fn error(&self, input: Option<&str>, kind: &str, message: &str, log: &str) {
        let record = json!({ "type": "error", "input": input, "kind": kind, "message": message, "log": log });
        self.say(&record, Some(format!("{ERROR} {message}")));
    }

    /// A closed stream is no reason to leave the outputs unwritten.
    fn say(&self, record: &Value, text: Option<String>) {
        let _ = match text {
            _ if self.json && self.stdout_is_taken => writeln!(std::io::stderr(), "{record}"),
            _ if self.json => writeln!(std::io::stdout(), "{record}"),
            Some(text) => self
                .progress
                .suspend(|| writeln!(anstream::stderr(), "{text}")),
            None => Ok(()),
        };
    }
}
