//! Refusing a standard class whose header is included under a `#pragma pack`.
//!
//! nvcc packs the class only if nothing has included that header before. That depends on how GCC's headers
//! include one another, and on nvcc's options: `--extended-lambda` includes `<array>` and `<tuple>` unasked.

use std::ops::Range;

use super::packing::{Packing, Packings};
use crate::declaration::Declaration;
use crate::edits::Edits;
use crate::tokens::Tokens;
use crate::{Cause, Refusal};

/// The headers whose classes have data. Code that uses such a class has its header's name as a word.
const HEADERS: [&str; 8] = [
    "array",
    "chrono",
    "complex",
    "optional",
    "span",
    "string_view",
    "tuple",
    "variant",
];

pub(super) fn check(
    tokens: &Tokens<'_>,
    users: &[Range<usize>],
    declarations: &[Declaration<'_>],
    packings: &Packings,
    edits: &Edits,
) -> Result<(), Refusal> {
    let mut packed = Vec::new();
    for declaration in declarations {
        let start = declaration.tokens.start;
        // A namespace's declaration does not say whose it is.
        if declaration.is_users
            || declaration.tokens.is_empty()
            || packings.at(start) == Packing::Natural
        {
            continue;
        }
        let file = tokens.place(start).file;
        if let Some(header) = HEADERS.into_iter().find(|&header| header == file)
            && !packed.contains(&header)
        {
            packed.push(header);
        }
    }
    for header in packed {
        for index in users.iter().cloned().flatten() {
            let word = tokens.text(index);
            let class = word.trim_start_matches("make_").trim_start_matches("to_");
            if class == header && !edits.is_dropped[index] {
                return Err(tokens.refusal(Cause::HeaderUnderPacking(header), index));
            }
        }
    }
    Ok(())
}
