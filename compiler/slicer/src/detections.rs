//! Probes for the user's own tests of what a type can do, such as `void_t<decltype(T().c_str())>`.
//!
//! A stand-in lacks most members of the host's type, so such a test counts as [measuring](super::measures) each
//! template parameter and each object that it names.

use std::collections::HashSet;
use std::iter;

use super::declaration::{Declaration, Template};
use super::edits::Edits;
use super::launches::LONGEST_PART;
use super::measures::{self, Decides};
use super::names::List;
use super::tokens::Tokens;

/// Follows one declaration's tokens, in order.
pub(super) struct Detections<'a> {
    /// The type parameters that a failed substitution may come from.
    parameters: HashSet<&'a str>,
    /// Where a function's definition starts. Only a `requires` can test anything from there on.
    definition: usize,
    /// The index after the test that was last entered.
    test_end: usize,
}

impl<'a> Detections<'a> {
    pub(super) fn new(
        tokens: &Tokens<'a>,
        declaration: &Declaration<'a>,
        all: &[Declaration<'a>],
    ) -> Self {
        let function = declaration.function();
        let mut parameters = HashSet::new();
        // A member function must get the same probes inside its class as where it is defined.
        if declaration.template != Template::None || function.is_some() {
            for each in iter::once(declaration).chain(declaration.enclosing_classes(all)) {
                for index in each.own_tokens() {
                    if is_type_parameter(tokens, index) {
                        parameters.insert(tokens.text(index));
                    }
                }
            }
        }
        let definition = function.and_then(|function| function.definition);
        Self {
            parameters,
            definition: definition.unwrap_or(declaration.tokens.end),
            test_end: 0,
        }
    }

    /// Adds a probe if the token at `index` is the subject of a test, and says whether it is.
    pub(super) fn probe(&mut self, tokens: &Tokens<'a>, index: usize, edits: &mut Edits) -> bool {
        if index >= self.test_end {
            self.test_end = self.after_test(tokens, index).unwrap_or(0);
            return false;
        }
        if !tokens.is_word(index) || matches!(tokens.previous(index), "." | "->" | "::" | "~") {
            return false;
        }
        if tokens.text(index + 1) == "." {
            edits.insert(index, "_RTC_BEFORE_OBJECT");
            edits.insert(index + 1, "_RTC_AFTER_OBJECT");
            return true;
        }
        let is_counted_pack = tokens.previous(index) == "(" && tokens.previous(index - 1) == "...";
        let is_subject = self.parameters.contains(tokens.text(index)) && !is_counted_pack;
        if is_subject {
            measures::probe_type(index..index + 1, Decides::Anything, edits);
        }
        is_subject
    }

    /// The index after the test that starts at `index`, if one does.
    fn after_test(&self, tokens: &Tokens<'_>, index: usize) -> Option<usize> {
        let may_fail_quietly = index < self.definition && !self.parameters.is_empty();
        match (tokens.text(index), tokens.text(index + 1)) {
            ("decltype", "(") if may_fail_quietly => Some(tokens.after(index + 1)),
            ("void_t", "<") if may_fail_quietly => {
                tokens.after_angles(index + 1, index + LONGEST_PART, List::Arguments)
            }
            ("requires", "{") => Some(tokens.after(index + 1)),
            ("requires", "(") => {
                let brace = tokens.after(index + 1);
                let is_expression = tokens.text(brace) == "{" && brace != self.definition;
                is_expression.then(|| tokens.after(brace))
            }
            _ => None,
        }
    }
}

/// Whether the token is the `T` of `class T` or `typename... T`, but not of `template <class> class T`.
fn is_type_parameter(tokens: &Tokens<'_>, index: usize) -> bool {
    if !tokens.is_word(index) || !matches!(tokens.text(index + 1), "," | ">" | "=") {
        return false;
    }
    let after_keyword = index - usize::from(tokens.previous(index) == "...");
    matches!(tokens.previous(after_keyword), "class" | "typename")
        && matches!(tokens.previous(after_keyword - 1), "<" | ",")
}
