//! The constants that may ask a template about a class before that class is defined.
//!
//! A template is instantiated only once, so a kernel that asks later gets the answer for the incomplete class.

use std::collections::{HashMap, HashSet};

use super::declaration::{Declaration, Kind, Template};
use super::tokens::Tokens;
use super::treatment::{Need, Treatment};

/// Has each such `constexpr` variable of the user's kept whenever its class is.
pub(super) fn keep_with_their_classes<'a>(
    tokens: &Tokens<'a>,
    declarations: &[Declaration<'a>],
    treatments: &mut [Treatment<'a>],
) {
    let mut defined_at = HashMap::new();
    for (position, declaration) in declarations.iter().enumerate() {
        if declaration.is_users
            && let Some(name) = declaration.class.as_ref().and_then(|class| class.name)
        {
            defined_at.insert(name, position);
        }
    }
    let mut incomplete = HashSet::<&str>::new();
    for (position, (declaration, treatment)) in declarations.iter().zip(treatments).enumerate() {
        if !declaration.is_users || declaration.parent.is_some() {
            continue;
        }
        match declaration.kind {
            Kind::Type => {
                for name in &declaration.names {
                    let is_defined_later = defined_at.get(name).is_some_and(|&at| at > position);
                    if is_defined_later && !declaration.defines_type {
                        incomplete.insert(name);
                    } else {
                        incomplete.remove(name);
                    }
                }
            }
            Kind::Variable { .. }
                if declaration.specifiers.is_constexpr
                    && declaration.template == Template::None
                    && treatment.need == Need::Name
                    && treatment.owner.is_none() =>
            {
                let argument = declaration.own_tokens().find(|&index| {
                    incomplete.contains(tokens.text(index))
                        && matches!(tokens.text(index + 1), "," | ">")
                });
                if let Some(index) = argument {
                    treatment.need = Need::Always;
                    treatment.owner = Some(tokens.text(index));
                }
            }
            _ => {}
        }
    }
}
