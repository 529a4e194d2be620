//! Warning of the feature tests that nvcc leaves to its host compiler, and that NVRTC answers otherwise.

use std::collections::BTreeMap;

use crate::model::finding::{Finding, Place};
use crate::source::record::Record;
use crate::source::scan::host_macros::NVRTC;
use crate::source::text::lexer::{Lexer, Token};
use crate::util::contains;

const FEATURE_TESTS: [&str; 3] = ["__has_attribute", "__has_builtin", "__has_cpp_attribute"];

/// Warns once of each test that the user's files have. A macro may wrap one, so any use counts.
pub(super) fn note(record: &mut Record<'_>) {
    let mut places = BTreeMap::new();
    for file in record.users_files() {
        for name in FEATURE_TESTS {
            if let Some(line) = first_line_with(file.text, name) {
                let file = file.name.clone();
                places.entry(name).or_insert(Place { file, line });
            }
        }
    }
    for (name, place) in places {
        let name = format!("the host compiler's {name}");
        record.add_finding(Finding::TestsHostMacro { place, name });
    }
}

/// A line that also tests for NVRTC does not count, since its author has chosen the branch.
fn first_line_with(text: &str, word: &str) -> Option<u32> {
    if !contains(text, word) {
        return None;
    }
    let mut lexer = Lexer::new(text);
    while lexer.any(|token| token == Token::Word(word)) {
        let (before, after) = text.split_at(lexer.start());
        let start_of_line = before.rsplit('\n').next()?;
        let end_of_line = after.lines().next()?;
        if !start_of_line.contains(NVRTC) && !end_of_line.contains(NVRTC) {
            return Some(before.matches('\n').count() as u32 + 1);
        }
    }
    None
}
