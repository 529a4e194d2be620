//! Where a declaration ends.
//!
//! This does not depend on understanding the declaration, so one that is not understood can still be
//! kept whole.

use super::names::List;
use super::tokens::Tokens;

/// The words that carry a declaration on after a `}`.
const CONTINUING_WORDS: [&str; 6] = ["catch", "or", "xor", "bitor", "not_eq", "and_eq"];

/// The index after the declaration that begins at `start`, in a scope that ends at `limit`.
pub(super) fn end_of_declaration(tokens: &Tokens<'_>, start: usize, limit: usize) -> usize {
    let mut defines_type = false;
    let mut index = start;
    while index < limit {
        let next = tokens.after(index);
        match tokens.text(index) {
            ";" => return next,
            "class" | "struct" | "union" | "enum" if !defines_type => {
                match head_at(tokens, index, limit) {
                    Head::Definition => defines_type = true,
                    Head::Mention { end } => {
                        index = end;
                        continue;
                    }
                }
            }
            "{" if !defines_type
                && !tokens.opens_requirements(index)
                && (next == limit || can_start_declaration(tokens, next)) =>
            {
                return next;
            }
            _ => {}
        }
        index = next;
    }
    limit
}

/// What a `class`, `struct`, `union` or `enum` begins.
pub(super) enum Head {
    /// A definition, which declarators may follow.
    Definition,
    /// Only a type's name, as in `struct A* f() {…}` or `template <class T>`.
    Mention { end: usize },
}

pub(super) fn head_at(tokens: &Tokens<'_>, keyword: usize, limit: usize) -> Head {
    let mut index = keyword + 1;
    if matches!(tokens.previous(keyword), "->" | "const" | "volatile")
        && is_in_trailing_type(tokens, keyword)
    {
        return Head::Mention { end: index };
    }
    if tokens.text(keyword) == "enum" && matches!(tokens.text(index), "class" | "struct") {
        index += 1;
    }
    index = tokens.skip_attributes(index);
    if tokens.text(index) == "::" {
        index += 1;
    }
    while index < limit && tokens.is_word(index) {
        index += 1;
        if tokens.text(index) == "<" {
            // To run on too far only joins two declarations, which are then kept together.
            match tokens.after_angles(index, limit, List::Arguments) {
                Some(end) => index = end,
                None => return Head::Definition,
            }
        }
        if tokens.text(index) != "::" {
            break;
        }
        index += 1;
        if tokens.text(index) == "template" {
            index += 1;
        }
    }
    let mut next = tokens.skip_attributes(index);
    if tokens.text(next) == "final" {
        next += 1;
    }
    match tokens.text(next) {
        "{" | ":" => Head::Definition,
        _ => Head::Mention { end: index },
    }
}

/// In `auto f() -> const struct A {…}` the braces are the function's.
fn is_in_trailing_type(tokens: &Tokens<'_>, keyword: usize) -> bool {
    let mut index = keyword;
    while matches!(tokens.previous(index), "const" | "volatile") {
        index -= 1;
    }
    tokens.previous(index) == "->"
}

/// Anything else after a `}` shows that the braces were part of an expression or an initialiser.
fn can_start_declaration(tokens: &Tokens<'_>, index: usize) -> bool {
    match tokens.text(index) {
        "::" | "~" => true,
        "[" => tokens.text(index + 1) == "[",
        word => tokens.is_word(index) && !CONTINUING_WORDS.contains(&word),
    }
}
