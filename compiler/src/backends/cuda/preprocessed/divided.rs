//! Preprocessing a source as a precompiled header and the rest.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use super::header::{Contents, HeaderInputs, PrecompiledHeader};
use super::macros::MacroChanges;
use super::whole::{self, Output, START};
use super::{Prelude, Preprocessed, Rest, store, weight};
use crate::Result;
use crate::backends::cuda::call::{Printed, Source, in_users_terms, log_of, only_preprocess};
use crate::backends::cuda::layout::plain_program_name;
use crate::backends::cuda::runner::Runner;
use crate::backends::{HeaderUse, NoHeader};
use crate::includes::probes::note_probes;
use crate::includes::scan::directives::Directives;
use crate::includes::scan::pasting::PROBE_WORDS;
use crate::includes::scan::shape::Shape;
use crate::includes::scan::words::{mentions, remove_mentioned};
use crate::includes::text::names::printable;
use crate::includes::tracker::Tracker;
use crate::util::contains;

#[derive(Clone, Copy, PartialEq)]
pub(in crate::backends::cuda) enum Wanted {
    Always,
    IfHeavy,
}

pub(in crate::backends::cuda) enum Divided {
    Text(Preprocessed),
    Not(NoHeader),
}

/// Whether a source is divided, and the text that this gives, follow from the request and its files alone.
/// What is stored changes only the time.
pub(in crate::backends::cuda) fn divided(
    runner: &mut Runner<'_>,
    shape: &Shape,
    options: &[String],
    prelude: &Prelude,
    wanted: Wanted,
) -> Result<Divided> {
    if wanted == Wanted::IfHeavy && !runner.tracker.names_files() {
        return Ok(Divided::Not(NoHeader::Light));
    }
    if shape.is_indivisible {
        return Ok(Divided::Not(NoHeader::Indivisible));
    }
    let mut inputs = HeaderInputs {
        task: runner.task,
        shape,
        options,
        prelude,
        deferred: BTreeSet::new(),
    };
    inputs.deferred = inputs.deferrable(&runner.tracker);
    let header = match find_header(runner, &mut inputs) {
        Some(header) => header,
        None if wanted == Wanted::IfHeavy
            && !weight::is_heavy(&mut runner.tracker.dependencies) =>
        {
            return Ok(Divided::Not(NoHeader::Light));
        }
        None => {
            let _lock = store::lock_or_wait(runner, &inputs.key(runner));
            match find_header(runner, &mut inputs) {
                Some(header) => header,
                None => make_header(runner, &mut inputs)?,
            }
        }
    };
    runner.tracker.adopt(&header.manifest, &header.opened)?;
    note_probes(&mut runner.tracker)?;

    let rest = &runner.task.unit.text[shape.prefix_end..];
    match &header.contents {
        Contents::IncludesSource => Ok(Divided::Not(NoHeader::Indivisible)),
        _ if may_need_whole_source(rest, &runner.tracker) => {
            Ok(Divided::Not(NoHeader::Indivisible))
        }
        Contents::Failure => Err(whole::failed(header.log.clone())),
        Contents::Text { text, macros } => {
            let text = with_rest(runner, &inputs, text, macros, &header.log)?;
            Ok(Divided::Text(text))
        }
    }
}

/// Looks for a header that defers the request's macros, and then for one that has their values.
/// If it finds the second, `inputs` defers nothing any more.
fn find_header(
    runner: &mut Runner<'_>,
    inputs: &mut HeaderInputs<'_>,
) -> Option<Arc<PrecompiledHeader>> {
    let mut header = store::find(runner, &inputs.key(runner));
    if header.is_none() && !inputs.deferred.is_empty() {
        let deferred = std::mem::take(&mut inputs.deferred);
        header = store::find(runner, &inputs.key(runner));
        if header.is_none() {
            inputs.deferred = deferred;
        }
    }
    if header.is_some() {
        runner.header_use = HeaderUse::Reused;
    }
    header
}

