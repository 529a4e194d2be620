//! Finding the instantiations that a file's launchers make, as they would under nvcc.
//!
//! The slicer makes a [text](rtc_slicer::search) whose errors name them. Nothing of that compile is used but
//! those names, which are then instantiated as a request's own would be. So a miss can only leave a kernel out.

mod expression;
mod marks;

use std::cell::LazyCell;
use std::collections::HashSet;

use rtc_slicer::search::{Decides, LOCAL_PREFIX, OTHER_STAND_INS, Search};
use rtc_slicer::{Launch, Reference};

use self::marks::Mark;
use super::attempts::{allow_cpp20_forms, unread_expressions};
use crate::backends::cuda::call::{Source, log_of};
use crate::backends::cuda::causes::failures;
use crate::backends::cuda::layout::plain_program_name;
use crate::backends::cuda::options;
use crate::backends::cuda::preprocessed::{Preprocessed, place_of};
use crate::backends::cuda::runner::Runner;
use crate::model::finding::{Finding, LaunchMiss, Place};
use crate::model::output::without_spaces;
use crate::{Error, Result};

/// These are options of NVRTC's front end, which NVIDIA does not document. Only the innermost instantiation of
/// an error is read, and the least context that can be asked for keeps that.
const SEARCH_OPTIONS: [&str; 3] = [
    "-w",
    "-Xcudafe=--error_limit=100000000",
    "-Xcudafe=--context_limit=2",
];

#[derive(Default)]
pub(super) struct Launches {
    found: Vec<Found>,
    /// One for each launch that gave nothing.
    pub(super) misses: Vec<Finding>,
    /// What was decided by measuring a stand-in.
    measured: Vec<Decides>,
}

struct Found {
    expression: String,
    /// What a cast would have to say to tell it from other templates of its name.
    pointer_type: Option<String>,
    /// The launch that made it or, if its address was taken, the template.
    origin: Launch,
}

impl Launches {
    pub(super) fn search(
        runner: &mut Runner<'_>,
        text: &Preprocessed,
        reference: Reference,
        options: &[String],
    ) -> Result<Self> {
        let mut options = options.to_vec();
        options.extend(SEARCH_OPTIONS.map(String::from));
        if options::can_be_brief(&options, runner.release) {
            options.push(options::BRIEF.to_owned());
        }
        let search = text.search(runner, reference)?;
        allow_cpp20_forms(&search.text, runner.release, &mut options);
        let program = Source {
            name: &plain_program_name(&runner.task.unit),
            text: &search.text,
            headers: &[],
            expressions: &[],
        };
        let log = log_of(&program.compile(&runner.nvrtc, &options));
        let mut launches = Self::from_log(&search, &log);
        if search.measures_types && marks::has_stand_in(&log) {
            options.push(OTHER_STAND_INS.to_owned());
            let other_log = log_of(&program.compile(&runner.nvrtc, &options));
            let other = Self::from_log(&search, &other_log);
            let decides_anything = other.measured.contains(&Decides::Anything)
                || (other.measured.contains(&Decides::OnlyAsConstant)
                    && marks::lacks_another_constant(&log, &other_log));
            launches.keep_certain(&search, other, decides_anything);
        }
        Ok(launches)
    }

    /// Gives up each instantiation that only one of the two searches found, or that a stand-in may have decided.
    fn keep_certain(&mut self, search: &Search, other: Self, decides_anything: bool) {
        let key = |launch: &Launch| (launch.at.file.clone(), launch.at.line, launch.name.clone());
        let mut doubtful = Vec::new();
        for decides in &other.measured {
            if let Decides::Launch(position) = *decides {
                doubtful.extend(
                    search
                        .launches
                        .get(position)
                        .map(|each| each.launch.clone()),
                );
            }
        }
        if decides_anything {
            // A launch that neither search compiled may be in the branch that nvcc takes.
            let kernels = HashSet::<_>::from_iter(search.kernels.iter().map(|each| &each.name));
            let launches = search.launches.iter().map(|each| &each.launch);
            doubtful.extend(
                launches
                    .filter(|each| kernels.contains(&each.name))
                    .cloned(),
            );
        }
        let measuring = HashSet::<_>::from_iter(doubtful.iter().map(key));
        let ours = HashSet::<_>::from_iter(self.expressions());
        let theirs = HashSet::<_>::from_iter(other.expressions());
        let is_doubtful = |found: &mut Found| {
            decides_anything
                || !theirs.contains(&found.expression)
                || measuring.contains(&key(&found.origin))
        };
        doubtful.extend(
            self.found
                .extract_if(.., is_doubtful)
                .map(|found| found.origin),
        );
        for found in other.found {
            if !ours.contains(&found.expression) {
                doubtful.push(found.origin);
            }
        }
        let mut seen = HashSet::new();
        for launch in doubtful {
            if seen.insert(key(&launch)) {
                self.misses.push(miss(launch, LaunchMiss::HostLayout));
            }
        }
    }

    pub(super) fn expressions(&self) -> Vec<String> {
        let mut expressions = Vec::from_iter(self.found.iter().map(|each| each.expression.clone()));
        expressions.sort();
        expressions.dedup();
        expressions
    }

