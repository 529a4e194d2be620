//! Which tokens go, and what is written in their place.

use std::collections::BTreeMap;
use std::ops::Range;

use super::declaration::Declaration;
use super::tokens::Tokens;
use super::treatment::{Form, Treatment};

pub(super) struct Edits {
    pub(super) is_dropped: Vec<bool>,
    /// The text to write before the token at an index, whether or not that is dropped.
    pub(super) insertions: BTreeMap<usize, String>,
}

impl Edits {
    pub(super) fn new(
        token_count: usize,
        declarations: &[Declaration<'_>],
        treatments: &[Treatment<'_>],
        is_kept: &[bool],
    ) -> Self {
        let mut edits = Self {
            is_dropped: vec![false; token_count],
            insertions: BTreeMap::new(),
        };
        for (position, declaration) in declarations.iter().enumerate() {
            let range = declaration.tokens.clone();
            if !is_kept[position] {
                if declaration.parent.is_none_or(|parent| is_kept[parent]) {
                    edits.is_dropped[range].fill(true);
                }
                continue;
            }
            match treatments[position].form {
                Form::Whole => {}
                Form::Prototype(definition) => edits.replace(definition..range.end, ";".to_owned()),
                Form::EmptyNamespace => {
                    let names = declaration.names.iter();
                    let namespaces = names.map(|name| format!("namespace {name} {{}} "));
                    edits.replace(range, namespaces.collect());
                }
            }
        }
        edits
    }

    /// Whether the token at `index`, or any after it, is changed.
    pub(super) fn has_any_from(&self, index: usize) -> bool {
        self.is_dropped[index..].contains(&true) || self.insertions.range(index..).next().is_some()
    }

    pub(super) fn replace(&mut self, range: Range<usize>, text: String) {
        self.insert(range.start, &text);
        self.is_dropped[range].fill(true);
    }

    /// Writes `text` before the token at `index`, and after whatever is inserted there already.
    pub(super) fn insert(&mut self, index: usize, text: &str) {
        let insertion = self.insertions.entry(index).or_default();
        if !insertion.is_empty() {
            *insertion += " ";
        }
        *insertion += text;
    }

    /// Writes declarations that other edits use before everything else. They must be on one line.
    pub(super) fn insert_at_start(&mut self, text: &str) {
        self.insertions.entry(0).or_default().insert_str(0, text);
    }

    /// Drops the tokens, and what was inserted between them.
    pub(super) fn erase(&mut self, range: Range<usize>) {
        for index in range.start + 1..range.end {
            self.insertions.remove(&index);
        }
        self.is_dropped[range].fill(true);
    }

    /// What is written for these tokens, on one line.
    pub(super) fn text_of(&self, tokens: &Tokens<'_>, range: Range<usize>) -> String {
        let mut text = String::new();
        for index in range {
            if let Some(insertion) = self.insertions.get(&index) {
                text += &format!(" {insertion} ");
            }
            if self.is_dropped[index] {
                continue;
            }
            // Tokens that touch must still touch, as in `>>`.
            if !text.is_empty() && tokens.span(index - 1).end < tokens.span(index).start {
                text += " ";
            }
            text += &tokens.source[tokens.span(index)];
        }
        text
    }
}
