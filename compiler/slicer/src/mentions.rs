//! The mentions of kernel templates and of their launchers inside expressions, such as a table's entries.
//!
//! The front end skips what follows an error, up to the end of the statement. So the [search](super::search)
//! repeats each mention before its statement, where a host library's type cannot hide it.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::declaration::{Declaration, Kind, Template};
use super::hollow::is_unevaluating;
use super::launches::{self, LONGEST_PART};
use super::names::{List, QualifiedName};
use super::tokens::Tokens;

pub(super) struct Mention<'a> {
    pub(super) name: &'a str,
    pub(super) tokens: Range<usize>,
    pub(super) usage: Usage,
    pub(super) statement: Statement,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Usage {
    /// It has every template argument, so it means one function wherever it stands.
    Instance,
    /// A call, whose arguments give the other template arguments.
    Call,
    /// An address, whose other template arguments come from what it is converted to.
    Address,
}

/// What holds a mention, with the index of its first token.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Statement {
    InBlock(usize),
    /// The body of an `if` or of a loop, with no braces.
    Body(usize),
    /// A variable's declaration outside functions.
    Variable(usize),
}

/// What is known inside one pair of brackets.
#[derive(Clone, Copy, Default)]
struct Brackets {
    is_block: bool,
    /// It is `None` where a mention cannot be repeated before its statement.
    statement: Option<Statement>,
    /// The search declares the runtime's functions, so they resolve an address.
    is_in_runtime_call: bool,
}

pub(super) struct Mentions<'m, 'a> {
    tokens: &'m Tokens<'a>,
    kernels: &'m HashSet<&'a str>,
    launchers: &'m HashSet<&'a str>,
    /// The classes that have a launcher among their members.
    classes: HashSet<&'a str>,
    /// For each function template, how many template parameters it has, if that is certain.
    parameter_counts: HashMap<&'a str, Option<usize>>,
}

