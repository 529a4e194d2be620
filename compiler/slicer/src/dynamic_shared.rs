//! The alignments that the kept text gives to dynamic shared memory.

use std::collections::BTreeSet;
use std::ops::Range;

use super::edits::Edits;
use super::tokens::Tokens;

/// An `extern __shared__` array has at least this alignment.
const LEAST_ALIGNMENT: u32 = 16;

/// Whether two instantiations may give it different alignments.
pub(super) fn may_vary_alignment(tokens: &Tokens<'_>, edits: &Edits) -> bool {
    let mut alignments = BTreeSet::new();
    let mut index = 0;
    while index < tokens.len() {
        if edits.is_dropped[index]
            || tokens.text(index) != "shared"
            || tokens.previous(index) != "("
        {
            index += 1;
            continue;
        }
        let statement = statement_around(tokens, index);
        index = statement.end;
        if statement.clone().any(|at| tokens.text(at) == "extern") {
            let Some(alignment) = alignment_in(tokens, statement) else {
                return true;
            };
            alignments.insert(alignment);
        }
    }
    alignments.len() > 1
}

fn statement_around(tokens: &Tokens<'_>, index: usize) -> Range<usize> {
    let mut start = index;
    while !matches!(tokens.previous(start), ";" | "{" | "}" | "") {
        start -= 1;
    }
    let mut end = index;
    while !matches!(tokens.text(end), ";" | "") {
        end = tokens.after(end);
    }
    start..end
}

/// `None` unless each alignment in the statement is a plain number.
fn alignment_in(tokens: &Tokens<'_>, statement: Range<usize>) -> Option<u32> {
    let mut alignment = LEAST_ALIGNMENT;
    for index in statement {
        if matches!(tokens.text(index), "aligned" | "__aligned__" | "alignas")
            && tokens.text(index + 1) == "("
        {
            if tokens.partner(index + 1) != index + 3 {
                return None;
            }
            alignment = alignment.max(tokens.text(index + 2).parse().ok()?);
        }
    }
    Some(alignment)
}
