//! The few changes to kept text that make NVRTC read it as nvcc does.

use super::context::Context;
use super::declaration::{Declaration, Kind};
use super::edits::Edits;
use super::tokens::Tokens;
use super::{Reference, Refusal, Settings, Summary, enums, host_variables, layouts, literals};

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
    if settings.reference != Reference::Nvrtc && !settings.default_device {
        host_variables::make_unusable(tokens, declarations, context, edits, summary);
    }
    if settings.reference == Reference::Nvcc {
        literals::respell(tokens, &users, edits);
        enums::respell_underlying_type(tokens, &users, edits);
    }
    layouts::cure(tokens, &users, declarations, settings, edits)?;
    if settings.reference != Reference::Nvrtc {
        fix_annotations(tokens, edits);
    }
    Ok(())
}

/// The supplied headers and libcu++ make `int64_t` a `long long`. Symbols and the choice among
/// overloads are nvcc's only if it is a `long`.
pub(super) fn make_int64_long(
    tokens: &Tokens<'_>,
    declarations: &[Declaration<'_>],
    edits: &mut Edits,
) {
    // nvcc would refuse this, so a file that has it declares these types for NVRTC alone.
    let has_own_types = declarations.iter().any(|declaration| {
        let mut longs = declaration
            .own_tokens()
            .filter(|&index| tokens.text(index) == "long");
        declaration.is_users
            && declaration.is_global
            && alias_name(declaration) == Some("int64_t")
            && longs.nth(1).is_some()
    });
    for declaration in declarations {
        let Some(name) = alias_name(declaration) else {
            continue;
        };
        let signed_name = name.strip_prefix('u').unwrap_or(name);
        let is_standard = !declaration.is_users || (has_own_types && declaration.is_global);
        if is_standard
            && LONG_TYPES.contains(&signed_name)
            && !edits.is_dropped[declaration.tokens.start]
        {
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
fn fix_annotations(tokens: &Tokens<'_>, edits: &mut Edits) {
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
        for name in tokens.attribute_names(index) {
            match tokens.attribute_name(name) {
                "host" => edits.is_dropped[name] = true,
                "device" if index < end_of_lambda_attributes => edits.is_dropped[name] = true,
                _ => {}
            }
        }
    }
}
