//! Which tokens go, and what is written in their place.

use std::collections::BTreeMap;
use std::ops::Range;

use super::Settings;
use super::declaration::{Declaration, Kind};
use super::tokens::Tokens;
use super::treatment::{Form, Treatment};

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

pub(super) struct Edits {
    pub(super) is_dropped: Vec<bool>,
    /// The text to write before the token at an index, whether or not that is dropped.
    pub(super) insertions: BTreeMap<usize, String>,
}

pub(super) fn of(
    tokens: &Tokens<'_>,
    declarations: &[Declaration<'_>],
    treatments: &[Treatment<'_>],
    is_kept: &[bool],
    settings: &Settings<'_>,
) -> Edits {
    let mut edits = Edits {
        is_dropped: vec![false; tokens.len()],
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
        if settings.has_long_int64
            && let Some(replacement) = typedef_as_long(tokens, declaration, settings)
        {
            edits.replace(declaration.tokens.clone(), replacement);
        }
    }
    edits.respell_for_nvrtc(tokens);
    edits
}

/// The supplied headers and libcu++ make `int64_t` a `long long`. Symbols and the choice among
/// overloads are nvcc's only if it is a `long`.
fn typedef_as_long(
    tokens: &Tokens<'_>,
    declaration: &Declaration<'_>,
    settings: &Settings<'_>,
) -> Option<String> {
    let [name] = declaration.names[..] else {
        return None;
    };
    let signed_name = name.strip_prefix('u').unwrap_or(name);
    if declaration.kind != Kind::Alias
        || !LONG_TYPES.contains(&signed_name)
        || !(settings.is_system_file)(tokens.place(declaration.tokens.start).file)
    {
        return None;
    }
    let sign = if name == signed_name { "" } else { "unsigned " };
    Some(format!("typedef {sign}long {name};"))
}

impl Edits {
    fn replace(&mut self, range: Range<usize>, text: String) {
        self.insertions.insert(range.start, text);
        self.is_dropped[range].fill(true);
    }

    /// NVRTC refuses `register`, `__host__` without `__device__`, and both of those on a lambda.
    fn respell_for_nvrtc(&mut self, tokens: &Tokens<'_>) {
        let mut index = 0;
        while index < tokens.len() {
            if tokens.text(index) == "register" {
                self.is_dropped[index] = true;
            }
            if tokens.attribute_names(index).is_empty() {
                index += 1;
                continue;
            }
            let end = tokens.skip_attributes(index);
            let is_on_lambda = tokens.previous(index) == "]";
            for attribute in index..end {
                for name in tokens.attribute_names(attribute) {
                    // NVRTC would pass over `[[gnu::global]]`, and take the kernel for a device function.
                    if tokens.previous(name) == "::"
                        && tokens.attribute_name(name) == "global"
                        && !self.is_dropped[name]
                    {
                        self.insertions
                            .insert(tokens.after(attribute), "__global__".to_owned());
                    }
                    // With -default-device, whatever is left is device code all the same.
                    self.is_dropped[name] |= match tokens.attribute_name(name) {
                        "host" => true,
                        "device" => is_on_lambda,
                        _ => false,
                    };
                }
            }
            index = end;
        }
    }
}
