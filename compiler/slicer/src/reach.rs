//! Which declarations the kernels reach.
//!
//! Every identifier in kept text is a mention, and a mention keeps every declaration of that name in
//! any scope. So overloads, specialisations and what argument-dependent lookup finds stay together.

use std::collections::{HashMap, HashSet};

use super::assertions::Trial;
use super::declaration::{Declaration, Kind};
use super::specifiers::is_builtin_type;
use super::tokens::Tokens;
use super::treatment::{Form, Need, STREAMS, Treatment};
use crate::lexer::{Lexer, Token};

/// The language looks these up by itself, for a range-based `for`, a structured binding or a braced list.
const IMPLICIT_FUNCTIONS: [&str; 3] = ["begin", "end", "get"];
const IMPLICIT_CLASSES: [&str; 3] = ["tuple_size", "tuple_element", "initializer_list"];
const IMPLICIT_MEMBERS: [&str; 5] = ["begin", "end", "get", "value", "type"];

/// The compiler calls these by itself, and a program may define its own.
const RUNTIME_FUNCTIONS: [&str; 4] = ["malloc", "free", "vprintf", "__assertfail"];

/// After one of these, as after `)`, an arrow may lead to a return type instead of a member.
const WORDS_BEFORE_TRAILING_TYPE: [&str; 9] = [
    "const",
    "volatile",
    "noexcept",
    "mutable",
    "constexpr",
    "consteval",
    "static",
    "__restrict",
    "__restrict__",
];

/// The words that an assertion may have although no kept text has them, besides the built-in types.
const ASSERTION_KEYWORDS: [&str; 6] = [
    "static_assert",
    "sizeof",
    "alignof",
    "decltype",
    "true",
    "false",
];

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Mention {
    /// After `.` or `->`, where only a member can be meant.
    OfMember,
    OfAnything,
}

#[derive(Clone)]
struct Reach<'r, 'a> {
    tokens: &'r Tokens<'a>,
    declarations: &'r [Declaration<'a>],
    treatments: &'r [Treatment<'a>],
    /// For each name, the declarations that declare it.
    declaring: HashMap<&'r str, Vec<usize>>,
    /// For each name, the declarations that have it for their owner or their stream.
    waiting: HashMap<&'r str, Vec<usize>>,
    /// For each name, the assertions that are kept as soon as a declaration of it is.
    assertions: HashMap<&'r str, Vec<usize>>,
    members: Vec<Vec<usize>>,
    mentions: HashMap<&'r str, Mention>,
    /// The declarations that may have come to be needed.
    candidates: Vec<usize>,
    /// Whether a mention may mean one of the declaration's names.
    is_named: Vec<bool>,
    is_kept: Vec<bool>,
}

