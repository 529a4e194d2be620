//! The mentions of kernel templates and of their launchers inside expressions, such as a table's entries.
//!
//! The front end skips what follows an error, up to the end of the statement. So the [search](super::search)
//! repeats each mention before its statement, where a host library's type cannot hide it. A call that
//! cannot be repeated there is marked where it stands.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::declaration::{Declaration, Kind, Template};
use super::hollow::is_unevaluating;
use super::launches::{self, LONGEST_PART, Leads};
use super::names::{List, QualifiedName};
use super::tokens::Tokens;

pub(super) struct Mention<'a> {
    pub(super) name: &'a str,
    pub(super) tokens: Range<usize>,
    pub(super) usage: Usage,
    /// It is `None` if nothing can stand before the statement.
    pub(super) statement: Option<Statement>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Usage {
    /// It has every template argument, so it means one function wherever it stands.
    Instance,
    /// A call, whose arguments give the other template arguments. A constructor's may declare the `variable`.
    Call { variable: Option<usize> },
    /// A call that cannot be repeated, such as one in a `for`'s header or in a pack expansion.
    CallInPlace,
    /// A lambda that is a template, and leads to a launch. The tokens are its body.
    GenericLambda,
    /// Any other, such as an address whose template arguments come from what it is converted to.
    Other,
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
    statement: Option<Statement>,
    /// Whether a mention would mean the same before its statement.
    can_repeat: bool,
    /// Whether this is an operand that is not evaluated, or the members of a local class.
    is_ignored: bool,
    /// The search declares the runtime's functions, so they resolve an address.
    is_in_runtime_call: bool,
}

