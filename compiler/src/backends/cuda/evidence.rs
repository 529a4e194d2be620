//! Telling that a source is meant for nvcc: before a compile, from its failure, and from its conditions.

use std::collections::{HashMap, HashSet};

use super::causes::{Cause, Failure};
use super::preprocessed;
use super::runner::Runner;
use crate::Result;
use crate::includes::header_set::HeaderSet;
use crate::includes::roots::{Location, RootKind};
use crate::includes::scan::directives::Directives;
use crate::includes::scan::gnu_forms;
use crate::includes::scan::shape::Shape;
use crate::includes::scan::words::mentions;
use crate::includes::tracker::Tracker;
use crate::includes::{header_set, host_headers, vocabulary};
use crate::model::finding::Place;
use crate::util::contains;
use rtc_slicer::lexer::HeaderName;

pub(super) const NVRTC_MACRO: &str = "__CUDACC_RTC__";

/// How the names start that nvcc and the toolkit's own `cuda.h` declare.
const NVCCS_NAME_STARTS: [&str; 3] = ["cuda", "CU", "cuuint"];

/// Why NVRTC refuses a file that nvcc may take.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Obstacle {
    /// A header, a name or a keyword that NVRTC lacks. It may also be a mistake.
    Dialect,
    HostCode,
}

/// A condition that takes another branch under nvcc.
pub(super) struct Condition {
    pub(super) place: Place,
    /// The macro or the header that it tests.
    pub(super) subject: String,
}

/// What NVRTC is certain to refuse the source for, by its own lines outside any conditional.
pub(super) fn certain_obstacle(runner: &mut Runner<'_>, shape: &Shape) -> Result<Option<Obstacle>> {
    let task = runner.task;
    if shape.has_unconditional_launch && !task.target.relocatable {
        return Ok(Some(Obstacle::HostCode));
    }
    let source = task.unit.source_location();
    let mut worst = None;
    for header in &shape.unconditional_includes {
        if is_only_supplied(&mut runner.tracker, header, &source)? {
            worst = worst.max(obstacle_of_missing(&header.name));
        }
    }
    Ok(worst)
}

/// Whether NVRTC's mode lacks a header that nvcc's mode has. The manifest gets the places that say so.
fn is_only_supplied(
    tracker: &mut Tracker<'_>,
    header: &HeaderName,
    includer: &Location,
) -> Result<bool> {
    if !header_set::is_standard(&header.name) {
        return Ok(false);
    }
    let beside = header.is_quoted.then_some(includer);
    for place in tracker.dependencies.finder.places(&header.name, beside) {
        tracker.note_searched(&place)?;
        if !tracker.dependencies.finder.has_file(&place) {
            continue;
        }
        let root = &tracker.dependencies.unit.roots[place.root];
        if root.is_host_compilers && header.name != "cuda.h" {
            continue;
        }
        let is_toolkits = root.kind == RootKind::Toolkit;
        if header.name != "cuda.h" || !is_toolkits {
            return Ok(false);
        }
        // The toolkit's `cuda.h` begins by including this.
        let needed = HeaderName {
            name: "stdlib.h".to_owned(),
            is_quoted: false,
        };
        return is_only_supplied(tracker, &needed, &place);
    }
    Ok(true)
}

/// What it shows if NVRTC's mode has read one of the host's own standard headers, which are not written for NVRTC.
pub(super) fn obstacle_in_host_headers(tracker: &Tracker<'_>) -> Option<Obstacle> {
    let roots = &tracker.dependencies.unit.roots;
    let mut worst = None;
    for header in tracker.opened_headers() {
        if roots[header.root].is_host_compilers && header.path != "cuda.h" {
            worst = worst.max(obstacle_of_missing(&header.path));
        }
    }
    worst
}

fn obstacle_of_missing(header: &str) -> Option<Obstacle> {
    if host_headers::is_only_for_host_code(header) {
        Some(Obstacle::HostCode)
    } else if header_set::is_standard(header) {
        Some(Obstacle::Dialect)
    } else {
        None
    }
}

/// What one error shows. Setting host code aside also hides the mistakes in it, so a mistake must not
/// pass for host code.
pub(super) fn obstacle_of(failure: &Failure, runner: &Runner<'_>) -> Option<Obstacle> {
    // With `default_device`, a launcher and `main` pass for device functions, and fail as such.
    let default_device = runner.task.has_default_device();
    let is_mentioned = |word| {
        let mut texts = runner.tracker.users_texts();
        texts.any(|text| mentions(text, word))
    };
    let is_nvccs = match &failure.cause {
        Cause::MissingHeader(header) => return obstacle_of_missing(header),
        Cause::HostCode => return Some(Obstacle::HostCode),
        Cause::Launcher if default_device => return Some(Obstacle::HostCode),
        Cause::UnknownName(name) if default_device && name.starts_with("cuda") => {
            return Some(Obstacle::HostCode);
        }
        // nvcc's mode takes a host's constant for a device variable, unless that is set aside.
        Cause::DynamicInitialiser
            if runner.tracker.dependencies.finder.supplied == HeaderSet::Supplied =>
        {
            return Some(Obstacle::HostCode);
        }
        // Older releases of libcu++ have these as constants only under nvcc.
        Cause::DynamicInitialiser | Cause::NotConstant => {
            is_mentioned("infinity") || is_mentioned("quiet_NaN")
        }
        Cause::Dialect
        | Cause::UnknownNameInStd
        | Cause::Narrowing
        | Cause::Float128
        | Cause::CapturedBinding => true,
        Cause::IncompleteType => is_mentioned("template"),
        Cause::UnreadExpression(_) => is_mentioned("__managed__"),
        Cause::UnknownName(name) => {
            vocabulary::has_word(name)
                || NVCCS_NAME_STARTS
                    .iter()
                    .any(|start| name.starts_with(start))
        }
        Cause::NoSingleOverload(name) => vocabulary::has_word(name),
        Cause::MissingTemplate => is_mentioned("std"),
        Cause::Launcher
        | Cause::Syntax
        | Cause::UndefinedFunction(_)
        | Cause::Incidental
        | Cause::Other => false,
    };
    is_nvccs.then_some(Obstacle::Dialect)
}

