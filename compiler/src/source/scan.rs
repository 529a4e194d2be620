//! The include scanner. It evaluates almost no condition, so it finds every file that a
//! compile could read, and perhaps more.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Range;

use memchr::memmem;

use super::lexer::{Lexer, Token};
use super::standard;

#[derive(Debug, Default)]
pub(crate) struct Scan {
    pub(crate) includes: Vec<Include>,
    /// An include names its file through a macro, or the text cannot be lexed with certainty.
    pub(crate) unsure: bool,
    /// File names in `#define`s, which such an include may expand to, and whether each is quoted.
    pub(crate) candidates: Vec<(String, bool)>,
    /// The headers that a header of Thrust takes from one of its back ends' folders.
    pub(crate) system_headers: Vec<String>,
    /// It expands to the date or the time.
    pub(crate) uses_clock: bool,
    /// The end of the last include among the directives that the text starts with.
    pub(crate) prefix_end: Option<usize>,
    /// The names of [`standard::implicit`] that it mentions, and those that it defines itself.
    pub(crate) mentions: BTreeSet<&'static str>,
    pub(crate) defines: BTreeSet<&'static str>,
}

#[derive(Debug)]
pub(crate) struct Include {
    pub(crate) name: String,
    pub(crate) quoted: bool,
    /// `#include_next` or `__has_include_next`.
    pub(crate) next: bool,
    /// `__has_include`, which only asks.
    pub(crate) probe: bool,
    /// From the keyword to the end of the name or, for a probe, of the closing parenthesis.
    pub(crate) span: Range<usize>,
}

/// The toolkit's ways of asking whether NVRTC is compiling.
const IS_NVRTC: [&str; 3] = [
    "__CUDACC_RTC__",
    "_CCCL_COMPILER_NVRTC",
    "_CCCL_COMPILER(NVRTC)",
];
/// Defining or removing a macro that starts like this could change those answers.
const COMPILER_MACROS: [&str; 7] = [
    "__CUDACC_RTC__",
    "_CCCL_COMPILER",
    "__GNUC__",
    "__clang__",
    "_MSC_VER",
    "__NVCOMPILER",
    "__INTEL",
];

pub(crate) fn scan(text: &str) -> Scan {
    scan_as(text, false)
}

/// Also skips what a header of the toolkit hides from NVRTC.
pub(super) fn scan_toolkit_header(text: &str) -> Scan {
    scan_as(text, true)
}

fn scan_as(text: &str, is_toolkits: bool) -> Scan {
    let (joined, splices) = join_lines(text);
    let mut scanner = Scanner {
        lexer: Lexer::new(&joined),
        scan: Scan::default(),
        is_toolkits,
        open: Vec::new(),
        dead_at: None,
        in_prefix: true,
        prefix_includes: 0,
        in_typedef: false,
        in_function_macro: false,
        last_defined: "",
    };
    scanner.run();
    let mut scan = scanner.scan;
    // Older dialects read these trigraphs as `#` and as a backslash.
    scan.unsure |= scanner.lexer.unsure || text.contains("??=") || text.contains("??/");
    let original = |at: usize| at + 2 * splices.partition_point(|&splice| splice < at);
    for include in &mut scan.includes {
        include.span = original(include.span.start)..original(include.span.end);
    }
    scan.prefix_end = scan.prefix_end.map(original);
    scan
}

/// The text without its backslash-newlines, and where in it each one was.
fn join_lines(text: &str) -> (Cow<'_, str>, Vec<usize>) {
    let splices = memmem::find_iter(text.as_bytes(), b"\\\n").enumerate();
    let splices: Vec<_> = splices.map(|(count, at)| at - 2 * count).collect();
    (
        if splices.is_empty() {
            text.into()
        } else {
            text.replace("\\\n", "").into()
        },
        splices,
    )
}

