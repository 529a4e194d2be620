//! The rest of a declaration: the names that it declares, and their initialisers.

use std::ops::Range;

use super::NESTING_LIMIT;
use super::declaration::Kind;
use super::names::{Ending, List, QualifiedName, TYPE_OPERATORS};
use super::parse::Parser;
use super::specifiers::{Type, is_builtin_type};

/// The tokens that can start an argument, but not a parameter.
const STARTS_OF_VALUES: [&str; 12] = [
    "-", "+", "!", "~", "&", "*", "(", "{", "true", "false", "nullptr", "sizeof",
];

/// Where the parts of one declarator are.
pub(super) struct DeclaratorTokens {
    /// With its initialiser.
    pub(super) tokens: Range<usize>,
    /// The index of its name's last identifier. An operator and an unnamed bit-field have none.
    pub(super) name: Option<usize>,
    /// The index at which its initialiser or its width starts, or else its end.
    pub(super) initialiser: usize,
    pub(super) kind: Kind,
    /// Whether it declares a pointer or a reference, or an array of those.
    pub(super) is_pointer: bool,
}

struct Declarator<'a> {
    /// An unnamed bit-field has none.
    name: Option<QualifiedName<'a>>,
    shape: Shape,
}

/// What the part of a declarator that is nearest to its name makes of it.
#[derive(Clone, Copy, PartialEq)]
enum Shape {
    /// It has the declaration's own type, or is an array of that.
    Plain,
    /// A reference too.
    Pointer { is_const: bool },
    /// The index of the `(` of its parameters.
    Function(usize),
}

