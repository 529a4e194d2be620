//! A precompiled header: the source up to its last include, preprocessed, with the macros that stand at its end.
//!
//! A sweep's requests differ in macros that the headers never use. Those are deferred: the header is made with
//! a value for them that no code can use unnoticed, and they get their own values after it.

use std::collections::BTreeSet;

use rtc_store::{Kind, Value};
use serde::{Deserialize, Serialize};

use super::macros::{MacroChanges, MacroList, built_in_macros};
use super::{Prelude, repair, whole};
use crate::backends::cuda::CudaTask;
use crate::backends::cuda::call::{Call, Printed};
use crate::backends::cuda::causes::{Cause, failures};
use crate::backends::cuda::options::follows_builtins;
use crate::backends::cuda::runner::Runner;
use crate::includes::header_set;
use crate::includes::macros::Macro;
use crate::includes::manifest::Manifest;
use crate::includes::roots::Location;
use crate::includes::scan::directives::Directives;
use crate::includes::scan::shape::{self, Shape};
use crate::includes::scan::words::remove_mentioned;
use crate::includes::tracker::Tracker;
use crate::model::not_cached::NotCached;
use crate::util::contains;
use crate::util::hash::{Digest, digest_of};
use crate::{ErrorKind, Result};

/// The word shows in the output wherever the macro is expanded, and `@` is an error in any condition.
pub(super) const DEFERRED_WORD: &str = "__rtc_deferred";

/// Searching a text for up to this many names is faster than reading its directives.
const FEW_NAMES: usize = 8;

/// The cache stores this, so changing it needs a new `RESULT_VERSION`.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct PrecompiledHeader {
    pub(super) manifest: Manifest,
    pub(super) opened: Vec<Location>,
    pub(super) log: String,
    pub(super) contents: Contents,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Contents {
    Text {
        text: String,
        macros: MacroChanges,
    },
    /// The log has the errors. Keeping them spares a source that needs nvcc's mode the other mode's attempt.
    Failure,
    /// A header includes the source, of which it then got only a part.
    IncludesSource,
}

/// All that decides what a header holds, but for the files on disk.
pub(super) struct HeaderInputs<'a> {
    pub(super) task: &'a CudaTask,
    pub(super) shape: &'a Shape,
    pub(super) options: &'a [String],
    pub(super) prelude: &'a Prelude,
    pub(super) deferred: BTreeSet<&'a str>,
}

pub(super) struct Made {
    pub(super) header: PrecompiledHeader,
    pub(super) not_cached: Option<NotCached>,
    /// Whether it used one of the deferred macros, and so has to be made again with their values.
    pub(super) needs_deferred: bool,
}

impl Value for PrecompiledHeader {
    const KIND: Kind = Kind::Header;

    fn bytes_in_memory(&self) -> usize {
        let for_files = size_of_val(&self.manifest.observations[..]) * 2;
        match &self.contents {
            Contents::Text { text, macros } => for_files + text.len() + macros.definitions.len(),
            Contents::Failure | Contents::IncludesSource => for_files + self.log.len(),
        }
    }
}

