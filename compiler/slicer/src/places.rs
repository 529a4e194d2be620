//! The file and the line that each part of a preprocessed text came from.

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Place<'a> {
    /// As a `#line` spells it, without the quotes.
    pub(super) file: &'a str,
    pub(super) line: u32,
}

/// The place of each line that has a token or a pragma, by the line's offset.
#[derive(Default)]
pub(super) struct Places<'a> {
    lines: Vec<(usize, Place<'a>)>,
    line_start: usize,
    current: Place<'a>,
    /// What a `#line` on the current line says of the next one.
    announced: Option<Place<'a>>,
}

impl<'a> Places<'a> {
    pub(super) fn new() -> Self {
        Self {
            current: Place { file: "", line: 1 },
            ..Self::default()
        }
    }

    /// Notes that the current line holds something whose place may be asked for.
    pub(super) fn note_content(&mut self) {
        let last_start = self.lines.last().map(|&(start, _)| start);
        if last_start != Some(self.line_start) {
            self.lines.push((self.line_start, self.current));
        }
    }

    /// Takes in what follows `#line`. Returns whether that is a line's number.
    pub(super) fn note_line_directive(&mut self, arguments: &'a str) -> bool {
        let arguments = arguments.trim();
        let (number, quoted) = arguments.split_once(' ').unwrap_or((arguments, ""));
        let Ok(line) = number.parse() else {
            return false;
        };
        let name = quoted
            .strip_prefix('"')
            .and_then(|rest| rest.strip_suffix('"'));
        self.announced = Some(Place {
            file: name.unwrap_or(self.current.file),
            line,
        });
        true
    }

    pub(super) fn start_line(&mut self, offset: usize) {
        self.line_start = offset;
        match self.announced.take() {
            Some(place) => self.current = place,
            None => self.current.line = self.current.line.saturating_add(1),
        }
    }

    /// The offset at which each stretch of lines from one file starts, with that file.
    pub(super) fn files(&self) -> Vec<(usize, &'a str)> {
        let mut files: Vec<(usize, &str)> = Vec::new();
        for &(start, place) in &self.lines {
            if files.last().is_none_or(|&(_, file)| file != place.file) {
                files.push((start, place.file));
            }
        }
        files
    }

    pub(super) fn at(&self, offset: usize) -> Place<'a> {
        let count = self.lines.partition_point(|&(start, _)| start <= offset);
        match count.checked_sub(1) {
            Some(index) => self.lines[index].1,
            None => self.current,
        }
    }
}
