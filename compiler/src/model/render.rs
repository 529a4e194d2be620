//! Showing a diagnostic as rustc does.

use std::fmt;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use crate::{Diagnostic, Severity};

/// Generated code can have a megabyte on one line.
const LONGEST_QUOTED_LINE: usize = 10_000;

impl Diagnostic {
    /// The same as `Display`, but coloured with ANSI escapes.
    pub fn to_ansi_string(&self) -> String {
        self.render(&Renderer::styled())
    }

    fn render(&self, renderer: &Renderer) -> String {
        let level = match self.severity {
            Severity::Note => Level::NOTE,
            Severity::Warning => Level::WARNING,
            Severity::Error => Level::ERROR,
        };
        let title = level.primary_title(&self.message);
        let mut group =
            Group::with_title(self.code.iter().fold(title, |title, code| title.id(code)));
        if let (Some(file), Some(line)) = (&self.file, self.line) {
            let text = self
                .source_line
                .as_ref()
                .filter(|text| text.len() <= LONGEST_QUOTED_LINE && !text.contains('\n'));
            group = match (text, self.column) {
                (Some(text), Some(column)) => {
                    let snippet = Snippet::source(text).line_start(line as usize).path(file);
                    group.element(
                        snippet.annotation(AnnotationKind::Primary.span(word_at(text, column))),
                    )
                }
                _ => {
                    let origin = Origin::path(file).line(line as usize);
                    group.element(self.column.iter().fold(origin, |origin, &column| {
                        origin.char_column(column as usize)
                    }))
                }
            };
        }
        let notes = self.notes.iter().map(|note| (Level::NOTE, note));
        let notes = notes.chain(self.hint.iter().map(|hint| (Level::HELP, hint)));
        // The renderer trusts these lines to hold no escapes.
        let group = group.elements(
            notes.map(|(level, text)| level.message(text.replace(char::is_control, " "))),
        );
        renderer.render(&[group])
    }
}

/// The bytes of the word, or else of the one character, in `column`.
fn word_at(text: &str, column: u32) -> std::ops::Range<usize> {
    let Some((start, first)) = text.char_indices().nth(column.saturating_sub(1) as usize) else {
        return text.len()..text.len();
    };
    let word = text[start..]
        .find(|c: char| !c.is_alphanumeric() && c != '_')
        .unwrap_or(text.len() - start);
    start..start + word.max(first.len_utf8())
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(&Renderer::plain()))
    }
}
