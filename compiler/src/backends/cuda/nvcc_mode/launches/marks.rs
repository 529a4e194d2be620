//! Reading the assertions that failed on purpose out of a search's log.
//!
//! The log can have megabytes of other errors, so it is read by its lines and not parsed into diagnostics.

use std::collections::{HashMap, HashSet};

use rtc_slicer::search::{
    Decides, KERNEL_MARK, MEASURED_MARK, REACHED_MARK, RESOLVED_MARK, TYPE_MARK,
};

use crate::backends::cuda::causes::SUMMARY;
use crate::formats::log::diagnostics;

/// Part of the text of the assertion that each stand-in fails.
const STAND_IN: &str = "of the host type";

#[derive(Debug, PartialEq)]
pub(super) enum Mark<'a> {
    /// The launch at this position was compiled.
    Reached(usize),
    Resolved(usize),
    /// The kernel template at this position was instantiated.
    Kernel(usize, Instance<'a>),
    /// A type that holds a stand-in was measured.
    Measured(Decides),
    /// The stand-in with this signature was completed.
    StandIn(&'a str),
}

#[derive(Debug, PartialEq)]
pub(super) struct Instance<'a> {
    /// Such as `void k<T,N>(T *) [with T=float, N=3]`.
    pub(super) signature: &'a str,
    /// The signatures of the functions among its arguments.
    pub(super) functions: Vec<&'a str>,
    /// The type of its address, if its template is overloaded.
    pub(super) pointer_type: Option<&'a str>,
}

pub(super) fn read(log: &str) -> Vec<Mark<'_>> {
    let mut marks = Vec::new();
    let mut assertion = None;
    let mut functions = Vec::new();
    let mut pointer_type = None;
    for line in log.lines() {
        if let Some(text) = quoted_after(line, "static assertion failed with ") {
            assertion = Some(text);
        } else if let Some(function) = quoted_after(line, "cannot call non-constexpr function ") {
            functions.push(function);
        } else if assertion == Some(TYPE_MARK)
            && let Some(class) = quoted_after(line, "instantiation of class ")
        {
            assertion = None;
            pointer_type = class
                .split_once("_Type=")
                .and_then(|(_, rest)| rest.strip_suffix(']'));
        } else if let Some(class) = quoted_after(line, "instantiation of class ")
            && let Some(assertion) = assertion.take()
        {
            marks.extend(mark(assertion, class));
        } else if let Some(signature) = quoted_after(line, "instantiation of ")
            && let Some(assertion) = assertion.take()
        {
            let instance = Instance {
                signature,
                functions: std::mem::take(&mut functions),
                pointer_type: pointer_type.take(),
            };
            match assertion.strip_prefix(KERNEL_MARK).map(str::parse) {
                Some(Ok(position)) => marks.push(Mark::Kernel(position, instance)),
                _ => marks.extend(mark(assertion, signature)),
            }
        }
    }
    marks
}

/// Whether a stand-in for one of the host's types was completed, and so may have been measured.
pub(super) fn has_stand_in(log: &str) -> bool {
    log.contains(STAND_IN)
}

/// Whether the `second` log asks for a constant in vain where the `first` does not.
pub(super) fn lacks_another_constant(first: &str, second: &str) -> bool {
    let is_about_constant = |line: &&str| {
        let error = line.split_once("error: ");
        error.is_some_and(|(_, message)| message.contains("constant"))
    };
    let known = HashSet::<_>::from_iter(first.lines().filter(is_about_constant));
    let mut lines = second.lines().filter(is_about_constant);
    lines.any(|line| !known.contains(line))
}

/// The errors at each file and line, but for the assertions that fail on purpose.
pub(super) fn errors(log: &str) -> HashMap<(String, u32), Vec<String>> {
    let mut errors: HashMap<_, Vec<_>> = HashMap::new();
    for text in log.lines() {
        if text.starts_with(' ') || text.contains("static assertion failed") {
            continue;
        }
        for error in diagnostics(text, &[]) {
            if let (Some(file), Some(line)) = (error.file, error.line) {
                errors.entry((file, line)).or_default().push(error.message);
            }
        }
    }
    errors
}

/// Whether the front end read to the end, which it does not after a catastrophic error.
pub(super) fn is_whole(log: &str) -> bool {
    let mut lines = log.lines().rev();
    let summary = lines.find(|line| line.contains(SUMMARY));
    summary.is_some_and(|line| !line.contains("catastrophic"))
}

/// `signature` is that of the function or the class whose assertion failed.
fn mark<'a>(assertion: &str, signature: &'a str) -> Option<Mark<'a>> {
    if assertion.contains(STAND_IN) {
        return Some(Mark::StandIn(signature));
    }
    let (_, arguments) = signature.split_once('=')?;
    let first = arguments.split(',').next()?;
    match assertion {
        REACHED_MARK => first.parse().ok().map(Mark::Reached),
        RESOLVED_MARK => first.parse().ok().map(Mark::Resolved),
        MEASURED_MARK => Decides::from_argument(first).map(Mark::Measured),
        _ => None,
    }
}

/// The text in the quotes after `lead`. A file's name may follow them, in quotes of its own.
fn quoted_after<'a>(line: &'a str, lead: &str) -> Option<&'a str> {
    let (_, rest) = line.split_once(lead)?;
    let rest = rest.strip_prefix('"')?;
    match rest.find("]\"") {
        Some(bracket) => Some(&rest[..=bracket]),
        None => rest.split('"').next(),
    }
}