struct Scanner<'a> {
    lexer: Lexer<'a>,
    scan: Scan,
    is_toolkits: bool,
    /// For each open conditional, whether its first branch is known to be taken.
    open: Vec<bool>,
    /// The depth of the branch that is known not to be.
    dead_at: Option<usize>,
    in_prefix: bool,
    prefix_includes: usize,
    in_typedef: bool,
    in_function_macro: bool,
    /// The macro that gave the last of the candidates.
    last_defined: &'a str,
}

impl<'a> Scanner<'a> {
    fn run(&mut self) {
        while let Some(first) = self.lexer.next() {
            if first == Token::Mark(b'#') {
                self.directive();
                if self.in_prefix
                    && self.open.is_empty()
                    && self.scan.includes.len() > self.prefix_includes
                {
                    self.prefix_includes = self.scan.includes.len();
                    self.scan.prefix_end = Some(self.lexer.at);
                }
            } else if first != Token::Newline {
                self.in_prefix &= self.dead_at.is_some();
                self.rest_of_line(Some(first));
            }
        }
    }

    fn directive(&mut self) {
        let keyword = self.lexer.next();
        let start = self.lexer.start;
        match keyword {
            Some(Token::Word(word @ ("if" | "ifdef" | "ifndef"))) => {
                let holds = self.condition(word);
                self.open.push(holds == Some(true));
                self.dead_at = self
                    .dead_at
                    .or((holds == Some(false)).then_some(self.open.len()));
            }
            Some(Token::Word(word @ ("else" | "elif" | "elifdef" | "elifndef" | "endif"))) => {
                let depth = self.open.len();
                self.dead_at = self.dead_at.filter(|&dead_at| dead_at != depth);
                if word == "endif" {
                    self.open.pop();
                } else if self.open.last() == Some(&true) {
                    self.dead_at = self.dead_at.or(Some(depth));
                }
            }
            _ if self.dead_at.is_some() => {}
            Some(Token::Word(word @ ("include" | "include_next" | "import"))) => {
                self.header(start, word == "include_next", false);
            }
            Some(Token::Word("embed")) => self.scan.unsure = true,
            Some(Token::Word(word @ ("define" | "undef"))) => {
                let name = self.lexer.peek();
                self.scan.unsure |= !self.is_toolkits
                    && COMPILER_MACROS
                        .iter()
                        .any(|known| name.starts_with(known.as_bytes()));
                if word == "define" {
                    return self.definition();
                }
            }
            // A precompiled header ends with a `#line` of its own, which would undo this one.
            Some(Token::Word("line") | Token::Literal) if self.in_prefix => {
                (self.in_prefix, self.scan.prefix_end) = (false, None);
            }
            _ => {}
        }
        self.rest_of_line(keyword);
    }

    /// The value of the condition ahead, if it is one of the few that are known.
    fn condition(&self, keyword: &str) -> Option<bool> {
        let mut ahead = self.lexer.clone();
        let spellings = std::iter::from_fn(|| {
            ahead
                .next()
                .filter(|&token| token != Token::Newline)
                .map(|_| ahead.spelling())
        });
        let text: String = spellings
            .take(8)
            .filter(|&word| word != "defined")
            .collect();
        let (negated, test) = text
            .strip_prefix('!')
            .map_or((keyword == "ifndef", &*text), |test| (true, test));
        let test = test
            .strip_prefix('(')
            .and_then(|test| test.strip_suffix(')'))
            .unwrap_or(test);
        match test {
            "0" if keyword == "if" => Some(negated),
            _ => (self.is_toolkits && IS_NVRTC.contains(&test)).then_some(!negated),
        }
    }

    fn definition(&mut self) {
        let mut next = self.lexer.next();
        if let Some(Token::Word(name)) = next {
            self.scan.defines.extend(standard::implicit_name(name));
            let body = self.lexer.at;
            self.in_function_macro = self.lexer.touches(b'(');
            if let Some((file, quoted, _)) = self.lexer.header_name() {
                self.scan.candidates.push((file.to_owned(), quoted));
                self.last_defined = name;
            }
            self.lexer.at = body;
            next = self.lexer.next();
        }
        self.rest_of_line(next);
        self.in_function_macro = false;
    }