/// Says for each declaration whether it is kept.
pub(super) fn kept<'a>(
    tokens: &Tokens<'a>,
    declarations: &[Declaration<'a>],
    treatments: &[Treatment<'a>],
    expressions: &[String],
) -> Vec<bool> {
    let mut reach = Reach::new(tokens, declarations, treatments);
    for name in IMPLICIT_CLASSES {
        reach.mention(name, Mention::OfAnything);
    }
    for name in IMPLICIT_MEMBERS {
        reach.mention(name, Mention::OfMember);
    }
    for expression in expressions {
        reach.mention_all_in(expression);
    }
    for pragma in &tokens.pragmas {
        if pragma.names_its_subject() {
            reach.mention_all_in(pragma.words());
        }
    }
    reach.keep_what_is_needed();
    reach.keep_assertions_that_need_nothing();
    reach.keep_users_assertions();
    reach.is_kept
}

impl<'r, 'a> Reach<'r, 'a> {
    fn new(
        tokens: &'r Tokens<'a>,
        declarations: &'r [Declaration<'a>],
        treatments: &'r [Treatment<'a>],
    ) -> Self {
        let mut reach = Self {
            tokens,
            declarations,
            treatments,
            declaring: HashMap::new(),
            waiting: HashMap::new(),
            assertions: HashMap::new(),
            members: vec![Vec::new(); declarations.len()],
            mentions: HashMap::new(),
            candidates: (0..declarations.len()).collect(),
            is_named: vec![false; declarations.len()],
            is_kept: vec![false; declarations.len()],
        };
        let mut global_tags = HashSet::new();
        for (position, declaration) in declarations.iter().enumerate() {
            for name in &declaration.names {
                reach.declaring.entry(name).or_default().push(position);
                reach.is_named[position] |=
                    RUNTIME_FUNCTIONS.contains(name) && declaration.specifiers.device;
                reach.is_named[position] |= IMPLICIT_FUNCTIONS.contains(name)
                    && matches!(declaration.kind, Kind::Function(_) | Kind::UsingDeclaration);
            }
            // The name of a nested class or of a friend hides nothing outside its class.
            let mut own_types = HashSet::new();
            if declaration.defines_type || declaration.kind == Kind::Type {
                own_types.extend(declaration.names.iter().copied());
            }
            for tag in tags_in(declaration, tokens) {
                if !global_tags.contains(tag) {
                    reach.declaring.entry(tag).or_default().push(position);
                    if !own_types.contains(tag) {
                        reach.add_classes_around(tag, declaration);
                    }
                }
                // A lambda in an initialiser has a scope of its own.
                if declaration.is_global
                    && !matches!(declaration.kind, Kind::Variable { .. } | Kind::Doubtful)
                {
                    global_tags.insert(tag);
                }
            }
            if let Some(owner) = treatments[position].owner {
                reach.waiting.entry(owner).or_default().push(position);
            }
            if treatments[position].need == Need::Stream {
                for stream in STREAMS {
                    reach.waiting.entry(stream).or_default().push(position);
                }
            }
            if let Some(parent) = declaration.parent {
                reach.members[parent].push(position);
            }
        }
        reach
    }

    /// Makes a mention of `tag` keep the classes that `declaration` is in.
    fn add_classes_around(&mut self, tag: &'r str, declaration: &Declaration<'_>) {
        let declaring = self.declaring.entry(tag).or_default();
        let mut enclosing = declaration.parent;
        while let Some(class) = enclosing {
            declaring.push(class);
            enclosing = self.declarations[class].parent;
        }
    }

    fn mention(&mut self, name: &'r str, mention: Mention) {
        if self.is_mentioned(name, mention) {
            return;
        }
        self.mentions.insert(name, mention);
        for &position in self.declaring.get(name).into_iter().flatten() {
            let declaration = &self.declarations[position];
            let may_be_member = declaration.parent.is_some() || declaration.qualifier.is_some();
            if may_be_member || mention == Mention::OfAnything {
                self.is_named[position] = true;
                self.candidates.push(position);
            }
        }
        if let Some(waiting) = self.waiting.get(name) {
            self.candidates.extend(waiting);
        }
    }

    fn mention_all_in(&mut self, text: &'r str) {
        for token in Lexer::new(text) {
            if let Token::Word(word) = token {
                self.mention(word, Mention::OfAnything);
            }
        }
    }

    fn is_mentioned(&self, name: &str, at_least: Mention) -> bool {
        self.mentions
            .get(name)
            .is_some_and(|&mention| mention >= at_least)
    }

    fn keep_what_is_needed(&mut self) {
        while let Some(position) = self.candidates.pop() {
            if !self.is_kept[position] && self.is_needed(position) {
                self.keep(position);
            }
        }
    }

    fn is_needed(&self, position: usize) -> bool {
        let declaration = &self.declarations[position];
        let treatment = &self.treatments[position];
        if let Some(parent) = declaration.parent
            && !self.is_kept[parent]
        {
            return false;
        }
        if let Some(owner) = treatment.owner
            && !self.is_mentioned(owner, Mention::OfAnything)
        {
            return false;
        }
        match treatment.need {
            Need::Always | Need::Kernel => true,
            // An assertion and an operator have no names, but may declare a class in passing.
            Need::Name | Need::AllMentioned => self.is_named[position],
            Need::Stream => {
                self.is_named[position]
                    || STREAMS
                        .iter()
                        .any(|stream| self.is_mentioned(stream, Mention::OfAnything))
            }
            Need::Never => false,
        }
    }

    fn keep(&mut self, position: usize) {
        self.is_kept[position] = true;
        self.candidates.extend(&self.members[position]);
        self.name_assertions_about(position);
        let declaration = &self.declarations[position];
        let end = match self.treatments[position].form {
            Form::Whole => declaration.tokens.end,
            Form::Prototype(definition) => definition,
            Form::EmptyNamespace => return,
        };
        for index in declaration.own_tokens().take_while(|&index| index < end) {
            if self.tokens.is_word(index) {
                self.mention(self.tokens.text(index), self.mention_at(index));
            }
        }
        // `#pragma unroll` takes any constant expression.
        if declaration.class.is_none() {
            for pragma in self
                .tokens
                .pragmas_before(declaration.tokens.start + 1..end)
            {
                self.mention_all_in(pragma.words());
            }
        }
    }

    /// In `a.B::c` and `a.B<int>::c`, `B` may be a class from any scope.
    fn mention_at(&self, index: usize) -> Mention {
        let tokens = self.tokens;
        let is_access = match tokens.previous(index) {
            "." => true,
            "->" => {
                index >= 2
                    && tokens.is_word(index - 2)
                    && !WORDS_BEFORE_TRAILING_TYPE.contains(&tokens.text(index - 2))
            }
            _ => false,
        };
        if is_access && !matches!(tokens.text(index + 1), "::" | "<") {
            Mention::OfMember
        } else {
            Mention::OfAnything
        }
    }

    /// Keeps each assertion of the user's that names anything kept, with all that it needs, unless
    /// that may be something of the host's.
    fn keep_users_assertions(&mut self) {
        let mut assertions = Vec::new();
        for (position, declaration) in self.declarations.iter().enumerate() {
            let is_waiting = self.treatments[position].need == Need::AllMentioned;
            if declaration.is_users && is_waiting && !self.is_kept[position] {
                assertions.push(position);
            }
        }
        if assertions.is_empty() {
            return;
        }
        let mut with_all = self.clone();
        for &position in &assertions {
            with_all.keep(position);
        }
        with_all.keep_what_is_needed();
        let trial = Trial {
            tokens: self.tokens,
            declarations: self.declarations,
            treatments: self.treatments,
            is_kept: &self.is_kept,
            would_be_kept: &with_all.is_kept,
            is_mentioned: &|word| self.is_mentioned(word, Mention::OfMember),
        };
        let needs_host = trial.needs_host();

        assertions.retain(|&position| !needs_host[position]);
        for position in assertions {
            for index in self.declarations[position].own_tokens() {
                let word = self.tokens.text(index);
                self.assertions.entry(word).or_default().push(position);
            }
        }
        for position in 0..self.declarations.len() {
            if self.is_kept[position] {
                self.name_assertions_about(position);
            }
        }
        self.keep_what_is_needed();
    }

    fn name_assertions_about(&mut self, position: usize) {
        let declaration = &self.declarations[position];
        if self.assertions.is_empty() || declaration.parent.is_some() {
            return;
        }
        for name in &declaration.names {
            for assertion in self.assertions.remove(name).unwrap_or_default() {
                self.is_named[assertion] = true;
                self.candidates.push(assertion);
            }
        }
    }

    /// Keeps each assertion that is about nothing but kept declarations.
    fn keep_assertions_that_need_nothing(&mut self) {
        let mut host_variables = HashSet::new();
        for (declaration, treatment) in self.declarations.iter().zip(self.treatments) {
            if treatment.form == Form::EmptyNamespace {
                host_variables.extend(declaration.names.iter().copied());
            }
        }
        for (position, declaration) in self.declarations.iter().enumerate() {
            if self.treatments[position].need != Need::AllMentioned {
                continue;
            }
            let mut words = declaration.own_tokens();
            self.is_kept[position] |= words.all(|index| {
                let word = self.tokens.text(index);
                let is_keyword = is_builtin_type(word) || ASSERTION_KEYWORDS.contains(&word);
                let is_kept =
                    self.is_mentioned(word, Mention::OfAnything) && !host_variables.contains(word);
                !self.tokens.is_word(index) || is_keyword || is_kept
            });
        }
    }
}

