//! The tokens of preprocessed text, with each bracket matched. Pragmas are listed apart.

use std::ops::Range;

use super::places::{Place, Places};
use super::{Cause, Refusal, SIZE_LIMIT, SourceLine};
use crate::lexer::{self, Lexer};

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Word,
    Literal,
    Mark,
}

struct Token {
    kind: Kind,
    /// Whether it has a [usual spelling](usual_spelling) besides its own. Asking that each time would be slow.
    is_alternative: bool,
    start: u32,
    end: u32,
    /// The index of the matching bracket. Any other token has its own.
    partner: u32,
}

/// A `#pragma` line, or a `_Pragma("…")`.
pub(super) struct Pragma<'a> {
    pub(super) text: &'a str,
    pub(super) offset: usize,
    /// The index of the token that follows it.
    pub(super) before: usize,
}

impl<'a> Pragma<'a> {
    /// Its text from its first word on.
    pub(super) fn words(&self) -> &'a str {
        let (_, rest) = self.text.split_once("ragma").unwrap_or_default();
        rest.trim_start_matches([' ', '\t', '(', '"'])
    }

    /// Whether it acts on the declarations that it names, wherever it stands.
    pub(super) fn names_its_subject(&self) -> bool {
        let starts = [
            "instantiate",
            "do_not_instantiate",
            "weak",
            "redefine_extname",
        ];
        starts.iter().any(|start| self.words().starts_with(start))
    }
}

/// Past the last token, every question gets the answer for an empty mark.
pub(super) struct Tokens<'a> {
    pub(super) source: &'a str,
    list: Vec<Token>,
    pub(super) pragmas: Vec<Pragma<'a>>,
    pub(super) places: Places<'a>,
}

impl<'a> Tokens<'a> {
    pub(super) fn new(source: &'a str) -> Result<Self, Refusal> {
        let mut tokens = Self {
            source,
            list: Vec::new(),
            pragmas: Vec::new(),
            places: Places::new(),
        };
        if source.len() > SIZE_LIMIT {
            return Err(tokens.refusal(Cause::TooLarge, 0));
        }
        tokens.read();
        tokens.match_brackets()?;
        Ok(tokens)
    }

    pub(super) fn len(&self) -> usize {
        self.list.len()
    }

    /// How many tokens start before `offset`.
    pub(super) fn count_before(&self, offset: usize) -> usize {
        self.list
            .partition_point(|token| (token.start as usize) < offset)
    }

