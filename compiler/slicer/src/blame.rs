//! Why code that is not marked for the device was kept, so that an error in it can be explained.

use std::collections::{HashMap, HashSet};

use super::SourceLine;
use super::context::Context;
use super::declaration::{Declaration, Kind};
use super::reach::Kept;
use super::tokens::Tokens;
use super::treatment::{Need, Treatment};

/// A declaration that was kept.
#[derive(Debug)]
pub struct KeptDeclaration {
    /// Its first name, with that of the class around it. It is empty if there is none.
    pub name: String,
    /// Where it starts.
    pub at: SourceLine,
    /// Why it is kept, if no other declaration needs it.
    pub purpose: Purpose,
    last_line: u32,
    is_host_code: bool,
    /// The number of the one that needs it.
    kept_by: Option<usize>,
}

/// Why a declaration is kept for its own sake.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    /// It puts a kernel in the image.
    Kernel,
    /// An expression to instantiate names it.
    Instantiation,
    /// Code may use it without naming it, as it does an operator.
    UnnamedUse,
}

/// The user's kept declarations that are not marked for the device, and those that led to them.
#[derive(Debug, Default)]
pub struct KeptHostCode(Vec<KeptDeclaration>);

impl KeptHostCode {
    pub(super) fn new(
        tokens: &Tokens<'_>,
        declarations: &[Declaration<'_>],
        treatments: &[Treatment<'_>],
        context: &Context<'_>,
        kept: &Kept,
    ) -> Self {
        let mut positions = Vec::new();
        let mut numbers = HashMap::new();
        let mut is_host_code = vec![false; declarations.len()];
        for (position, declaration) in declarations.iter().enumerate() {
            if !kept.is_kept[position] || !declaration.is_users {
                continue;
            }
            let specifiers = declaration.specifiers;
            is_host_code[position] = match (declaration.kind, declaration.parent) {
                (Kind::Function(_), _) => treatments[position].is_host_function,
                (Kind::Assertion | Kind::Doubtful, _) => false,
                (_, Some(class)) => is_host_code[class],
                _ => {
                    let has_device_functions =
                        declaration.class.is_some() && context.has_device_function(declaration);
                    !specifiers.device && !specifiers.shared && !has_device_functions
                }
            };
            // A class speaks for its data members, so that the one to blame is the class.
            let is_listed = declaration.parent.is_none() || declaration.function().is_some();
            let mut next = (is_host_code[position] && is_listed).then_some(position);
            while let Some(each) = next
                && !numbers.contains_key(&each)
            {
                numbers.insert(each, positions.len());
                positions.push(each);
                next = kept.kept_by[each];
            }
        }
        let mut list = Vec::new();
        for position in positions {
            let declaration = &declarations[position];
            list.push(KeptDeclaration {
                name: name_of(tokens, declaration, declarations),
                at: tokens.source_line(declaration.tokens.start),
                purpose: match treatments[position].need {
                    Need::Kernel => Purpose::Kernel,
                    Need::Name => Purpose::Instantiation,
                    _ => Purpose::UnnamedUse,
                },
                last_line: tokens.place(declaration.tokens.end - 1).line,
                is_host_code: is_host_code[position],
                kept_by: kept.kept_by[position].map(|each| numbers[&each]),
            });
        }
        Self(list)
    }

    /// The host code on this line, then the declaration that needs it, and so on. It is empty if the line has none.
    pub fn chain_to(&self, file: &str, line: u32) -> Vec<&KeptDeclaration> {
        let mut next = self.0.iter().rposition(|each| {
            each.is_host_code
                && (each.at.line..=each.last_line).contains(&line)
                && each.at.file.replace("\\\\", "\\") == file
        });
        let mut chain = Vec::new();
        // A class may be needed by a member of its own.
        let mut seen = HashSet::new();
        while let Some(number) = next
            && seen.insert(number)
        {
            chain.push(&self.0[number]);
            next = self.0[number].kept_by;
        }
        chain
    }
}

fn name_of(tokens: &Tokens<'_>, declaration: &Declaration<'_>, all: &[Declaration<'_>]) -> String {
    let mut name = String::new();
    if let Some(first) = declaration.names.first() {
        name += first;
    } else if let Some(function) = declaration.function() {
        let head = declaration.tokens.start..function.parameters;
        for index in head.skip_while(|&index| tokens.text(index) != "operator") {
            if tokens.is_word(index) && !name.is_empty() {
                name += " ";
            }
            name += tokens.text(index);
        }
    }
    match declaration.class_name(all).or(declaration.qualifier) {
        Some(class) if !name.is_empty() => format!("{class}::{name}"),
        _ => name,
    }
}
