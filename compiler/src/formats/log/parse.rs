//! The log formats of NVRTC, ptxas, libNVVM, the linkers and OpenCL compilers.

use std::cell::OnceCell;
use std::collections::HashMap;

use super::SourceFile;
use crate::{Diagnostic, Severity};

const SEVERITIES: [(&str, Severity); 9] = [
    ("catastrophic error", Severity::Error),
    ("internal error", Severity::Error),
    ("fatal error", Severity::Error),
    ("error", Severity::Error),
    ("fatal", Severity::Error),
    ("warning", Severity::Warning),
    ("remark", Severity::Note),
    ("note", Severity::Note),
    ("info", Severity::Note),
];

/// libNVVM starts a syntax error with this, in place of a severity and a colon.
const SYNTAX_ERROR_PREFIX: &str = "parse ";

/// nvJitLink starts some of the errors and warnings that it prints with one of these.
const PRINTED_TAGS: [&str; 2] = ["@E@", "@W@"];

/// Each `(` or `:` may end a file's name. Trying only this many keeps a long line cheap to parse.
const MAX_FILE_NAME_ENDS: usize = 64;

/// NVRTC indents the source line that it echoes, and the caret under it, by this much.
pub(super) const ECHO_INDENT: &str = "  ";

/// NVRTC compiles name expressions as lines of this file, which does not exist.
pub(super) const NAME_EXPRESSION_FILE: &str = "__nv_name_map";

/// How much is copied from the sources in all. Thousands of diagnostics can point into one long line.
const SOURCE_LINE_BYTES: usize = 4 << 20;

/// Lines that only sum up, or advertise an option.
const SUMMARIES: [&str; 8] = [
    "LTOIR Container created",
    "detected in the compilation of",
    "detected in this compilation",
    "Compilation terminated",
    "The warnings can be suppressed",
    "aborted due to errors",
    " generated.",
    "failed to build the program",
];

/// A diagnostic, with the notes that NVRTC prints after it as diagnostics of their own.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Message {
    pub(super) main: Diagnostic,
    pub(super) notes: Vec<Diagnostic>,
}

impl Message {
    fn new(main: Diagnostic) -> Self {
        let notes = Vec::new();
        Self { main, notes }
    }

    pub(super) fn diagnostics_mut(&mut self) -> impl Iterator<Item = &mut Diagnostic> {
        [&mut self.main].into_iter().chain(&mut self.notes)
    }

    fn last_mut(&mut self) -> &mut Diagnostic {
        self.notes.last_mut().unwrap_or(&mut self.main)
    }
}

pub(super) struct IndexedFile<'a> {
    pub(super) source: &'a SourceFile,
    /// The text is split only once a diagnostic points into it.
    lines: OnceCell<Vec<&'a str>>,
}

impl<'a> IndexedFile<'a> {
    pub(super) fn new(source: &'a SourceFile) -> Self {
        let lines = OnceCell::new();
        Self { source, lines }
    }

    /// The line with this number, counting from 1.
    pub(super) fn line(&self, number: u32) -> Option<&'a str> {
        let index = (number as usize).checked_sub(1)?;
        let lines = self
            .lines
            .get_or_init(|| self.source.text.lines().collect());
        lines.get(index).copied()
    }
}

/// The user's files, by the names that the log gives them.
pub(super) type Files<'a> = HashMap<&'a str, IndexedFile<'a>>;

pub(super) fn files_by_name(sources: &[SourceFile]) -> Files<'_> {
    let mut files = Files::new();
    for source in sources {
        files.insert(&source.name, IndexedFile::new(source));
    }
    files
}

pub(super) fn parse(log: &str, sources: &[SourceFile]) -> Vec<Message> {
    let files = files_by_name(sources);
    let mut messages = parse_lines(log, &files);
    let mut room = SOURCE_LINE_BYTES;
    for diagnostic in messages.iter_mut().flat_map(Message::diagnostics_mut) {
        if diagnostic.file.as_deref() == Some(NAME_EXPRESSION_FILE) {
            *diagnostic = Diagnostic::new(diagnostic.severity, &diagnostic.message);
            diagnostic
                .notes
                .push("in an expression to instantiate".into());
        }
        restore_file_and_source_line(diagnostic, &files, &mut room);
        convert_column_to_characters(diagnostic);
    }
    messages
}

