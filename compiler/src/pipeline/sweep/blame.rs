//! Splitting a program that failed, until the variants to blame are alone.
//!
//! The diagnostics only guide the split. A variant's error is that of a compile in which it was alone,
//! unless the source fails in the same way with no variant at all.

use super::program::Member;
use crate::model::output::without_spaces;
use crate::{Diagnostic, Error, Severity};

/// For each member, whether the error seems to be about it, because it quotes its template arguments.
pub(super) fn suspects(error: &Error, members: &[Member]) -> Vec<bool> {
    let mut text = String::new();
    let mut is_about_an_error = false;
    for diagnostic in &error.diagnostics {
        // Newer NVRTCs put the chain of instantiations under a note that follows the error.
        if diagnostic.severity != Severity::Note {
            is_about_an_error = diagnostic.is_error();
        }
        if is_about_an_error {
            text += &quoted_text(diagnostic);
        }
    }
    let is_quoted = |member: &Member| {
        let expression = without_spaces(member.expression.as_deref().unwrap_or_default());
        let arguments = expression.find('<').map(|start| &expression[start..]);
        arguments.is_some_and(|arguments| text.contains(arguments))
    };
    members.iter().map(is_quoted).collect()
}

/// Each suspect alone, and the others in two halves. NVRTC reports a mistake in a template only for
/// the first variant that meets it, so the others may fail too.
pub(super) fn split(members: Vec<Member>, suspects: &[bool]) -> Vec<Vec<Member>> {
    let mut parts = Vec::new();
    let mut others = Vec::new();
    for (member, &is_suspect) in members.into_iter().zip(suspects) {
        if is_suspect {
            parts.push(vec![member]);
        } else {
            others.push(member);
        }
    }
    let second_half = others.split_off(others.len() / 2);
    parts.extend([others, second_half]);
    parts.retain(|part| !part.is_empty());
    parts
}

pub(super) fn is_same_failure(a: &Error, b: &Error) -> bool {
    let errors = |error: &Error| -> Vec<Diagnostic> {
        let errors = error.diagnostics.iter().filter(|each| each.is_error());
        errors.cloned().collect()
    };
    a.kind == b.kind && a.message == b.message && errors(a) == errors(b)
}

/// The diagnostic's text without spaces, in which `[with N=3, M=1]` has become `<3,1>`.
fn quoted_text(diagnostic: &Diagnostic) -> String {
    let mut text = without_spaces(&diagnostic.message);
    for note in &diagnostic.notes {
        if let Some((_, rest)) = note.split_once("[with ")
            && let Some((bindings, _)) = rest.rsplit_once(']')
        {
            let mut arguments = Vec::new();
            for binding in bindings.split(',') {
                arguments.push(binding.split_once('=').map_or(binding, |(_, value)| value));
            }
            text += &format!("<{}>", without_spaces(&arguments.join(",")));
        }
    }
    text
}
