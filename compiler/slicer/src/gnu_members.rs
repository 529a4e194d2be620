//! Respelling the declarations that nvcc takes only because GCC does.

use std::collections::HashSet;

use super::declaration::{Declaration, Function, Kind, Template};
use super::edits::Edits;
use super::names::List;
use super::tokens::Tokens;

/// A type that is named through this is not looked at until its template is instantiated.
const LATER_HELPER: &str = "template <class _Type> struct __rtc_later { typedef _Type type; };";

/// Folding 0 / 0 sets the sign bit.
const LIMIT_HELPER: &str = "struct __rtc_limit { \
    static constexpr float infinity = 1.0f / 0.0f, quiet_NaN = -(0.0f / 0.0f); };";

pub(super) fn respell(tokens: &Tokens<'_>, all: &[Declaration<'_>], edits: &mut Edits) {
    let mut kept = Vec::new();
    for declaration in all {
        if !declaration.tokens.is_empty() && !edits.is_dropped[declaration.tokens.start] {
            kept.push(declaration);
        }
    }
    let users: Vec<_> = kept.iter().copied().filter(|each| each.is_users).collect();
    tell_static_overloads_apart(tokens, &users, edits);
    qualify_shadowed_defaults(tokens, &users, all, edits);
    defer_enclosing_classes(tokens, &users, all, edits);
    make_limits_constant(tokens, &kept, edits);
}

/// NVRTC refuses a static and a non-static member template that differ only in their return types. A further
/// template parameter with a default makes them differ, and changes no call.
fn tell_static_overloads_apart(tokens: &Tokens<'_>, users: &[&Declaration<'_>], edits: &mut Edits) {
    let mut non_static = HashSet::new();
    let mut statics = Vec::new();
    for declaration in users {
        if let (Some(class), Some(function), [name]) = (
            declaration.parent,
            declaration.function(),
            &declaration.names[..],
        ) && declaration.template == Template::Generic
            && !declaration.specifiers.is_friend
        {
            let has_parameters = !matches!(tokens.text(function.parameters + 1), ")" | "void");
            let overload = (class, *name, has_parameters);
            if !declaration.specifiers.is_static {
                non_static.insert(overload);
            } else if function.definition.is_some() {
                statics.push((overload, declaration.tokens.clone()));
            }
        }
    }
    for (overload, range) in statics {
        if non_static.contains(&overload)
            && tokens.text(range.start) == "template"
            && let Some(end) = tokens.after_angles(range.start + 1, range.end, List::Parameters)
        {
            edits.insert(end - 1, ", class = void");
        }
    }
}

/// In `int count(int n = n)`, nvcc takes the default for the class's member, and NVRTC for the parameter.
fn qualify_shadowed_defaults(
    tokens: &Tokens<'_>,
    users: &[&Declaration<'_>],
    all: &[Declaration<'_>],
    edits: &mut Edits,
) {
    let mut declared = HashSet::new();
    for declaration in users {
        if declaration.parent.is_some() || declaration.is_global {
            declared.extend(
                declaration
                    .names
                    .iter()
                    .map(|&name| (declaration.parent, name)),
            );
        }
    }
    for declaration in users {
        let Some(function) = declaration.function() else {
            continue;
        };
        let scope = match declaration.class_name(all) {
            Some(class) => class,
            None if declaration.is_global && declaration.qualifier.is_none() => "",
            None => continue,
        };
        for index in defaults_that_name_their_parameter(tokens, function) {
            if declared.contains(&(declaration.parent, tokens.text(index))) {
                edits.insert(index, &format!("{scope}::"));
            }
        }
    }
}

/// What is in brackets, or under `sizeof`, may really mean the parameter.
fn defaults_that_name_their_parameter(tokens: &Tokens<'_>, function: Function) -> Vec<usize> {
    let mut found = Vec::new();
    let mut parameter = None;
    let mut index = function.parameters + 1;
    while index < tokens.partner(function.parameters) {
        match tokens.text(index) {
            "," | "sizeof" => parameter = None,
            // With no type before the name, this is an assignment in a variable's initialiser.
            "=" if !matches!(tokens.previous(index - 1), "(" | ",") => {
                parameter = Some(tokens.previous(index))
            }
            word if parameter == Some(word)
                && !matches!(tokens.previous(index), "." | "->" | "::") =>
            {
                found.push(index);
            }
            _ => {}
        }
        index = tokens.after(index);
    }
    found
}

/// A class inside a template may hold the class around it, since that is complete by the time that the inner
/// one is instantiated. NVRTC checks too early.
fn defer_enclosing_classes(
    tokens: &Tokens<'_>,
    users: &[&Declaration<'_>],
    all: &[Declaration<'_>],
    edits: &mut Edits,
) {
    let mut is_used = false;
    for member in users {
        if !matches!(member.kind, Kind::Variable { .. }) || member.specifiers.is_static {
            continue;
        }
        let mut start = tokens.skip_attributes(member.tokens.start);
        while matches!(tokens.text(start), "const" | "volatile" | "mutable") {
            start += 1;
        }
        let Some(name) = tokens.qualified_name(start, member.tokens.end) else {
            continue;
        };
        let mut outer_classes = member.enclosing_classes(all).skip(1);
        let holds_outer = outer_classes.any(|outer| {
            outer.template == Template::Generic && outer.names.first() == name.last.as_ref()
        });
        if holds_outer && name.qualifier.is_none() && tokens.is_word(name.end) {
            edits.insert(start, "typename ::__rtc_later<");
            edits.insert(name.end, ">::type");
            is_used = true;
        }
    }
    if is_used {
        edits.insert_at_start(LATER_HELPER);
    }
}

/// Before CUDA 12.9, libcu++ has no constants for infinity and NaN under NVRTC. It reads their bits through a union.
fn make_limits_constant(tokens: &Tokens<'_>, kept: &[&Declaration<'_>], edits: &mut Edits) {
    let mut is_used = false;
    for declaration in kept {
        let specifiers = declaration.specifiers;
        let (Some(function), [name @ ("infinity" | "quiet_NaN")]) =
            (declaration.function(), &declaration.names[..])
        else {
            continue;
        };
        if declaration.is_users || specifiers.is_constexpr {
            continue;
        }
        let find = |word| declaration.own_tokens().find(|&at| tokens.text(at) == word);
        // In some releases the prelude's macros have taken the union's place.
        let marks = ["__cowchild_cast", "__rtc_nonfinite", "__builtin_bit_cast"];
        if marks.into_iter().any(|word| find(word).is_some())
            && let (Some(keyword), Some(body)) = (find("static"), function.definition)
        {
            edits.insert(keyword, "constexpr");
            let text = format!("{{ return ::__rtc_limit::{name}; }}");
            edits.replace(body..declaration.tokens.end, text);
            is_used = true;
        }
    }
    if is_used {
        edits.insert_at_start(LIMIT_HELPER);
    }
}
