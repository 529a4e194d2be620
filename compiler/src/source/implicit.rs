//! The names that nvcc provides with no include, and NVRTC does not.
//!
//! Kernels written for NVRTC often define such names themselves, in ways that no scanner can see.
//! So a name is added only once a compile has shown that the program lacks it.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

/// Each line is a name, a tab, and the line of C++ that provides the name.
pub(super) const TABLE: &str = include_str!("../../include/implicit.txt");

/// NVRTC has 128-bit integers only when an option asks for them, which then defines this macro.
const INT128: &str = "__SIZEOF_INT128__";
const INT128_OPTION_IN_ERROR: &str = "--device-int128";
const MATH_OVERLOADS: &str = "#include <__rtc_math_overloads.h>";

static LINES: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| entries().collect());

fn entries() -> impl Iterator<Item = (&'static str, &'static str)> {
    TABLE.lines().filter_map(|line| line.split_once('\t'))
}

/// `word`, if it is an implicit macro.
pub(super) fn macro_named(word: &str) -> Option<&'static str> {
    if word == INT128 {
        return Some(INT128);
    }
    if !word.starts_with(|c: char| c.is_ascii_uppercase()) {
        return None;
    }
    LINES.get_key_value(word).map(|(&name, _)| name)
}

/// `word`, if it is an implicit macro whose value `#if` can compute with.
pub(super) fn integer_named(word: &str) -> Option<&'static str> {
    let is_limit = word.ends_with("_MIN") || word.ends_with("_MAX") || word == "CHAR_BIT";
    let is_floating = word.starts_with("FLT_") || word.starts_with("DBL_");
    if !is_limit || is_floating {
        return None;
    }
    macro_named(word)
}

/// The implicit names that have been added to a program so far.
#[derive(Clone, Debug, Default)]
pub(crate) struct Additions(BTreeSet<&'static str>);

impl Additions {
    /// Returns whether any of `names` is new.
    pub(crate) fn add(&mut self, names: impl IntoIterator<Item = &'static str>) -> bool {
        let count = self.0.len();
        self.0.extend(names);
        self.0.len() > count
    }

    /// Adds the names that the errors say are missing. Returns whether any is new.
    pub(crate) fn add_missing(&mut self, errors: &[String]) -> bool {
        self.add(errors.iter().filter_map(|error| missing_name(error)))
    }

    pub(crate) fn has_int128(&self) -> bool {
        self.0.contains(INT128)
    }

    /// The lines that provide the names, to be put before the program.
    pub(crate) fn source_text(&self) -> String {
        if self.0.is_empty() {
            return String::new();
        }
        let mut lines = Vec::new();
        for (name, line) in entries() {
            if self.0.contains(name) && !lines.contains(&line) {
                lines.push(line);
            }
        }
        lines.join("\n") + "\n"
    }
}

/// The implicit name that one of NVRTC's error messages is for want of.
fn missing_name(error: &str) -> Option<&'static str> {
    if error.contains(INT128_OPTION_IN_ERROR) {
        return Some(INT128);
    }
    let known = |name: &str| LINES.get_key_value(name).map(|(&name, _)| name);
    match error.split('"').collect::<Vec<_>>()[..] {
        ["more than one instance of overloaded function ", name, ..] => {
            known(name).filter(|name| LINES[name] == MATH_OVERLOADS)
        }
        ["namespace ", "std", _, name, ..] => known(&format!("std::{name}")),
        ["the global scope has no ", name, ..] => known(name),
        // After `using namespace std`, a name from there needs no prefix.
        ["identifier ", name, " is undefined", ..] => {
            known(name).or_else(|| known(&format!("std::{name}")))
        }
        [message] => known(&format!(
            "std::{}",
            message.strip_suffix(" is not a template")?
        )),
        _ => None,
    }
}