impl<'a> Parser<'_, 'a> {
    pub(super) fn read_declarators(&mut self, found: Type) -> Option<Kind> {
        let mut kind = None;
        let mut angles_match = true;
        let mut has_operator = false;
        if found == Type::Named && self.may_be_parameters() {
            return None;
        }
        loop {
            let start = self.at;
            let declarator = self.read_declarator(0)?;
            if let Some(name) = declarator.name {
                self.declaration.names.extend(name.last);
                has_operator |= name.ending == Ending::Operator;
                // In `enum A::E {…} e;` the type has a qualifier already.
                let has_earlier_name = kind.is_some() || self.declaration.qualifier.is_some();
                if has_earlier_name && self.declaration.qualifier != name.qualifier {
                    return None;
                }
                self.declaration.qualifier = name.qualifier;
            } else if self.peek() != ":" {
                return None;
            }
            let next = self.read_rest_of_declarator(&declarator, found)?;
            if let Kind::Function(function) = next
                && function.definition.is_some()
            {
                return kind.is_none().then_some(next);
            }
            // Several declarators pass for variables, which wait for a name, and an operator has none.
            if has_operator && kind.is_some() {
                return None;
            }
            let initialiser = self.at;
            if !self.accept("{") {
                self.skip_initialiser(&mut angles_match);
            }
            self.declarators.push(DeclaratorTokens {
                tokens: start..self.at,
                name: declarator.name.and_then(|name| name.last_index),
                initialiser,
                kind: next,
                is_pointer: matches!(declarator.shape, Shape::Pointer { .. }),
            });
            kind = Some(match kind {
                Some(earlier) => combined(earlier, next),
                None => next,
            });
            if self.accept(";") {
                return kind;
            }
            // Several kernels in one declaration must not pass for variables.
            if self.declaration.specifiers.global || !self.accept(",") {
                return None;
            }
        }
    }

    /// Whether what comes next, after a type's name, may be a parameter rather than a declarator. In
    /// `A::B(c)` the name may be a constructor's, if `A` is an alias, and in `A(b)` a deduction guide's.
    fn may_be_parameters(&self) -> bool {
        let tokens = self.tokens;
        if self.peek() != "(" || tokens.text(tokens.after(self.at)) == "(" {
            return false;
        }
        match tokens.qualified_name(self.at + 1, self.end) {
            Some(name) => name.ending != Ending::Star,
            None => false,
        }
    }

    fn read_declarator(&mut self, depth: usize) -> Option<Declarator<'a>> {
        let mut prefix = Shape::Plain;
        let mut declarator = Declarator {
            name: None,
            shape: Shape::Plain,
        };
        loop {
            self.read_attributes();
            match self.peek() {
                "*" => prefix = Shape::Pointer { is_const: false },
                // A reference is as constant as what it refers to.
                "&" | "&&" => {
                    let is_const = self.declaration.specifiers.is_const;
                    prefix = Shape::Pointer { is_const };
                }
                "..." | "volatile" | "__restrict" | "__restrict__" => {}
                "const" => prefix = Shape::Pointer { is_const: true },
                ":" => return Some(declarator),
                "(" if depth < NESTING_LIMIT => {
                    let closing = self.tokens.partner(self.at);
                    self.at += 1;
                    declarator = self.read_declarator(depth + 1)?;
                    if self.at != closing {
                        return None;
                    }
                    self.at += 1;
                    break;
                }
                _ => {
                    let name = self.tokens.qualified_name(self.at, self.end)?;
                    self.at = name.end;
                    if name.ending == Ending::Star {
                        prefix = Shape::Pointer { is_const: false };
                        continue;
                    }
                    // In `Concept decltype(auto) (f)()` the type goes on.
                    if let Some(last) = name.last
                        && (TYPE_OPERATORS.contains(&last) || is_builtin_type(last))
                    {
                        return None;
                    }
                    declarator.name = Some(name);
                    break;
                }
            }
            self.advance();
        }
        loop {
            self.read_attributes();
            match self.peek() {
                "(" if declarator.shape == Shape::Plain && !self.holds_arguments(self.at) => {
                    // No function returns a function, so the name was a keyword or a type.
                    if self.tokens.text(self.tokens.after(self.at)) == "(" {
                        return None;
                    }
                    declarator.shape = Shape::Function(self.at);
                }
                "(" | "[" => {}
                "const" | "volatile" | "noexcept" | "throw" => {}
                _ => break,
            }
            self.advance();
        }
        if declarator.shape == Shape::Plain {
            declarator.shape = prefix;
        }
        Some(declarator)
    }

    /// Reads up to an initialiser, a definition or the next declarator.
    fn read_rest_of_declarator(
        &mut self,
        declarator: &Declarator<'a>,
        found: Type,
    ) -> Option<Kind> {
        let specifiers = self.declaration.specifiers;
        let is_const = match declarator.shape {
            Shape::Function(parameters) if !specifiers.is_typedef => {
                return self.read_function(declarator.name?, parameters, found);
            }
            Shape::Pointer { is_const } => is_const,
            _ => specifiers.is_const,
        };
        if found == Type::Absent {
            return None;
        }
        if self.accept("asm") {
            self.advance();
            self.read_attributes();
        }
        match self.peek() {
            "=" | "{" | ":" | "," | ";" => {}
            "->" if self.has_placeholder => {}
            _ => return None,
        }
        if specifiers.is_typedef {
            return Some(Kind::Alias);
        }
        Some(Kind::Variable {
            is_const: is_const || specifiers.is_constexpr,
        })
    }

    /// Passes an initialiser or a bit-field's width. Once a `<` has failed to match, it is not tried
    /// again, so that a long expression takes no more than linear time.
    fn skip_initialiser(&mut self, angles_match: &mut bool) {
        while !matches!(self.peek(), "," | ";" | "") {
            if *angles_match && self.peek() == "<" && self.tokens.is_word(self.at - 1) {
                match self.tokens.after_angles(self.at, self.end, List::Arguments) {
                    Some(end) => {
                        self.at = end;
                        continue;
                    }
                    None => *angles_match = false,
                }
            }
            self.advance();
        }
    }

    /// Whether the parentheses at `opening` plainly hold values, as in `dim3 grid(16, 16);`.
    fn holds_arguments(&self, opening: usize) -> bool {
        self.tokens.is_literal(opening + 1)
            || STARTS_OF_VALUES.contains(&self.tokens.text(opening + 1))
    }
}

/// The kind of a declaration with two declarators. If one may be a function, as in `T a(n), b(n);`,
/// they pass for constants, which are kept as they are.
fn combined(earlier: Kind, later: Kind) -> Kind {
    const CHANGEABLE: Kind = Kind::Variable { is_const: false };
    match (earlier, later) {
        (Kind::Alias, _) | (CHANGEABLE, CHANGEABLE) => earlier,
        _ => Kind::Variable { is_const: true },
    }
}
