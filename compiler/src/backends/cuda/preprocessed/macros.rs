//! The macros that stand at the end of a text, and the directives that bring them back.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::whole::text_of;
use crate::Result;
use crate::backends::cuda::CudaTask;
use crate::backends::cuda::call::{Printed, Source, only_preprocess};
use crate::backends::cuda::options::follows_builtins;
use crate::backends::cuda::runner::Runner;
use crate::includes::macros::Macro;

/// Each macro's `#define`, by its name.
pub(in crate::backends::cuda) struct MacroList(BTreeMap<String, String>);

/// What leads from the macros at a program's start to those at the end of a header.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct MacroChanges {
    /// They go before the header's preprocessed text, in which no word is a macro any more.
    pub(super) undefinitions: String,
    pub(super) definitions: String,
}

impl MacroList {
    pub(super) fn parse(listing: &str) -> Self {
        let mut list = BTreeMap::new();
        for line in listing.lines() {
            if let Some(definition) = line.strip_prefix("#define ")
                && let Some(name) = definition.split([' ', '(']).next()
            {
                // NVRTC names the `...` of a variadic macro, in a way that it does not read itself.
                let line = line.replacen("__VA_ARGS__...)", "...)", 1);
                list.insert(name.to_owned(), line);
            }
        }
        Self(list)
    }

    pub(in crate::backends::cuda) fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    pub(super) fn expands_to(&self, name: &str, word: &str) -> bool {
        self.0.get(name).is_some_and(|line| line.contains(word))
    }

    /// What leads from `start` to this list, less the macros that are `deferred`.
    pub(super) fn changes_since(
        &self,
        start: &Self,
        task: &CudaTask,
        deferred: &BTreeSet<&str>,
    ) -> MacroChanges {
        let mut undefined: BTreeSet<_> = names_in_options(task).collect();
        for (name, line) in &start.0 {
            if self.0.get(name) != Some(line) {
                undefined.insert(name);
            }
        }
        let mut changes = MacroChanges::default();
        for name in &undefined {
            changes.undefinitions += &format!("#undef {name}\n");
        }
        for (name, line) in &self.0 {
            let is_lacking = !start.has(name) || undefined.contains(name.as_str());
            if is_lacking && !deferred.contains(name.as_str()) {
                // The empty line ends a definition that has a backslash at its end.
                changes.definitions += &format!("{line}\n\n");
            }
        }
        changes
    }
}

/// The macros that a program has before its first line.
pub(in crate::backends::cuda) fn built_in_macros(
    runner: &Runner<'_>,
    options: &[String],
) -> Result<MacroList> {
    let empty = Source {
        name: "empty.cu",
        text: "\n",
        headers: &[],
        expressions: &[],
    };
    let scratch = &runner.session.scratch;
    let run = |options: Vec<String>| drop(empty.compile(&runner.nvrtc, &options));
    let ((), written) = only_preprocess(scratch, options, Printed::Macros, run)?;
    Ok(MacroList::parse(&text_of(written)?))
}

pub(super) fn undefinitions_of_options(task: &CudaTask) -> String {
    let names = names_in_options(task);
    names.map(|name| format!("#undef {name}\n")).collect()
}

/// The macros that a `-D` defines.
fn names_in_options(task: &CudaTask) -> impl Iterator<Item = &str> {
    let macros = task.unit.macros.iter();
    let defined =
        macros.filter(|each| !follows_builtins(each) && !matches!(each, Macro::Undefined(_)));
    defined.map(Macro::name)
}
