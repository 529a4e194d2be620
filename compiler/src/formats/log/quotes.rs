//! The source lines that a log quotes, which must not leave this machine with a result.
//!
//! A quote is emptied, and the marks under it stay. So its column is still known, and it can be filled in
//! again wherever the source is.

use super::SourceFile;
use super::parse::{ECHO_INDENT, caret_position, files_by_name, parse_first_line};
use crate::Diagnostic;

pub(crate) fn without_quotes(log: &str) -> String {
    let mut stripped = String::with_capacity(log.len());
    let mut lines = log.split_inclusive('\n').peekable();
    while let Some(line) = lines.next() {
        if has_caret(lines.peek()) || is_numbered_quote(line) {
            stripped.push('\n');
        } else {
            stripped += line;
        }
    }
    stripped
}

/// A line is a quote if the `next` one has the caret that goes under it.
fn has_caret(next: Option<&&str>) -> bool {
    next.is_some_and(|next| caret_position(next).is_some())
}

/// Newer releases of Clang quote as `  12 | int a;`.
fn is_numbered_quote(line: &str) -> bool {
    let Some((number, _)) = line.split_once(" | ") else {
        return false;
    };
    number.trim_start().parse::<u32>().is_ok()
}

/// Whether [`without_quotes`] has emptied a quote in `log`.
pub(crate) fn lacks_quotes(log: &str) -> bool {
    let mut pairs = log.lines().zip(log.lines().skip(1));
    pairs.any(|(line, next)| line.is_empty() && has_caret(Some(&next)))
}

/// `log` with those quotes put back whose files are among `sources`.
pub(crate) fn with_quotes(log: &str, sources: &[SourceFile]) -> String {
    let files = files_by_name(sources);
    let mut restored = String::with_capacity(log.len());
    let mut quote = None;
    let mut lines = log.split_inclusive('\n').peekable();
    while let Some(line) = lines.next() {
        if has_caret(lines.peek()) {
            if let Some((indent, text)) = quote.take()
                && line == "\n"
            {
                restored += indent;
                restored += text;
            }
        } else if let Some(diagnostic) = parse_first_line(line.trim_end(), &files) {
            // NVRTC indents its quotes, and is the one compiler that gives no column.
            let indent = if diagnostic.column.is_none() {
                ECHO_INDENT
            } else {
                ""
            };
            let file = diagnostic.file.and_then(|name| files.get(&*name));
            let text = file.and_then(|file| file.line(diagnostic.line?));
            quote = text.map(|text| (indent, text));
        }
        restored += line;
    }
    restored
}

/// Fills in each source line that was emptied, or takes it away if its file is not among `sources`.
pub(crate) fn restore_source_lines(diagnostics: &mut [Diagnostic], sources: &[SourceFile]) {
    let files = files_by_name(sources);
    for diagnostic in diagnostics {
        if diagnostic.source_line.as_deref() == Some("") {
            let file = diagnostic.file.as_deref().and_then(|name| files.get(name));
            let text = file.and_then(|file| file.line(diagnostic.line?));
            diagnostic.source_line = text.map(str::to_owned);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::log::diagnostics;

    #[test]
    fn a_quote_goes_and_comes_back_in_each_compilers_style() {
        let sources = [SourceFile {
            name: "k.cu".into(),
            shown: "k.cu".into(),
            text: "\n  int secret;\n".into(),
        }];
        for log in [
            "k.cu(2): warning #177-D: unused\n    int secret;\n        ^\n",
            "k.cu:2:7: warning: unused\n  int secret;\n      ^~~~~~\n",
        ] {
            let stripped = without_quotes(log);
            assert!(!stripped.contains("secret"), "{stripped}");
            assert!(lacks_quotes(&stripped) && !lacks_quotes(log));
            assert_eq!(with_quotes(&stripped, &sources), log);

            let elsewhere = diagnostics(&with_quotes(&stripped, &[]), &[]);
            assert_eq!(elsewhere.len(), 1);
            assert_eq!(elsewhere[0].column, Some(7));
            assert_eq!(elsewhere[0].source_line, None);
            assert!(elsewhere[0].notes.is_empty());
        }
        let numbered = "k.cl:2:7: warning: unused\n    2 |   int secret;\n      |       ^\n";
        assert!(!without_quotes(numbered).contains("secret"));
    }
}
