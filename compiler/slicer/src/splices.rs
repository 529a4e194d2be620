//! Lines that a backslash joins.

use std::borrow::Cow;

use memchr::memmem;

const SPLICE: &str = "\\\n";

/// Text without its splices, as the lexer needs it.
#[derive(Debug)]
pub struct Joined<'a> {
    text: Cow<'a, str>,
    /// The offset in `text` at which each splice was.
    splices: Vec<usize>,
}

impl<'a> Joined<'a> {
    /// Takes each backslash that ends a line out of `original`, with its line break.
    pub fn new(original: &'a str) -> Self {
        let mut splices = Vec::new();
        for at in memmem::find_iter(original.as_bytes(), SPLICE) {
            splices.push(at - splices.len() * SPLICE.len());
        }
        let text = if splices.is_empty() {
            original.into()
        } else {
            original.replace(SPLICE, "").into()
        };
        Self { text, splices }
    }

    /// The joined text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The offset in the original text. One that is at a splice comes before it.
    pub fn original_offset(&self, offset: usize) -> usize {
        offset + SPLICE.len() * self.splices.partition_point(|&splice| splice < offset)
    }
}
