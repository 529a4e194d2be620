//! Letting a program's own `uint64_t`, or any other global name, replace a system file's typedef.
//!
//! The system's typedef gets another name, which no symbol shows. So the user's text stays as it is.

use std::collections::{HashMap, HashSet};

use super::declaration::{Declaration, Kind};
use super::edits::Edits;
use super::tokens::Tokens;

const PREFIX: &str = "__rtc_standard_";

/// The C library's structs that NVRTC lacks, so that a program may have its own.
const C_STRUCTS: [&str; 6] = [
    "itimerspec",
    "itimerval",
    "timespec",
    "timeval",
    "timezone",
    "tm",
];

pub(super) fn rename_replaced_typedefs(
    tokens: &Tokens<'_>,
    declarations: &[Declaration<'_>],
    edits: &mut Edits,
) {
    let replaced = replaced_typedefs(declarations, edits);
    if replaced.is_empty() {
        return;
    }
    for declaration in declarations {
        for index in declaration.own_tokens() {
            let name = tokens.text(index);
            let Some(&replaced_at) = replaced.get(name) else {
                continue;
            };
            let is_in_std =
                tokens.previous(index) == "::" && index >= 2 && tokens.text(index - 2) == "std";
            let means_standard = !declaration.is_users || index < replaced_at || is_in_std;
            if means_standard && !edits.is_dropped[index] {
                edits.replace(index..index + 1, format!("{PREFIX}{name}"));
            }
        }
        // The declaration may have been written anew, to make it a `long`.
        if let [name] = declaration.names[..]
            && !declaration.is_users
            && replaced.contains_key(name)
            && let Some(text) = edits.insertions.get_mut(&declaration.tokens.start)
        {
            *text = text.replace(&format!(" {name};"), &format!(" {PREFIX}{name};"));
        }
    }
}

/// Each global typedef or C struct of a system file that the user declares too, and the token at which the user first does.
fn replaced_typedefs<'a>(
    declarations: &[Declaration<'a>],
    edits: &Edits,
) -> HashMap<&'a str, usize> {
    let mut standard = HashSet::new();
    let mut structs = HashSet::new();
    let mut replaced = HashMap::new();
    for declaration in declarations {
        if !declaration.is_global {
            continue;
        }
        let start = declaration.tokens.start;
        // Only a definition replaces a struct, since a variable or a typedef may share its name.
        if let Some(name) = declaration.class.as_ref().and_then(|class| class.name)
            && C_STRUCTS.contains(&name)
        {
            if !declaration.is_users {
                structs.insert(name);
            } else if structs.contains(name) && !edits.is_dropped[start] {
                replaced.entry(name).or_insert(start);
            }
        }
        if !declaration.is_users && declaration.kind == Kind::Alias {
            standard.extend(declaration.names.iter().copied());
        } else if declaration.is_users
            && matches!(
                declaration.kind,
                Kind::Alias | Kind::Type | Kind::Variable { .. }
            )
            && !edits.is_dropped[start]
        {
            for name in &declaration.names {
                if standard.contains(name) {
                    replaced.entry(*name).or_insert(start);
                }
            }
        }
    }
    replaced
}
