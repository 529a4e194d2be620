//! Preprocessing the request's files with NVRTC, and finding the program in its output.

use std::collections::BTreeSet;
use std::thread;

use super::{Prelude, Preprocessed, macros, refusal, repair};
use crate::backends::cuda::CudaTask;
use crate::backends::cuda::call::{Call, Printed, Response};
use crate::backends::cuda::causes::{LAST_ERROR, has_only_incidental, without_incidental};
use crate::backends::cuda::output_file::Written;
use crate::backends::cuda::runner::Runner;
use crate::formats::listing::Listing;
use crate::includes::toolkit_headers::ToolkitHeader;
use crate::includes::tracker::Tracker;
use crate::{Error, ErrorKind, Result};

/// The output also has NVRTC's built-in header. These words show where each part of the rest begins.
pub(super) const START: &str = "__rtc_start_of_program";
const EXPRESSION: &str = "__rtc_start_of_expression";
const END: &str = "__rtc_end_of_program";

/// What the preprocessor made of a text between [`START`] and its [`ending`].
pub(super) struct Output {
    pub(super) text: String,
    pub(super) expressions: Vec<String>,
    pub(super) constants: Vec<String>,
    pub(super) log: String,
}

impl Preprocessed {
    pub(in crate::backends::cuda) fn whole(
        runner: &mut Runner<'_>,
        options: &[String],
        prelude: &Prelude,
    ) -> Result<Self> {
        let prelude = prelude.with_macros(runner.task);
        let output = run(runner, options, &prelude, |_| Ok(()))?.0;
        Ok(Self {
            text: output.text,
            expressions: output.expressions,
            constants: output.constants,
            log: output.log,
            undefinitions: macros::undefinitions_of_options(runner.task),
            rest: None,
        })
    }
}

/// Preprocesses the task's source after `prelude`. If that succeeds, `then` gets the same call, while its
/// files are still in place.
pub(super) fn run<T>(
    runner: &mut Runner<'_>,
    options: &[String],
    prelude: &str,
    then: impl Fn(&Call<'_>) -> Result<T>,
) -> Result<(Output, T)> {
    let task = runner.task;
    let ending = ending(task);
    let prelude = format!("{START}\n#line 1\n{prelude}");
    let (response, (written, extra)) =
        runner.with_right_layout(options, &prelude, |runner, call| {
            let (mut response, written) = runner.preprocess(call, &ending, Printed::Text)?;
            response.is_success = is_whole(&response.log, &written);
            let mut extra = None;
            if response.is_success {
                extra = Some(while_scanning_toolkit(&response, task, || then(call))?);
            }
            Ok((response, (written, extra)))
        })?;
    let output = Output::read(written, response.log, task, &runner.tracker)?;
    match extra {
        Some(extra) => Ok((output, extra)),
        None => Err(failed(output.log)),
    }
}

/// Runs `work`, while another thread reads the toolkit's headers that the tracker is about to ask for.
fn while_scanning_toolkit<T>(response: &Response, task: &CudaTask, work: impl FnOnce() -> T) -> T {
    let listing = Listing::parse(response.listing.as_deref().unwrap_or_default());
    let scan = || {
        let paths: BTreeSet<_> = listing.entries.iter().map(|entry| &entry.path).collect();
        for path in paths {
            if task.unit.roots.is_in_toolkit(path) {
                ToolkitHeader::at(path.as_ref());
            }
        }
    };
    thread::scope(|scope| {
        // Without the thread, the tracker reads them itself.
        let _ = thread::Builder::new()
            .name("rtc-headers".into())
            .spawn_scoped(scope, scan);
        work()
    })
}

/// What goes after the source, so that the request's expressions are preprocessed too.
pub(super) fn ending(task: &CudaTask) -> String {
    // The empty line ends a last line that has a backslash at its end.
    let mut ending = "\n\n".to_owned();
    for expression in task.all_expressions() {
        ending += &format!("{EXPRESSION} {expression}\n");
    }
    // An `#error` would end the run before NVRTC's listing is whole.
    format!("{ending}{END}\n#line 1 \"{LAST_ERROR}\"\n#wrong\n")
}

/// NVRTC reports a failure even when all went well, so only its log and its output tell.
fn is_whole(log: &str, written: &Written) -> bool {
    has_only_incidental(log) && matches!(written, Written::Text(text) if text.rfind(END).is_some())
}

pub(super) fn text_of(written: Written) -> Result<String> {
    match written {
        Written::Text(text) => Ok(text),
        Written::TooMuch => Err(refusal::too_large()),
    }
}

impl Output {
    pub(super) fn read(
        written: Written,
        log: String,
        task: &CudaTask,
        tracker: &Tracker<'_>,
    ) -> Result<Self> {
        let is_whole = is_whole(&log, &written);
        let output = text_of(written)?;
        let log = without_incidental(&log);
        let (true, Some((text, mut expressions))) = (is_whole, split(&output)) else {
            return Err(failed(log));
        };
        if expressions.len() != task.expressions.len() + task.constants.len() {
            return Err(Error::input(format!(
                "names that start with `__rtc_`, such as {EXPRESSION}, are reserved"
            )));
        }
        Ok(Self {
            text: repair::repaired(text, tracker),
            constants: expressions.split_off(task.expressions.len()),
            expressions,
            log,
        })
    }
}

pub(super) fn failed(log: String) -> Error {
    Error::new(ErrorKind::Compile, "NVRTC could not preprocess it").with_log(log)
}

/// The program's text, and the expressions.
fn split(output: &str) -> Option<(&str, Vec<String>)> {
    let (_, rest) = output.split_once(START)?;
    let (rest, _) = rest.rsplit_once(END)?;
    let mut parts = rest.split(EXPRESSION);
    let text = parts.next()?;
    let first_line = |part: &str| part.trim().lines().next().unwrap_or_default().to_owned();
    Some((text, parts.map(first_line).collect()))
}
