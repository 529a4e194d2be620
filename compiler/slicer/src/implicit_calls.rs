//! The members that launch kernels and are called with no name, as a constructor is.
//!
//! A host library's own code may call them, and the [search](super::search) has only stand-ins for that code.

use std::collections::HashMap;

use super::declaration::{Declaration, Kind, Role};
use super::launches::{self, Launch, Leads};
use super::tokens::Tokens;

/// For each class's name, a launch that is made by a templated member that has no name.
#[derive(Debug, Default)]
pub struct ImplicitLaunches {
    /// Those that a container of the class may make.
    pub by_container: HashMap<String, Launch>,
    /// Those that a smart pointer to the class may make, which are the destructors'.
    pub by_pointer: HashMap<String, Launch>,
}

impl ImplicitLaunches {
    pub(super) fn new(
        tokens: &Tokens<'_>,
        declarations: &[Declaration<'_>],
        leads: &Leads,
    ) -> Self {
        let mut users_tokens = declarations
            .iter()
            .filter(|each| each.is_users)
            .flat_map(Declaration::own_tokens);
        let has_emplace = users_tokens.any(|index| tokens.text(index).contains("emplace"));
        let mut implicit = Self::default();
        for declaration in declarations {
            let Some((class, launch)) = launch_of_member(tokens, declaration, declarations, leads)
            else {
                continue;
            };
            let function = declaration.function().unwrap_or_default();
            let opening = function.parameters;
            let is_containers = match function.role {
                Role::Named => {
                    let mut head = opening..function.definition.unwrap_or(opening);
                    declaration.specifiers.is_virtual
                        || head.any(|index| matches!(tokens.text(index), "override" | "final"))
                }
                Role::Operator => {
                    matches!(tokens.previous(opening), "=" | "<" | "==")
                }
                Role::Special => has_emplace || is_default_or_copy(tokens, opening, class),
            };
            if function.role == Role::Special && tokens.previous(opening - 1) == "~" {
                implicit.by_pointer.insert(class.to_owned(), launch.clone());
            }
            if is_containers {
                implicit.by_container.insert(class.to_owned(), launch);
            }
        }
        add_holders(tokens, declarations, &mut implicit.by_container);
        add_holders(tokens, declarations, &mut implicit.by_pointer);
        implicit
    }
}

/// The class of a templated member for the host, and the first thing in its body that leads to a launch.
pub(super) fn launch_of_member<'a>(
    tokens: &Tokens<'a>,
    declaration: &Declaration<'a>,
    all: &[Declaration<'a>],
    leads: &Leads,
) -> Option<(&'a str, Launch)> {
    let body = launches::body_of_host_template(declaration, all)?;
    let class = declaration.class_name(all).or(declaration.qualifier)?;
    Some((class, leads.first_in(tokens, body)?))
}

/// Whether the first of the parameters at `opening` is absent, has a default, or names the `class`.
fn is_default_or_copy(tokens: &Tokens<'_>, opening: usize, class: &str) -> bool {
    let words = (opening + 1..tokens.partner(opening)).map(|index| tokens.text(index));
    let first = Vec::from_iter(words.take_while(|&word| word != ","));
    matches!(first[..], [] | ["void"]) || first.contains(&"=") || first.contains(&class)
}

/// Gives each class the launch of a base or of a data member, which it constructs and destroys.
fn add_holders(
    tokens: &Tokens<'_>,
    declarations: &[Declaration<'_>],
    launches: &mut HashMap<String, Launch>,
) {
    if launches.is_empty() {
        return;
    }
    let mut holders: HashMap<&str, Vec<&str>> = HashMap::new();
    for declaration in declarations.iter().filter(|each| each.is_users) {
        let holder = match (&declaration.class, declaration.kind) {
            (Some(class), _) => class.name,
            (None, Kind::Variable { .. }) => declaration.class_name(declarations),
            _ => None,
        };
        let words = || declaration.own_tokens().map(|index| tokens.text(index));
        if let Some(holder) = holder
            && !words().any(|word| matches!(word, "*" | "&") || word.ends_with("_ptr"))
        {
            for word in words() {
                holders.entry(word).or_default().push(holder);
            }
        }
    }
    let mut pending = Vec::from_iter(launches.keys().cloned());
    pending.sort();
    while let Some(class) = pending.pop() {
        for holder in holders.remove(class.as_str()).unwrap_or_default() {
            if !launches.contains_key(holder) {
                launches.insert(holder.to_owned(), launches[&class].clone());
                pending.push(holder.to_owned());
            }
        }
    }
}
