//! Splitting a text into declarations, scope by scope.

use std::ops::Range;

use super::declaration::{Declaration, Kind};
use super::extent::end_of_declaration;
use super::parse::Parser;
use super::tokens::Tokens;
use super::{Cause, NESTING_LIMIT, Refusal};

pub(super) struct Outline<'t, 'a> {
    tokens: &'t Tokens<'a>,
    is_system_file: &'t dyn Fn(&str) -> bool,
    declarations: Vec<Declaration<'a>>,
}

#[derive(Clone, Copy, Default)]
struct Scope<'a> {
    depth: usize,
    /// The position of the class's declaration, if the scope is a class.
    class: Option<usize>,
    class_name: Option<&'a str>,
    /// The position of the namespace's declaration.
    namespace: Option<usize>,
}

impl<'t, 'a> Outline<'t, 'a> {
    /// The declarations in the order of the text, so a class comes before its members. The tokens
    /// that are in none are the heads and braces of namespaces, and access specifiers.
    pub(super) fn read(
        tokens: &'t Tokens<'a>,
        is_system_file: &'t dyn Fn(&str) -> bool,
    ) -> Result<Vec<Declaration<'a>>, Refusal> {
        let mut outline = Self {
            tokens,
            is_system_file,
            declarations: Vec::new(),
        };
        outline.read_scope(0..tokens.len(), Scope::default())?;
        Ok(outline.declarations)
    }

    fn read_scope(&mut self, range: Range<usize>, mut scope: Scope<'a>) -> Result<(), Refusal> {
        let tokens = self.tokens;
        scope.depth += 1;
        if scope.depth > NESTING_LIMIT {
            return Err(tokens.refusal(Cause::TooDeep, range.start));
        }
        let mut index = range.start;
        while index < range.end {
            if tokens.text(index) == ";" {
                index += 1;
            } else if self.is_access_specifier(index) {
                index += 2;
            } else if self.is_linkage_block(index) {
                self.read_scope(self.inside(index + 2), scope)?;
                index = tokens.after(index + 2);
            } else if let Some(opening) = self.namespace_body(index) {
                self.read_namespace(index..opening, scope)?;
                index = tokens.after(opening);
            } else {
                let end = end_of_declaration(tokens, index, range.end);
                self.read_declaration(index..end, scope)?;
                index = end;
            }
        }
        Ok(())
    }

    fn inside(&self, opening: usize) -> Range<usize> {
        opening + 1..self.tokens.partner(opening)
    }

    fn is_access_specifier(&self, index: usize) -> bool {
        matches!(self.tokens.text(index), "public" | "protected" | "private")
            && self.tokens.text(index + 1) == ":"
    }

    fn is_linkage_block(&self, index: usize) -> bool {
        self.tokens.text(index) == "extern"
            && self.tokens.is_literal(index + 1)
            && self.tokens.text(index + 2) == "{"
    }

    /// The index of the `{`, if a namespace's definition begins at `start`.
    fn namespace_body(&self, start: usize) -> Option<usize> {
        let tokens = self.tokens;
        let mut index = start;
        if tokens.text(index) == "inline" {
            index += 1;
        }
        if tokens.text(index) != "namespace" {
            return None;
        }
        loop {
            index = tokens.skip_attributes(index + 1);
            match tokens.text(index) {
                "{" => return Some(index),
                "::" => {}
                _ if tokens.is_word(index) => {}
                _ => return None,
            }
        }
    }

    fn read_namespace(&mut self, head: Range<usize>, scope: Scope<'a>) -> Result<(), Refusal> {
        let tokens = self.tokens;
        let mut declaration = Declaration::new(head.start..head.start, Kind::Namespace);
        let mut index = head.start;
        declaration.namespace = scope.namespace;
        while index < head.end {
            declaration.specifiers.is_inline |= tokens.text(index) == "inline";
            if tokens.is_word(index) && !matches!(tokens.text(index), "inline" | "namespace") {
                declaration.names.push(tokens.text(index));
            }
            index = tokens.skip_attributes(index + 1);
        }
        self.declarations.push(declaration);
        let scope = Scope {
            namespace: Some(self.declarations.len() - 1),
            ..scope
        };
        self.read_scope(self.inside(head.end), scope)
    }

    fn read_declaration(&mut self, range: Range<usize>, scope: Scope<'a>) -> Result<(), Refusal> {
        let mut declaration = Parser::parse(self.tokens, range, scope.class_name);
        declaration.parent = scope.class;
        declaration.namespace = scope.namespace;
        declaration.is_global = scope.class.is_none() && scope.namespace.is_none();
        let file = self.tokens.place(declaration.tokens.start).file;
        declaration.is_users = !(self.is_system_file)(file);
        self.check(&declaration)?;

        let position = self.declarations.len();
        let class = declaration.class.clone();
        self.declarations.push(declaration);
        if let Some(class) = class {
            let scope = Scope {
                class: Some(position),
                class_name: class.name,
                ..scope
            };
            self.read_scope(class.members, scope)?;
        }
        Ok(())
    }

    /// Refuses what shows that the text was split in the wrong places, so that a kernel might be lost.
    fn check(&self, declaration: &Declaration<'_>) -> Result<(), Refusal> {
        let tokens = self.tokens;
        let Range { start, end } = declaration.tokens;
        if declaration.specifiers.global && !declaration.is_kernel() {
            return Err(tokens.refusal(Cause::MisplacedKernelAttribute, start));
        }
        let mut index = tokens.after(start);
        while index < end {
            if tokens.text(index) == "namespace" && tokens.previous(index) != "using" {
                return Err(tokens.refusal(Cause::NamespaceInDeclaration, index));
            }
            index = tokens.after(index);
        }
        Ok(())
    }
}