fn parse_lines(log: &str, files: &Files<'_>) -> Vec<Message> {
    let mut messages: Vec<Message> = Vec::new();
    let mut lines = log.lines().peekable();
    while let Some(line) = lines.next() {
        // A line with a caret under it is echoed source, even if it looks like a diagnostic.
        let caret = lines.peek().and_then(|next| caret_position(next));
        if let Some(caret) = caret
            && let Some(last) = messages.last_mut()
        {
            attach_echoed_line(last.last_mut(), line, caret);
            lines.next();
            continue;
        }

        // nvJitLink's `ERROR 9: finish` says no more than its result code.
        if line.trim().is_empty() || line.starts_with("ERROR ") {
            continue;
        }

        let is_continuation = line.starts_with([' ', '\t', '(']);
        let started = if is_continuation || caret.is_some() {
            None
        } else {
            parse_first_line(line, files)
        };
        let has_location = started.as_ref().is_some_and(|new| new.line.is_some());
        if !has_location && is_summary(line) {
            continue;
        }

        let is_note = is_continuation || line.contains("): here") || line.starts_with("ptxas ");
        match (started, messages.last_mut()) {
            (Some(note), Some(last)) if is_note_of_nvrtc(&note, line) => last.notes.push(note),
            (Some(started), _) => messages.push(Message::new(started)),
            (None, Some(last)) if is_note => attach_note(last.last_mut(), line),
            (None, _) => messages.push(Message::new(Diagnostic::new(Severity::Note, line))),
        }
    }
    messages
}

/// A remark is a [`Severity::Note`] too, but stands for itself.
fn is_note_of_nvrtc(diagnostic: &Diagnostic, line: &str) -> bool {
    diagnostic.severity == Severity::Note && (line.starts_with("Note") || line.contains("): note"))
}

fn attach_note(diagnostic: &mut Diagnostic, line: &str) {
    let mut note = line
        .trim_start_matches("ptxas")
        .trim_start_matches([' ', '\t', '.']);
    // CUDA 11 breaks a message where it names a declaration, and goes on after that one's place.
    if diagnostic.notes.is_empty()
        && let Some((_, rest)) = note.split_once("): here")
    {
        diagnostic.message += rest.trim_end();
        note = &note[..note.len() - rest.len()];
    }
    diagnostic.notes.push(note.to_owned());
}

fn is_summary(line: &str) -> bool {
    SUMMARIES.iter().any(|summary| line.contains(summary))
}

/// The offset of the caret, if `line` holds only the marks that go under a source line.
pub(super) fn caret_position(line: &str) -> Option<usize> {
    let has_only_marks = line.trim().chars().all(|c| matches!(c, '^' | '~' | ' '));
    if has_only_marks { line.find('^') } else { None }
}

fn attach_echoed_line(diagnostic: &mut Diagnostic, echo: &str, caret: usize) {
    if diagnostic.column.is_none() {
        // NVRTC shows the column only by the position of the caret.
        let echo = echo.strip_prefix(ECHO_INDENT).unwrap_or(echo);
        let offset = caret.saturating_sub(ECHO_INDENT.len());
        diagnostic.column = Some(offset as u32 + 1);
        diagnostic.source_line = Some(echo.to_owned());
    } else if diagnostic.source_line.is_none() {
        diagnostic.source_line = Some(echo.to_owned());
    }
    // The quote has been taken out of the log.
    diagnostic.source_line.take_if(|line| line.is_empty());
}

/// The diagnostic that `line` starts, if it starts one.
pub(super) fn parse_first_line(line: &str, files: &Files<'_>) -> Option<Diagnostic> {
    // A file's name may itself look like a location, so a reading with a known file wins.
    let mut first_reading = None;
    for (name_end, _) in line.match_indices(['(', ':']).take(MAX_FILE_NAME_ENDS) {
        let Some(reading) = parse_with_location(line, name_end) else {
            continue;
        };
        if let Some(file) = reading.file.as_deref()
            && files.contains_key(file)
        {
            return Some(reading);
        }
        if first_reading.is_none() {
            first_reading = Some(reading);
        }
    }
    first_reading.or_else(|| parse_without_location(line))
}

