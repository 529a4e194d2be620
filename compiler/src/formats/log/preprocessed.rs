//! The log of a compile of preprocessed text, which quotes lines that the user never wrote.

use super::SourceFile;
use super::parse::{ECHO_INDENT, caret_position, files_by_name, parse_first_line};

/// `log` with the lines of `sources` in place of their preprocessed forms. A quote is left out if its
/// file is not among them, or if a macro has made its column uncertain.
pub(crate) fn with_original_quotes(log: &str, sources: &[SourceFile]) -> String {
    let files = files_by_name(sources);
    let mut restored = String::with_capacity(log.len());
    let mut original = None;
    let mut lines = log.split_inclusive('\n').peekable();
    while let Some(line) = lines.next() {
        let Some(caret) = lines.peek().and_then(|next| caret_position(next)) else {
            if let Some(diagnostic) = parse_first_line(line.trim_end(), &files) {
                let file = diagnostic.file.and_then(|name| files.get(&*name));
                original = file.and_then(|file| file.line(diagnostic.line?));
            }
            restored += line;
            continue;
        };
        let marks = lines.next().unwrap_or_default();
        let Some(original) = original.take() else {
            continue;
        };
        let quote = line.strip_prefix(ECHO_INDENT).unwrap_or(line).trim_end();
        if quote == original.trim_end() {
            restored += line;
            restored += marks;
        } else if let Some(column) =
            column_in(original, quote, caret.saturating_sub(ECHO_INDENT.len()))
        {
            let blanks = " ".repeat(column);
            restored += &format!("{ECHO_INDENT}{original}\n{ECHO_INDENT}{blanks}^\n");
        }
    }
    restored
}

/// The offset in `original` of what is at `offset` in `quote`, if the text on one side of it is the same.
fn column_in(original: &str, quote: &str, offset: usize) -> Option<usize> {
    let through_caret = quote.get(..offset + 1)?;
    if original.starts_with(through_caret) {
        return Some(offset);
    }
    let from_caret = quote.get(offset..)?;
    let column = original.find(from_caret)?;
    (original.rfind(from_caret) == Some(column)).then_some(column)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn restored(original: &str, quote: &str, marks: &str) -> String {
        let sources = [SourceFile {
            name: "k.cu".into(),
            shown: "k.cu".into(),
            text: original.into(),
        }];
        let log = format!("k.cu(1): error: wrong\n  {quote}\n  {marks}\n");
        with_original_quotes(&log, &sources).replace("k.cu(1): error: wrong\n", "")
    }

    #[test]
    fn a_column_is_kept_on_either_side_of_a_macro_and_lost_within_it() {
        let (original, quote) = ("a = N + b; // c", "a = (1 + x) + b;");
        assert_eq!(restored(original, quote, "^"), "  a = N + b; // c\n  ^\n");
        assert_eq!(
            restored(original, quote, "              ^"),
            "  a = N + b; // c\n          ^\n"
        );
        assert_eq!(restored(original, quote, "         ^"), "");
    }
}
