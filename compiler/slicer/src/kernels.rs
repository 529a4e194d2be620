//! Where a text has its kernels, so that each can be compiled without the others.

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;

use super::context::Context;
use super::declaration::{Declaration, Kind, Role, Template};
use super::outline::Outline;
use super::tokens::Tokens;
use super::{Cut, Reference, Refusal, Settings};

/// What a text has for a split by kernel.
#[derive(Debug, Default)]
pub struct Kernels {
    /// In the order of the text.
    pub list: Vec<Kernel>,
    /// How many tokens the user's files have outside the kernels that are listed.
    pub other_tokens: usize,
    /// Whether leaving a body out may change how the rest is read.
    pub has_body_with_effects: bool,
}

/// The definition of a plain kernel or of a specialisation, or an explicit instantiation.
#[derive(Debug)]
pub struct Kernel {
    /// Its tokens before its body, which no edit of the body changes.
    pub head: String,
    /// The bytes of its body. For an instantiation it is empty, and is where an `extern` would go.
    pub body: Range<usize>,
}

/// What a text has for finding its kernels' signatures.
#[derive(Debug, Default)]
pub struct KernelHeads {
    /// The text with the body of every kernel and kernel template emptied, unless that may change how the rest is read.
    pub text: Option<String>,
    /// Each kernel's name with its namespaces, which the symbol of an `extern "C"` kernel lacks.
    pub qualified_names: Vec<String>,
    /// The names of the text's inline namespaces.
    pub inline_namespaces: Vec<String>,
}

/// Takes the bodies out of the kernels of the preprocessed `text`.
pub fn kernel_heads(
    text: &str,
    is_system_file: &dyn Fn(&str) -> bool,
) -> Result<KernelHeads, Refusal> {
    let tokens = Tokens::new(text)?;
    let declarations = Outline::read(&tokens, is_system_file)?;
    let mut emptied = String::new();
    let mut qualified_names = Vec::new();
    let mut inline_namespaces = BTreeSet::new();
    let mut copied = 0;
    for declaration in &declarations {
        if declaration.kind == Kind::Namespace && declaration.specifiers.is_inline {
            inline_namespaces.extend(declaration.names.last().copied());
        }
        let Some(body) = definition_of_kernel(declaration) else {
            continue;
        };
        let bytes = tokens.span(body.start).start..tokens.span(body.end - 1).end;
        emptied += &text[copied..bytes.start];
        emptied += "{}";
        // The declarations that follow must keep their files and lines.
        for line in text[bytes.clone()].split('\n').skip(1) {
            emptied += "\n";
            if line.starts_with("#line") {
                emptied += line;
            }
        }
        copied = bytes.end;
        qualified_names.push(qualified_name(declaration, &declarations));
    }
    let has_effects = has_body_with_effects(&tokens, &declarations, is_system_file);
    Ok(KernelHeads {
        text: (!has_effects).then(|| emptied + &text[copied..]),
        qualified_names,
        inline_namespaces: inline_namespaces.into_iter().map(str::to_owned).collect(),
    })
}

/// Finds the kernels that the preprocessed `text` puts in an image.
pub fn kernels(text: &str, is_system_file: &dyn Fn(&str) -> bool) -> Result<Kernels, Refusal> {
    let tokens = Tokens::new(text)?;
    let declarations = Outline::read(&tokens, is_system_file)?;
    let users = tokens.of_user(is_system_file);
    let mut kernels = Kernels {
        list: Vec::new(),
        other_tokens: users.iter().map(Range::len).sum(),
        has_body_with_effects: has_body_with_effects(&tokens, &declarations, is_system_file),
    };
    for declaration in &declarations {
        let Range { start, end } = declaration.tokens;
        let Some(body) = body_of(declaration) else {
            continue;
        };
        kernels.other_tokens = kernels.other_tokens.saturating_sub(end - start);

        let head_end = if body.is_empty() { end } else { body.start };
        let first_byte = tokens.span(body.start).start;
        let last_byte = if body.is_empty() {
            first_byte
        } else {
            tokens.span(body.end - 1).end
        };
        kernels.list.push(Kernel {
            head: (start..head_end).map(|index| tokens.text(index)).collect(),
            body: first_byte..last_byte,
        });
    }
    Ok(kernels)
}

