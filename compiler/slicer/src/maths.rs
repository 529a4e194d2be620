//! Leading calls of `pow`, `isnan` and their kin to the prelude's overloads, which are nvcc's.
//!
//! NVRTC's own cannot be declared anew. `std::pow` is the prelude's already, so only the other calls are
//! edited. No declaration is, so every symbol stays as it was. A call that may mean something of the
//! user's is left alone, and the prelude makes that an error if it would reach NVRTC's `pow` of an `int`.

use std::collections::HashSet;

use super::declaration::{Declaration, Kind};
use super::edits::Edits;
use super::tokens::Tokens;

const POW: &str = "pow";

/// NVRTC's give an `int`, and nvcc's a `bool`.
const TESTS: [&str; 4] = ["isfinite", "isinf", "isnan", "signbit"];

/// Any other word before a name is the type in its declaration, or the scope before its `::`.
const WORDS_BEFORE_EXPRESSION: [&str; 9] = [
    "case", "do", "else", "not", "or", "return", "sizeof", "using", "xor",
];

/// What the names of CUDA's vector types start with. The built-in header declares them, out of sight.
const VECTOR_ELEMENTS: [&str; 12] = [
    "char",
    "uchar",
    "short",
    "ushort",
    "int",
    "uint",
    "long",
    "ulong",
    "longlong",
    "ulonglong",
    "float",
    "double",
];

#[derive(Clone, Copy, PartialEq)]
enum Qualifier {
    None,
    /// `::pow`
    Global,
    /// `std::pow`
    Std,
    Other,
}

/// The names for which the user declares something that an edited call would miss.
#[derive(Default)]
struct Rivals<'a> {
    global: HashSet<&'a str>,
    in_namespaces: HashSet<&'a str>,
    in_classes: HashSet<&'a str>,
}

pub(super) fn use_nvccs_overloads(
    tokens: &Tokens<'_>,
    declarations: &[Declaration<'_>],
    edits: &mut Edits,
) {
    let mut kept = Vec::new();
    for declaration in declarations {
        if !declaration.tokens.is_empty() && !edits.is_dropped[declaration.tokens.start] {
            kept.push(declaration);
        }
    }
    let rivals = Rivals::find(tokens, &kept);
    for declaration in kept {
        if declaration.is_users {
            edit_calls(tokens, declaration, &rivals, edits);
        } else if declaration.kind == Kind::UsingDeclaration {
            // Before CUDA 13, libcu++ takes these functions from the global scope.
            for index in mentions(tokens, declaration) {
                if qualifier(tokens, index) == Qualifier::Global {
                    insert(edits, index, "std::");
                }
            }
        }
    }
}

impl<'a> Rivals<'a> {
    fn find(tokens: &Tokens<'a>, declarations: &[&Declaration<'a>]) -> Self {
        let mut rivals = Self::default();
        // The global classes so far, and their aliases.
        let mut classes = HashSet::new();
        for declaration in declarations {
            let is_class = declaration.class.is_some()
                || (declaration.kind == Kind::Alias
                    && names_class(tokens, declaration.own_tokens(), &classes));
            if declaration.is_global && is_class {
                classes.extend(declaration.names.iter().copied());
            }
            if !declaration.is_users {
                continue;
            }
            // libcu++ has a `pow` for `__half`, to which that type does not lead.
            let mut own_tokens = declaration.own_tokens();
            if own_tokens
                .any(|index| tokens.text(index) == "cuda" && tokens.previous(index) == "namespace")
            {
                rivals.in_namespaces.insert(POW);
            }
            for &name in &declaration.names {
                if !is_affected(name) || is_harmless(tokens, declaration, name, &classes) {
                    continue;
                }
                if declaration.is_global {
                    rivals.global.insert(name);
                } else if declaration.parent.is_some() {
                    rivals.in_classes.insert(name);
                } else {
                    rivals.in_namespaces.insert(name);
                }
            }
        }
        rivals
    }

    /// Whether `name` with no qualifier may mean a rival in `declaration`.
    fn are_in_sight(&self, name: &str, declaration: &Declaration<'_>) -> bool {
        let may_be_member = declaration.parent.is_some() || declaration.qualifier.is_some();
        self.global.contains(name)
            || self.in_namespaces.contains(name)
            || (may_be_member && self.in_classes.contains(name))
    }
}

/// Whether an edited call still reaches this declaration of `name` when it should, with the same result.
fn is_harmless(
    tokens: &Tokens<'_>,
    declaration: &Declaration<'_>,
    name: &str,
    classes: &HashSet<&str>,
) -> bool {
    if declaration.kind == Kind::UsingDeclaration {
        return mentions(tokens, declaration).all(|index| is_standard(qualifier(tokens, index)));
    }
    let Some(function) = declaration.function() else {
        return false;
    };
    if declaration.is_kernel() {
        return true;
    }
    if name == POW {
        // The type of an argument leads to these.
        let parameters = function.parameters..tokens.partner(function.parameters);
        return declaration.specifiers.is_friend
            || (declaration.is_global && names_class(tokens, parameters, classes));
    }
    // Only a result of `int` is changed.
    let head = declaration.tokens.start..function.parameters;
    head.clone().any(|index| tokens.text(index) == "bool") || names_class(tokens, head, classes)
}

