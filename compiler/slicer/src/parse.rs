//! Finding out what one declaration is, and which names it declares.
//!
//! Each step gives `None` for what it does not understand, and the declaration is then doubtful.

use std::ops::Range;

use super::declaration::{Declaration, Kind, Template};
use super::declarator::DeclaratorTokens;
use super::names::{List, is_kernel_attribute};
use super::tokens::Tokens;

pub(super) struct Parser<'t, 'a> {
    pub(super) tokens: &'t Tokens<'a>,
    /// The index of the next token.
    pub(super) at: usize,
    pub(super) end: usize,
    /// The name of the class that the declaration is in.
    pub(super) class_name: Option<&'a str>,
    pub(super) declaration: Declaration<'a>,
    /// Whether the type is `auto` or `decltype(auto)`.
    pub(super) has_placeholder: bool,
    pub(super) declarators: Vec<DeclaratorTokens>,
}

impl<'t, 'a> Parser<'t, 'a> {
    pub(super) fn parse(
        tokens: &'t Tokens<'a>,
        range: Range<usize>,
        class_name: Option<&'a str>,
    ) -> Declaration<'a> {
        Self::parse_with_declarators(tokens, range, class_name).0
    }

    /// Also gives where the declarators are, unless the declaration is doubtful or defines a function.
    pub(super) fn parse_with_declarators(
        tokens: &'t Tokens<'a>,
        range: Range<usize>,
        class_name: Option<&'a str>,
    ) -> (Declaration<'a>, Vec<DeclaratorTokens>) {
        let mut parser = Self {
            tokens,
            at: range.start,
            end: range.end,
            class_name,
            declaration: Declaration::new(range.clone(), Kind::Doubtful),
            has_placeholder: false,
            declarators: Vec::new(),
        };
        match parser.read() {
            Some(kind) => {
                parser.declaration.kind = kind;
                (parser.declaration, parser.declarators)
            }
            None => (Declaration::new(range, Kind::Doubtful), Vec::new()),
        }
    }

    /// The text of the next token, which is empty past the declaration's end.
    pub(super) fn peek(&self) -> &'a str {
        if self.at < self.end {
            self.tokens.text(self.at)
        } else {
            ""
        }
    }

    /// Passes the next token, or the whole group that it opens.
    pub(super) fn advance(&mut self) {
        self.at = self.tokens.after(self.at);
    }

    pub(super) fn accept(&mut self, text: &str) -> bool {
        let is_next = self.peek() == text;
        if is_next {
            self.advance();
        }
        is_next
    }

    pub(super) fn expect(&mut self, text: &str) -> Option<()> {
        self.accept(text).then_some(())
    }

    pub(super) fn is_at_word(&self) -> bool {
        self.at < self.end && self.tokens.is_word(self.at)
    }

    /// Reads any attributes that come next.
    pub(super) fn read_attributes(&mut self) {
        while self.at < self.end
            && let Some(end) = self.tokens.after_attribute(self.at)
        {
            let specifiers = &mut self.declaration.specifiers;
            for index in self.tokens.attribute_names(self.at) {
                match self.tokens.attribute_name(index) {
                    "device" | "constant" | "managed" | "tile" => specifiers.device = true,
                    "shared" => specifiers.shared = true,
                    "host" => specifiers.host = true,
                    "used" => specifiers.used = true,
                    name => specifiers.global |= is_kernel_attribute(name),
                }
            }
            self.at = end;
        }
    }

    fn read(&mut self) -> Option<Kind> {
        self.read_template_heads()?;
        self.read_attributes();
        match self.peek() {
            "static_assert" => Some(Kind::Assertion),
            "asm" => Some(Kind::Nameless),
            "using" => self.read_using(),
            "namespace" | "concept" => {
                self.advance();
                self.read_alias()
            }
            _ => self.read_specifiers_and_declarators(),
        }
    }

    fn read_template_heads(&mut self) -> Option<()> {
        if self.peek() == "extern" {
            if self.tokens.is_literal(self.at + 1) {
                self.at += 2;
            } else if self.tokens.text(self.at + 1) == "template" {
                self.declaration.template = Template::ExternInstantiation;
                self.at += 2;
            }
        }
        while self.accept("template") {
            if self.peek() != "<" {
                self.declaration.template = Template::Instantiation;
                break;
            }
            let end = self
                .tokens
                .after_angles(self.at, self.end, List::Parameters)?;
            if self.declaration.template == Template::None {
                let has_parameters = end > self.at + "<>".len();
                self.declaration.template = if has_parameters {
                    Template::Generic
                } else {
                    Template::Specialisation
                };
            }
            self.at = end;
            if self.accept("requires") {
                self.read_constraint()?;
            }
        }
        Some(())
    }

    /// Passes what follows the `requires` of a clause.
    pub(super) fn read_constraint(&mut self) -> Option<()> {
        loop {
            if self.accept("requires") {
                self.accept("(");
                self.expect("{")?;
            } else if !self.accept("(") {
                self.at = self.tokens.qualified_name(self.at, self.end)?.end;
            }
            match self.peek() {
                "&&" | "or" => self.at += 1,
                "|" => self.at += "||".len(),
                _ => return Some(()),
            }
        }
    }

    /// Reads `NAME =`.
    fn read_alias(&mut self) -> Option<Kind> {
        if !self.is_at_word() || self.tokens.text(self.tokens.skip_attributes(self.at + 1)) != "=" {
            return None;
        }
        // `using A = enum { B };` declares more than one name.
        let mut rest = (self.at..self.end).map(|index| self.tokens.text(index));
        if rest.any(|word| matches!(word, "class" | "struct" | "union" | "enum")) {
            return None;
        }
        self.declaration.names.push(self.peek());
        Some(Kind::Alias)
    }

    fn read_using(&mut self) -> Option<Kind> {
        self.advance();
        if matches!(self.peek(), "namespace" | "enum") {
            return Some(Kind::Nameless);
        }
        if let Some(alias) = self.read_alias() {
            return Some(alias);
        }
        loop {
            self.accept("typename");
            // An operator has no name to wait for, so this leaves it doubtful.
            let name = self.tokens.qualified_name(self.at, self.end)?;
            self.declaration.names.push(name.last?);
            self.at = name.end;
            self.accept("...");
            self.read_attributes();
            if self.accept(";") {
                return Some(Kind::UsingDeclaration);
            }
            if !self.accept(",") {
                return None;
            }
        }
    }
}
