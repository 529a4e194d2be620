//! The using-declarations of operators that wait for a stream, as all the operators that they name do.

use std::collections::{HashMap, HashSet};

use super::declaration::{Declaration, Role};
use super::namespaces::{GLOBAL, Namespaces};
use super::tokens::Tokens;
use super::treatment::{Need, Treatment};

/// Their positions. If one were kept without the operators, it would name nothing.
pub(super) fn waiting_using_declarations<'a>(
    tokens: &Tokens<'a>,
    declarations: &[Declaration<'a>],
    treatments: &[Treatment<'a>],
    namespaces: &Namespaces<'a>,
) -> HashSet<usize> {
    let mut positions = HashSet::new();
    // For a namespace's key and an operator's first mark, whether every such operator so far waits.
    let mut all_wait = HashMap::new();
    for (position, declaration) in declarations.iter().enumerate() {
        let role = declaration.function().map(|function| function.role);
        if declaration.parent.is_some()
            || !(role == Some(Role::Operator) || declaration.is_doubtful())
        {
            continue;
        }
        let mut indexes = declaration.own_tokens();
        let Some(keyword) = indexes.find(|&index| tokens.text(index) == "operator") else {
            continue;
        };
        let mark = tokens.text(keyword + 1);
        let is_shift = matches!(mark, "<" | ">") && tokens.text(keyword + 2) == mark;
        if !(is_shift || matches!(mark, "<<" | ">>")) || declaration.qualifier.is_some() {
            continue;
        }
        let mut waits = treatments[position].need == Need::Stream;
        let mut words = declaration.own_tokens().map(|index| tokens.text(index));
        if words.next() == Some("using") && !words.any(|word| word == ",") {
            let key = match tokens.previous(keyword - 1) {
                "using" => Some(GLOBAL),
                name => namespaces.key_of_name(name),
            };
            waits = key.is_some_and(|key| all_wait.get(&(key, mark)) == Some(&true));
            if waits {
                positions.insert(position);
            }
        }
        *all_wait
            .entry((namespaces.key_around(position), mark))
            .or_insert(true) &= waits;
    }
    positions
}
