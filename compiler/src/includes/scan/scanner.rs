//! The pass over a file's directives that fills a [`Scan`].

use std::collections::BTreeSet;

use super::{Include, Scan, UncacheableUse};
use rtc_slicer::lexer::{HeaderName, Lexer, Token};

pub(crate) const CLOCK_MACROS: [&str; 3] = ["__DATE__", "__TIME__", "__TIMESTAMP__"];
const BUILTIN_PROBE: &str = "__has_include";
const PROBE: &str = "has_include";

pub(super) struct Scanner<'a> {
    text: &'a str,
    lexer: Lexer<'a>,
    wrappers: &'a BTreeSet<String>,
    scan: Scan,
    /// How many conditionals are open.
    depth: usize,
    /// The depth of the `#if 0` that is being skipped.
    skipped_depth: Option<usize>,
}

/// The kind of line that a word is on.
enum Context<'a> {
    Code,
    Condition,
    Macro {
        name: &'a str,
        parameters: Vec<&'a str>,
    },
}

impl<'a> Scanner<'a> {
    pub(super) fn new(text: &'a str, wrappers: &'a BTreeSet<String>) -> Self {
        Self {
            text,
            lexer: Lexer::new(text),
            wrappers,
            scan: Scan::default(),
            depth: 0,
            skipped_depth: None,
        }
    }

    pub(super) fn run(mut self) -> Scan {
        loop {
            if self.lexer.accept(b'#') || self.accept_digraph() {
                self.directive();
            }
            self.rest_of_line(&Context::Code);
            if self.lexer.next().is_none() {
                break;
            }
        }
        // Older dialects read these trigraphs as `#` and as a backslash.
        if self.lexer.is_unsure() || self.text.contains("??=") || self.text.contains("??/") {
            self.assume_the_worst();
        }
        self.scan
    }

    /// Reads `%:`, which is another spelling of `#`.
    fn accept_digraph(&mut self) -> bool {
        self.lexer.touches(b'%') && self.lexer.next() == Some(Token::Mark(b'#'))
    }

    /// What looked like a comment may be code, so anything that the text mentions counts.
    fn assume_the_worst(&mut self) {
        self.scan.has_computed_include = true;
        if self.text.contains(PROBE) {
            self.scan.uncacheable = Some(UncacheableUse::ComputedProbe);
        }
        if CLOCK_MACROS.iter().any(|name| self.text.contains(name)) {
            self.scan.uncacheable = Some(UncacheableUse::Clock);
        }
    }

    fn directive(&mut self) {
        let Some(Token::Word(keyword)) = self.lexer.next_on_line() else {
            return;
        };
        match keyword {
            "if" | "ifdef" | "ifndef" => {
                self.depth += 1;
                if self.skipped_depth.is_none() && keyword == "if" && self.is_zero_ahead() {
                    self.skipped_depth = Some(self.depth);
                }
                self.condition(keyword);
            }
            "else" | "elif" | "elifdef" | "elifndef" | "endif" => {
                if self.skipped_depth == Some(self.depth) {
                    self.skipped_depth = None;
                }
                if keyword == "endif" {
                    self.depth = self.depth.saturating_sub(1);
                }
                self.condition(keyword);
            }
            _ if self.skipped_depth.is_some() => {}
            "include" | "include_next" | "import" => self.include(keyword),
            "embed" => self.scan.uncacheable = Some(UncacheableUse::Embed),
            "define" => self.definition(),
            "undef" => _ = self.lexer.next_on_line(),
            _ => {}
        }
    }

    fn is_zero_ahead(&self) -> bool {
        let mut ahead = self.lexer.clone();
        ahead.next_on_line().is_some() && ahead.spelling() == "0" && ahead.next_on_line().is_none()
    }

    fn condition(&mut self, keyword: &str) {
        if keyword.ends_with("def") {
            self.tested_name();
        }
        self.rest_of_line(&Context::Condition);
    }

    /// Reads the name after `defined` or `#ifdef`, which is not expanded.
    fn tested_name(&mut self) {
        self.lexer.accept(b'(');
        self.lexer.next_on_line();
    }

    fn include(&mut self, keyword: &str) {
        let start = self.lexer.start();
        match self.lexer.header_name() {
            Some(header) => self.scan.includes.push(Include {
                header,
                is_next: keyword == "include_next",
                is_in_macro: false,
                is_wrapped: false,
                span: start..self.lexer.end(),
            }),
            None => {
                self.scan.has_computed_include = true;
                if let Some(Token::Word(name)) = self.lexer.clone().next_on_line() {
                    self.scan.included_macros.push(name.to_owned());
                }
            }
        }
    }