fn has_body_with_effects(
    tokens: &Tokens<'_>,
    declarations: &[Declaration<'_>],
    is_system_file: &dyn Fn(&str) -> bool,
) -> bool {
    for declaration in declarations {
        let Some(body) = definition_of_kernel(declaration) else {
            continue;
        };
        let pragmas = tokens.pragmas_before(body);
        if pragmas.iter().any(|each| each.words().starts_with("pack")) {
            return true;
        }
    }
    let settings = Settings {
        reference: Reference::Nvrtc,
        expressions: &[],
        is_relocatable: false,
        default_device: true,
        knows_nvrtc: true,
        cut: Cut::Nothing,
        verbatim_from: None,
        has_cpp20: false,
        is_system_file,
    };
    Context::new(tokens, declarations, &settings).has_injected_friend
        || has_late_declaration(tokens, declarations)
}

/// Whether a template could mean one thing where a kernel first uses it, and another after a later declaration
/// has completed a class or added an overload. Later kernels get the first meaning only if that body is there.
fn has_late_declaration(tokens: &Tokens<'_>, declarations: &[Declaration<'_>]) -> bool {
    let mut open_names = HashSet::new();
    let mut since_last_kernel = Vec::new();
    let mut has_kernel = false;
    for declaration in declarations.iter().filter(|each| each.parent.is_none()) {
        if body_of(declaration).is_some() {
            open_names.extend(since_last_kernel.drain(..));
            has_kernel = true;
            continue;
        }
        let role = declaration.function().map(|function| function.role);
        let may_change_meaning = role.is_some() || declaration.class.is_some();
        if (may_change_meaning && declaration.has_name_in(&open_names))
            || (has_kernel && role == Some(Role::Operator))
        {
            return true;
        }
        if declaration.kind == Kind::Type && !declaration.defines_type {
            since_last_kernel.extend(&declaration.names);
        } else if declaration.template == Template::Generic {
            since_last_kernel.extend(early_calls(tokens, declaration));
        }
    }
    false
}

/// The names that a template calls as soon as it is used. An ordinary function's body waits for the end of the text.
fn early_calls<'a>(tokens: &Tokens<'a>, template: &Declaration<'a>) -> Vec<&'a str> {
    let Range { start, mut end } = template.tokens;
    let function = template.function();
    if let Some(function) = function
        && !template.specifiers.is_constexpr
        && !function.has_deduced_type
    {
        end = function.definition.unwrap_or(end);
    }
    let own_parameters = function.map(|function| function.parameters);
    let is_call = |&index: &usize| tokens.text(index) == "(" && Some(index) != own_parameters;
    (start..end)
        .filter(is_call)
        .map(|index| tokens.previous(index))
        .collect()
}

/// The tokens that leave a kernel's code out of a part if they are replaced.
fn body_of(declaration: &Declaration<'_>) -> Option<Range<usize>> {
    let start = declaration.tokens.start;
    match declaration.template {
        Template::None | Template::Specialisation => definition_of_kernel(declaration),
        Template::Instantiation if is_free_kernel(declaration) => Some(start..start),
        _ => None,
    }
}

fn definition_of_kernel(declaration: &Declaration<'_>) -> Option<Range<usize>> {
    if !is_free_kernel(declaration) {
        return None;
    }
    Some(declaration.function()?.definition?..declaration.tokens.end)
}

fn is_free_kernel(declaration: &Declaration<'_>) -> bool {
    declaration.is_kernel() && declaration.parent.is_none()
}

fn qualified_name(declaration: &Declaration<'_>, all: &[Declaration<'_>]) -> String {
    let mut parts = Vec::from_iter(declaration.names.first().copied());
    let mut around = declaration.namespace;
    while let Some(position) = around {
        parts.extend(all[position].names.iter().rev());
        around = all[position].namespace;
    }
    parts.reverse();
    parts.join("::")
}