    fn header(&mut self, start: usize, next: bool, probe: bool) {
        let found = self
            .lexer
            .header_name()
            .filter(|_| !probe || self.lexer.peek().starts_with(b")"));
        let Some((name, quoted, span)) = found else {
            match self.thrust_system_header().filter(|_| self.is_toolkits) {
                Some(name) => self.scan.system_headers.push(name),
                None => self.scan.unsure = true,
            }
            return;
        };
        let end = if probe { self.lexer.at + 1 } else { span.end };
        self.lexer.at = end;
        self.scan.includes.push(Include {
            name: name.to_owned(),
            quoted,
            next,
            probe,
            span: start..end,
        });
    }

    /// Thrust picks a back end's header with `MACRO(name.h)`, or with a macro that it has just
    /// defined as `<ROOT/name.h>`.
    fn thrust_system_header(&self) -> Option<String> {
        let mut ahead = self.lexer.clone();
        let Some(Token::Word(used)) = ahead.next() else {
            return None;
        };
        let name = match ahead.peek().strip_prefix(b"(") {
            Some(rest) => str::from_utf8(rest.split(|byte| b")\n".contains(byte)).next()?).ok()?,
            None => {
                self.scan
                    .candidates
                    .last()
                    .filter(|_| self.last_defined == used)?
                    .0
                    .split_once("_SYSTEM_ROOT/")?
                    .1
            }
        };
        (used.starts_with("__THRUST_") && name.ends_with(".h")).then(|| name.to_owned())
    }

    fn rest_of_line(&mut self, mut token: Option<Token<'a>>) {
        let mut before = [Token::Newline; 3];
        while let Some(current) = token.filter(|&token| token != Token::Newline) {
            match current {
                _ if self.dead_at.is_some() => {}
                Token::Word(word) => self.word(word, before),
                Token::Mark(b';') => self.in_typedef = false,
                _ => {}
            }
            before = [before[1], before[2], current];
            token = self.lexer.next();
        }
    }

