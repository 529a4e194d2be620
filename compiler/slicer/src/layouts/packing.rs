//! Which `#pragma pack` holds at each token.

use crate::declaration::{Declaration, Template};
use crate::tokens::Tokens;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Packing {
    Natural,
    /// Members are aligned to at most this.
    Limit(u64),
    Unknown,
}

/// Each change, with the index of the first token that it holds for.
pub(super) struct Packings(Vec<(usize, Packing)>);

/// What a `push` saves.
struct Saved<'a> {
    label: Option<&'a str>,
    packing: Packing,
}

impl Packings {
    pub(super) fn read(tokens: &Tokens<'_>, declarations: &[Declaration<'_>]) -> Self {
        let mut packings = Self(Vec::new());
        let mut current = Packing::Natural;
        let mut stack = Vec::new();
        for pragma in &tokens.pragmas {
            if let Some(rest) = pragma.words().strip_prefix("pack")
                && let Some(rest) = rest.trim_start().strip_prefix('(')
            {
                let (arguments, _) = rest.split_once(')').unwrap_or((rest, ""));
                current = apply(arguments, current, &mut stack);
                packings.0.push((pragma.before, current));
            }
        }
        // A pragma in a class or a template may act when that is completed or instantiated, or never.
        for declaration in declarations {
            let range = &declaration.tokens;
            if (declaration.class.is_some() || declaration.template != Template::None)
                && packings.at(range.start) != packings.at(range.end - 1)
            {
                packings.0.retain(|&(index, _)| index <= range.start);
                packings.0.push((range.start + 1, Packing::Unknown));
                break;
            }
        }
        packings
    }

    pub(super) fn at(&self, index: usize) -> Packing {
        match self.0.partition_point(|&(start, _)| start <= index) {
            0 => Packing::Natural,
            count => self.0[count - 1].1,
        }
    }
}

/// The packing after `#pragma pack(arguments)`.
fn apply<'a>(arguments: &'a str, current: Packing, stack: &mut Vec<Saved<'a>>) -> Packing {
    let mut action = "";
    let mut label = None;
    let mut given = None;
    for argument in arguments.split(',').map(str::trim) {
        match argument {
            "push" | "pop" | "show" => action = argument,
            "" | "0" => given = Some(Packing::Natural),
            _ if argument.starts_with(|c: char| c.is_alphabetic() || c == '_') => {
                label = Some(argument);
            }
            _ => match argument.parse::<u64>() {
                Ok(limit) if limit.is_power_of_two() => given = Some(Packing::Limit(limit)),
                _ => given = Some(Packing::Unknown),
            },
        }
    }
    let mut packing = current;
    match action {
        "push" => stack.push(Saved { label, packing }),
        "pop" => {
            packing = Packing::Unknown;
            if stack.is_empty() && current == Packing::Natural {
                packing = current;
            }
            while let Some(saved) = stack.pop() {
                if label.is_none() || saved.label == label {
                    packing = saved.packing;
                    break;
                }
            }
        }
        "" if label.is_some() => packing = Packing::Unknown,
        _ => {}
    }
    given.unwrap_or(packing)
}