pub(super) struct Mentions<'m, 'a> {
    tokens: &'m Tokens<'a>,
    kernels: &'m HashSet<&'a str>,
    launchers: &'m HashSet<&'a str>,
    leads: &'m Leads,
    /// The launchers that are members.
    members: HashSet<&'a str>,
    /// The launchers that may be called in a constant expression, which a mark would spoil.
    constant: HashSet<&'a str>,
    /// The names of the user's classes.
    types: HashSet<&'a str>,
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
        leads: &'m Leads,
    ) -> Self {
        let mut members = HashSet::new();
        let mut constant = HashSet::new();
        let mut types = HashSet::new();
        let mut classes = HashSet::new();
        let mut parameter_counts = HashMap::new();
        for declaration in declarations {
            if !declaration.is_users {
                continue;
            }
            if declaration.function().is_none() {
                types.extend(declaration.class.as_ref().and_then(|class| class.name));
                continue;
            }
            if declaration.has_name_in(launchers) {
                if declaration.parent.is_some() {
                    members.extend(&declaration.names);
                }
                if declaration.specifiers.is_constexpr {
                    constant.extend(&declaration.names);
                }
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
            leads,
            members,
            constant,
            types,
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
                    inner.begin(Statement::Variable(start));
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
                    mentions.extend(self.generic_lambda_at(index, inner));
                    outer.push(inner);
                    inner = self.enter(index, inner);
                }
                ")" | "]" | "}" => {
                    inner = outer.pop().unwrap_or_default();
                    let opening = tokens.partner(index);
                    if inner.is_block && is_condition(tokens, opening) {
                        inner.begin(Statement::Body(next));
                    } else if inner.is_block
                        && tokens.text(index) == "}"
                        && inner.starts_at(opening)
                    {
                        inner.begin(Statement::InBlock(next));
                    }
                }
                ";" if inner.is_block => inner.begin(Statement::InBlock(next)),
                ":" if inner.is_block && matches!(inner.first_word(tokens), "case" | "default") => {
                    inner.begin(Statement::InBlock(next));
                }
                // The second variable of a declaration may use the first.
                "," if inner.is_block && starts_declarator(tokens, next) => {
                    inner.can_repeat = false
                }
                "else" | "do" | "try" if inner.is_block => inner.begin(Statement::Body(next)),
                // Nothing may stand before the `while` that ends a `do`.
                "while" => {
                    inner.statement = None;
                    inner.can_repeat = false;
                }
                _ if outer.is_empty() && declaration.function().is_some() => {
                    mentions.extend(self.base_initialiser_at(index, end));
                }
                _ if inner.is_ignored
                    || matches!(
                        inner.first_word(tokens),
                        "using" | "typedef" | "static_assert"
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
                can_repeat: true,
                ..Brackets::default()
            };
        }
        let is_ignored = outer.is_ignored
            || is_unevaluating(tokens, opening - 1)
            || (tokens.text(opening) == "{" && has_statements);
        Brackets {
            is_block: false,
            statement: if is_ignored { None } else { outer.statement },
            // A `for` declares names of its own, and a pack must be expanded where it stands.
            can_repeat: outer.can_repeat && !has_statements && !tokens.group_has(opening, "..."),
            is_ignored,
            is_in_runtime_call: outer.is_in_runtime_call
                || tokens.previous(opening).starts_with("cuda"),
        }
    }

    /// A constructor's initialiser is no expression, so it is only marked in the body, which stops before `end`.
    fn base_initialiser_at(&self, first: usize, end: usize) -> Option<Mention<'a>> {
        let brackets = Brackets {
            statement: Some(Statement::InBlock(self.tokens.partner(end - 1) + 1)),
            ..Brackets::default()
        };
        let mention = self.mention_at(first, brackets)?;
        self.types.contains(mention.name).then_some(mention)
    }

    /// The lambda whose captures start at `opening`, if it is generic and leads to a launch.
    fn generic_lambda_at(&self, opening: usize, brackets: Brackets) -> Option<Mention<'a>> {
        let tokens = self.tokens;
        let mut index = tokens.after(opening);
        let is_generic = match tokens.text(index) {
            "(" => tokens.group_has(index, "auto"),
            "<" => matches!(tokens.text(index + 2), "," | ">" | "...") || tokens.is_word(index + 2),
            _ => false,
        };
        let follows_operand = matches!(tokens.previous(opening), ")" | "]")
            || (tokens.is_word(opening - 1) && tokens.previous(opening) != "return");
        if tokens.text(opening) != "[" || !is_generic || follows_operand {
            return None;
        }
        while tokens.text(index) != "{" {
            if matches!(tokens.text(index), ";" | ")" | "}" | "") {
                return None;
            }
            index = tokens.after(index);
        }
        let body = index..tokens.after(index);
        self.leads.first_in(tokens, body.clone())?;
        Some(Mention {
            name: "",
            tokens: body,
            usage: Usage::GenericLambda,
            statement: Some(brackets.statement?),
        })
    }

    /// The mention whose qualified name starts at `first`.
    fn mention_at(&self, first: usize, brackets: Brackets) -> Option<Mention<'a>> {
        let tokens = self.tokens;
        let before = tokens.previous(first);
        let is_member = matches!(before, "." | "->")
            || (before == "template" && matches!(tokens.previous(first - 1), "." | "->"));
        let starts_name = match before {
            "::" | "~" | ">" => false,
            "return" | "else" | "new" | "const" | "static" => true,
            _ => is_member || (first > 0 && !tokens.is_word(first - 1)),
        };
        if !starts_name || matches!(tokens.text(first), "return" | "new") {
            return None;
        }
        let qualified = tokens.qualified_name(first, first + LONGEST_PART)?;
        let name = qualified.last?;
        let is_launcher = self.launchers.contains(name)
            && !matches!(qualified.qualifier, Some("std" | "thrust" | "cub"));
        if !is_launcher && !self.kernels.contains(name) && !self.is_factory(&qualified) {
            return None;
        }
        let mut start = first - usize::from(before == "new");
        let mut end = qualified.end;
        let mut is_whole = true;
        if is_member {
            if !self.members.contains(name) || tokens.text(end) != "(" {
                return None;
            }
            match launches::callee_before(tokens, end) {
                Some((object, _)) => start = object,
                None => is_whole = false,
            }
        }
        let is_type = self.types.contains(name);
        let mut variable = None;
        if is_type && tokens.is_word(end) && matches!(tokens.text(end + 1), "(" | "{") {
            variable = Some(end);
            end += 1;
        }
        let is_call = tokens.text(end) == "("
            || (is_type && tokens.text(end) == "{" && !tokens.group_has(end, ";"));
        let can_repeat = brackets.can_repeat && is_whole;
        let count = self.parameter_counts.get(name);
        let given = length_of_list(tokens, qualified.last_index? + 1, List::Arguments);
        let is_instance = given.is_some() && count == Some(&given) && !is_member && !is_type;
        let is_address = matches!(tokens.text(end), "," | ")" | "}" | ";" | ":" | "...");
        let usage = if is_instance && can_repeat && (is_call || is_address) {
            Usage::Instance
        } else if is_call {
            end = tokens.after(end);
            // A lambda would have another type if it were repeated.
            let mut indexes = start + 1..end - 1;
            let is_plain =
                end - start <= LONGEST_PART && !indexes.any(|index| self.opens_lambda(index));
            if can_repeat && is_plain {
                Usage::Call { variable }
            } else if is_whole && !is_type && !self.constant.contains(name) {
                Usage::CallInPlace
            } else {
                Usage::Other
            }
        } else if is_address && count.is_some() && !is_type && !brackets.is_in_runtime_call {
            Usage::Other
        } else {
            return None;
        };
        Some(Mention {
            name,
            tokens: start..end,
            usage,
            statement: brackets.statement,
        })
    }

    /// Whether the token may be the `{` of a lambda's body, or of a statement in an expression.
    fn opens_lambda(&self, index: usize) -> bool {
        let tokens = self.tokens;
        tokens.text(index) == "{"
            && (tokens.group_has(index, ";")
                || matches!(tokens.previous(index), ")" | "]" | "mutable"))
    }

    /// Whether this is such as `std::make_unique<A<1>>`, for a class that has a launcher.
    fn is_factory(&self, name: &QualifiedName<'a>) -> bool {
        let mut arguments = name.last_index.unwrap_or(name.end)..name.end;
        matches!(name.last, Some("make_unique" | "make_shared"))
            && arguments.any(|index| self.classes.contains(self.tokens.text(index)))
    }
}

impl Brackets {
    fn begin(&mut self, statement: Statement) {
        self.statement = Some(statement);
        self.can_repeat = true;
    }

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
