//! What follows a function's parameters: its qualifiers, its return type, its constraint and its definition.

use super::declaration::{Function, Kind, Role, Template};
use super::names::{Ending, QualifiedName, TYPE_OPERATORS};
use super::parse::Parser;
use super::specifiers::{Type, is_builtin_type};

/// The tokens that can start a list of parameters, but not an argument.
const STARTS_OF_PARAMETERS: [&str; 8] = [
    ")", "...", "const", "volatile", "struct", "class", "union", "enum",
];

impl<'a> Parser<'_, 'a> {
    pub(super) fn read_function(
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
        self.read_qualifiers();
        while self.accept("->") {
            function.has_deduced_type = self.read_trailing_type();
        }
        if self.accept("requires") {
            self.read_constraint()?;
            self.read_qualifiers();
        }
        match self.peek() {
            "," | ";" | "=" => {
                function.may_be_variable = function.role == Role::Named
                    && self.tokens.skip_attributes(self.tokens.after(parameters)) == self.at
                    && !self.holds_parameters(parameters);
            }
            "{" | ":" | "try" => {
                function.definition = Some(self.at);
                self.read_definition()?;
            }
            _ => return None,
        }
        Some(Kind::Function(function))
    }

    fn read_qualifiers(&mut self) {
        loop {
            self.read_attributes();
            match self.peek() {
                "const" | "volatile" | "&" | "&&" | "__restrict" | "__restrict__" | "override"
                | "final" => self.advance(),
                "noexcept" | "throw" | "asm" => {
                    self.advance();
                    self.accept("(");
                }
                _ => return,
            }
        }
    }

    /// Passes the type after a `->`, and says whether it is deduced.
    fn read_trailing_type(&mut self) -> bool {
        let mut is_deduced = false;
        let mut has_type = false;
        loop {
            self.read_qualifiers();
            match self.peek() {
                "*" | "(" | "[" | "typename" | "class" | "struct" | "union" | "enum" => {
                    self.advance();
                }
                word if is_builtin_type(word) => {
                    is_deduced |= word == "auto";
                    has_type = true;
                    self.advance();
                }
                word => {
                    let Some(name) = self.tokens.qualified_name(self.at, self.end) else {
                        return is_deduced;
                    };
                    let is_placeholder =
                        TYPE_OPERATORS.contains(&word) && self.tokens.text(self.at + 2) == "auto";
                    // Only `A::*` can follow a type, and only a placeholder can follow a concept.
                    if has_type && name.ending != Ending::Star && !is_placeholder {
                        return is_deduced;
                    }
                    is_deduced |= is_placeholder;
                    has_type = true;
                    self.at = name.end;
                }
            }
        }
    }

    /// Passes a definition, which must be all the rest of the declaration.
    fn read_definition(&mut self) -> Option<()> {
        let has_handlers = self.accept("try");
        if self.accept(":") {
            loop {
                self.at = self.tokens.qualified_name(self.at, self.end)?.end;
                if !self.accept("(") {
                    self.expect("{")?;
                }
                self.accept("...");
                if !self.accept(",") {
                    break;
                }
            }
        }
        self.expect("{")?;
        while has_handlers && self.accept("catch") {
            self.expect("(")?;
            self.expect("{")?;
        }
        self.accept(";");
        (self.at == self.end).then_some(())
    }

    fn is_conversion_to_auto(&self, name: QualifiedName<'a>, parameters: usize) -> bool {
        let mut before =
            (self.declaration.tokens.start..parameters).map(|index| self.tokens.text(index));
        name.ending == Ending::Operator && before.any(|word| word == "auto")
    }

    /// Whether the parentheses at `opening` plainly hold parameters.
    fn holds_parameters(&self, opening: usize) -> bool {
        let first = self.tokens.text(opening + 1);
        let is_cast = matches!(self.tokens.text(opening + 2), "(" | "{");
        STARTS_OF_PARAMETERS.contains(&first) || (is_builtin_type(first) && !is_cast)
    }
}