impl<'a> HeaderInputs<'a> {
    /// The request's macros that neither the prefix nor the user's headers mention.
    pub(super) fn deferrable(&self, tracker: &Tracker<'_>) -> BTreeSet<&'a str> {
        let macros = &self.task.unit.macros;
        let after_builtins = macros.iter().filter(|each| follows_builtins(each));
        let mut names: BTreeSet<_> = after_builtins.map(Macro::name).collect();
        remove_mentioned(&mut names, self.prefix());
        for header in &tracker.dependencies.headers {
            remove_mentioned(&mut names, &header.text);
        }
        for each in macros {
            let directive = each.as_directive();
            let value = directive
                .strip_prefix("#define ")
                .and_then(|rest| rest.strip_prefix(each.name()));
            remove_mentioned(&mut names, value.unwrap_or_default());
        }
        names
    }

    pub(super) fn key(&self, runner: &Runner<'_>) -> Digest {
        let unit = &self.task.unit;
        let mut lines = shape::directives(self.prefix());
        let source_name = unit.source_name();
        if self.shape.has_code_in_prefix || contains(self.prefix(), "__LINE__") {
            lines = vec![&source_name, self.prefix()];
        }
        let mut options = self.options.to_vec();
        options.retain(|option| !option.starts_with("-frandom-seed"));
        let files = (&unit.roots, &unit.headers, &unit.pre_includes);
        let compiler = (&runner.job.libraries, header_set::digest());
        digest_of(&(compiler, options, files, self.prelude_text(), lines))
    }

    pub(super) fn make(&self, outer: &Runner<'_>) -> Result<Made> {
        let mut task = self.task.clone();
        task.unit.text = format!("{}\n", self.prefix()).into();
        task.expressions.clear();
        task.constants.clear();
        let supplied = outer.tracker.dependencies.finder.supplied;
        let mut runner = Runner::new(&task, outer.job, outer.session, outer.cores, supplied)?;

        let mut has_redefined_one = false;
        let list_macros = |call: &Call<'_>| whole::text_of(call.preprocess("", Printed::Macros)?.1);
        let (log, contents) =
            match whole::run(&mut runner, self.options, &self.prelude_text(), list_macros) {
                _ if runner.conditions.has_included_itself => {
                    (String::new(), Contents::IncludesSource)
                }
                Ok((output, listing)) => {
                    let at_end = MacroList::parse(&repair::repaired(&listing, &runner.tracker));
                    has_redefined_one = !self
                        .deferred
                        .iter()
                        .all(|name| at_end.expands_to(name, DEFERRED_WORD));
                    let at_start = built_in_macros(&runner, self.options)?;
                    let macros = at_end.changes_since(&at_start, self.task, &self.deferred);
                    let text = output.text;
                    (output.log, Contents::Text { text, macros })
                }
                Err(error) if error.kind == ErrorKind::Compile => (error.log, Contents::Failure),
                Err(error) => return Err(error),
            };
        let needs_deferred =
            has_redefined_one || self.has_used_deferred(&contents, &log, &runner.tracker);
        let opened = runner.tracker.opened_headers().cloned().collect();
        let tracked = runner.tracker.finish();
        Ok(Made {
            header: PrecompiledHeader {
                manifest: tracked.manifest,
                opened,
                log,
                contents,
            },
            not_cached: tracked.not_cached,
            needs_deferred,
        })
    }

    /// The directives that give the deferred macros their values.
    pub(super) fn deferred_definitions(&self) -> String {
        let mut text = String::new();
        for each in &self.task.unit.macros {
            if self.deferred.contains(each.name()) {
                text += &format!("#undef {}\n{}", each.name(), each.as_directive());
            }
        }
        text
    }

    fn prefix(&self) -> &'a str {
        &self.task.unit.text[..self.shape.prefix_end]
    }

    fn prelude_text(&self) -> String {
        self.prelude
            .with_macros_deferring(self.task, &self.deferred)
    }

    fn has_used_deferred(&self, contents: &Contents, log: &str, tracker: &Tracker<'_>) -> bool {
        if self.deferred.is_empty() {
            return false;
        }
        let has_expanded_one = match contents {
            Contents::Text { text, .. } => contains(text, DEFERRED_WORD),
            Contents::Failure => !is_missing_header(log),
            Contents::IncludesSource => false,
        };
        let names = Vec::from_iter(self.deferred.iter().copied());
        if has_expanded_one || tracker.may_paste(&names) {
            return true;
        }
        // A macro may have named a header that was unknown beforehand.
        let mut unmentioned = self.deferred.clone();
        for text in tracker.users_header_texts() {
            remove_mentioned(&mut unmentioned, text);
        }
        if unmentioned != self.deferred {
            return true;
        }
        // A directive can paste a macro's value to a name, and leave no trace in the output.
        for text in tracker.toolkit_texts() {
            if (names.len() > FEW_NAMES || names.iter().any(|name| contains(&text, name)))
                && Directives::of(&text)
                    .words()
                    .any(|word| self.deferred.contains(word))
            {
                return true;
            }
        }
        false
    }
}

/// Whether the first error is one that no macro's value has caused.
fn is_missing_header(log: &str) -> bool {
    let failures = failures(log);
    match failures.first().map(|first| &first.cause) {
        Some(Cause::MissingHeader(name)) => !name.contains(DEFERRED_WORD),
        _ => false,
    }
}
