//! Finding the instantiations that a file's launchers make, as they would under nvcc.
//!
//! The slicer makes a [text](rtc_slicer::search) whose errors name them. Nothing of that compile is used but
//! those names, which are then instantiated as a request's own would be. So a miss can only leave a kernel out.

mod expression;
mod marks;

use std::cell::LazyCell;
use std::collections::HashSet;

use rtc_slicer::search::{LOCAL_PREFIX, OTHER_STAND_INS, Search};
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
            let log = log_of(&program.compile(&runner.nvrtc, &options));
            launches.keep_common(Self::from_log(&search, &log));
        }
        Ok(launches)
    }

    /// Gives up each instantiation that only one of the two searches found.
    fn keep_common(&mut self, other: Self) {
        let ours = HashSet::<_>::from_iter(self.expressions());
        let theirs = HashSet::<_>::from_iter(other.expressions());
        let mut differing = Vec::from_iter(
            self.found
                .extract_if(.., |each| !theirs.contains(&each.expression)),
        );
        differing.extend(
            other
                .found
                .into_iter()
                .filter(|each| !ours.contains(&each.expression)),
        );
        let mut places = HashSet::new();
        for Found { origin, .. } in differing {
            if places.insert((origin.at.file.clone(), origin.at.line)) {
                self.misses.push(miss(origin, LaunchMiss::HostLayout));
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
                _ => {}
            }
        }
        launches
            .misses
            .extend(unresolved_misses(search, &unresolved, log));
        launches
    }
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
        let mut lines = line..=watched.last_line;
        let error = lines.find_map(|line| errors.get(&(file.clone(), line)));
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
