//! The few changes to kept text that make NVRTC read it as nvcc does.

use std::ops::Range;

use super::Settings;
use super::declaration::{Declaration, Kind};
use super::edits::Edits;
use super::tokens::Tokens;

/// The integer types that the C library of a 64-bit Linux makes `long`. Each has an unsigned twin.
const LONG_TYPES: [&str; 7] = [
    "int64_t",
    "int_least64_t",
    "int_fast16_t",
    "int_fast32_t",
    "int_fast64_t",
    "intmax_t",
    "intptr_t",
];

/// The GNU attributes that change a layout, a symbol, an execution space, inlining or how a kernel is launched.
const ATTRIBUTES_WITH_EFFECT: [&str; 21] = [
    "abi_tag",
    "aligned",
    "always_inline",
    "block_size",
    "cleanup",
    "cluster_dims",
    "constant",
    "device",
    "global",
    "grid_constant",
    "host",
    "launch_bounds",
    "managed",
    "maxnreg",
    "may_alias",
    "mode",
    "noinline",
    "packed",
    "shared",
    "used",
    "weak",
];

/// Under NVRTC libcu++ declares `int64_t` itself, as a `long long`, and likewise `time_t` and
/// `max_align_t`. Symbols, layouts and the choice among overloads are nvcc's only with glibc's types.
pub(super) fn make_int64_long(
    declarations: &[Declaration<'_>],
    settings: &Settings<'_>,
    edits: &mut Edits,
) {
    for declaration in declarations {
        let Some(name) = alias_name(declaration) else {
            continue;
        };
        let signed_name = name.strip_prefix('u').unwrap_or(name);
        let is_standard = !declaration.is_users || (settings.knows_nvrtc && declaration.is_global);
        if !is_standard || edits.is_dropped[declaration.tokens.start] {
            continue;
        }
        if name == "max_align_t" && !declaration.is_global && declaration.parent.is_none() {
            edits.replace(declaration.tokens.clone(), format!("using ::{name};"));
        } else if LONG_TYPES.contains(&signed_name) || name == "time_t" {
            let sign = if name == signed_name { "" } else { "unsigned " };
            edits.replace(
                declaration.tokens.clone(),
                format!("typedef {sign}long {name};"),
            );
        }
    }
}

fn alias_name<'a>(declaration: &Declaration<'a>) -> Option<&'a str> {
    match (declaration.kind, &declaration.names[..]) {
        (Kind::Alias, [name]) => Some(name),
        _ => None,
    }
}

/// NVRTC refuses `register`, `__host__` without `__device__`, and both of those on a lambda. With
/// `-default-device`, whatever is left without them is device code all the same.
pub(super) fn fix_annotations(tokens: &Tokens<'_>, edits: &mut Edits) {
    // The index after the attributes that follow the latest `]`.
    let mut end_of_lambda_attributes = 0;
    for index in 0..tokens.len() {
        if edits.is_dropped[index] {
            continue;
        }
        match tokens.text(index) {
            "register" => edits.is_dropped[index] = true,
            "]" if index >= end_of_lambda_attributes => {
                end_of_lambda_attributes = tokens.skip_attributes(index + 1);
            }
            _ => {}
        }
        let names = tokens.attribute_names(index);
        let is_passed_over = !names.is_empty() && follows_type_definition(tokens, index);
        for name in names {
            match tokens.attribute_name(name) {
                "host" => edits.is_dropped[name] = true,
                "device" if index < end_of_lambda_attributes => edits.is_dropped[name] = true,
                _ => {}
            }
            let has_effect = ATTRIBUTES_WITH_EFFECT.contains(&tokens.attribute_name(name));
            if tokens.text(index) == "[" && has_effect {
                if is_passed_over {
                    edits.is_dropped[attribute_at(tokens, name)].fill(true);
                } else {
                    respell_gnu_attribute(tokens, index, name, edits);
                }
            }
        }
    }
}

/// The tokens of the attribute whose name is at `name`, with its namespace and its arguments.
fn attribute_at(tokens: &Tokens<'_>, name: usize) -> Range<usize> {
    let start = match tokens.previous(name) {
        "::" => name - 2,
        _ => name,
    };
    match tokens.text(name + 1) {
        "(" => start..tokens.after(name + 1),
        _ => start..name + 1,
    }
}

/// NVRTC passes over `[[gnu::packed]]` and its kin with a warning, but knows them in `__attribute__`.
/// So the list that starts at `list` is closed before the attribute at `name`, and opened again after it.
fn respell_gnu_attribute(tokens: &Tokens<'_>, list: usize, name: usize, edits: &mut Edits) {
    let Range { start, end } = attribute_at(tokens, name);
    edits.replace(start..name, "]] __attribute__((".to_owned());
    let reopening = if tokens.is_using_gnu(list) {
        ")) [[using gnu:"
    } else {
        ")) [["
    };
    edits.insertions.insert(end, reopening.to_owned());
}

/// In `struct A {…} [[gnu::packed]] a;` nvcc passes over the attribute, although it would heed an
/// `__attribute__` there. After any other `}`, attributes start a declaration, which has more words.
fn follows_type_definition(tokens: &Tokens<'_>, list: usize) -> bool {
    if tokens.previous(list) != "}" {
        return false;
    }
    let next = tokens.skip_attributes(list);
    matches!(tokens.text(next), ";" | "*") || matches!(tokens.text(next + 1), ";" | "," | "[" | "=")
}
