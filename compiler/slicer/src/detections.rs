//! Probes for the user's own tests of what a type can do, such as `void_t<decltype(T().c_str())>`.
//!
//! A stand-in lacks most members of the host's type, so such a test counts as [measuring](super::measures) each
//! template parameter and each object that it names.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::iter;

use super::declaration::{Declaration, Template};
use super::edits::Edits;
use super::launches::LONGEST_PART;
use super::locals::{Locals, may_be_keyword};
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
    test: Test<'a>,
}

#[derive(Default)]
struct Test<'a> {
    /// The index before which its names are declared and not used, as in `requires(T t)`.
    first_use: usize,
    /// The index after it.
    end: usize,
    /// Whether it dereferences anything, and so may reach a stand-in through a pointer.
    follows_pointers: bool,
    /// Whether the `t` of `f(t)` is probed too, since a failure would choose another overload or branch.
    tests_arguments: bool,
    /// The generic parameters of the function or lambda whose return type it is.
    generic_parameters: Vec<&'a str>,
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
        let (word, next) = (tokens.text(index), tokens.text(index + 1));
        // The class of `this` may be incomplete here, and the other words come before the arrow of a type.
        let is_keyword = matches!(word, "this" | "noexcept" | "mutable" | "constexpr");
        if is_keyword || index < self.test.first_use {
            return false;
        }
        if matches!(next, "." | "->") {
            return true;
        }
        // A probe would turn the type of `decltype(x)` into a reference.
        let is_whole_operand = next == ")" && tokens.previous(index - 1) == "decltype";
        if !self.test.tests_arguments || is_whole_operand || matches!(next, "(" | "<" | "::") {
            return false;
        }
        if self.test.generic_parameters.contains(&word) {
            return true;
        }
        let Some(function) = self.declaration.function() else {
            return false;
        };
        let find_locals = || Locals::of(tokens, self.declaration, self.all);
        let locals = self.locals.get_or_init(find_locals);
        // The `T` of `template <std::integral T>` looks like a variable, so only names from the function's parameters on count.
        locals
            .hiding_at(word, index)
            .is_some_and(|local| !local.is_type && local.tokens.start > function.parameters)
    }

    fn test_at(&self, tokens: &Tokens<'a>, index: usize) -> Option<Test<'a>> {
        let has_parameters = index < self.definition && !self.parameters.is_empty();
        let mut test = Test {
            tests_arguments: self.has_fallback,
            ..Test::default()
        };
        match (tokens.text(index), tokens.text(index + 1)) {
            ("decltype", "(") => {
                if let Some(opening) = parameters_before_return_type(tokens, index) {
                    let head = template_head_of_lambda(tokens, opening);
                    test.generic_parameters = generic_parameters(tokens, head, opening);
                    // Any code that is given a lambda can ask whether a call of it compiles.
                    test.tests_arguments |= tokens.previous(head) == "]";
                }
                if !has_parameters && test.generic_parameters.is_empty() {
                    return None;
                }
                test.end = tokens.after(index + 1);
            }
            ("void_t", "<") if has_parameters => {
                test.end = tokens.after_angles(index + 1, index + LONGEST_PART, List::Arguments)?;
            }
            ("requires", next @ ("{" | "(")) => {
                let mut brace = index + 1;
                if next == "(" {
                    brace = tokens.after(brace);
                }
                if tokens.text(brace) != "{" || brace == self.definition {
                    return None;
                }
                test.first_use = brace;
                test.end = tokens.after(brace);
                test.tests_arguments = true;
            }
            _ => return None,
        }
        test.follows_pointers = (index..test.end).any(|at| may_dereference(tokens, at));
        Some(test)
    }
}

/// The names with which the user declares more than one function.
pub(super) fn repeated_names<'a>(
    tokens: &Tokens<'a>,
    declarations: &[Declaration<'a>],
) -> HashSet<&'a str> {
    let mut first_heads = HashMap::new();
    let mut repeated = HashSet::new();
    for declaration in declarations {
        // A qualified name, a specialisation and an instantiation all stand for an earlier function.
        let is_new = declaration.qualifier.is_none()
            && matches!(declaration.template, Template::None | Template::Generic);
        if declaration.is_users
            && is_new
            && let Some(function) = declaration.function()
            && let Some(&name) = declaration.names.first()
        {
            let end = function.definition.unwrap_or(declaration.tokens.end - 1);
            let head = Vec::from_iter((declaration.tokens.start..end).map(|at| tokens.text(at)));
            if *first_heads.entry(name).or_insert_with(|| head.clone()) != head {
                repeated.insert(name);
            }
        }
    }
    repeated
}

/// The index of the `(` of the parameters, if a trailing return type starts at `index`.
fn parameters_before_return_type(tokens: &Tokens<'_>, index: usize) -> Option<usize> {
    if tokens.previous(index) != "->" {
        return None;
    }
    let mut end = index - 1;
    loop {
        match tokens.previous(end) {
            "const" | "constexpr" | "mutable" | "noexcept" | "&" | "&&" => end -= 1,
            ")" => {
                end = tokens.partner(end - 1);
                if tokens.previous(end) != "noexcept" {
                    return Some(end);
                }
            }
            _ => return None,
        }
    }
}

/// The index of the `<` of `[]<class T>` before the parameters at `opening`, or else `opening` itself.
fn template_head_of_lambda(tokens: &Tokens<'_>, opening: usize) -> usize {
    if tokens.previous(opening) != ">" {
        return opening;
    }
    let is_head = |&at: &usize| {
        (tokens.previous(at), tokens.text(at)) == ("]", "<")
            && tokens.after_angles(at, opening, List::Parameters) == Some(opening)
    };
    let mut earlier = (0..opening).rev().take(LONGEST_PART);
    earlier.find(is_head).unwrap_or(opening)
}

/// The names in the list at `opening` whose types have an `auto`, or a type parameter from the `head` before it.
fn generic_parameters<'a>(tokens: &Tokens<'a>, head: usize, opening: usize) -> Vec<&'a str> {
    let mut types = vec!["auto"];
    for index in head..opening {
        if is_type_parameter(tokens, index) {
            types.push(tokens.text(index));
        }
    }
    let mut names = Vec::new();
    for index in opening..tokens.partner(opening) {
        if !types.contains(&tokens.text(index)) {
            continue;
        }
        let mut name = index + 1;
        while matches!(tokens.text(name), "const" | "*" | "&" | "&&" | "..." | ">") {
            name += 1;
        }
        if tokens.is_word(name) {
            names.push(tokens.text(name));
        }
    }
    names
}

/// Whether the token may dereference a pointer, which those of `n * 2` and `{ f(t) } -> Concept` do not.
fn may_dereference(tokens: &Tokens<'_>, index: usize) -> bool {
    let previous = tokens.previous(index);
    match tokens.text(index) {
        "[" => true,
        "*" if tokens.is_word(index - 1) => may_be_keyword(previous),
        "*" => !tokens.is_literal(index - 1),
        "->" if previous == "}" => {
            !matches!(tokens.previous(tokens.partner(index - 1)), "{" | ";" | "}")
        }
        "->" => previous != "noexcept",
        _ => false,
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
