//! The few changes to kept text that make NVRTC read it as nvcc does.

use std::ops::Range;

use super::context::Context;
use super::declaration::{Declaration, Kind};
use super::edits::Edits;
use super::tokens::Tokens;
use super::{
    Reference, Refusal, Settings, Summary, enums, gnu_expressions, gnu_members, host_variables,
    layouts, literals, maths, own_types, stand_ins,
};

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

/// Makes the kept tokens mean to NVRTC what they mean to the reference. The cures of layouts copy
/// tokens with their edits, so whatever respells a word of an expression comes before them.
pub(super) fn for_reference<'a>(
    tokens: &Tokens<'a>,
    declarations: &[Declaration<'a>],
    context: &Context<'a>,
    settings: &Settings<'_>,
    edits: &mut Edits,
    summary: &mut Summary,
) -> Result<(), Refusal> {
    let users = tokens.of_user(settings.is_system_file);
    if settings.reference == Reference::Nvrtc {
        return layouts::cure(tokens, &users, declarations, settings, edits);
    }
    if settings.reference == Reference::Nvcc {
        make_int64_long(tokens, declarations, settings, edits);
        literals::respell(tokens, &users, edits);
        enums::respell_underlying_type(tokens, &users, edits);
    }
    own_types::rename_replaced_typedefs(tokens, declarations, edits);
    stand_ins::drop_superseded(tokens, declarations, edits);
    maths::use_nvccs_overloads(tokens, declarations, edits);
    gnu_expressions::respell(tokens, &users, edits);
    gnu_members::respell(tokens, declarations, edits);
    if !settings.default_device {
        host_variables::make_unusable(tokens, declarations, context, edits, summary);
    }
    layouts::cure(tokens, &users, declarations, settings, edits)?;
    fix_annotations(tokens, edits);
    Ok(())
}

/// Under NVRTC libcu++ declares `int64_t` itself, as a `long long`, and likewise `time_t` and
/// `max_align_t`. Symbols, layouts and the choice among overloads are nvcc's only with glibc's types.
fn make_int64_long(
    tokens: &Tokens<'_>,
    declarations: &[Declaration<'_>],
    settings: &Settings<'_>,
    edits: &mut Edits,
) {
    for declaration in declarations {
        let Some(name) = alias_name(declaration) else {
            continue;
        };
        let signed_name = name.strip_prefix('u').unwrap_or(name);
        let mut longs = declaration
            .own_tokens()
            .filter(|&index| tokens.text(index) == "long");
        let is_standard = !declaration.is_users
            || (settings.knows_nvrtc && declaration.is_global && longs.nth(1).is_some());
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
    let mut index = 0;
    while index < tokens.len() {
        if tokens.text(index) == "register" {
            edits.is_dropped[index] = true;
        }
        let end = if edits.is_dropped[index] {
            index
        } else {
            tokens.skip_attributes(index)
        };
        if end > index {
            fix_execution_spaces(tokens, index..end, edits);
        }
        index = end.max(index + 1);
    }
}

/// `attributes` stand side by side. Both spaces together are left alone, since an unedited file keeps its columns.
fn fix_execution_spaces(tokens: &Tokens<'_>, attributes: Range<usize>, edits: &mut Edits) {
    let is_on_lambda = tokens.previous(attributes.start) == "]";
    let mut names = Vec::new();
    for index in attributes {
        names.extend(tokens.attribute_names(index));
    }
    let has_device = names
        .iter()
        .any(|&name| tokens.attribute_name(name) == "device");
    for name in names {
        match tokens.attribute_name(name) {
            "host" if is_on_lambda || !has_device => edits.is_dropped[name] = true,
            "device" if is_on_lambda => edits.is_dropped[name] = true,
            _ => {}
        }
    }
}