fn make_header(
    runner: &mut Runner<'_>,
    inputs: &mut HeaderInputs<'_>,
) -> Result<Arc<PrecompiledHeader>> {
    let mut made = inputs.make(runner)?;
    if made.needs_deferred {
        inputs.deferred.clear();
        made = inputs.make(runner)?;
    }
    runner.header_use = HeaderUse::Created;
    let header = Arc::new(made.header);
    // Another source with the same includes would have another name and other lines in its log.
    let is_shared = !header.log.contains(&runner.task.unit.source_name())
        && !matches!(header.contents, Contents::IncludesSource);
    match made.not_cached {
        Some(reason) => runner.tracker.mark_not_cached(reason),
        None if is_shared => store::keep(runner, &inputs.key(runner), &header),
        None => {}
    }
    Ok(header)
}

/// Whether the `rest` of the source may look for a file, or a header may ask for the source's name.
fn may_need_whole_source(rest: &str, tracker: &Tracker<'_>) -> bool {
    if is_about_probe(rest)
        || tracker
            .users_texts()
            .any(|text| mentions(text, "__BASE_FILE__"))
    {
        return true;
    }
    let probing = macros_that_probe(tracker);
    let mut words: Vec<_> = probing.iter().map(String::as_str).collect();
    words.extend(PROBE_WORDS);
    let mut unmentioned = BTreeSet::from_iter(words.iter().copied());
    let count = unmentioned.len();
    remove_mentioned(&mut unmentioned, rest);
    unmentioned.len() < count || tracker.may_paste(&words)
}

fn is_about_probe(text: &str) -> bool {
    contains(text, "has_include") || contains(text, "HAS_INCLUDE")
}

/// The user's macros that may expand to a `__has_include`, directly or through others.
fn macros_that_probe(tracker: &Tracker<'_>) -> BTreeSet<String> {
    let mut probing = BTreeSet::new();
    if !tracker.users_texts().any(is_about_probe) {
        return probing;
    }
    let mut macros_by_word: HashMap<String, Vec<String>> = HashMap::new();
    for text in tracker.users_texts() {
        for definition in Directives::of(text).definitions {
            for word in definition.words {
                macros_by_word
                    .entry(word)
                    .or_default()
                    .push(definition.name.clone());
            }
        }
    }
    let mut pending: Vec<_> = macros_by_word
        .keys()
        .filter(|word| is_about_probe(word))
        .collect();
    while let Some(word) = pending.pop() {
        for name in macros_by_word.get(word).into_iter().flatten() {
            if probing.insert(name.clone()) {
                pending.push(name);
            }
        }
    }
    probing
}

/// Preprocesses what follows the header, which includes nothing.
fn with_rest(
    runner: &Runner<'_>,
    inputs: &HeaderInputs<'_>,
    header_text: &str,
    macros: &MacroChanges,
    header_log: &str,
) -> Result<Preprocessed> {
    let task = runner.task;
    let (prefix, rest) = task.unit.text.split_at(inputs.shape.prefix_end);
    let definitions = macros.definitions.clone() + &inputs.deferred_definitions();
    let first_line = prefix.matches('\n').count() + 1;
    let rest = format!(
        "#line {first_line} \"{}\"\n{rest}",
        printable(&task.unit.source_name())
    );

    let name = plain_program_name(&task.unit);
    let undefinitions = &macros.undefinitions;
    let program = Source {
        name: &name,
        text: &format!(
            "{undefinitions}{definitions}{START}\n{rest}{}",
            whole::ending(task)
        ),
        headers: &[],
        expressions: &[],
    };
    let run = |options: Vec<String>| log_of(&program.compile(&runner.nvrtc, &options));
    let (log, written) =
        only_preprocess(&runner.session.scratch, inputs.options, Printed::Text, run)?;
    let log = in_users_terms(&log, &name, &task.unit);
    let output = Output::read(written, log, task, &runner.tracker)?;
    Ok(Preprocessed {
        text: format!("{header_text}\n{}", output.text),
        expressions: output.expressions,
        constants: output.constants,
        log: header_log.to_owned(),
        undefinitions: undefinitions.clone(),
        rest: Some(Rest {
            start: header_text.len(),
            as_written: definitions + &rest,
            log: output.log,
        }),
    })
}