/// Each `A` of a `struct A` outside a function's body. That declares `A`, unless one is in sight.
pub(super) fn tags_in<'a>(declaration: &Declaration<'_>, tokens: &Tokens<'a>) -> Vec<&'a str> {
    let definition = declaration
        .function()
        .and_then(|function| function.definition);
    let end = definition.unwrap_or(declaration.tokens.end);
    let mut tags = Vec::new();
    // The index of each `<` and `(` that is still open.
    let mut open = Vec::new();
    for index in declaration.own_tokens().take_while(|&index| index < end) {
        match tokens.text(index) {
            "<" | "(" => open.push(index),
            ">" if open.last().is_some_and(|&last| tokens.text(last) == "<") => _ = open.pop(),
            ")" => open.truncate(open.partition_point(|&each| each < tokens.partner(index))),
            keyword @ ("struct" | "class" | "union") => {
                let name = tokens.skip_attributes(index + 1);
                let next = tokens.text(name + 1);
                let is_in_head = open
                    .last()
                    .is_some_and(|&last| tokens.previous(last) == "template");
                let is_template_parameter =
                    is_in_head && keyword == "class" && matches!(next, "," | ">" | "=");
                let was_declared_before = matches!(next, "::" | "<");
                if tokens.is_word(name) && !is_template_parameter && !was_declared_before {
                    tags.push(tokens.text(name));
                }
            }
            _ => {}
        }
    }
    tags
}
