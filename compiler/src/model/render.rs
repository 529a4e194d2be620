//! Showing a diagnostic as rustc does.

use std::fmt;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Element, Group, Level, Origin, Renderer, Snippet};

use crate::{Diagnostic, Severity};

/// A longer source line is not quoted, because generated code can have a megabyte on one line.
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
        let mut title = level.primary_title(&self.message);
        if let Some(code) = &self.code {
            title = title.id(code);
        }
        let mut group = Group::with_title(title);
        if let Some(location) = self.location_element() {
            group = group.element(location);
        }
        for note in &self.notes {
            group = group.element(Level::NOTE.message(without_control_characters(note)));
        }
        if let Some(hint) = &self.hint {
            group = group.element(Level::HELP.message(without_control_characters(hint)));
        }
        renderer.render(&[group])
    }

    /// The file and position, with the source line if it can be quoted. With no column, all of the
    /// line is underlined.
    fn location_element(&self) -> Option<Element<'_>> {
        let file = self.file.as_ref()?;
        let line = self.line? as usize;
        let origin = Origin::path(file).line(line);
        let text = self.source_line.as_ref();
        let text = text.filter(|text| text.len() <= LONGEST_QUOTED_LINE && !text.contains('\n'));
        let Some(text) = text else {
            return Some(match self.column {
                Some(column) => origin.char_column(column as usize).into(),
                None => origin.into(),
            });
        };
        let underlined = match self.column {
            Some(column) => word_at(text, column),
            None => text.len() - text.trim_start().len()..text.len(),
        };
        let snippet = Snippet::source(text).line_start(line).path(file);
        Some(
            snippet
                .annotation(AnnotationKind::Primary.span(underlined))
                .into(),
        )
    }
}

/// The renderer prints notes and hints as they are, so an escape in one would reach the terminal.
fn without_control_characters(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// The bytes of the word, or else of the one character, that starts in `column`.
fn word_at(text: &str, column: u32) -> Range<usize> {
    let index = column.saturating_sub(1) as usize;
    let Some((start, first)) = text.char_indices().nth(index) else {
        return text.len()..text.len();
    };
    let rest = &text[start..];
    let word_length = rest
        .find(|c: char| !c.is_alphanumeric() && c != '_')
        .unwrap_or(rest.len());
    start..start + word_length.max(first.len_utf8())
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(&Renderer::plain()))
    }
}