    /// Adds a cast to each expression that NVRTC could not read, or else gives it up, as one with a private
    /// class must be. Says whether there were any.
    pub(super) fn mend_unread(&mut self, error: &Error) -> bool {
        let texts = unread_expressions(&failures(&error.log));
        let is_unread = |found: &mut Found| texts.contains(&without_spaces(&found.expression));
        let unread = Vec::from_iter(self.found.extract_if(.., is_unread));
        let has_any = !unread.is_empty();
        for mut found in unread {
            match found.pointer_type.take() {
                Some(pointer_type) => {
                    found.expression = format!("({pointer_type}){}", found.expression);
                    self.found.push(found);
                }
                None => self
                    .misses
                    .push(miss(found.origin, LaunchMiss::NoName(found.expression))),
            }
        }
        has_any
    }

    fn from_log(search: &Search, log: &str) -> Self {
        let mut launches = Self::default();
        let mut unresolved = vec![0; search.launches.len()];
        let mut last_reached = None;
        let mut implicit = Vec::new();
        for mark in marks::read(log) {
            match mark {
                Mark::Reached(position) if position < unresolved.len() => {
                    unresolved[position] += 1;
                    last_reached = Some(&search.launches[position].launch);
                }
                Mark::Resolved(position) if position < unresolved.len() => {
                    unresolved[position] -= 1
                }
                Mark::Kernel(position, instance) if position < search.kernels.len() => {
                    let kernel = &search.kernels[position];
                    let origin = match last_reached {
                        Some(launch) if launch.name == kernel.name => launch.clone(),
                        _ => Launch {
                            name: kernel.name.clone(),
                            at: kernel.at.clone(),
                        },
                    };
                    match expression::of(kernel, &instance) {
                        Some(expression) if expression.contains(LOCAL_PREFIX) => {
                            let cause = LaunchMiss::LocalType(expression.replace(LOCAL_PREFIX, ""));
                            launches.misses.push(miss(origin, cause));
                        }
                        Some(expression)
                            if expression::has_hidden_name(&instance, &search.hidden_names) =>
                        {
                            launches
                                .misses
                                .push(miss(origin, LaunchMiss::NoName(expression)));
                        }
                        Some(expression) => launches.found.push(Found {
                            expression,
                            pointer_type: instance.pointer_type.map(expression::as_source),
                            origin,
                        }),
                        None => launches.misses.push(miss(origin, LaunchMiss::Lambda)),
                    }
                }
                Mark::Measured(decides) => launches.measured.push(decides),
                Mark::StandIn(signature) => implicit.extend(implicit_launches(search, signature)),
                _ => {}
            }
        }
        let mut seen = HashSet::new();
        for launch in implicit {
            if seen.insert((&launch.at.file, launch.at.line)) {
                launches
                    .misses
                    .push(miss(launch.clone(), LaunchMiss::Unresolved(None)));
            }
        }
        launches
            .misses
            .extend(unresolved_misses(search, &unresolved, log));
        launches
    }
}

/// The launches that the real code of the stand-in with this `signature` may make, through the classes that it holds.
fn implicit_launches<'s>(search: &'s Search, signature: &str) -> Vec<&'s Launch> {
    let name = signature.split('<').next().unwrap_or_default();
    let launches = if name.ends_with("_ptr") {
        &search.implicit.by_pointer
    } else {
        &search.implicit.by_container
    };
    let classes = expression::classes_among_arguments(signature);
    Vec::from_iter(classes.iter().filter_map(|class| launches.get(class)))
}

/// `unresolved` says for each launch how often it was compiled with no mark that it was resolved.
fn unresolved_misses(search: &Search, unresolved: &[i32], log: &str) -> Vec<Finding> {
    let has_ended_early = !marks::is_whole(log);
    let errors = LazyCell::new(|| marks::errors(log));
    let mut misses = Vec::new();
    let mut seen = HashSet::new();
    for (watched, &count) in search.launches.iter().zip(unresolved) {
        if count <= 0 && !has_ended_early {
            continue;
        }
        let Place { file, line } = place_of(watched.launch.at.clone());
        let lines = (line..=watched.last_line).filter_map(|line| errors.get(&(file.clone(), line)));
        let mut messages = lines.flatten();
        // A stand-in lacks most of its members, and one of those may have a launcher's name.
        let lacks_member = format!("has no member \"{}\"", watched.launch.name);
        let error = messages.clone().next();
        if messages.any(|message| message.starts_with("class ") && message.ends_with(&lacks_member))
        {
            continue;
        }
        if (watched.has_resolved_mark || error.is_some())
            && seen.insert((file, line, &watched.launch.name))
        {
            let error = error.map(|message| message.replace(LOCAL_PREFIX, ""));
            misses.push(miss(watched.launch.clone(), LaunchMiss::Unresolved(error)));
        }
    }
    misses
}

pub(super) fn miss(launch: Launch, cause: LaunchMiss) -> Finding {
    Finding::LaunchGaveNothing {
        place: place_of(launch.at),
        name: launch.name,
        cause,
        is_error: false,
    }
}