    fn word(&mut self, word: &'a str, before: [Token<'a>; 3]) {
        match word {
            "__DATE__" | "__TIME__" | "__TIMESTAMP__" => self.scan.uses_clock = true,
            "__has_embed" => self.scan.unsure = true,
            "typedef" => self.in_typedef = true,
            // Code that fills `std` itself would clash with the supplied headers.
            "std" if before[2] == Token::Word("namespace") && before[1] != Token::Word("using") => {
                let names = standard::implicit().map(|(name, _)| name);
                self.scan
                    .defines
                    .extend(names.filter(|name| name.starts_with("std::")));
            }
            "_CCCL_HAS_INCLUDE" | "_LIBCUDACXX_HAS_INCLUDE"
                if self.is_toolkits && self.lexer.peek().starts_with(b"(") =>
            {
                self.lexer.at += 1;
                self.header(self.lexer.start, false, true);
            }
            // A parameter may stand in the name. The toolkit's such macros are followed where used.
            "__has_include" | "__has_include_next" if self.in_function_macro => {
                self.scan.unsure |= !self.is_toolkits
            }
            "__has_include" | "__has_include_next" => {
                let start = self.lexer.start;
                let tests = ["defined", "ifdef", "ifndef", "elifdef", "elifndef", "undef"];
                let only_tested = tests
                    .iter()
                    .any(|test| before[1..].contains(&Token::Word(test)));
                if self.lexer.peek().starts_with(b"(") {
                    self.lexer.at += 1;
                    self.header(start, word.ends_with("next"), true);
                } else if !only_tested {
                    self.scan.unsure = true;
                }
            }
            _ if before == [Token::Word("std"), Token::Mark(b':'), Token::Mark(b':')] => {
                self.scan
                    .mentions
                    .extend(standard::implicit_name(&format!("std::{word}")));
            }
            _ => {
                let Some(name) = standard::implicit_name(word) else {
                    return;
                };
                let after = self.lexer.peek();
                let assigned = after.starts_with(b"=") && !after.starts_with(b"==");
                let aliased = self.in_typedef && after.starts_with(b";");
                let is_definition = matches!(before[2], Token::Word(_)) && (assigned || aliased);
                (if is_definition {
                    &mut self.scan.defines
                } else {
                    &mut self.scan.mentions
                })
                .insert(name);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::scan;

    fn found(text: &str) -> Vec<String> {
        scan(text)
            .includes
            .into_iter()
            .map(|include| include.name)
            .collect()
    }

    #[test]
    fn includes_are_found_however_they_are_written() {
        let text = "#include <a//b>\n /* c */ # /*\n*/ include\"b\"\n#inc\\\nlude \"c\"\n%:include <d>\n\
                    #if __has_include ( <e> )\n#include_next <f>\n#endif\nint n = 1'0; /*'*/\n#include <g>";
        assert_eq!(found(text), ["a//b", "b", "c", "d", "e", "f", "g"]);
        let spans: Vec<_> = scan(text)
            .includes
            .into_iter()
            .map(|include| &text[include.span])
            .collect();
        assert_eq!(
            spans[2..5],
            ["inc\\\nlude \"c\"", "include <d>", "__has_include ( <e> )"]
        );
        assert!(!scan(text).unsure);
    }

    #[test]
    fn what_only_looks_like_an_include_is_not() {
        let text = "// x \\\n#include <a>\n/*\n#include <b>\n*/ auto s = R\"x(\n#include <c>\n)\")x\";\n\
                    #if 0\n#if X\n#else\n#include <d>\n#endif\n#else\nchar q = '\"', *t = \"/*\";\n#include <e>\n#endif\n\
                    #if 0 || X\n#include <f>\n#endif\n";
        assert_eq!(found(text), ["e", "f"]);
    }

    #[test]
    fn only_the_toolkits_tests_for_nvrtc_are_trusted() {
        let text = "#if !_CCCL_COMPILER(NVRTC) // c\n#include <a>\n#else\n#include <b>\n#endif\n\
                    #ifdef __CUDACC_RTC__\n#include <c>\n#elif X\n#include <d>\n#else\n#include <e>\n#endif\n\
                    #if !defined(__CUDACC_RTC__) || X\n#include <f>\n#endif\n";
        let names: Vec<_> = super::scan_toolkit_header(text)
            .includes
            .into_iter()
            .map(|include| include.name)
            .collect();
        assert_eq!(names, ["b", "c", "f"]);
        assert_eq!(found(text).len(), 6);
        assert!(scan("#undef __CUDACC_RTC__").unsure && scan("#define __GNUC__ 9").unsure);
    }

    #[test]
    fn doubt_is_reported() {
        for text in [
            "#include NAME",
            "#if __has_include(NAME)",
            "#define HAS __has_include",
            "#define HAS(x) __has_include(<x>)",
            "??=include <a>",
            "#error don't /*",
        ] {
            assert!(scan(text).unsure, "{text}");
        }
        for text in [
            "#ifdef __has_include",
            "#if defined(__has_include)",
            "#define __has_include(x) 0",
            "#error don't",
        ] {
            assert!(!scan(text).unsure, "{text}");
        }
    }

    #[test]
    fn the_prefix_ends_after_the_last_leading_include() {
        let prefix = "// c\n#include <a>\n#if X\n#include <b>\n#endif\n";
        assert_eq!(
            scan(&format!("{prefix}#define N 4\nint x;\n#include <c>\n")).prefix_end,
            Some(prefix.len())
        );
        assert_eq!(scan("int x;\n#include <c>\n").prefix_end, None);
    }

    #[test]
    fn a_definition_is_told_from_a_use() {
        let scan = scan(
            "typedef long int64_t; typedef uint32_t word;\n#define NAN 0\nconst float M_PI = 3; bool b = INFINITY == std::sqrt(2.f);",
        );
        assert_eq!(Vec::from_iter(scan.defines), ["M_PI", "NAN", "int64_t"]);
        assert_eq!(
            Vec::from_iter(scan.mentions),
            ["INFINITY", "std::sqrt", "uint32_t"]
        );
    }
}