/// Reads `line` as a diagnostic whose file's name ends at the `(` or `:` at `name_end`.
fn parse_with_location(line: &str, name_end: usize) -> Option<Diagnostic> {
    let (mut file, rest) = line.split_at(name_end);
    // NVRTC writes `k.cu(3): …`, libNVVM `f.ll (4, 2): …` and Clang `k.cl:6:21: …`.
    let is_parenthesised = rest.starts_with('(');
    let terminator = if is_parenthesised { "): " } else { ": " };
    let (position, text) = rest[1..].split_once(terminator)?;

    let mut numbers = position.split([',', ':']);
    let line_number: u32 = numbers.next()?.trim().parse().ok()?;
    let mut column = None;
    if let Some(number) = numbers.next() {
        let mut number: u32 = number.trim().parse().ok()?;
        // libNVVM counts columns from 0.
        if is_parenthesised {
            number = number.saturating_add(1);
        }
        column = Some(number);
    }

    let mut diagnostic = if let Some(diagnostic) = parse_message(text) {
        // NVRTC's back end puts the severity both before and after the place.
        file = strip_prefix_ignoring_case(file, "warning: ").unwrap_or(file);
        diagnostic
    } else if column.is_some() {
        // PoCL puts the severity before the file's name.
        let severity = parse_message(file)?.severity;
        (_, file) = file.split_once(": ")?;
        Diagnostic::new(severity, text)
    } else {
        return None;
    };
    // libNVVM, which always gives a column, puts a space after the file's name.
    if column.is_some() {
        file = file.trim_end();
    }
    diagnostic.file = Some(file.to_owned());
    diagnostic.line = Some(line_number);
    diagnostic.column = column;
    Some(diagnostic)
}

/// Reads `nvrtc: error: …`, `ptxas fatal   : …`, `ptxas k.ptx, line 21; error   : …` and
/// `error   : …`.
fn parse_without_location(line: &str) -> Option<Diagnostic> {
    if let Some((place, text)) = line.split_once("; ")
        && place.contains(", line ")
    {
        let place = place
            .trim_start_matches("ptxas ")
            .replace("application ptx input", "the PTX");
        let mut diagnostic = parse_message(text)?;
        diagnostic.notes.push(format!("in {place}"));
        return Some(diagnostic);
    }
    let untagged = PRINTED_TAGS.iter().find_map(|tag| line.strip_prefix(tag));
    let mut rest = untagged.unwrap_or(line);
    // Up to two words come before the severity, as in `libnvvm : error: …`.
    for _ in 0..3 {
        // With no location before it, `parse` is an ordinary word.
        if !rest.starts_with(SYNTAX_ERROR_PREFIX)
            && let Some(diagnostic) = parse_message(rest)
        {
            return Some(diagnostic);
        }
        (_, rest) = rest.split_once(' ')?;
    }
    None
}

/// Reads `warning #177-D: message`, in any letter case.
fn parse_message(text: &str) -> Option<Diagnostic> {
    if let Some(message) = strip_prefix_ignoring_case(text, SYNTAX_ERROR_PREFIX) {
        return Some(Diagnostic::new(Severity::Error, message));
    }
    let (severity, rest) = split_severity(text)?;
    let (label, message) = rest.split_once(':')?;
    let message = message.trim_start().trim_start_matches("error:");
    let mut diagnostic = Diagnostic::new(severity, message);

    let label = label.trim();
    if !label.is_empty() {
        let code = label.strip_prefix('#')?;
        diagnostic.code = Some(code.trim_end_matches("-D").to_owned());
    }
    Some(diagnostic)
}

fn split_severity(text: &str) -> Option<(Severity, &str)> {
    for (word, severity) in SEVERITIES {
        if let Some(rest) = strip_prefix_ignoring_case(text, word) {
            return Some((severity, rest));
        }
    }
    None
}

fn strip_prefix_ignoring_case<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(prefix.len())?;
    if start.eq_ignore_ascii_case(prefix) {
        Some(rest)
    } else {
        None
    }
}

/// Gives the diagnostic its file's name, and its source line, as the user wrote them.
fn restore_file_and_source_line(diagnostic: &mut Diagnostic, files: &Files<'_>, room: &mut usize) {
    let Some(file) = diagnostic.file.as_deref().and_then(|name| files.get(name)) else {
        return;
    };
    diagnostic.file = Some(file.source.shown.clone());
    let Some(original) = diagnostic.line.and_then(|number| file.line(number)) else {
        return;
    };

    let Some(room_left) = room.checked_sub(original.len()) else {
        return;
    };
    *room = room_left;

    // After a `#line` of the user's, the line numbers are not this file's, so an echoed line is
    // more reliable. The exception is an `#include`, which may have been rewritten for the compiler.
    let is_include = original.contains("include");
    if let Some(echo) = &diagnostic.source_line {
        let echoes_include = is_include && echo.trim_start().starts_with('#');
        if !echoes_include {
            return;
        }
    }
    diagnostic.source_line = Some(original.to_owned());
    if is_include
        && diagnostic.column.is_some()
        && let Some(name_start) = original.find(['"', '<'])
    {
        diagnostic.column = Some(name_start as u32 + 1);
    }
}

