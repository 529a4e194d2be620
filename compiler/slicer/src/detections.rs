//! Probes for the user's own tests of what a type can do, such as `void_t<decltype(T().c_str())>`.
//!
//! A stand-in lacks most members of the host's type, so such a test counts as [measuring](super::measures) each
//! template parameter and each object that it names.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::iter;

use super::declaration::{Declaration, Template};
use super::edits::Edits;
use super::launches::LONGEST_PART;
use super::locals::Locals;
use super::measures;
use super::names::List;
use super::tokens::Tokens;

/// Follows one declaration's tokens, in order.
pub(super) struct Detections<'d, 'a> {
    declaration: &'d Declaration<'a>,
    all: &'d [Declaration<'a>],
    /// The type parameters that a failed substitution may come from.
    parameters: HashSet<&'a str>,
    /// Where a function's definition starts. Only a `requires` can test anything from there on.
    definition: usize,
    /// Whether another function of this name may be called if a substitution fails.
    has_fallback: bool,
    /// Few declarations have a test, so these are found only then.
    locals: OnceCell<Locals<'a>>,
    /// The test that was last entered.
    test: Test,
}

#[derive(Default)]
struct Test {
    /// The index after it.
    end: usize,
    /// Whether it dereferences anything, and so may reach a stand-in through a pointer.
    follows_pointers: bool,
    /// Whether a variable that it only passes on is a subject too.
    tests_arguments: bool,
}

impl<'d, 'a> Detections<'d, 'a> {
    /// The user declares more than one function with each of the `repeated_names`.
    pub(super) fn new(
        tokens: &Tokens<'a>,
        declaration: &'d Declaration<'a>,
        all: &'d [Declaration<'a>],
        repeated_names: &HashSet<&str>,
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
        let mut names = declaration.names.iter();
        Self {
            declaration,
            all,
            parameters,
            definition: definition.unwrap_or(declaration.tokens.end),
            has_fallback: names.any(|name| repeated_names.contains(name)),
            locals: OnceCell::new(),
            test: Test::default(),
        }
    }

    /// Adds a probe if the token at `index` is the subject of a test, and says whether it is.
    pub(super) fn probe(&mut self, tokens: &Tokens<'a>, index: usize, edits: &mut Edits) -> bool {
        if index >= self.test.end {
            self.test = self.test_at(tokens, index).unwrap_or_default();
            return false;
        }
        let is_counted_pack = tokens.previous(index) == "(" && tokens.previous(index - 1) == "...";
        let is_member = matches!(tokens.previous(index), "." | "->" | "::" | "~");
        if !tokens.is_word(index) || is_member || is_counted_pack {
            return false;
        }
        let follows_pointers = self.test.follows_pointers;
        let (opening, closing) = if self.is_tested_object(tokens, index) {
            (format!("::__rtc_probed_object<{follows_pointers}>("), ")")
        } else if self.parameters.contains(tokens.text(index)) {
            (format!("::__rtc_tested<{follows_pointers},"), ">")
        } else {
            return false;
        };
        measures::wrap(index..index + 1, &opening, closing, edits);
        true
    }

    fn is_tested_object(&self, tokens: &Tokens<'a>, index: usize) -> bool {
        let next = tokens.text(index + 1);
        if matches!(next, "." | "->") {
            return true;
        }
        // A probe would turn the type of `decltype(x)` into a reference.
        let is_whole_operand = next == ")" && tokens.previous(index - 1) == "decltype";
        if !self.test.tests_arguments || is_whole_operand || matches!(next, "(" | "<" | "::") {
            return false;
        }
        let Some(function) = self.declaration.function() else {
            return false;
        };
        let find_locals = || Locals::of(tokens, self.declaration, self.all);
        let locals = self.locals.get_or_init(find_locals);
        // What is declared earlier is a template's parameter, which may be a type that a concept constrains.
        locals
            .hiding_at(tokens.text(index), index)
            .is_some_and(|local| !local.is_type && local.tokens.start > function.parameters)
    }

    fn test_at(&self, tokens: &Tokens<'_>, index: usize) -> Option<Test> {
        let end = self.after_test(tokens, index)?;
        Some(Test {
            end,
            follows_pointers: (index..end).any(|at| matches!(tokens.text(at), "->" | "*" | "[")),
            tests_arguments: self.has_fallback || tokens.text(index) == "requires",
        })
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

/// The names with which the user declares more than one function.
pub(super) fn repeated_names<'a>(declarations: &[Declaration<'a>]) -> HashSet<&'a str> {
    let mut seen = HashSet::new();
    let mut repeated = HashSet::new();
    for declaration in declarations {
        if declaration.is_users
            && declaration.function().is_some()
            && let Some(&name) = declaration.names.first()
            && !seen.insert(name)
        {
            repeated.insert(name);
        }
    }
    repeated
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
