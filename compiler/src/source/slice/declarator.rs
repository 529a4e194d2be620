//! The rest of a declaration: the names that it declares, and a function's definition.

use super::NESTING_LIMIT;
use super::declaration::{Function, Kind, Role, Template};
use super::names::{Ending, List, QualifiedName, TYPE_OPERATORS};
use super::parse::Parser;
use super::specifiers::{Type, is_builtin_type};

/// The tokens that can start an argument, but not a parameter.
const STARTS_OF_VALUES: [&str; 12] = [
    "-", "+", "!", "~", "&", "*", "(", "{", "true", "false", "nullptr", "sizeof",
];

/// The tokens that can start a list of parameters, but not an argument.
const STARTS_OF_PARAMETERS: [&str; 8] = [
    ")", "...", "const", "volatile", "struct", "class", "union", "enum",
];

/// The tokens that can follow the braces of a requires-expression in a function's declaration.
const AFTER_REQUIREMENTS: [&str; 9] = ["{", ";", ",", "=", ":", "try", "&&", "|", "or"];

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
        loop {
            let declarator = self.read_declarator(0)?;
            if let Some(name) = declarator.name {
                self.declaration.names.extend(name.last);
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
            self.skip_initialiser(&mut angles_match);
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
                    if name.last.is_some_and(|last| TYPE_OPERATORS.contains(&last)) {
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
        if !matches!(self.peek(), "=" | "{" | ":" | "," | ";" | "->") {
            return None;
        }
        if specifiers.is_typedef {
            return Some(Kind::Alias);
        }
        Some(Kind::Variable {
            is_const: is_const || specifiers.is_constexpr,
        })
    }

    fn read_function(
        &mut self,
        name: QualifiedName<'a>,
        parameters: usize,
        found: Type,
    ) -> Option<Kind> {
        // `auto` makes a template, unless it belongs to a parameter such as `auto (*f)() -> int`.
        if self.declaration.template == Template::None
            && self.tokens.group_has(parameters, "auto")
            && !self.tokens.group_has(parameters, "->")
        {
            self.declaration.template = Template::Generic;
        }
        let mut function = Function {
            role: match name.ending {
                Ending::Operator => Role::Operator,
                _ if found == Type::Absent => Role::Special,
                _ => Role::Named,
            },
            parameters,
            definition: None,
            has_deduced_type: self.has_placeholder || self.is_conversion_to_auto(name, parameters),
            may_be_variable: false,
        };
        loop {
            self.read_attributes();
            match self.peek() {
                "" => return None,
                "," | ";" | "=" => break,
                "{" if self.tokens.opens_requirements(self.at) => {
                    // In `f() && requires (N > 1) {…}` the braces are a body after all, and the next
                    // declaration has been joined to this one.
                    let next = self.tokens.text(self.tokens.after(self.at));
                    if !AFTER_REQUIREMENTS.contains(&next) {
                        return None;
                    }
                }
                "{" | ":" | "try" => {
                    function.definition = Some(self.at);
                    return self.check_definition().then_some(Kind::Function(function));
                }
                "->" => function.has_deduced_type = false,
                "auto" => function.has_deduced_type = true,
                "decltype" if self.tokens.text(self.at + 2) == "auto" => {
                    function.has_deduced_type = true;
                }
                "<" => {
                    self.at = self
                        .tokens
                        .after_angles(self.at, self.end, List::Arguments)?;
                    continue;
                }
                _ => {}
            }
            self.advance();
        }
        function.may_be_variable = function.role == Role::Named
            && self.tokens.skip_attributes(self.tokens.after(parameters)) == self.at
            && !self.holds_parameters(parameters);
        Some(Kind::Function(function))
    }

    fn is_conversion_to_auto(&self, name: QualifiedName<'a>, parameters: usize) -> bool {
        let mut before =
            (self.declaration.tokens.start..parameters).map(|index| self.tokens.text(index));
        name.ending == Ending::Operator && before.any(|word| word == "auto")
    }

    /// Whether the definition that starts here is all the rest of the declaration.
    fn check_definition(&mut self) -> bool {
        let has_handlers = self.accept("try");
        if self.accept(":") {
            loop {
                let Some(member) = self.tokens.qualified_name(self.at, self.end) else {
                    return false;
                };
                self.at = self.tokens.after(member.end);
                self.accept("...");
                if !self.accept(",") {
                    break;
                }
            }
        }
        if !self.accept("{") {
            return false;
        }
        while has_handlers && self.accept("catch") {
            self.accept("(");
            self.accept("{");
        }
        self.accept(";");
        self.at == self.end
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

    /// Whether the parentheses at `opening` plainly hold parameters.
    fn holds_parameters(&self, opening: usize) -> bool {
        let first = self.tokens.text(opening + 1);
        let is_cast = matches!(self.tokens.text(opening + 2), "(" | "{");
        STARTS_OF_PARAMETERS.contains(&first) || (is_builtin_type(first) && !is_cast)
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
