//! The log formats of NVRTC, ptxas, libNVVM, the linkers and OpenCL compilers.

use std::cell::OnceCell;
use std::collections::HashMap;

use super::SourceFile;
use crate::{Diagnostic, Severity};

const SEVERITIES: [(&str, Severity); 10] = [
    ("catastrophic error", Severity::Error),
    ("internal error", Severity::Error),
    ("fatal error", Severity::Error),
    ("error", Severity::Error),
    ("fatal", Severity::Error),
    ("warning", Severity::Warning),
    ("remark", Severity::Note),
    ("note", Severity::Note),
    ("info", Severity::Note),
    ("parse", Severity::Error),
];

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

/// A file of the user's, and where its lines start, once that is needed.
type Files<'a> = HashMap<&'a str, (&'a SourceFile, OnceCell<Vec<&'a str>>)>;

pub(super) fn parse(log: &str, sources: &[SourceFile]) -> Vec<Diagnostic> {
    let files: Files<'_> = sources
        .iter()
        .map(|file| (&*file.name, (file, OnceCell::new())))
        .collect();
    let mut diagnostics: Vec<Diagnostic> = Vec::new();
    let mut lines = log.lines().peekable();
    while let Some(line) = lines.next() {
        let caret = lines.peek().and_then(|next| caret_position(next));
        let continues = line.starts_with([' ', '\t', '(']);
        let started = (!continues && caret.is_none())
            .then(|| first_line(line, &files))
            .flatten();
        match (started, diagnostics.last_mut(), caret) {
            // nvJitLink's `ERROR 9: finish` says no more than its result code.
            _ if line.trim().is_empty() || line.starts_with("ERROR ") => {}
            (_, Some(last), Some(caret)) => {
                lines.next();
                quote(last, line, caret);
            }
            (started, ..)
                if started.as_ref().is_none_or(|new| new.line.is_none())
                    && SUMMARIES.iter().any(|summary| line.contains(summary)) => {}
            (Some(started), ..) => diagnostics.push(started),
            (None, Some(last), _)
                if continues || line.ends_with(": here") || line.starts_with("ptxas ") =>
            {
                last.notes.push(
                    line.trim_start_matches("ptxas")
                        .trim_start_matches([' ', '\t', '.'])
                        .to_owned(),
                );
            }
            (None, ..) => diagnostics.push(Diagnostic::new(Severity::Note, line)),
        }
    }
    for diagnostic in &mut diagnostics {
        in_users_terms(diagnostic, &files);
        // Compilers count bytes.
        if let (Some(column), Some(text)) = (&mut diagnostic.column, &diagnostic.source_line) {
            let before = text.bytes().take(column.saturating_sub(1) as usize);
            *column -= before.filter(|byte| (0x80..0xC0).contains(byte)).count() as u32;
        }
    }
    diagnostics
}

fn caret_position(line: &str) -> Option<usize> {
    let marks = line.trim();
    (marks.contains('^') && marks.chars().all(|c| "^~ ".contains(c))).then(|| line.find('^'))?
}

/// Takes the echoed source line, and from NVRTC's the column too.
fn quote(diagnostic: &mut Diagnostic, echo: &str, caret: usize) {
    if diagnostic.column.is_none() {
        let echo = echo.strip_prefix("  ").unwrap_or(echo);
        diagnostic.column = Some(caret.saturating_sub(2) as u32 + 1);
        diagnostic.source_line = Some(echo.to_owned());
    } else {
        diagnostic
            .source_line
            .get_or_insert_with(|| echo.to_owned());
    }
}

fn first_line(line: &str, files: &Files<'_>) -> Option<Diagnostic> {
    // A file's name may look like anything, so a reading with a known file wins.
    let mut readings = line
        .match_indices(['(', ':'])
        .take(64)
        .filter_map(|(at, _)| located(line, at));
    let first = readings.next();
    let is_known = |reading: &Diagnostic| {
        reading
            .file
            .as_deref()
            .is_some_and(|file| files.contains_key(file))
    };
    let known = first.iter().cloned().chain(readings).find(is_known);
    known.or(first).or_else(|| unlocated(line))
}

/// Reads a location whose file's name ends at `at`.
fn located(line: &str, at: usize) -> Option<Diagnostic> {
    let (mut file, rest) = line.split_at(at);
    let (position, text, first_column) = match rest.strip_prefix('(') {
        // NVRTC's `k.cu(3): …`, and libNVVM's `f.ll (4, 2): …`, which counts columns from 0.
        Some(rest) => rest
            .split_once("): ")
            .map(|(position, text)| (position, text, 1))?,
        // Clang's `k.cl:6:21: …`.
        None => rest[1..]
            .split_once(": ")
            .map(|(position, text)| (position, text, 0))?,
    };
    let mut numbers = position
        .split([',', ':'])
        .map(|number| number.trim().parse::<u32>().ok());
    let line_number = numbers.next()??;
    let column = numbers
        .next()
        .map_or(Some(None), |column| column.map(Some))?;
    // PoCL puts the severity first.
    let mut diagnostic = match (after_severity(text), after_severity(file)) {
        (Some(diagnostic), _) => diagnostic,
        (None, Some(outer)) if column.is_some() => {
            file = file.split_once(": ")?.1;
            Diagnostic::new(outer.severity, text)
        }
        _ => return None,
    };
    diagnostic.file = Some(
        if column.is_some() {
            file.trim_end()
        } else {
            file
        }
        .to_owned(),
    );
    diagnostic.line = Some(line_number);
    diagnostic.column = column.map(|column| column.saturating_add(first_column));
    Some(diagnostic)
}