/// Compilers count a column in bytes, and a [`Diagnostic`] counts it in characters.
fn convert_column_to_characters(diagnostic: &mut Diagnostic) {
    if let Some(column) = &mut diagnostic.column
        && let Some(text) = &diagnostic.source_line
    {
        let bytes_before = column.saturating_sub(1) as usize;
        for offset in 0..bytes_before.min(text.len()) {
            if !text.is_char_boundary(offset) {
                *column -= 1;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::formats::log::diagnostics;
    use crate::{Diagnostic, Severity};

    #[track_caller]
    fn only_diagnostic(log: &str) -> Diagnostic {
        let mut found = diagnostics(log, &[]);
        assert_eq!(found.len(), 1, "{found:?}");
        found.remove(0)
    }

    #[test]
    fn nvrtc_gives_a_code_and_a_caret_for_the_column() {
        let log = "a (b).cu(3): warning #177-D: unused\n      int u;\n          ^\n";
        let expected = Diagnostic {
            code: Some("177".into()),
            file: Some("a (b).cu".into()),
            line: Some(3),
            column: Some(9),
            source_line: Some("    int u;".into()),
            ..Diagnostic::new(Severity::Warning, "unused")
        };
        assert_eq!(only_diagnostic(log), expected);
    }

    #[test]
    fn a_path_and_a_message_may_hold_colons() {
        let log = "C:\\k.cu(1): catastrophic error: no: file\n\nCompilation terminated.";
        let expected = Diagnostic {
            file: Some("C:\\k.cu".into()),
            line: Some(1),
            ..Diagnostic::new(Severity::Error, "no: file")
        };
        assert_eq!(only_diagnostic(log), expected);
    }

    #[test]
    fn libnvvm_counts_columns_from_zero() {
        let expected = Diagnostic {
            file: Some("f.ll".into()),
            line: Some(4),
            column: Some(3),
            ..Diagnostic::new(Severity::Error, "expected type")
        };
        assert_eq!(
            only_diagnostic("f.ll (4, 2): parse expected type"),
            expected
        );
    }

    #[test]
    fn pocl_puts_the_severity_first() {
        let expected = Diagnostic {
            file: Some("t.cl".into()),
            line: Some(6),
            column: Some(21),
            ..Diagnostic::new(Severity::Error, "undeclared")
        };
        assert_eq!(only_diagnostic("error: t.cl:6:21: undeclared"), expected);
    }

    #[test]
    fn clangs_column_wins_over_its_caret() {
        let log = "<kernel>:6:21: warning: odd\n  x = 1;\n  ~ ^\n1 warning generated.";
        let expected = Diagnostic {
            file: Some("<kernel>".into()),
            line: Some(6),
            column: Some(21),
            source_line: Some("  x = 1;".into()),
            ..Diagnostic::new(Severity::Warning, "odd")
        };
        assert_eq!(only_diagnostic(log), expected);
    }

    #[test]
    fn a_line_of_ptx_becomes_a_note() {
        let log = "ptxas application ptx input, line 21; error   : bad";
        let expected = Diagnostic {
            notes: vec!["in the PTX, line 21".into()],
            ..Diagnostic::new(Severity::Error, "bad")
        };
        assert_eq!(only_diagnostic(log), expected);
    }

    #[test]
    fn an_error_may_have_no_location() {
        for (log, message) in [
            ("nvrtc: error: bad option", "bad option"),
            ("Command-line error: bad macro", "bad macro"),
            ("libnvvm : error: no arch", "no arch"),
        ] {
            assert_eq!(
                only_diagnostic(log),
                Diagnostic::new(Severity::Error, message)
            );
        }
    }

    #[test]
    fn a_symbol_in_an_error_of_ptxas_is_demangled() {
        let found = only_diagnostic("ptxas fatal   : Unresolved extern function '_Z5halvef'");
        let message = "Unresolved extern function 'halve(float)'";
        let expected = Diagnostic {
            hint: found.hint.clone(),
            ..Diagnostic::new(Severity::Error, message)
        };
        assert_eq!(found, expected);
    }

    #[test]
    fn a_line_in_no_known_format_is_a_note() {
        let expected = Diagnostic::new(Severity::Note, "something else");
        assert_eq!(only_diagnostic("something else"), expected);
    }

    #[test]
    fn echoed_source_is_never_a_diagnostic() {
        let log = concat!(
            "k.cu(1): warning #1-D: w\n",
            "  k.cu(9): error: fake\n",
            "  ^\n",
            "          detected during instantiation\n",
        );
        assert_eq!(
            only_diagnostic(log).notes,
            ["detected during instantiation"]
        );
    }
}
