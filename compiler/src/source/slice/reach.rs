//! Which declarations the kernels reach.
//!
//! Every identifier in kept text is a mention, and a mention keeps every declaration of that name in
//! any scope. So overloads, specialisations and what argument-dependent lookup finds stay together.

use std::collections::{HashMap, HashSet};

use super::declaration::Declaration;
use super::tokens::Tokens;
use super::treatment::{Form, Need, Treatment};
use crate::source::text::lexer::{Lexer, Token};

/// The language looks these up by itself, for a range-based `for`, a structured binding or a braced list.
const IMPLICIT_NAMES: [&str; 6] = [
    "begin",
    "end",
    "get",
    "tuple_size",
    "tuple_element",
    "initializer_list",
];
const IMPLICIT_MEMBERS: [&str; 2] = ["value", "type"];

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Mention {
    /// After `.` or `->`, where only a member can be meant.
    OfMember,
    OfAnything,
}

struct Reach<'r, 'a> {
    tokens: &'r Tokens<'a>,
    declarations: &'r [Declaration<'a>],
    treatments: &'r [Treatment<'a>],
    /// For each name, the declarations that wait for it.
    waiting: HashMap<&'r str, Vec<usize>>,
    members: Vec<Vec<usize>>,
    mentions: HashMap<&'r str, Mention>,
    /// The declarations that may have come to be needed.
    candidates: Vec<usize>,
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
    for name in IMPLICIT_NAMES {
        reach.mention(name, Mention::OfAnything);
    }
    for name in IMPLICIT_MEMBERS {
        reach.mention(name, Mention::OfMember);
    }
    for expression in expressions {
        for token in Lexer::new(expression) {
            if let Token::Word(word) = token {
                reach.mention(word, Mention::OfAnything);
            }
        }
    }
    while let Some(position) = reach.candidates.pop() {
        if !reach.is_kept[position] && reach.is_needed(position) {
            reach.keep(position);
        }
    }
    reach.keep_assertions();
    reach.is_kept
}

impl<'r, 'a> Reach<'r, 'a> {
    fn new(
        tokens: &'r Tokens<'a>,
        declarations: &'r [Declaration<'a>],
        treatments: &'r [Treatment<'a>],
    ) -> Self {
        let mut waiting: HashMap<_, Vec<_>> = HashMap::new();
        let mut members = vec![Vec::new(); declarations.len()];
        for (position, declaration) in declarations.iter().enumerate() {
            let treatment = &treatments[position];
            let mut awaited = Vec::from_iter(treatment.owner);
            match treatment.need {
                Need::Name => awaited.extend(&declaration.names),
                Need::Stream(stream) => awaited.push(stream),
                _ => {}
            }
            for name in awaited {
                waiting.entry(name).or_default().push(position);
            }
            if let Some(parent) = declaration.parent {
                members[parent].push(position);
            }
        }
        Self {
            tokens,
            declarations,
            treatments,
            waiting,
            members,
            mentions: HashMap::new(),
            candidates: (0..declarations.len()).collect(),
            is_kept: vec![false; declarations.len()],
        }
    }

    fn mention(&mut self, name: &'r str, mention: Mention) {
        if self.is_mentioned(name, mention) {
            return;
        }
        self.mentions.insert(name, mention);
        if let Some(waiting) = self.waiting.get(name) {
            self.candidates.extend(waiting);
        }
    }

    fn is_mentioned(&self, name: &str, at_least: Mention) -> bool {
        self.mentions
            .get(name)
            .is_some_and(|&mention| mention >= at_least)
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
        let mention = if declaration.parent.is_some() || declaration.qualifier.is_some() {
            Mention::OfMember
        } else {
            Mention::OfAnything
        };
        let mut names = declaration.names.iter();
        match treatment.need {
            Need::Always => true,
            Need::Name => names.any(|name| self.is_mentioned(name, mention)),
            Need::Stream(stream) => self.is_mentioned(stream, Mention::OfAnything),
            Need::AllMentioned | Need::Never => false,
        }
    }

    fn keep(&mut self, position: usize) {
        self.is_kept[position] = true;
        self.candidates.extend(&self.members[position]);
        let declaration = &self.declarations[position];
        let end = match self.treatments[position].form {
            Form::Whole | Form::MarkedAsKernel => declaration.tokens.end,
            Form::Prototype(definition) => definition,
            Form::EmptyNamespace => return,
        };
        for index in declaration.own_tokens().take_while(|&index| index < end) {
            if self.tokens.is_word(index) {
                self.mention(self.tokens.text(index), self.mention_at(index));
            }
        }
    }

    /// In `a.B::c` and `a.B<int>::c`, `B` may be a class from any scope.
    fn mention_at(&self, index: usize) -> Mention {
        let tokens = self.tokens;
        let is_access = match tokens.previous(index) {
            "." => true,
            // After `)` or a keyword an arrow may lead to a trailing return type.
            "->" => {
                let before = tokens.previous(index - 1);
                index >= 2
                    && tokens.is_word(index - 2)
                    && !matches!(
                        before,
                        "const"
                            | "volatile"
                            | "noexcept"
                            | "mutable"
                            | "constexpr"
                            | "consteval"
                            | "static"
                    )
            }
            _ => false,
        };
        if is_access && !matches!(tokens.text(index + 1), "::" | "<") {
            Mention::OfMember
        } else {
            Mention::OfAnything
        }
    }

    /// Keeps each assertion that is about nothing but kept declarations.
    fn keep_assertions(&mut self) {
        let mut unreached = HashSet::new();
        for (position, declaration) in self.declarations.iter().enumerate() {
            let treatment = &self.treatments[position];
            for &name in &declaration.names {
                let is_missing = !self.is_kept[position]
                    && treatment.need == Need::Name
                    && !self.is_mentioned(name, Mention::OfAnything);
                let is_host_variable = treatment.form == Form::EmptyNamespace;
                if is_missing || is_host_variable {
                    unreached.insert(name);
                }
            }
        }
        for (position, declaration) in self.declarations.iter().enumerate() {
            if self.treatments[position].need == Need::AllMentioned {
                let mut words = declaration
                    .own_tokens()
                    .map(|index| self.tokens.text(index));
                self.is_kept[position] = !words.any(|word| unreached.contains(word));
            }
        }
    }
}
