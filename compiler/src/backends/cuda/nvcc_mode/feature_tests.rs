//! Warning of what nvcc leaves to its host compiler's preprocessor, and what NVRTC's does otherwise.

use std::collections::BTreeMap;
use std::str::SplitInclusive;

use rtc_slicer::lexer::{Lexer, Token};

use crate::includes::scan::host_macros::NVRTC;
use crate::includes::tracker::Tracker;
use crate::model::finding::{Finding, Place};
use crate::util::contains;

const FEATURE_TESTS: [&str; 3] = ["__has_attribute", "__has_builtin", "__has_cpp_attribute"];

/// NVRTC passes over this pragma, so the macro keeps its latest definition.
const POP_MACRO: &str = "pop_macro";

/// The host compiler has this in every dialect, and NVRTC only from C++20 on.
const VA_OPT: &str = "__VA_OPT__";

/// `options` are those that the files were preprocessed with.
pub(super) fn note(tracker: &mut Tracker<'_>, options: &[String]) {
    let mut words = FEATURE_TESTS.to_vec();
    words.push(POP_MACRO);
    if !options.iter().any(|option| option.contains("std=c++2")) {
        words.push(VA_OPT);
    }
    note_words(tracker, &words);
    note_absent_headers(tracker);
    note_continued_comments(tracker);
}

/// Warns once of each of `words` that the user's files have. A macro may wrap one, so any use counts.
fn note_words(tracker: &mut Tracker<'_>, words: &[&str]) {
    let mut places = BTreeMap::new();
    for file in tracker.users_files() {
        for &name in words {
            if let Some(line) = first_line_with(file.text, name) {
                let file = file.name.clone();
                places.entry(name).or_insert(Place { file, line });
            }
        }
    }
    for (name, place) in places {
        let feature = name.to_owned();
        tracker.add_finding(Finding::PreprocessorDiffers { place, feature });
    }
}

/// Warns once of each `__has_include(<…>)` that finds nothing, because the host compiler would also look
/// among the system's headers.
fn note_absent_headers(tracker: &mut Tracker<'_>) {
    let mut places = BTreeMap::new();
    for file in tracker.users_files() {
        let mut lines = Lines::new(file.text);
        for probe in &file.scan.probes {
            if !probe.header.is_quoted
                && let Some(line) = lines.unless_for_nvrtc(probe.span.start)
            {
                let file = file.name.clone();
                let header = probe.header.name.clone();
                places.entry(header).or_insert(Place { file, line });
            }
        }
    }
    for (header, place) in places {
        let finder = &mut tracker.dependencies.finder;
        let locations = finder.places(&header, None);
        if !locations.iter().any(|location| finder.has_file(location)) {
            let feature = format!("__has_include(<{header}>)");
            tracker.add_finding(Finding::PreprocessorDiffers { place, feature });
        }
    }
}

/// Warns of the first `//` comment in each file that has blanks after a closing backslash, and code on
/// the next line. The host compiler takes that code for more of the comment, and NVRTC compiles it.
fn note_continued_comments(tracker: &mut Tracker<'_>) {
    let mut places = Vec::new();
    for file in tracker.users_files() {
        if let Some(line) = first_continued_comment(file.text) {
            let file = file.name.clone();
            places.push(Place { file, line });
        }
    }
    for place in places {
        let feature = "a comment that ends in a backslash and blanks".to_owned();
        tracker.add_finding(Finding::PreprocessorDiffers { place, feature });
    }
}

fn first_continued_comment(text: &str) -> Option<u32> {
    let next_lines = text.lines().skip(1).map(str::trim);
    for (index, (line, next)) in text.lines().zip(next_lines).enumerate() {
        let is_continued = line.ends_with([' ', '\t']) && line.trim_end().ends_with('\\');
        if is_continued && line.contains("//") && !next.is_empty() && !next.starts_with("//") {
            return Some(index as u32 + 1);
        }
    }
    None
}

fn first_line_with(text: &str, word: &str) -> Option<u32> {
    if !contains(text, word) {
        return None;
    }
    let mut lines = Lines::new(text);
    let mut lexer = Lexer::new(text);
    while let Some(token) = lexer.next() {
        // `_Pragma` takes its pragma as a string.
        let is_in_pragma = word == POP_MACRO && contains(lexer.spelling(), "pop_macro(");
        if (token == Token::Word(word) || is_in_pragma)
            && let Some(line) = lines.unless_for_nvrtc(lexer.start())
        {
            return Some(line);
        }
    }
    None
}

/// Walks a text's lines once, for offsets that come in the order of the text.
struct Lines<'a> {
    rest: SplitInclusive<'a, char>,
    /// The number of the current line, and the offset after it.
    number: u32,
    end: usize,
    tests_for_nvrtc: bool,
}

impl<'a> Lines<'a> {
    fn new(text: &'a str) -> Self {
        Self {
            rest: text.split_inclusive('\n'),
            number: 0,
            end: 0,
            tests_for_nvrtc: false,
        }
    }

    /// The line of `offset`. One that also tests for NVRTC does not count, since its author has chosen
    /// the branch.
    fn unless_for_nvrtc(&mut self, offset: usize) -> Option<u32> {
        while self.end <= offset {
            let line = self.rest.next()?;
            self.number += 1;
            self.end += line.len();
            self.tests_for_nvrtc = line.contains(NVRTC);
        }
        (!self.tests_for_nvrtc).then_some(self.number)
    }
}
