//! Writing the kept tokens, each on the line of the file that it came from.

use super::edits::Edits;
use super::places::Place;
use super::tokens::{Pragma, Tokens};

/// The most empty lines that are written in place of a `#line`.
const LONGEST_GAP: u32 = 4;

/// How the pragmas start whose effect outlasts the text that they stand in.
const LASTING_PRAGMAS: [&str; 4] = ["pack", "nv_diag", "diag", "message"];

struct Writer<'t, 'a> {
    tokens: &'t Tokens<'a>,
    text: String,
    /// The place of the line that is being written, or `None` if nothing may be added to that line.
    place: Option<Place<'a>>,
    /// The offset in the source after what was written last.
    source_end: usize,
    /// Whether what was written last is a pragma.
    is_after_pragma: bool,
}

/// Writes what is kept of the source before the offset `end`.
pub(super) fn text(tokens: &Tokens<'_>, edits: &Edits, end: usize) -> String {
    let mut writer = Writer {
        tokens,
        text: String::new(),
        place: None,
        source_end: 0,
        is_after_pragma: false,
    };
    let mut pragmas = tokens
        .pragmas
        .iter()
        .take_while(|pragma| pragma.offset < end)
        .peekable();
    let mut insertions = edits.insertions.iter().peekable();
    for index in 0..tokens.count_before(end) {
        let is_dropped = edits.is_dropped[index];
        while let Some(pragma) = pragmas.next_if(|pragma| pragma.before == index) {
            if is_wanted(pragma, is_dropped) {
                writer.write(pragma.offset, pragma.text);
                writer.is_after_pragma = true;
            }
        }
        let span = tokens.span(index);
        if let Some((_, insertion)) = insertions.next_if(|&(&before, _)| before == index) {
            writer.move_to(span.start);
            writer.text += &format!(" {insertion} ");
        }
        if !is_dropped {
            writer.write(span.start, &tokens.source[span]);
        } else if writer.is_after_pragma && matches!(tokens.text(index), ";" | "}") {
            // NVRTC takes quadratic time over pragmas that have no declaration between them, so an
            // empty one stands in for the one that is dropped.
            writer.write(span.start, ";");
        }
    }
    // Templates are instantiated at the end of the text, under the packing that holds there.
    for pragma in pragmas {
        if is_wanted(pragma, pragma.before == tokens.len()) {
            writer.write(pragma.offset, pragma.text);
        }
    }
    writer.text + "\n"
}

/// Most pragmas belong to the token after them, and go with it.
fn is_wanted(pragma: &Pragma<'_>, is_before_dropped_token: bool) -> bool {
    let words = pragma.words();
    if is_before_dropped_token {
        pragma.names_its_subject() || LASTING_PRAGMAS.iter().any(|start| words.starts_with(start))
    } else {
        !words.starts_with("once")
    }
}

impl Writer<'_, '_> {
    /// Writes `text`, which is at `offset` in the source.
    fn write(&mut self, offset: usize, text: &str) {
        let is_directive = text.starts_with('#') && text.len() > 1;
        if is_directive {
            self.place = None;
        }
        self.move_to(offset);
        self.text += text;
        self.source_end = offset + text.len();
        if is_directive {
            self.place = None;
        }
    }

    /// Starts the line of `offset` unless that is the current one, and writes the blanks before it.
    fn move_to(&mut self, offset: usize) {
        let skipped = &self.tokens.source[self.source_end..offset];
        // Most tokens follow the one before on its line, and looking up a place takes far longer than this.
        if self.place.is_some() && skipped.bytes().all(|byte| byte == b' ') {
            self.text += skipped;
            self.is_after_pragma = false;
            self.source_end = offset;
            return;
        }
        let wanted = self.tokens.places.at(offset);
        let gap = match self.place {
            Some(place) if place.file == wanted.file => wanted.line.checked_sub(place.line),
            _ => None,
        };
        match gap {
            Some(gap) if gap <= LONGEST_GAP => self.text += &"\n".repeat(gap as usize),
            _ => self.text += &format!("\n#line {} \"{}\"\n", wanted.line, wanted.file),
        }
        self.place = Some(wanted);

        // Tokens that touched must still touch, as in `>>` and `+=`, and no others may come to.
        let blanks = &skipped[skipped.trim_end_matches([' ', '\t']).len()..];
        if blanks.is_empty() && !skipped.is_empty() && gap == Some(0) {
            self.text += " ";
        }
        self.text += blanks;
        self.is_after_pragma = false;
        self.source_end = offset;
    }
}
