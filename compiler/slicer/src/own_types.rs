//! Letting a program's own `uint64_t`, or any other global name, replace a system file's typedef.
//!
//! The system's typedef gets another name, which no symbol shows. So the user's text stays as it is.

use std::collections::HashSet;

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
    let replaced = replaced_typedefs(tokens, declarations, edits);
    if replaced.is_empty() {
        return;
    }
    for declaration in declarations {
        for index in declaration.own_tokens() {
            let name = tokens.text(index);
            let means_standard = !declaration.is_users || is_in_std(tokens, index);
            if replaced.contains(name) && means_standard && !edits.is_dropped[index] {
                edits.replace(index..index + 1, format!("{PREFIX}{name}"));
            }
        }
        // The declaration may have been written anew, to make it a `long`.
        if let [name] = declaration.names[..]
            && !declaration.is_users
            && replaced.contains(name)
            && let Some(text) = edits.insertions.get_mut(&declaration.tokens.start)
        {
            *text = text.replace(&format!(" {name};"), &format!(" {PREFIX}{name};"));
        }
    }
}

/// The global typedefs and C structs of system files that the user declares too. One that the user has named
/// before is left alone, since that may have meant the system's.
fn replaced_typedefs<'a>(
    tokens: &Tokens<'a>,
    declarations: &[Declaration<'a>],
    edits: &Edits,
) -> HashSet<&'a str> {
    let mut typedefs = HashSet::new();
    let mut structs = HashSet::new();
    let mut used = HashSet::new();
    let mut replaced = HashSet::new();
    for declaration in declarations {
        let class_name = declaration.class.as_ref().and_then(|class| class.name);
        if !declaration.is_users {
            if declaration.is_global && declaration.kind == Kind::Alias {
                typedefs.extend(declaration.names.iter().copied());
            }
            structs.extend(class_name.filter(|name| C_STRUCTS.contains(name)));
            continue;
        }
        // A namespace's name has no tokens.
        if declaration.tokens.is_empty() || edits.is_dropped[declaration.tokens.start] {
            continue;
        }
        if declaration.is_global
            && matches!(
                declaration.kind,
                Kind::Alias | Kind::Type | Kind::Variable { .. }
            )
        {
            for &name in &declaration.names {
                // Only a definition replaces a struct, since a variable or a typedef may share its name.
                let is_rival =
                    typedefs.contains(name) || (class_name == Some(name) && structs.contains(name));
                if is_rival && !used.contains(name) {
                    replaced.insert(name);
                }
            }
        }
        for index in declaration.own_tokens() {
            let word = tokens.text(index);
            if typedefs.contains(word) && !is_in_std(tokens, index) {
                used.insert(word);
            }
        }
    }
    replaced
}

fn is_in_std(tokens: &Tokens<'_>, index: usize) -> bool {
    tokens.previous(index) == "::" && tokens.previous(index - 1) == "std"
}
