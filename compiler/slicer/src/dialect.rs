//! Questions about a sliced text that NVRTC has refused, and the changes for a second attempt.

use std::collections::BTreeMap;
use std::ops::Range;

use super::SourceLine;
use super::declaration::{Declaration, Role, Template};
use super::gnu_expressions::opens_statement_expression;
use super::outline::Outline;
use super::tokens::Tokens;

/// The keywords whose operand may make a template drop out.
const UNEVALUATED: [&str; 4] = ["decltype", "sizeof", "noexcept", "requires"];

/// Parts of the names of the traits that C++20 answers otherwise, and of those that such traits are made from.
const TRAIT_WORDS: [&str; 5] = [
    "constructible",
    "is_aggregate",
    "is_pod",
    "declval",
    "void_t",
];

/// What nvcc takes in C++17, and NVRTC does not.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    /// `{.row = 1}`.
    DesignatedInitialiser,
    /// `[]<int N>() {…}`.
    TemplateLambda,
    /// `({…; …;})`, if it could not be respelled.
    StatementExpression,
    /// `case 1 ... 3:`.
    CaseRange,
}

/// Something of the user's to which C++20 may give another meaning than C++17 does.
#[derive(Debug, PartialEq)]
pub struct Difference {
    /// Its kind, as the subject of a sentence.
    pub what: &'static str,
    /// Where it is.
    pub at: SourceLine,
}

/// Each such form in `text`.
pub fn forms(text: &str) -> Vec<(Form, SourceLine)> {
    let mut forms = Vec::new();
    let Ok(tokens) = Tokens::new(text) else {
        return forms;
    };
    for index in 1..tokens.len() {
        let previous = tokens.previous(index);
        let form = match tokens.text(index) {
            "." if matches!(previous, "{" | ",") && tokens.is_word(index + 1) => {
                Form::DesignatedInitialiser
            }
            "<" if previous == "]" && is_lambda_introducer(&tokens, tokens.partner(index - 1)) => {
                Form::TemplateLambda
            }
            "..." if (index.saturating_sub(4)..index).any(|at| tokens.text(at) == "case") => {
                Form::CaseRange
            }
            _ if opens_statement_expression(&tokens, index) => Form::StatementExpression,
            _ => continue,
        };
        forms.push((form, tokens.source_line(index)));
    }
    forms
}

fn is_lambda_introducer(tokens: &Tokens<'_>, bracket: usize) -> bool {
    matches!(
        tokens.previous(bracket),
        "=" | "(" | "," | "{" | "}" | ";" | "return"
    )
}

/// `text` with narrowing made an error wherever that may decide a trait.
pub fn with_strict_traits(text: &str) -> String {
    let Ok(tokens) = Tokens::new(text) else {
        return text.to_owned();
    };
    let mut strict = String::with_capacity(text.len());
    let mut copied = 0;
    let mut index = 0;
    while index < tokens.len() {
        let Some(operand) = unevaluated_operand(&tokens, index) else {
            index += 1;
            continue;
        };
        // The braces of `requires {…}` itself do not count.
        if operand.clone().skip(1).any(|at| tokens.text(at) == "{") {
            let start = tokens.span(index).start;
            let end = tokens.span(operand.end - 1).end;
            strict += &text[copied..start];
            strict += " _Pragma(\"nv_diag_error 2361\") ";
            strict += &text[start..end];
            strict += " _Pragma(\"nv_diag_warning 2361\") ";
            copied = end;
        }
        index = operand.end;
    }
    strict + &text[copied..]
}

/// The operand, with its brackets, if the token at `keyword` has one that is not evaluated.
fn unevaluated_operand(tokens: &Tokens<'_>, keyword: usize) -> Option<Range<usize>> {
    if !UNEVALUATED.contains(&tokens.text(keyword))
        || !matches!(tokens.text(keyword + 1), "(" | "{")
    {
        return None;
    }
    let mut end = tokens.after(keyword + 1);
    if tokens.text(end) == "{" && tokens.opens_requirements(end) {
        end = tokens.after(end);
    }
    Some(keyword + 1..end)
}

/// `text` with each `__managed__` variable made a plain device variable, which has the same symbol.
pub fn without_managed(text: &str) -> String {
    let mut plain = text.to_owned();
    let Ok(tokens) = Tokens::new(text) else {
        return plain;
    };
    for index in 0..tokens.len() {
        for name in tokens.attribute_names(index) {
            if tokens.attribute_name(name) == "managed" {
                let span = tokens.span(name);
                plain.replace_range(span.clone(), &format!("{:1$}", "device", span.len()));
            }
        }
    }
    plain
}

