//! The names that nvcc provides with no include, and NVRTC does not.
//!
//! Kernels written for NVRTC often define such names themselves, in ways that no scanner can see.
//! So a name is added only once a compile has shown that the program lacks it. In the same way, a
//! name of the supplied headers is withheld once a compile suggests that the program has its own.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

/// Each line is a name, a tab, and the line of C++ that provides the name.
pub(super) const TABLE: &str = include_str!("../../include/implicit.txt");

/// NVRTC has 128-bit integers only when an option asks for them, which then defines this macro.
const INT128: &str = "__SIZEOF_INT128__";
const INT128_OPTION_IN_ERROR: &str = "--device-int128";
const MATH_OVERLOADS: &str = "#include <__rtc_math_overloads.h>";
const MIXED_MIN_AND_MAX: &str = "mixed min and max";
const MIXED_STD_FUNCTIONS: &str = "mixed std functions";

/// The names that the supplied headers declare or overload under `_RTC_WITHHOLD_NEWER_NAMES`.
const NEWER_NAMES: &str = "adjacent_difference adjacent_find cbegin cend cmp_equal cmp_greater \
    cmp_greater_equal cmp_less cmp_less_equal cmp_not_equal empty equal equal_range exclusive_scan \
    generate get in_range inclusive_scan is_bounded_array is_bounded_array_v \
    is_nothrow_convertible is_nothrow_convertible_v is_nothrow_invocable_r \
    is_nothrow_invocable_r_v is_unbounded_array is_unbounded_array_v make_from_tuple minmax \
    minmax_element move_if_noexcept partition_point remove_if replace replace_if reverse_copy \
    rotate ssize swap_ranges to_array tuple_cat unique";

/// Entries of the table that may cure an error which does not say what the program needs.
struct Guess {
    names: &'static [&'static str],
    may_cure: fn(&str) -> bool,
}

/// In the order in which they are tried.
const GUESSES: [Guess; 4] = [
    Guess {
        names: &["no FP macros"],
        may_cure: may_declare_a_macros_name,
    },
    Guess {
        names: &["no math macros"],
        may_cure: may_declare_a_macros_name,
    },
    Guess {
        names: &["no newer names"],
        may_cure: may_clash_with_a_newer_name,
    },
    Guess {
        names: &["std::numeric_limits", "std::true_type", "std::tuple_size"],
        may_cure: may_extend_namespace_std,
    },
];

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
pub(crate) struct Additions {
    names: BTreeSet<&'static str>,
    /// How far each of [`GUESSES`] has got.
    guesses: [GuessState; GUESSES.len()],
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum GuessState {
    #[default]
    Untried,
    InUse,
    Withdrawn,
}

impl Additions {
    /// Returns whether any of `names` is new.
    pub(crate) fn add(&mut self, names: impl IntoIterator<Item = &'static str>) -> bool {
        let count = self.names.len();
        self.names.extend(names);
        self.names.len() > count
    }

    /// Adds what the errors call for. Returns whether anything has changed.
    pub(crate) fn add_missing(&mut self, errors: &[String]) -> bool {
        self.add(errors.iter().filter_map(|error| missing_name(error))) || self.guess_again(errors)
    }

    /// Tries the next guess that may cure one of the errors. If there is none, withdraws those that
    /// did not help, so that the errors which are reported are the program's own.
    fn guess_again(&mut self, errors: &[String]) -> bool {
        let mut unhelpful = Vec::new();
        for (guess, state) in GUESSES.iter().zip(&mut self.guesses) {
            if !errors.iter().any(|error| (guess.may_cure)(error)) {
                continue;
            }
            match state {
                GuessState::Untried => {
                    *state = GuessState::InUse;
                    return true;
                }
                GuessState::InUse => unhelpful.push(state),
                GuessState::Withdrawn => {}
            }
        }
        let has_changed = !unhelpful.is_empty();
        for state in unhelpful {
            *state = GuessState::Withdrawn;
        }
        has_changed
    }

    pub(crate) fn has_int128(&self) -> bool {
        self.names.contains(INT128)
    }

    /// The lines that provide the names, to be put before the program.
    pub(crate) fn source_text(&self) -> String {
        let mut names = self.names.clone();
        for (guess, state) in GUESSES.iter().zip(self.guesses) {
            if state == GuessState::InUse {
                names.extend(guess.names);
            }
        }
        if names.is_empty() {
            return String::new();
        }
        let mut lines = Vec::new();
        for (name, line) in entries() {
            if names.contains(name) && !lines.contains(&line) {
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
        ["more than one instance of overloaded function ", name, ..] => match unqualified(name) {
            "min" | "max" => Some(MIXED_MIN_AND_MAX),
            _ => known(name).filter(|name| LINES[name] == MATH_OVERLOADS),
        },
        [
            "no instance of overloaded function " | "no instance of function template ",
            name,
            ..,
        ] => match unqualified(name) {
            "min" | "max" | "clamp" | "swap" => Some(MIXED_STD_FUNCTIONS),
            _ => None,
        },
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

fn unqualified(name: &str) -> &str {
    name.rsplit_once("::").map_or(name, |(_, last)| last)
}

/// `enum { FP_NAN }` reaches the parser as `enum { 0 }`.
fn may_declare_a_macros_name(error: &str) -> bool {
    error == "expected an identifier"
}

/// The program's own name may be a macro, and then it is one of our declarations that fails.
fn may_clash_with_a_newer_name(error: &str) -> bool {
    quotes_a_newer_name(error) || may_declare_a_macros_name(error)
}

fn quotes_a_newer_name(error: &str) -> bool {
    for quoted in error.split('"').skip(1).step_by(2) {
        // A function is quoted with its result type and its parameters.
        for word in quoted.split(|c: char| !c.is_ascii_alphanumeric() && c != '_') {
            if NEWER_NAMES.split(' ').any(|name| name == word) {
                return true;
            }
        }
    }
    false
}

/// Inside `namespace std { }`, NVRTC does not name a missing template or base class.
fn may_extend_namespace_std(error: &str) -> bool {
    error == "not a class or struct name"
        || error == "a template argument list is not allowed in a declaration of a primary template"
}
