//! The names that mean one thing in a launcher, and may mean another at the end of the text.

use std::collections::{HashMap, HashSet};

use super::declaration::Declaration;
use super::edits::Edits;
use super::search::LOCAL_PREFIX;
use super::tokens::Tokens;

/// Renames the classes and enums that a function defines, since an error spells them as it does global ones.
pub(super) fn rename_local_types(
    tokens: &Tokens<'_>,
    declaration: &Declaration<'_>,
    edits: &mut Edits,
) {
    let mut block_ends = Vec::new();
    let mut scope_ends = HashMap::new();
    for index in declaration.own_tokens() {
        let text = tokens.text(index);
        match text {
            "{" => block_ends.push(tokens.partner(index)),
            "}" => {
                block_ends.pop();
            }
            "struct" | "class" | "union" | "enum" => {
                if let Some(&block_end) = block_ends.last()
                    && let Some(name) = defined_name(tokens, index)
                {
                    let end = scope_ends.entry(name).or_insert(block_end);
                    *end = block_end.max(*end);
                }
            }
            _ if scope_ends.get(text).is_some_and(|&end| index < end)
                && !matches!(tokens.previous(index), "::" | "." | "->") =>
            {
                edits.replace(index..index + 1, format!("{LOCAL_PREFIX}{text}"));
            }
            _ => {}
        }
    }
}

/// The name of the type whose definition starts with the keyword at `key`.
fn defined_name<'a>(tokens: &Tokens<'a>, key: usize) -> Option<&'a str> {
    let mut name = tokens.skip_attributes(key + 1);
    if tokens.text(name) == "{" && tokens.previous(key) == "typedef" {
        name = tokens.after(name);
    } else if !matches!(tokens.text(name + 1), "{" | ":" | "final") {
        return None;
    }
    tokens.is_word(name).then(|| tokens.text(name))
}

/// The names that a named namespace has both itself and in an unnamed one, where no qualified name finds them.
pub(super) fn in_unnamed_namespaces(
    tokens: &Tokens<'_>,
    declarations: &[Declaration<'_>],
) -> HashSet<String> {
    let mut is_in_unnamed = vec![false; tokens.len() + 1];
    for index in 0..tokens.len() {
        if tokens.text(index) == "{"
            && tokens.previous(index) == "namespace"
            && !is_in_unnamed[index]
        {
            is_in_unnamed[index + 1..tokens.after(index)].fill(true);
        }
    }
    let mut first_seen = HashMap::new();
    let mut hidden = HashSet::new();
    for declaration in declarations {
        if !declaration.is_users || declaration.parent.is_some() {
            continue;
        }
        let mut namespace = declaration.namespace;
        while let Some(position) = namespace
            && declarations[position].names.is_empty()
        {
            namespace = declarations[position].namespace;
        }
        let Some(position) = namespace else {
            continue;
        };
        let is_unnamed = is_in_unnamed[declaration.tokens.start];
        for &name in &declaration.names {
            let key = (declarations[position].names.last(), name);
            if *first_seen.entry(key).or_insert(is_unnamed) != is_unnamed {
                hidden.insert(name.to_owned());
            }
        }
    }
    hidden
}
