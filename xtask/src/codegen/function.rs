//! One C function: bindgen's signature, joined with its notes.

use anyhow::{Context, Result, bail, ensure};
use quote::ToTokens;
use rtc_build_support::headers::{Header, c_name, exported_name};
use syn::visit_mut::{self, VisitMut};
use syn::{FnArg, ReturnType, Signature, Type, parse_quote};

use super::notes::{FunctionNotes, Notes};

pub(super) struct Function {
    /// The name that C programs call it by.
    pub(super) name: String,
    /// The symbols to look for in a loaded library, in order.
    pub(super) symbols: Vec<String>,
    pub(super) parameters: Vec<Parameter>,
    pub(super) result: String,
    /// Whether it returns a C string, rather than a status.
    pub(super) returns_text: bool,
    pub(super) does: String,
    /// The releases that have it, such as `CUDA 12.8 and later`.
    pub(super) releases: String,
    /// Whether a file is recognised as this library by having it.
    pub(super) is_probe: bool,
}

pub(super) struct Parameter {
    pub(super) name: String,
    pub(super) rust_type: String,
}

impl Function {
    /// The header's functions. Each must have notes, and each note must have a function.
    pub(super) fn list(header: &Header, notes: &Notes) -> Result<Vec<Self>> {
        let mut functions = Vec::new();
        for declaration in &header.functions {
            functions.push(Self::new(declaration.sig.clone(), notes)?);
        }
        for (name, _) in notes.all_functions() {
            ensure!(
                functions.iter().any(|function| function.name == *name),
                "xtask/notes describes {name}, which the header does not declare"
            );
        }
        Ok(functions)
    }

    fn new(mut signature: Signature, library_notes: &Notes) -> Result<Self> {
        ShortenPaths.visit_signature_mut(&mut signature);
        let symbol = signature.ident.to_string();
        let name = c_name(&symbol).to_owned();
        let (_, notes) = library_notes
            .all_functions()
            .find(|(described, _)| **described == name)
            .with_context(|| format!("{name} is new. Describe it in xtask/notes."))?;
        let ReturnType::Type(_, result) = &signature.output else {
            bail!("{name} returns nothing, so it could not report a missing library");
        };

        let since = notes.since.as_ref().unwrap_or(&library_notes.since);
        let releases = match &notes.only_in {
            Some(releases) => format!("CUDA {releases}"),
            None => format!("CUDA {since} and later"),
        };
        Ok(Self {
            symbols: symbols(&symbol, notes),
            parameters: parameters(&signature, notes),
            result: text(result),
            returns_text: matches!(**result, Type::Ptr(_)),
            does: notes.does.clone(),
            releases,
            is_probe: name == library_notes.probe,
            name,
        })
    }
}

fn symbols(declared: &str, notes: &FunctionNotes) -> Vec<String> {
    let mut symbols = vec![exported_name(declared).to_owned()];
    symbols.extend(notes.older_symbol.clone());
    symbols
}

fn parameters(signature: &Signature, notes: &FunctionNotes) -> Vec<Parameter> {
    let mut parameters = Vec::new();
    for input in &signature.inputs {
        let FnArg::Typed(parameter) = input else {
            continue;
        };
        let name = text(&parameter.pat);
        let rust_type = match &*parameter.ty {
            Type::Ptr(pointer) if notes.once_mutable.as_ref() == Some(&name) => {
                format!("*mut {}", text(&pointer.elem))
            }
            other => text(other),
        };
        parameters.push(Parameter { name, rust_type });
    }
    parameters
}

fn text(syntax: &impl ToTokens) -> String {
    syntax.to_token_stream().to_string()
}

/// Writes `c_int` for bindgen's `::core::ffi::c_int`, and `Option` for `::core::option::Option`.
struct ShortenPaths;

impl VisitMut for ShortenPaths {
    fn visit_path_mut(&mut self, path: &mut syn::Path) {
        if path.leading_colon.is_some()
            && let Some(last) = path.segments.last()
        {
            *path = parse_quote!(#last);
        }
        visit_mut::visit_path_mut(self, path);
    }
}