impl<'m, 'a> Mentions<'m, 'a> {
    pub(super) fn new(
        tokens: &'m Tokens<'a>,
        declarations: &[Declaration<'a>],
        kernels: &'m HashSet<&'a str>,
        launchers: &'m HashSet<&'a str>,
    ) -> Self {
        let mut classes = HashSet::new();
        let mut parameter_counts = HashMap::new();
        for declaration in declarations {
            if !declaration.is_users || declaration.function().is_none() {
                continue;
            }
            if declaration.has_name_in(launchers) {
                classes.extend(declaration.class_name(declarations));
            }
            if declaration.template == Template::Generic
                && let Some(&name) = declaration.names.first()
            {
                let count = length_of_list(tokens, declaration.tokens.start + 1, List::Parameters);
                let known = parameter_counts.entry(name).or_insert(count);
                if *known != count {
                    *known = None;
                }
            }
        }
        for name in launches::overloaded_names(tokens, declarations) {
            parameter_counts.insert(name, None);
        }
        Self {
            tokens,
            kernels,
            launchers,
            classes,
            parameter_counts,
        }
    }

    /// Those in a function's body, or in a variable's initialiser.
    pub(super) fn of(&self, declaration: &Declaration<'a>) -> Vec<Mention<'a>> {
        let tokens = self.tokens;
        let Range { mut start, end } = declaration.tokens;
        let mut inner = Brackets::default();
        match declaration.kind {
            Kind::Function(function) => start = function.definition.unwrap_or(end),
            Kind::Variable { .. } if !declaration.defines_type => {
                if declaration.template == Template::None {
                    inner.statement = Some(Statement::Variable(start));
                }
            }
            _ => return Vec::new(),
        }
        let mut outer = Vec::new();
        let mut mentions = Vec::new();
        for index in start..end {
            let next = index + 1;
            match tokens.text(index) {
                "(" | "[" | "{" => {
                    outer.push(inner);
                    inner = self.enter(index, inner);
                }
                ")" | "]" | "}" => {
                    inner = outer.pop().unwrap_or_default();
                    let opening = tokens.partner(index);
                    if inner.is_block && is_condition(tokens, opening) {
                        inner.statement = Some(Statement::Body(next));
                    } else if inner.is_block
                        && tokens.text(index) == "}"
                        && inner.starts_at(opening)
                    {
                        inner.statement = Some(Statement::InBlock(next));
                    }
                }
                ";" if inner.is_block => inner.statement = Some(Statement::InBlock(next)),
                ":" if inner.is_block && matches!(inner.first_word(tokens), "case" | "default") => {
                    inner.statement = Some(Statement::InBlock(next));
                }
                // The second variable of a declaration may use the first.
                "," if inner.is_block && starts_declarator(tokens, next) => inner.statement = None,
                "else" | "do" | "try" if inner.is_block => {
                    inner.statement = Some(Statement::Body(next));
                }
                // Nothing may stand before the `while` that ends a `do`.
                _ if matches!(
                    inner.first_word(tokens),
                    "using" | "typedef" | "static_assert" | "while"
                ) => {}
                _ => mentions.extend(self.mention_at(index, inner)),
            }
        }
        mentions
    }

    fn enter(&self, opening: usize, outer: Brackets) -> Brackets {
        let tokens = self.tokens;
        let has_statements = tokens.group_has(opening, ";");
        let is_class = matches!(
            outer.first_word(tokens),
            "struct" | "class" | "union" | "typedef"
        );
        let is_block = has_statements
            || outer.starts_at(opening)
            || matches!(
                tokens.text(opening + 1),
                "if" | "for" | "while" | "switch" | "try"
            )
            || (tokens.text(opening + 1) == "{" && tokens.previous(opening) == ")");
        if tokens.text(opening) == "{" && is_block && !is_class {
            return Brackets {
                is_block: true,
                statement: Some(Statement::InBlock(opening + 1)),
                is_in_runtime_call: false,
            };
        }
        // A `for` declares names of its own, and a pack must be expanded where it stands.
        let can_repeat = !has_statements
            && !tokens.group_has(opening, "...")
            && !is_unevaluating(tokens, opening - 1);
        Brackets {
            is_block: false,
            statement: if can_repeat { outer.statement } else { None },
            is_in_runtime_call: outer.is_in_runtime_call
                || tokens.previous(opening).starts_with("cuda"),
        }
    }

    /// The mention whose qualified name starts at `start`.
    fn mention_at(&self, start: usize, brackets: Brackets) -> Option<Mention<'a>> {
        let tokens = self.tokens;
        let statement = brackets.statement?;
        let starts_name = match tokens.previous(start) {
            "::" | "." | "->" | "~" => false,
            "return" | "else" => true,
            ">" => false,
            _ => start > 0 && !tokens.is_word(start - 1),
        };
        if !starts_name || matches!(tokens.text(start), "return" | "new") {
            return None;
        }
        let qualified = tokens.qualified_name(start, start + LONGEST_PART)?;
        let name = qualified.last?;
        let is_launcher = self.launchers.contains(name)
            && !matches!(qualified.qualifier, Some("std" | "thrust" | "cub"));
        if !is_launcher && !self.kernels.contains(name) && !self.is_factory(&qualified) {
            return None;
        }
        let count = self.parameter_counts.get(name);
        let given = length_of_list(tokens, qualified.last_index? + 1, List::Arguments);
        let mut end = qualified.end;
        let usage = match tokens.text(end) {
            "(" | "," | ")" | "}" | ";" | ":" if given.is_some() && count == Some(&given) => {
                Usage::Instance
            }
            "(" => {
                end = tokens.after(end);
                // A lambda would have another type if it were repeated.
                let mut indexes = start..end;
                if end - start > LONGEST_PART || indexes.any(|index| tokens.text(index) == "{") {
                    return None;
                }
                Usage::Call
            }
            "," | ")" | "}" | ";" | ":" if count.is_some() && !brackets.is_in_runtime_call => {
                Usage::Address
            }
            _ => return None,
        };
        Some(Mention {
            name,
            tokens: start..end,
            usage,
            statement,
        })
    }

    /// Whether this is such as `std::make_unique<A<1>>`, for a class that has a launcher.
    fn is_factory(&self, name: &QualifiedName<'a>) -> bool {
        let mut arguments = name.last_index.unwrap_or(name.end)..name.end;
        matches!(name.last, Some("make_unique" | "make_shared"))
            && arguments.any(|index| self.classes.contains(self.tokens.text(index)))
    }
}

impl Brackets {
    fn starts_at(self, index: usize) -> bool {
        self.statement.is_some_and(|each| each.start() == index)
    }

    fn first_word<'a>(self, tokens: &Tokens<'a>) -> &'a str {
        self.statement.map_or("", |each| tokens.text(each.start()))
    }
}

impl Statement {
    pub(super) fn start(self) -> usize {
        let (Self::InBlock(start) | Self::Body(start) | Self::Variable(start)) = self;
        start
    }
}

fn starts_declarator(tokens: &Tokens<'_>, mut index: usize) -> bool {
    while matches!(tokens.text(index), "*" | "&") {
        index += 1;
    }
    tokens.is_word(index) && tokens.text(index + 1) == "="
}

fn is_condition(tokens: &Tokens<'_>, opening: usize) -> bool {
    tokens.text(opening) == "("
        && matches!(
            tokens.previous(opening),
            "if" | "constexpr" | "for" | "while" | "switch" | "catch"
        )
}

/// How many items are in the angle brackets at `opening`, if there are such brackets and they have no pack.
fn length_of_list(tokens: &Tokens<'_>, opening: usize, list: List) -> Option<usize> {
    if tokens.text(opening) != "<" {
        return None;
    }
    let closing = tokens.after_angles(opening, opening + LONGEST_PART, list)? - 1;
    let mut length = usize::from(closing > opening + 1);
    let mut depth = 0;
    let mut index = opening + 1;
    while index < closing {
        match tokens.text(index) {
            "<" if tokens.is_word(index - 1) => depth += 1,
            ">" => depth -= 1,
            "," if depth == 0 => length += 1,
            "..." if depth == 0 => return None,
            _ => {}
        }
        index = tokens.after(index);
    }
    Some(length)
}