/// What the files of a failed compile show, since some causes give errors of any wording.
pub(super) fn obstacle_in_files(failures: &[Failure], tracker: &Tracker<'_>) -> Option<Obstacle> {
    let starts_in_thrust = failures.first().is_some_and(|first| first.is_about_thrust);
    let mut toolkits = tracker.toolkit_header_names();
    // A header such as `<optional>` has only what a device can use, and the host's declarations may need more.
    let mut opened = tracker.opened_headers();
    let has_host_types = opened.any(|file| file.path == "__rtc_host_library.h");
    if starts_in_thrust || has_host_types || toolkits.any(host_headers::is_only_for_host_code) {
        return Some(Obstacle::HostCode);
    }
    let has_syntax_error = failures.iter().any(|each| each.cause == Cause::Syntax);
    for text in tracker.users_texts() {
        if host_headers::gnu_words().any(|word| mentions(text, word))
            || gnu_forms::has_macro_after_string(text)
            || (has_syntax_error && gnu_forms::may_have_expression(text))
        {
            return Some(Obstacle::Dialect);
        }
    }
    None
}

/// Whether the author of the user's files has chosen their branches for NVRTC.
pub(super) fn knows_nvrtc(tracker: &Tracker<'_>) -> bool {
    tracker
        .users_texts()
        .any(|text| mentions(text, NVRTC_MACRO))
}

/// The first condition in the user's files on a standard header or a macro that only nvcc's mode has.
pub(super) fn condition_for_nvcc(runner: &mut Runner<'_>) -> Result<Option<Condition>> {
    if knows_nvrtc(&runner.tracker) {
        return Ok(None);
    }
    if let Some(condition) = condition_on_header(&mut runner.tracker)? {
        return Ok(Some(condition));
    }
    let mut conditions = conditions_on_macros(&runner.tracker);
    if conditions.is_empty() {
        return Ok(None);
    }
    // libcu++ defines some of the standard macros under NVRTC too.
    for text in runner.tracker.toolkit_texts() {
        if conditions.iter().any(|each| contains(&text, &each.subject)) {
            let directives = Directives::of(&text);
            conditions.retain(|each| !directives.defines(&each.subject));
        }
    }
    let built_in = preprocessed::built_in_macros(runner, &runner.task.options)?;
    Ok(conditions
        .into_iter()
        .find(|each| !built_in.has(&each.subject)))
}

fn condition_on_header(tracker: &mut Tracker<'_>) -> Result<Option<Condition>> {
    let mut probes = Vec::new();
    for file in tracker.users_files() {
        for probe in &file.scan.probes {
            if header_set::is_standard(&probe.header.name) {
                let place = file.place_at(probe.span.start);
                probes.push((probe.header.clone(), file.location.clone(), place));
            }
        }
    }
    for (header, includer, place) in probes {
        if is_only_supplied(tracker, &header, &includer)? {
            let subject = format!("<{}>", header.name);
            return Ok(Some(Condition { place, subject }));
        }
    }
    Ok(None)
}

/// The conditions on macros of nvcc's mode, directly or through the user's own macros. A macro that the
/// user defines anywhere does not count, since that is how code for NVRTC makes up for the lack.
fn conditions_on_macros(tracker: &Tracker<'_>) -> Vec<Condition> {
    let unit = tracker.dependencies.unit;
    let mut files = Vec::new();
    for file in tracker.users_files() {
        files.push((Directives::of(file.text), file));
    }
    let from_request = Directives::of(&unit.macro_directives());
    let mut own_macros: HashMap<&str, Vec<&String>> = HashMap::new();
    for each in &unit.macros {
        own_macros.entry(each.name()).or_default();
    }
    for directives in files.iter().map(|(each, _)| each).chain([&from_request]) {
        for definition in &directives.definitions {
            own_macros
                .entry(&definition.name)
                .or_default()
                .extend(&definition.words);
        }
    }

    let mut conditions = Vec::new();
    let mut seen = HashSet::new();
    for (directives, file) in &files {
        for (tested, offset) in &directives.tested {
            let mut pending = vec![tested];
            while let Some(word) = pending.pop() {
                if !seen.insert(word) {
                    continue;
                }
                if let Some(words) = own_macros.get(word.as_str()) {
                    pending.extend(words);
                } else if vocabulary::has_macro(word) {
                    conditions.push(Condition {
                        place: file.place_at(*offset),
                        subject: word.clone(),
                    });
                }
            }
        }
    }
    conditions
}
