//! The compilers' logs, as diagnostics.

mod carets;
mod headers;
mod hints;
mod host_library;
mod in_libraries;
mod int64;
mod limit;
mod missing_include;
mod parse;
mod places;
mod preprocessed;
mod quotes;
mod rename;
mod standard_names;
mod words;

use std::collections::HashSet;
use std::sync::Arc;

use rtc_image::demangle_all;

pub(crate) use self::carets::with_carets_by_bytes;
use self::headers::Program;
pub(crate) use self::headers::{Headers, Provider, UsersLine};
pub(crate) use self::hints::{ignores_tile_code, lacks_device_runtime, missing_header};
pub(crate) use self::limit::cut;
use self::parse::Message;
pub(crate) use self::places::chain as instantiations;
pub(crate) use self::preprocessed::with_original_quotes;
pub(crate) use self::quotes::{lacks_quotes, restore_source_lines, with_quotes, without_quotes};
pub(crate) use self::rename::rename_files;
use crate::{Diagnostic, Severity};

/// One of the user's files, for turning a log back into the user's terms.
#[derive(Clone, Debug)]
pub(crate) struct SourceFile {
    /// As the log spells it.
    pub(crate) name: String,
    /// As the user does.
    pub(crate) shown: String,
    /// Decoded, and with its includes as they were written.
    pub(crate) text: Arc<str>,
}

/// The diagnostics in any library's log, each once, in the terms of the user's `sources`.
pub(crate) fn diagnostics(log: &str, sources: &[SourceFile]) -> Vec<Diagnostic> {
    let mut diagnostics = Vec::new();
    for message in messages(log, sources) {
        diagnostics.push(message.main);
        diagnostics.extend(message.notes);
    }
    diagnostics
}

/// Like [`diagnostics`], for NVRTC's log. What lies in the libraries' `headers` is left out or moved to
/// the user's lines, and more errors get a hint.
pub(crate) fn diagnostics_for_user(
    log: &str,
    sources: &[SourceFile],
    headers: &dyn Headers,
) -> Vec<Diagnostic> {
    let program = Program::new(sources, headers);
    let mut diagnostics = Vec::new();
    let mut has_error = false;
    for mut message in messages(log, sources) {
        // NVRTC prints the chain of instantiations after the last note, though it belongs to the whole.
        if let Some(last) = message.notes.last_mut() {
            let chain = last.notes.drain(places::count_before_chain(&last.notes)..);
            message.main.notes.extend(chain);
        }
        let main = &mut message.main;
        if program.is_in_library(main) {
            match in_libraries::for_user(message, &program) {
                Some(moved) => message = moved,
                None => continue,
            }
        } else if main.is_error() && main.hint.is_none() {
            main.hint = missing_include::hint(main, headers)
                .or_else(|| host_library::hint_for_missing_name(main, headers))
                .or_else(|| standard_names::hint(main, &program))
                .or_else(|| int64::hint(main, &program));
        }
        let main = &mut message.main;
        if main.is_error() && !has_error {
            has_error = true;
            if let Some(way_out) = host_library::hint_for_host_header(main, headers) {
                main.hint = Some(match main.hint.take() {
                    Some(hint) => format!("{hint}. Or, {way_out}"),
                    None => way_out,
                });
            }
        }
        diagnostics.push(message.main);
        diagnostics.extend(message.notes);
    }
    diagnostics
}

fn messages(log: &str, sources: &[SourceFile]) -> Vec<Message> {
    if log.is_empty() {
        return Vec::new();
    }
    let mut messages = Vec::new();
    let mut seen = HashSet::new();
    for mut message in parse::parse(log, sources) {
        // Each arch of a fatbin repeats the warnings. Notes may repeat on purpose.
        if message.main.severity != Severity::Note && !seen.insert(message.clone()) {
            continue;
        }
        for diagnostic in message.diagnostics_mut() {
            if diagnostic.line.is_none() {
                diagnostic.message = demangle_all(&diagnostic.message);
            }
            diagnostic.hint = hints::hint(diagnostic);
        }
        messages.push(message);
    }
    messages
}

/// The messages of the warnings in `log` that are about NVRTC's options, such as an old arch.
pub(crate) fn warnings_about_options(log: &str) -> HashSet<&str> {
    let lines = log.lines().map(str::trim_end);
    lines
        .filter_map(|line| line.strip_prefix("nvrtc: warning: "))
        .collect()
}

/// The messages of the errors in `log`.
pub(crate) fn error_messages(log: &str) -> Vec<String> {
    let mut messages = Vec::new();
    for Message { main, .. } in parse::parse(log, &[]) {
        if main.is_error() {
            messages.push(main.message);
        }
    }
    messages
}
