//! Probes for the places that ask for a type's layout or traits, which a stand-in would answer wrongly.
//!
//! In the second [search](super::search) the stand-ins are huge, so a type's size shows whether it holds one.

use std::collections::HashSet;
use std::ops::Range;

use super::edits::Edits;
use super::launches::LONGEST_PART;
use super::names::List;
use super::tokens::Tokens;

/// Parts of the names of the standard traits whose answers depend on a class's members.
const TRAITS: &str = "\
    abstract aggregate alignment_of assignable base_of constructible convertible destruct empty final invocable \
    layout literal pod polymorphic swappable trivial unique_object";

/// The standard concepts of which the same is true.
const CONCEPTS: &str = "\
    assignable_from constructible_from convertible_to copy_constructible copyable default_initializable derived_from \
    destructible invocable movable move_constructible regular semiregular swappable";

/// What the answer of a `sizeof` or a trait may decide.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Decides {
    /// The template arguments of the launch at this position.
    Launch(usize),
    /// Any instantiation.
    Anything,
    /// Nothing, unless it is needed as a constant. The probe's value is no constant, so that gives an error.
    OnlyAsConstant,
}

impl Decides {
    /// Reads the first template argument of a probe.
    pub fn from_argument(argument: &str) -> Option<Self> {
        match argument {
            "-1" => Some(Self::Anything),
            "-2" => Some(Self::OnlyAsConstant),
            _ => argument.parse().ok().map(Self::Launch),
        }
    }

    fn argument(self) -> String {
        match self {
            Self::Launch(position) => position.to_string(),
            Self::Anything => "-1".to_owned(),
            Self::OnlyAsConstant => "-2".to_owned(),
        }
    }
}

/// Adds the probes for the token at `index`, if it measures types. The user declares the `own_names`.
pub(super) fn probe(
    tokens: &Tokens<'_>,
    index: usize,
    mut decides: Decides,
    own_names: &HashSet<&str>,
    edits: &mut Edits,
) {
    let word = tokens.text(index);
    if word == "sizeof" {
        if let Some(end) = after_operand(tokens, index + 1) {
            let opening = format!("::__rtc_size<{},", decides.argument());
            wrap(index..end, &opening, ">::value", edits);
        }
        return;
    }
    let types = match word {
        "alignof" | "__alignof__" | "__builtin_offsetof" => {
            let mut operands = arguments(tokens, index + 1);
            operands.truncate(1);
            operands
        }
        // Where NVRTC lacks that built-in, `offsetof` becomes `__INTADDR__(&((TYPE*)0)->MEMBER)`.
        "__INTADDR__" if tokens.text(index + 4) == "(" => {
            let pointee = index + 5..tokens.partner(index + 4) - 1;
            vec![pointee]
        }
        _ if is_trait(word) && (tokens.previous(index) == "::" || !own_names.contains(word)) => {
            arguments(tokens, index + 1)
        }
        _ if is_concept(tokens, index) => arguments(tokens, index + 1),
        _ => return,
    };
    if decides == Decides::OnlyAsConstant {
        decides = Decides::Anything;
    }
    let opening = format!("::__rtc_probed<{},", decides.argument());
    for range in types {
        wrap(range, &opening, ">", edits);
    }
}

/// Puts text around these tokens, which only the second search reads.
pub(super) fn wrap(range: Range<usize>, opening: &str, closing: &str, edits: &mut Edits) {
    // A macro's argument cannot have half of a pair of parentheses.
    let hidden = |text: &str| text.replace('(', " _RTC_OPEN").replace(')', " _RTC_CLOSE");
    edits.insert(range.start, &format!("_RTC_PROBE({})", hidden(opening)));
    edits.insert(range.end, &format!("_RTC_PROBE({})", hidden(closing)));
}

pub(super) fn is_concept(tokens: &Tokens<'_>, index: usize) -> bool {
    tokens.text(index + 1) == "<"
        && tokens.previous(index) == "::"
        && CONCEPTS.split(' ').any(|name| name == tokens.text(index))
}

fn is_trait(word: &str) -> bool {
    let word = word.trim_start_matches('_');
    let mut starts = ["is_", "has_", "alignment_of"].into_iter();
    starts.any(|start| word.starts_with(start)) && TRAITS.split(' ').any(|part| word.contains(part))
}

/// The index after the operand of a `sizeof`, such as `(T)` or `*a.b[0]`.
fn after_operand(tokens: &Tokens<'_>, mut index: usize) -> Option<usize> {
    while tokens.text(index) == "*" {
        index += 1;
    }
    if tokens.text(index) != "(" && !tokens.is_word(index) {
        return None;
    }
    index = tokens.after(index);
    loop {
        match tokens.text(index) {
            "(" | "[" => index = tokens.after(index),
            "." | "->" | "::" => index += 2,
            _ => return Some(index),
        }
    }
}

/// The items in the parentheses or the angle brackets at `opening`, each without the `...` of a pack.
fn arguments(tokens: &Tokens<'_>, opening: usize) -> Vec<Range<usize>> {
    let end = match tokens.text(opening) {
        "(" => Some(tokens.after(opening)),
        "<" => tokens.after_angles(opening, opening + LONGEST_PART, List::Arguments),
        _ => None,
    };
    let mut items = Vec::new();
    let mut start = opening + 1;
    let mut index = start;
    let mut depth = 0;
    while let Some(end) = end
        && index < end
    {
        match tokens.text(index) {
            text if index == end - 1 || (text == "," && depth == 0) => {
                if index > start {
                    items.push(start..index - usize::from(tokens.previous(index) == "..."));
                }
                start = index + 1;
            }
            "<" if tokens.is_word(index - 1) => depth += 1,
            ">" => depth -= 1,
            _ => {}
        }
        index = tokens.after(index);
    }
    items
}