    /// The token's spelling, or the usual one for a digraph and for the words that a declarator may
    /// have in place of a mark.
    pub(super) fn text(&self, index: usize) -> &'a str {
        let Some(token) = self.list.get(index) else {
            return "";
        };
        let spelling = &self.source[token.start as usize..token.end as usize];
        if token.is_alternative {
            return usual_spelling(spelling).unwrap_or(spelling);
        }
        spelling
    }

    /// The text of the token before this one.
    pub(super) fn previous(&self, index: usize) -> &'a str {
        match index.checked_sub(1) {
            Some(previous) => self.text(previous),
            None => "",
        }
    }

    pub(super) fn span(&self, index: usize) -> Range<usize> {
        match self.list.get(index) {
            Some(token) => token.start as usize..token.end as usize,
            None => self.source.len()..self.source.len(),
        }
    }

    pub(super) fn is_word(&self, index: usize) -> bool {
        self.kind(index) == Kind::Word
    }

    pub(super) fn is_literal(&self, index: usize) -> bool {
        self.kind(index) == Kind::Literal
    }

    /// The index of the matching bracket, or `index` itself if that is no bracket.
    pub(super) fn partner(&self, index: usize) -> usize {
        match self.list.get(index) {
            Some(token) => token.partner as usize,
            None => index,
        }
    }

    /// The index after this token or, if it opens a bracket, after the one that closes that.
    pub(super) fn after(&self, index: usize) -> usize {
        self.partner(index).max(index) + 1
    }

    /// Whether `text` is directly in the brackets that open at `opening`.
    pub(super) fn group_has(&self, opening: usize, text: &str) -> bool {
        let mut index = opening + 1;
        while index < self.partner(opening) {
            if self.text(index) == text {
                return true;
            }
            index = self.after(index);
        }
        false
    }

    /// The pragmas that stand directly before one of these tokens.
    pub(super) fn pragmas_before(&self, range: Range<usize>) -> &[Pragma<'a>] {
        let position_of = |index| self.pragmas.partition_point(|pragma| pragma.before < index);
        let first = position_of(range.start);
        &self.pragmas[first..position_of(range.end).max(first)]
    }

    /// The stretches of tokens that are in the user's files, in order.
    pub(super) fn of_user(&self, is_system_file: &dyn Fn(&str) -> bool) -> Vec<Range<usize>> {
        let mut ranges = Vec::new();
        let mut end = self.len();
        for (offset, file) in self.places.files().into_iter().rev() {
            let start = self.count_before(offset);
            if !is_system_file(file) {
                ranges.push(start..end);
            }
            end = start;
        }
        ranges.reverse();
        ranges
    }

    pub(super) fn place(&self, index: usize) -> Place<'a> {
        self.places.at(self.span(index).start)
    }

    pub(super) fn source_line(&self, index: usize) -> SourceLine {
        let Place { file, line } = self.place(index);
        let file = file.to_owned();
        SourceLine { file, line }
    }

    pub(super) fn refusal(&self, cause: Cause, index: usize) -> Refusal {
        let at = self.source_line(index);
        Refusal { cause, at }
    }

    fn kind(&self, index: usize) -> Kind {
        self.list.get(index).map_or(Kind::Mark, |token| token.kind)
    }

    fn read(&mut self) {
        let mut lexer = Lexer::new(self.source);
        let mut is_line_start = true;
        while let Some(token) = lexer.next() {
            let start = lexer.start();
            match token {
                lexer::Token::Newline => self.places.start_line(lexer.end()),
                lexer::Token::Mark(b'#') if is_line_start => self.read_directive(&mut lexer),
                lexer::Token::Word("_Pragma") if skip_pragma_operand(&mut lexer) => {
                    self.add_pragma(start..lexer.end());
                }
                lexer::Token::Word("and" | "bitand" | "compl") => {
                    self.add(Kind::Mark, start..lexer.end())
                }
                lexer::Token::Word(_) => self.add(Kind::Word, start..lexer.end()),
                lexer::Token::Literal => self.add(Kind::Literal, start..lexer.end()),
                lexer::Token::Mark(_) => {
                    lexer.finish_mark();
                    self.add(Kind::Mark, start..lexer.end());
                }
            }
            is_line_start = token == lexer::Token::Newline;
        }
    }

    fn read_directive(&mut self, lexer: &mut Lexer<'a>) {
        lexer.finish_line();
        // GCC's preprocessor leaves the word out.
        let directive = lexer.spelling();
        if let Some(arguments) = directive
            .strip_prefix("#line")
            .or(directive.strip_prefix("# "))
            && self.places.note_line_directive(arguments)
        {
            return;
        }
        self.add_pragma(lexer.start()..lexer.end());
    }

    fn add_pragma(&mut self, span: Range<usize>) {
        self.places.note_content();
        self.pragmas.push(Pragma {
            offset: span.start,
            text: &self.source[span],
            before: self.list.len(),
        });
    }

    fn add(&mut self, kind: Kind, span: Range<usize>) {
        self.places.note_content();
        // The size limit keeps these within 32 bits.
        self.list.push(Token {
            kind,
            is_alternative: kind == Kind::Mark
                && span.len() > 1
                && usual_spelling(&self.source[span.clone()]).is_some(),
            start: span.start as u32,
            end: span.end as u32,
            partner: self.list.len() as u32,
        });
    }

    fn match_brackets(&mut self) -> Result<(), Refusal> {
        let mut open = Vec::new();
        for index in 0..self.len() {
            let wanted = match self.text(index) {
                "(" | "[" | "{" => {
                    open.push(index);
                    continue;
                }
                ")" => "(",
                "]" => "[",
                "}" => "{",
                _ => continue,
            };
            match open.pop() {
                Some(opening) if self.text(opening) == wanted => {
                    self.list[opening].partner = index as u32;
                    self.list[index].partner = opening as u32;
                }
                _ => return Err(self.refusal(Cause::UnbalancedBracket, index)),
            }
        }
        match open.pop() {
            Some(opening) => Err(self.refusal(Cause::UnbalancedBracket, opening)),
            None => Ok(()),
        }
    }
}

fn usual_spelling(spelling: &str) -> Option<&'static str> {
    match spelling {
        "<%" => Some("{"),
        "%>" => Some("}"),
        "<:" => Some("["),
        ":>" => Some("]"),
        "and" => Some("&&"),
        "bitand" => Some("&"),
        "compl" => Some("~"),
        _ => None,
    }
}

/// Reads `("…")` if that is what follows.
fn skip_pragma_operand(lexer: &mut Lexer<'_>) -> bool {
    let mut ahead = lexer.clone();
    let is_operand = ahead.accept(b'(')
        && ahead.next_on_line() == Some(lexer::Token::Literal)
        && ahead.accept(b')');
    if is_operand {
        *lexer = ahead;
    }
    is_operand
}
