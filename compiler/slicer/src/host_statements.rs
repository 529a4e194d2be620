//! The statements with which a `constexpr` host function reports a mistake.
//!
//! Device code may use such a function in a constant expression, which never comes to them.

use std::ops::Range;

use super::context::Context;
use super::declaration::Declaration;
use super::tokens::Tokens;

const FUNCTIONS: [&str; 8] = [
    "abort",
    "exit",
    "fflush",
    "fprintf",
    "fputs",
    "perror",
    "quick_exit",
    "terminate",
];

const STREAMS: [&str; 3] = ["cerr", "clog", "cout"];

/// Each range is a statement without its `;`.
pub(super) fn of(
    tokens: &Tokens<'_>,
    declaration: &Declaration<'_>,
    context: &Context<'_>,
) -> Vec<Range<usize>> {
    let mut statements = Vec::new();
    let function = declaration.function();
    let Some(mut index) = function.and_then(|function| function.definition) else {
        return statements;
    };
    while index < declaration.tokens.end {
        if starts_statement(tokens, index) && is_only_for_host(tokens, index, context) {
            let start = index;
            while !matches!(tokens.text(index), ";" | ")" | "]" | "}" | "") {
                index = tokens.after(index);
            }
            if tokens.text(index) == ";" {
                statements.push(start..index);
            }
        }
        index += 1;
    }
    statements
}

fn starts_statement(tokens: &Tokens<'_>, index: usize) -> bool {
    match tokens.previous(index) {
        ";" | "{" | "}" | "else" => true,
        ")" => matches!(
            tokens.previous(tokens.partner(index - 1)),
            "if" | "constexpr"
        ),
        ":" => tokens.previous(index - 1) == "default",
        _ => false,
    }
}

fn is_only_for_host(tokens: &Tokens<'_>, mut index: usize, context: &Context<'_>) -> bool {
    index += usize::from(tokens.text(index) == "::");
    let is_in_std = tokens.text(index) == "std" && tokens.text(index + 1) == "::";
    if is_in_std {
        index += 2;
    }
    let word = tokens.text(index);
    let is_call = FUNCTIONS.contains(&word)
        && tokens.text(index + 1) == "("
        && (is_in_std || !context.users_device_functions.contains(word));
    word == "throw" || is_call || (is_in_std && STREAMS.contains(&word))
}
