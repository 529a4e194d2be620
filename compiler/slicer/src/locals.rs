//! The names that a declaration certainly declares: its own, its parameters and its local variables.
//!
//! Missing one here only makes a lookup find more. So whatever could also be an expression, such as
//! `a * b;`, is left out.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::declaration::{Declaration, Function, Kind};
use super::names::List;
use super::parse::Parser;
use super::specifiers::is_builtin_type;
use super::tokens::Tokens;

/// Where a name hides those of the scopes around it.
#[derive(Clone)]
pub(super) struct Hiding {
    pub(super) tokens: Range<usize>,
    /// Only a type or a namespace hides another before a `::` and among a class's bases.
    pub(super) is_type: bool,
}

#[derive(Default)]
pub(super) struct Locals<'a> {
    /// The indexes of the words that are being declared.
    declared: HashSet<usize>,
    /// For each name, stretches that are in order and do not overlap.
    hidings: HashMap<&'a str, Vec<Hiding>>,
}

/// A pair of brackets in a function's body.
struct Block {
    /// The index at which the names that are declared here cease to hold, if any can be declared.
    end: Option<usize>,
    /// Whether the current statement would declare a name for the rest of the block.
    is_plain: bool,
}

impl<'a> Locals<'a> {
    pub(super) fn of(
        tokens: &Tokens<'a>,
        declaration: &Declaration<'a>,
        all: &[Declaration<'a>],
    ) -> Self {
        let mut locals = Self::default();
        for (index, hiding) in template_parameters(tokens, declaration) {
            locals.add(tokens, index, hiding);
        }
        if let Some(function) = declaration.function() {
            locals.add_parameters(tokens, declaration, function);
            if let Some(definition) = function.definition {
                locals.add_variables(tokens, definition..declaration.tokens.end);
            }
        }
        if declaration.qualifier.is_none() && !declaration.specifiers.is_friend {
            locals.add_own_names(tokens, declaration, all);
        }
        locals
    }

    pub(super) fn is_declared_at(&self, index: usize) -> bool {
        self.declared.contains(&index)
    }

    pub(super) fn hiding_at(&self, name: &str, index: usize) -> Option<&Hiding> {
        let hidings = self.hidings.get(name)?;
        let hiding = hidings.get(hidings.partition_point(|each| each.tokens.end <= index))?;
        hiding.tokens.contains(&index).then_some(hiding)
    }

    fn add(&mut self, tokens: &Tokens<'a>, index: usize, hiding: Hiding) {
        self.declared.insert(index);
        let hidings = self.hidings.entry(tokens.text(index)).or_default();
        let last = hidings.last();
        if last.is_none_or(|last| last.tokens.end <= hiding.tokens.start) {
            hidings.push(hiding);
        }
    }

    /// In `int n[n]`, the second `n` is still the outer one.
    fn add_variable(&mut self, tokens: &Tokens<'a>, index: usize, end: usize) {
        let mut start = index + 1;
        while tokens.text(start) == "[" {
            start = tokens.after(start);
        }
        let hiding = Hiding {
            tokens: start..end,
            is_type: false,
        };
        self.add(tokens, index, hiding);
    }

    fn add_own_names(
        &mut self,
        tokens: &Tokens<'a>,
        declaration: &Declaration<'a>,
        all: &[Declaration<'a>],
    ) {
        if let Kind::Variable { .. } | Kind::Alias = declaration.kind {
            let range = declaration.tokens.clone();
            let (_, declarators) =
                Parser::parse_with_declarators(tokens, range, declaration.class_name(all));
            let names = declarators.iter().filter_map(|each| each.name);
            self.declared
                .extend(names.filter(|&name| tokens.text(name + 1) != "<"));
        }
        if let Some(function) = declaration.function() {
            if !declaration.names.is_empty() {
                self.declared.insert(function.parameters - 1);
            }
            return;
        }
        let mut index = declaration.tokens.start;
        while index < declaration.tokens.end {
            let previous = tokens.previous(index);
            let is_declared = match tokens.text(index + 1) {
                "{" | ":" | "final" => declaration.defines_type && is_class_key(previous),
                ";" => declaration.kind == Kind::Type && is_class_key(previous),
                "=" => previous == "using",
                _ => false,
            };
            if is_declared {
                self.declared.insert(index);
            }
            let is_enum = declaration.kind == Kind::Type && declaration.class.is_none();
            if is_enum && tokens.text(index) == "{" {
                self.add_enumerators(tokens, index);
            }
            index = tokens.after(index);
        }
    }

    fn add_enumerators(&mut self, tokens: &Tokens<'a>, opening: usize) {
        let mut index = opening + 1;
        // After a `<`, a comma may be between a template's arguments.
        while index < tokens.partner(opening) && tokens.text(index) != "<" {
            if matches!(tokens.previous(index), "{" | ",") {
                self.declared.insert(index);
            }
            index = tokens.after(index);
        }
    }

    fn add_parameters(
        &mut self,
        tokens: &Tokens<'a>,
        declaration: &Declaration<'a>,
        function: Function,
    ) {
        let may_be_arguments = function.may_be_variable && declaration.parent.is_none();
        let closing = tokens.partner(function.parameters);
        let mut index = function.parameters + 1;
        // A default argument is an expression, whose end is not certain.
        while index < closing && tokens.text(index) != "=" {
            if tokens.text(index) == "<" {
                let Some(end) = tokens.after_angles(index, closing, List::Arguments) else {
                    return;
                };
                index = end;
                continue;
            }
            let follows_mark = matches!(tokens.previous(index), "*" | "&" | "&&" | ">" | "...");
            if tokens.is_word(index)
                && matches!(tokens.text(index + 1), "," | ")" | "=" | "[")
                && (follows_type(tokens, index) || (follows_mark && !may_be_arguments))
            {
                self.add_variable(tokens, index, declaration.tokens.end);
            }
            index = tokens.after(index);
        }
    }

    fn add_variables(&mut self, tokens: &Tokens<'a>, definition: Range<usize>) {
        let mut blocks: Vec<Block> = Vec::new();
        for index in definition {
            let text = tokens.text(index);
            match text {
                "{" | "(" | "[" => blocks.push(Block {
                    end: end_of_scope(tokens, index),
                    is_plain: true,
                }),
                "}" | ")" | "]" => _ = blocks.pop(),
                _ => {}
            }
            let Some(block) = blocks.last_mut() else {
                continue;
            };
            match text {
                ";" | "}" => block.is_plain = true,
                "if" | "else" | "for" | "while" | "do" | "switch" | "extern" | "friend"
                | "template" => block.is_plain = false,
                "]" if tokens.text(index + 1) == "<" => block.is_plain = false,
                _ => {}
            }
            let Some(end) = block.end else {
                continue;
            };
            if !block.is_plain || !tokens.is_word(index) {
                continue;
            }
            let next = tokens.text(index + 1);
            if next == "=" && tokens.previous(index) == "using" {
                let mut start = index;
                while start < end && !matches!(tokens.text(start), ";" | "using") {
                    start = tokens.after(start);
                }
                let hiding = Hiding {
                    tokens: start..end,
                    is_type: true,
                };
                self.add(tokens, index, hiding);
            } else if matches!(next, "=" | ";" | "," | ")" | "[" | "{")
                && follows_type(tokens, index)
            {
                self.add_variable(tokens, index, end);
            }
        }
    }
}

/// The index of each parameter's name in the declaration's first template head.
pub(super) fn template_parameters(
    tokens: &Tokens<'_>,
    declaration: &Declaration<'_>,
) -> Vec<(usize, Hiding)> {
    let Range { start, end } = declaration.tokens;
    let mut parameters = Vec::new();
    if tokens.text(start) != "template" || tokens.text(start + 1) != "<" {
        return parameters;
    }
    let Some(head_end) = tokens.after_angles(start + 1, end, List::Parameters) else {
        return parameters;
    };
    let mut name = None;
    let mut is_in_default = false;
    let mut index = start + 2;
    while index < head_end {
        let text = tokens.text(index);
        if text == "<" {
            let nested = tokens.after_angles(index, head_end - 1, List::Parameters);
            index = nested.unwrap_or(head_end);
            continue;
        }
        if matches!(text, "=" | "," | ">") && !is_in_default && tokens.is_word(index - 1) {
            let before = index - 1 - usize::from(tokens.previous(index - 1) == "...");
            let is_type = matches!(tokens.previous(before), "class" | "typename");
            if is_type || follows_type(tokens, before) {
                name = Some((index - 1, is_type));
            }
        }
        is_in_default = text == "=" || (is_in_default && text != ",");
        // A parameter's own default still sees the outer name.
        if matches!(text, "," | ">")
            && let Some((name, is_type)) = name.take()
        {
            let tokens = index..end;
            parameters.push((name, Hiding { tokens, is_type }));
        }
        index = tokens.after(index);
    }
    parameters
}

/// The end of the scope of what is declared directly in the brackets at `opening`.
fn end_of_scope(tokens: &Tokens<'_>, opening: usize) -> Option<usize> {
    let after = tokens.after(opening);
    match (tokens.previous(opening), tokens.text(opening)) {
        (_, "{") => Some(after),
        ("for" | "if" | "]", "(") if tokens.text(after) == "{" => Some(tokens.after(after)),
        ("for" | "if" | "]", "(") => Some(after),
        _ => None,
    }
}

/// Whether what stands before `index` can only be a type, as in `Row r` and `const float* const p`.
fn follows_type(tokens: &Tokens<'_>, index: usize) -> bool {
    let mut start = index;
    let mut has_mark = false;
    loop {
        match tokens.previous(start) {
            "*" | "&" | "&&" => has_mark = true,
            "const" => {}
            "__restrict" | "__restrict__" => return tokens.previous(start - 1) == "*",
            _ => break,
        }
        start -= 1;
    }
    let word = tokens.previous(start);
    if is_builtin_type(word) {
        // `new int * n` multiplies.
        let mut first = start - 1;
        while is_builtin_type(tokens.previous(first)) || tokens.previous(first) == "const" {
            first -= 1;
        }
        return !matches!(tokens.previous(first), "new" | "operator");
    }
    !has_mark && start > 0 && tokens.is_word(start - 1) && !may_be_keyword(word)
}

pub(super) fn is_class_key(word: &str) -> bool {
    matches!(word, "class" | "struct" | "union" | "enum")
}

/// Whether `word` may be a keyword that a name can follow. The compilers' own are all reserved names.
pub(super) fn may_be_keyword(word: &str) -> bool {
    const KEYWORDS: &str = "\
        alignof and_eq asm bitor case co_await co_return co_yield concept const consteval constexpr constinit delete \
        do else explicit export extern friend goto inline mutable namespace new noexcept not not_eq operator or or_eq \
        private protected public register requires restrict return sizeof static template thread_local throw typedef \
        typename typeof using virtual volatile xor xor_eq";
    matches!(word.as_bytes(), [b'_', b'_' | b'A'..=b'Z', ..])
        || is_class_key(word)
        || is_builtin_type(word)
        || KEYWORDS.split(' ').any(|keyword| keyword == word)
}