/// The first thing in the user's files whose meaning C++20 may change in silence, if the text has been
/// preprocessed as C++17 and `char8_t` stays off. The standard libraries are written for both.
pub fn first_difference_in_cpp20(
    text: &str,
    is_system_file: &dyn Fn(&str) -> bool,
) -> Option<Difference> {
    let unreadable = |refusal: super::Refusal| Difference {
        what: "the code",
        at: refusal.at,
    };
    let tokens = match Tokens::new(text) {
        Ok(tokens) => tokens,
        Err(refusal) => return Some(unreadable(refusal)),
    };
    let declarations = match Outline::read(&tokens, is_system_file) {
        Ok(declarations) => declarations,
        Err(refusal) => return Some(unreadable(refusal)),
    };
    let found = declarations
        .iter()
        .filter(|declaration| declaration.is_users)
        .find_map(|declaration| difference_in(&tokens, declaration))
        .or_else(|| former_aggregate(&tokens, &declarations));
    found.map(|(what, index)| Difference {
        what,
        at: tokens.source_line(index),
    })
}

fn difference_in(
    tokens: &Tokens<'_>,
    declaration: &Declaration<'_>,
) -> Option<(&'static str, usize)> {
    let function = declaration.function();
    let body = function.and_then(|function| function.definition);
    let converts = function.is_some_and(|function| function.role != Role::Named);
    // The members of a class that is local, or that was not understood, are no declarations of their own.
    let mut unread_class_end = 0;
    let mut checked_end = 0;
    for index in declaration.own_tokens() {
        let word = tokens.text(index);
        let is_in_body = body.is_some_and(|start| index >= start);
        if matches!(word, "struct" | "class" | "union") && (is_in_body || declaration.is_doubtful())
        {
            unread_class_end = declaration.tokens.end;
        }
        let is_in_unread_class = index < unread_class_end;
        // C++20 also tries a comparison with its operands swapped.
        if word == "==" && tokens.previous(index) == "operator" {
            return Some(("the `operator==`", index));
        }
        // It moves a returned value in more cases.
        if word == "&&" && (is_in_unread_class || (converts && !is_in_body)) {
            return Some(("the rvalue reference", index));
        }
        if is_in_unread_class && is_defaulted_or_deleted(tokens, index) {
            return Some(("the defaulted or deleted member", index));
        }
        // It initialises an aggregate from parentheses, which a trait can detect.
        if tokens.is_word(index) && TRAIT_WORDS.iter().any(|part| word.contains(part)) {
            return Some(("the trait", index));
        }
        let may_drop_out = tokens.previous(index) == "->"
            || (!is_in_body && declaration.template == Template::Generic);
        if may_drop_out
            && index >= checked_end
            && let Some(operand) = unevaluated_operand(tokens, index)
        {
            checked_end = operand.end;
            let mut inside = operand.skip(1);
            if inside.any(|at| matches!(tokens.text(at), "(" | "{" | "==" | "!=")) {
                return Some(("the expression in a template's signature", index));
            }
        }
    }
    None
}

fn is_defaulted_or_deleted(tokens: &Tokens<'_>, index: usize) -> bool {
    matches!(tokens.text(index), "default" | "delete") && tokens.previous(index) == "="
}

/// A class whose constructors are all defaulted or deleted is an aggregate only before C++20.
fn former_aggregate(
    tokens: &Tokens<'_>,
    declarations: &[Declaration<'_>],
) -> Option<(&'static str, usize)> {
    // For each class with a constructor, where the first is, or `None` once one is seen to be the user's own.
    let mut classes: BTreeMap<usize, Option<usize>> = BTreeMap::new();
    for member in declarations {
        let (Some(class), Some(function)) = (member.parent, member.function()) else {
            continue;
        };
        let is_destructor = tokens.previous(function.parameters - 1) == "~";
        if !member.is_users || function.role != Role::Special || is_destructor {
            continue;
        }
        let first = classes.entry(class).or_insert(Some(member.tokens.start));
        if !is_defaulted_or_deleted(tokens, member.tokens.end - 2) {
            *first = None;
        }
    }
    let index = classes.into_values().flatten().next()?;
    Some(("the defaulted or deleted constructor", index))
}
