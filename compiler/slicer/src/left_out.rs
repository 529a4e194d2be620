//! Setting aside what has no meaning because a host library's header was left out.
//!
//! Such declarations name nothing that could be waited for, so they would otherwise be kept.

use std::collections::HashSet;

use super::declaration::{Declaration, Kind};
use super::tokens::Tokens;
use super::treatment::{Need, Treatment};

/// The stand-in for a header that was left out opens a namespace of this name.
pub const LEFT_OUT_MARK: &str = "__rtc_left_out";

pub(super) fn set_aside(
    tokens: &Tokens<'_>,
    declarations: &[Declaration<'_>],
    treatments: &mut [Treatment<'_>],
) {
    // NVRTC's own header, which the text lacks, has this one.
    let mut namespaces = HashSet::from(["std"]);
    for declaration in declarations {
        if matches!(declaration.kind, Kind::Namespace | Kind::Alias) {
            namespaces.extend(declaration.names.iter().copied());
        }
    }
    if !namespaces.contains(LEFT_OUT_MARK) {
        return;
    }
    for (declaration, treatment) in declarations.iter().zip(treatments) {
        if !declaration.is_users || declaration.parent.is_some() {
            continue;
        }
        let uses_absent_namespace = tokens.text(declaration.tokens.start) == "using"
            && tokens.text(declaration.tokens.start + 1) == "namespace"
            && (declaration.tokens.start + 2..declaration.tokens.end)
                .any(|index| tokens.is_word(index) && !namespaces.contains(tokens.text(index)));
        if uses_absent_namespace || is_macro_call(tokens, declaration) {
            treatment.need = Need::Never;
        }
    }
}

/// Whether it is `NAME(…);` or `NAME(…) {…}`, as with `PYBIND11_MODULE` and `TEST`.
fn is_macro_call(tokens: &Tokens<'_>, declaration: &Declaration<'_>) -> bool {
    let range = declaration.tokens.clone();
    if !tokens.is_word(range.start)
        || tokens.text(range.start).contains(char::is_lowercase)
        || tokens.text(range.start + 1) != "("
    {
        return false;
    }
    let mut end = tokens.after(range.start + 1);
    if tokens.text(end) == "{" {
        end = tokens.after(end);
    }
    let is_whole = end == range.end || (end + 1 == range.end && tokens.text(end) == ";");
    is_whole && !tokens.has_kernel_attribute(range)
}