fn names_class(
    tokens: &Tokens<'_>,
    mut indices: impl Iterator<Item = usize>,
    classes: &HashSet<&str>,
) -> bool {
    indices.any(|index| {
        let word = tokens.text(index);
        let element = word.strip_suffix(['1', '2', '3', '4']);
        classes.contains(word) || element.is_some_and(|element| VECTOR_ELEMENTS.contains(&element))
    })
}

fn edit_calls(
    tokens: &Tokens<'_>,
    declaration: &Declaration<'_>,
    rivals: &Rivals<'_>,
    edits: &mut Edits,
) {
    // A function's head has its own name, and the expressions in it are part of its symbol.
    let (name_index, body) = match declaration.function() {
        Some(function) => (
            function.parameters.checked_sub(1),
            function.definition.unwrap_or(declaration.tokens.end),
        ),
        None => (None, declaration.tokens.start),
    };
    let mut local_names = HashSet::new();
    let mut calls = Vec::new();
    for index in mentions(tokens, declaration) {
        if edits.is_dropped[index] || Some(index) == name_index {
            continue;
        }
        let qualifier = qualifier(tokens, index);
        if tokens.text(index + 1) == "(" && !follows_name(tokens, index) {
            if index >= body {
                calls.push((index, qualifier));
            }
        } else if !is_standard(qualifier) {
            local_names.insert(tokens.text(index));
        }
    }
    for (index, qualifier) in calls {
        let name = tokens.text(index);
        let start = match qualifier {
            Qualifier::None
                if !local_names.contains(name) && !rivals.are_in_sight(name, declaration) =>
            {
                index
            }
            Qualifier::Global if !rivals.global.contains(name) => index - 1,
            _ => continue,
        };
        let end = tokens.after(index + 1);
        if name == POW {
            if may_have_integer_exponent(tokens, index + 1) {
                edits.is_dropped[index] = true;
                insert(edits, index, "__rtc_pow");
            }
        } else if !is_only_a_condition(tokens, start, end) {
            insert(edits, start, "::__rtc_truth(");
            insert(edits, end, ")");
        }
    }
}

/// Whether the parentheses at `opening` hold two arguments, of which the second is no real literal.
fn may_have_integer_exponent(tokens: &Tokens<'_>, opening: usize) -> bool {
    let closing = tokens.partner(opening);
    let mut commas = Vec::new();
    let mut index = opening + 1;
    while index < closing {
        if tokens.text(index) == "," {
            commas.push(index);
        }
        index = tokens.after(index);
    }
    let [comma] = commas[..] else {
        return false;
    };
    let is_one_literal = comma + 2 == closing && tokens.is_literal(comma + 1);
    !(is_one_literal && tokens.text(comma + 1).contains('.'))
}

/// Whether an `int` would do as well as a `bool` between these tokens. An unedited file keeps its columns.
fn is_only_a_condition(tokens: &Tokens<'_>, start: usize, end: usize) -> bool {
    let before = tokens.previous(start);
    matches!(before, "!" | "&&" | "|")
        || matches!(tokens.text(end), "?" | "&&" | "|")
        || (before == "(" && tokens.previous(start - 1) == "if" && tokens.text(end) == ")")
}

/// The indices of the affected names in `declaration`, but for those of an object's members.
fn mentions(tokens: &Tokens<'_>, declaration: &Declaration<'_>) -> impl Iterator<Item = usize> {
    declaration.own_tokens().filter(|&index| {
        is_affected(tokens.text(index)) && !matches!(tokens.previous(index), "." | "->")
    })
}

fn is_affected(name: &str) -> bool {
    name == POW || TESTS.contains(&name)
}

fn is_standard(qualifier: Qualifier) -> bool {
    matches!(qualifier, Qualifier::Global | Qualifier::Std)
}

fn qualifier(tokens: &Tokens<'_>, index: usize) -> Qualifier {
    if tokens.previous(index) != "::" {
        Qualifier::None
    } else if !follows_scope(tokens, index - 1) {
        Qualifier::Global
    } else if tokens.text(index - 2) == "std"
        && (tokens.previous(index - 2) != "::" || !follows_scope(tokens, index - 3))
    {
        Qualifier::Std
    } else {
        Qualifier::Other
    }
}

/// Whether the `::` at `index` may have a namespace or a class before it.
fn follows_scope(tokens: &Tokens<'_>, index: usize) -> bool {
    match tokens.previous(index) {
        ">" => true,
        ")" => tokens.previous(tokens.partner(index - 1)) == "decltype",
        _ => follows_name(tokens, index),
    }
}

fn follows_name(tokens: &Tokens<'_>, index: usize) -> bool {
    index > 0
        && tokens.is_word(index - 1)
        && !WORDS_BEFORE_EXPRESSION.contains(&tokens.previous(index))
}

/// Adds to whatever else is written before the token at `index`.
fn insert(edits: &mut Edits, index: usize, text: &str) {
    edits.insertions.entry(index).or_default().push_str(text);
}