    fn definition(&mut self) {
        let Some(Token::Word(name)) = self.lexer.next_on_line() else {
            return;
        };
        let mut parameters = Vec::new();
        if self.lexer.touches(b'(') {
            loop {
                match self.lexer.next_on_line() {
                    None | Some(Token::Mark(b')')) => break,
                    Some(Token::Word(parameter)) => parameters.push(parameter),
                    Some(Token::Mark(b'.')) => parameters.push("__VA_ARGS__"),
                    Some(_) => {}
                }
            }
        } else {
            self.scan.defined_macros.insert(name.to_owned());
        }
        self.rest_of_line(&Context::Macro { name, parameters });
    }

    fn rest_of_line(&mut self, context: &Context<'a>) {
        while let Some(token) = self.lexer.next_on_line() {
            if let Token::Word(word) = token
                && self.skipped_depth.is_none()
            {
                self.word(word, context);
            }
        }
    }

    fn word(&mut self, word: &'a str, context: &Context<'a>) {
        if CLOCK_MACROS.contains(&word) {
            self.scan.uncacheable = Some(UncacheableUse::Clock);
        }
        match context {
            // NVRTC also answers a probe outside a directive.
            Context::Code if self.is_probe_in_code(word) => self.probe(word, context),
            Context::Code => {}
            _ if word == "defined" => self.tested_name(),
            _ if word == "__has_embed" => self.scan.uncacheable = Some(UncacheableUse::Embed),
            _ if self.wrappers.contains(word) || is_named_like_probe(word) => {
                self.probe(word, context);
            }
            Context::Condition | Context::Macro { .. } => {}
        }
    }

    /// In code, a function may be named like a probe too, so that name counts only before a header's.
    fn is_probe_in_code(&self, word: &str) -> bool {
        if word.starts_with(BUILTIN_PROBE) || self.wrappers.contains(word) {
            return true;
        }
        if !is_named_like_probe(word) {
            return false;
        }
        let mut ahead = self.lexer.clone();
        ahead.accept(b'(') && ahead.header_name().is_some() && ahead.accept(b')')
    }

    fn probe(&mut self, word: &str, context: &Context<'a>) {
        let start = self.lexer.start();
        if !self.lexer.accept(b'(') {
            // Any other name without an argument is an ordinary macro, such as `HAS_INCLUDES`.
            if word.starts_with(BUILTIN_PROBE) || self.wrappers.contains(word) {
                self.wrapper_or_computed(context);
            }
            return;
        }
        let parameters = match context {
            Context::Macro { parameters, .. } => &parameters[..],
            _ => &[],
        };
        if let Some(header) = self.lexer.header_name() {
            if self.lexer.accept(b')') && !has_parameter(&header, parameters) {
                self.scan.probes.push(Include {
                    header,
                    is_next: word.ends_with("next"),
                    is_wrapped: !word.starts_with(BUILTIN_PROBE),
                    is_in_macro: matches!(context, Context::Macro { .. }),
                    span: start..self.lexer.end(),
                });
                return;
            }
        } else if let Some(Token::Word(argument)) = self.lexer.next_on_line()
            && self.lexer.accept(b')')
        {
            if parameters.contains(&argument) {
                self.wrapper_or_computed(context);
            } else {
                self.scan.probed_macros.push(argument.to_owned());
            }
            return;
        }
        self.scan.uncacheable = Some(UncacheableUse::ComputedProbe);
    }

    fn wrapper_or_computed(&mut self, context: &Context<'a>) {
        match context {
            Context::Macro { name, .. } if is_named_like_probe(name) => {}
            Context::Macro { name, .. } => self.scan.probe_wrappers.push((*name).to_owned()),
            _ => self.scan.uncacheable = Some(UncacheableUse::ComputedProbe),
        }
    }
}

fn is_named_like_probe(word: &str) -> bool {
    let mut parts = word.as_bytes().windows(PROBE.len());
    parts.any(|part| part.eq_ignore_ascii_case(PROBE.as_bytes()))
}

/// In a macro, `<sys/name.h>` is tokens, any of which may be a parameter.
fn has_parameter(header: &HeaderName, parameters: &[&str]) -> bool {
    let mut tokens = Lexer::new(&header.name);
    !header.is_quoted
        && tokens.any(|token| matches!(token, Token::Word(word) if parameters.contains(&word)))
}
