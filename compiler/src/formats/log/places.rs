//! The further places that NVRTC's messages name, such as an earlier definition or an instantiation.

use crate::Diagnostic;

/// The chain of instantiations starts with this, and comes last among a diagnostic's notes.
const CHAIN_START: &str = "detected during";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Place<'a> {
    /// As the log spells it. It is `None` for the diagnostic's own file.
    pub(crate) file: Option<&'a str>,
    pub(crate) line: u32,
}

/// How many of `notes` come before the chain of instantiations.
pub(super) fn count_before_chain(notes: &[String]) -> usize {
    let start = notes.iter().position(|note| note.starts_with(CHAIN_START));
    start.unwrap_or(notes.len())
}

/// Where each template was instantiated, the innermost first.
pub(crate) fn chain(diagnostic: &Diagnostic) -> Vec<Place<'_>> {
    let notes = &diagnostic.notes[count_before_chain(&diagnostic.notes)..];
    notes.iter().filter_map(|note| place_in(note)).collect()
}

/// Where the things that `diagnostic` speaks of were declared.
pub(super) fn declarations(diagnostic: &Diagnostic) -> Vec<Place<'_>> {
    let mut places = Vec::from_iter(place_in(&diagnostic.message));
    for note in &diagnostic.notes[..count_before_chain(&diagnostic.notes)] {
        places.extend(place_in(note));
    }
    places
}

/// Reads `… at line 3 of k.cu`, `… (declared at line 3) …` and CUDA 11's `k.cu(3): here`.
fn place_in(text: &str) -> Option<Place<'_>> {
    if let Some(start) = text.strip_suffix("): here") {
        let (file, number) = start.rsplit_once('(')?;
        return Some(Place {
            file: (!file.is_empty()).then_some(file),
            line: number.parse().ok()?,
        });
    }
    let (before, mut rest) = text.rsplit_once(" at line ")?;
    if before.ends_with("(declared") || before.ends_with("(previous definition") {
        rest = match rest.split_once(") ") {
            Some((inside, _)) => inside,
            None => rest.strip_suffix(')')?,
        };
    }
    let (number, file) = match rest.split_once(" of ") {
        Some((number, file)) => (number, Some(file)),
        None => (rest, None),
    };
    let line = number.parse().ok()?;
    Some(Place { file, line })
}

#[cfg(test)]
mod tests {
    use super::{Place, place_in};

    #[test]
    fn each_spelling_of_a_place_is_read() {
        for (text, file) in [
            (
                "instantiation of \"f\" at line 3 of a (b).cu",
                Some("a (b).cu"),
            ),
            ("instantiation of \"f\" at line 3", None),
            (
                "\"f\" (declared at line 3 of k.cu) was (\"x\")",
                Some("k.cu"),
            ),
            ("\"f\" is defined (previous definition at line 3)", None),
            ("a (b).cu(3): here", Some("a (b).cu")),
            ("(3): here", None),
        ] {
            assert_eq!(place_in(text), Some(Place { file, line: 3 }), "{text}");
        }
    }
}
