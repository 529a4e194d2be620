//! Undoing the ways in which NVRTC's preprocessor garbles its output.

use std::collections::HashMap;
use std::fmt::Write;

use rtc_slicer::UNCERTAIN_STRING;
use rtc_slicer::lexer::{Lexer, Token};

use crate::includes::tracker::Tracker;
use crate::util::contains;

pub(super) fn repaired(text: &str, tracker: &Tracker<'_>) -> String {
    with_file_names_restored(with_raw_strings_restored(text, tracker), tracker)
}

fn with_file_names_restored(text: String, tracker: &Tracker<'_>) -> String {
    let mut names = HashMap::new();
    for name in tracker.opened_file_names() {
        if !name.is_ascii() {
            names.insert(as_cuda_13_spells(&name), name);
        }
    }
    if names.is_empty() {
        return text;
    }
    let mut restored = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        if let Some((start, quoted)) = line.split_once(" \"")
            && let Some(garbled) = quoted.strip_suffix("\"\n")
            && let Some(name) = names.get(garbled)
        {
            restored += &format!("{start} \"{name}\"\n");
        } else {
            restored += line;
        }
    }
    restored
}

/// In a `#line`, CUDA 13 writes each byte outside ASCII in octal, and forgets the backslash.
fn as_cuda_13_spells(name: &str) -> String {
    let mut spelling = String::new();
    for byte in name.bytes() {
        if byte.is_ascii() {
            spelling.push(byte.into());
        } else {
            _ = write!(spelling, "{byte:o}");
        }
    }
    spelling
}

/// A line break in a raw string comes out as `\n`, which such a string may also hold. So each string
/// with a `\n` is looked up in the files, and written as an ordinary one.
fn with_raw_strings_restored(text: &str, tracker: &Tracker<'_>) -> String {
    let mut restored = String::with_capacity(text.len());
    let mut copied = 0;
    let mut originals = None;
    for (start, literal) in raw_strings(text) {
        if !literal.contains("\\n") {
            continue;
        }
        let originals = originals.get_or_insert_with(|| originals_in(tracker));
        restored += &text[copied..start];
        match originals.get(literal) {
            Some(Some(original)) => restored += &as_ordinary_string(original),
            _ => restored += UNCERTAIN_STRING,
        }
        copied = start + literal.len();
    }
    restored + &text[copied..]
}

/// Each raw string and its offset.
fn raw_strings(text: &str) -> Vec<(usize, &str)> {
    let mut strings = Vec::new();
    if !contains(text, "R\"") {
        return strings;
    }
    let mut lexer = Lexer::new(text);
    while let Some(token) = lexer.next() {
        if token == Token::Literal && lexer.spelling().starts_with(char::is_alphabetic) {
            strings.push((lexer.start(), lexer.spelling()));
        }
    }
    strings
}

/// The raw strings of the opened files, by how they come out. `None` is for two that come out alike.
fn originals_in(tracker: &Tracker<'_>) -> HashMap<String, Option<String>> {
    let mut originals = HashMap::new();
    let users = tracker.users_texts().map(str::to_owned);
    for text in users.chain(tracker.toolkit_texts()) {
        for (_, literal) in raw_strings(&text) {
            let known = originals
                .entry(literal.replace('\n', "\\n"))
                .or_insert_with(|| Some(literal.to_owned()));
            if known.as_deref() != Some(literal) {
                *known = None;
            }
        }
    }
    originals
}

/// `u8R"x(a)x"` as `u8"a"`, on one line.
fn as_ordinary_string(raw: &str) -> String {
    let (prefix, rest) = raw.split_once("R\"").unwrap_or_default();
    let (delimiter, rest) = rest.split_once('(').unwrap_or_default();
    let content = rest.strip_suffix(&format!("){delimiter}\""));
    let mut string = format!("{prefix}\"");
    for character in content.unwrap_or_default().chars() {
        match character {
            '\n' => string += "\\n",
            '"' | '\\' | '?' => string.extend(['\\', character]),
            _ => string.push(character),
        }
    }
    string + "\""
}