/// `nvrtc: error: …`, `ptxas fatal   : …`, `ptxas k.ptx, line 21; error   : …`, `error   : …`.
fn unlocated(line: &str) -> Option<Diagnostic> {
    if let Some((place, text)) = line
        .split_once("; ")
        .filter(|(place, _)| place.contains(", line "))
    {
        let mut diagnostic = after_severity(text)?;
        diagnostic.notes.push(format!(
            "in {}",
            place
                .trim_start_matches("ptxas ")
                .replace("application ptx input", "the PTX")
        ));
        return Some(diagnostic);
    }
    let starts = line.match_indices(' ').map(|(at, _)| at + 1).take(2);
    [0].into_iter()
        .chain(starts)
        .find_map(|at| after_severity(&line[at..]).filter(|_| !line[at..].starts_with("parse")))
}

/// Reads `warning #177-D: message`, in any letter case.
fn after_severity(text: &str) -> Option<Diagnostic> {
    let starts_with = |word: &str| {
        text.get(..word.len())
            .is_some_and(|start| start.eq_ignore_ascii_case(word))
    };
    let &(word, severity) = SEVERITIES.iter().find(|(word, _)| starts_with(word))?;
    let rest = &text[word.len()..];
    if word == "parse" {
        return rest
            .starts_with(' ')
            .then(|| Diagnostic::new(severity, rest));
    }
    let (label, message) = rest.split_once(':')?;
    let code = label
        .trim()
        .strip_prefix('#')
        .map(|code| code.trim_end_matches("-D").to_owned());
    (code.is_some() || label.trim().is_empty()).then(|| Diagnostic {
        code,
        ..Diagnostic::new(severity, message.trim_start().trim_start_matches("error:"))
    })
}

fn in_users_terms(diagnostic: &mut Diagnostic, files: &Files<'_>) {
    if diagnostic.file.as_deref() == Some("__nv_name_map") {
        // Name expressions are compiled as lines of a file that does not exist.
        *diagnostic = Diagnostic {
            notes: vec!["in an expression to instantiate".into()],
            ..Diagnostic::new(diagnostic.severity, &diagnostic.message)
        };
    }
    let Some((file, lines)) = diagnostic.file.as_deref().and_then(|name| files.get(name)) else {
        return;
    };
    diagnostic.file = Some(file.shown.clone());
    let lines = lines.get_or_init(|| file.text.lines().collect());
    let Some(&original) = diagnostic
        .line
        .and_then(|line| lines.get((line as usize).checked_sub(1)?))
    else {
        return;
    };
    let is_include = original.contains("include");
    // After a `#line` of the user's, the numbers are not this file's.
    if diagnostic
        .source_line
        .as_deref()
        .is_none_or(|echo| is_include && echo.trim_start().starts_with('#'))
    {
        diagnostic.source_line = Some(original.to_owned());
        if let Some(name) = original
            .find(['"', '<'])
            .filter(|_| is_include && diagnostic.column.is_some())
        {
            diagnostic.column = Some(name as u32 + 1);
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::formats::log::diagnostics as from_log;

    fn read(log: &str) -> Vec<String> {
        let show = |d: crate::Diagnostic| {
            format!(
                "{}|{:?}|{:?}|{:?}|{:?}|{}",
                d.severity, d.code, d.file, d.line, d.column, d.message
            )
            .replace("Some", "")
        };
        from_log(log, &[]).into_iter().map(show).collect()
    }

    #[test]
    fn each_librarys_format_is_read() {
        let cases = [
            (
                "a (b).cu(3): warning #177-D: unused\n      int u;\n          ^\n",
                r#"warning|("177")|("a (b).cu")|(3)|(9)|unused"#,
            ),
            (
                "C:\\k.cu(1): catastrophic error: no: file\n\nCompilation terminated.",
                r#"error|None|("C:\\k.cu")|(1)|None|no: file"#,
            ),
            (
                "nvrtc: error: bad option",
                "error|None|None|None|None|bad option",
            ),
            (
                "Command-line error: bad macro",
                "error|None|None|None|None|bad macro",
            ),
            (
                "ptxas application ptx input, line 21; error   : bad",
                "error|None|None|None|None|bad",
            ),
            (
                "ptxas fatal   : Unresolved extern function '_Z5halvef'",
                "error|None|None|None|None|Unresolved extern function 'halve(float)'",
            ),
            (
                "f.ll (4, 2): parse expected type",
                r#"error|None|("f.ll")|(4)|(3)|expected type"#,
            ),
            (
                "libnvvm : error: no arch",
                "error|None|None|None|None|no arch",
            ),
            (
                "error: t.cl:6:21: undeclared",
                r#"error|None|("t.cl")|(6)|(21)|undeclared"#,
            ),
            (
                "<kernel>:6:21: warning: odd\n  x = 1;\n  ~ ^\n1 warning generated.",
                r#"warning|None|("<kernel>")|(6)|(21)|odd"#,
            ),
            ("something else", "note|None|None|None|None|something else"),
        ];
        for (log, expected) in cases {
            assert_eq!(read(log), [expected], "{log}");
        }
    }

    #[test]
    fn echoed_source_is_never_a_diagnostic() {
        let log = "k.cu(1): warning #1-D: w\n  k.cu(9): error: fake\n  ^\n          detected during instantiation\n";
        let diagnostics = from_log(log, &[]);
        assert_eq!(
            (diagnostics.len(), &diagnostics[0].notes[..]),
            (1, &["detected during instantiation".to_owned()][..])
        );
    }
}
