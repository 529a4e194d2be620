//! Which tokens go, and what is written in their place.

use std::collections::BTreeMap;
use std::ops::Range;

use super::declaration::Declaration;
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
        self.insertions.insert(range.start, text);
        self.is_dropped[range].fill(true);
    }
}
