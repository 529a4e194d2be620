//! Telling, without preprocessing it, that a text has no attribute that NVRTC would ignore.

use super::attributes::{NO_UNIQUE_ADDRESS, OF_TYPES};
use crate::lexer::{Lexer, Token};
use crate::specifiers::is_builtin_type;
use crate::splices::Joined;

/// The common attributes that NVRTC heeds in any position, or that have no effect.
const HARMLESS: &str = "\
    always_inline assume cold const constant deprecated device fallthrough flatten format global host hot \
    launch_bounds likely maybe_unused nodiscard noinline nonnull noreturn nothrow pure shared unlikely unused \
    used visibility warn_unused_result weak";

/// The toolkit's macros for attributes that may stand between a `}` and another attribute.
const SPACES: [&str; 5] = [
    "__constant__",
    "__device__",
    "__host__",
    "__managed__",
    "__shared__",
];

/// The keywords that show that what follows them does not follow a `}`, besides the built-in types.
const KEYWORDS: [&str; 8] = [
    "class", "const", "enum", "extern", "static", "struct", "typedef", "union",
];

/// Whether one file, or a list of macro definitions, may give a program an attribute that NVRTC would
/// ignore although it has an effect. If this is false for each, the program need not be preprocessed.
///
/// Any word that this does not know may be a macro, which may stand for an attribute's name or end in `}`.
pub fn may_ignore_attribute(source_text: &str) -> bool {
    let joined = Joined::new(source_text);
    let mut lexer = Lexer::new(joined.text());
    let mut may_follow_brace = true;
    let mut is_in_directive = false;
    while let Some(token) = lexer.next() {
        match token {
            Token::Word("gnu" | "__gnu__") => return true,
            Token::Word(word) if word.trim_matches('_') == NO_UNIQUE_ADDRESS => return true,
            Token::Word("__align__" | "__builtin_align__") => {
                if may_follow_brace {
                    return true;
                }
                skip_arguments(&mut lexer);
            }
            Token::Word("__annotate__" | "__location__") => return true,
            Token::Word("__attribute__" | "__attribute") => {
                let is_heeded = |name: &str| {
                    is_harmless(name) || (!may_follow_brace && OF_TYPES.contains(&name))
                };
                if !lexer.accept(b'(')
                    || !lexer.accept(b'(')
                    || !all_in_list(&mut lexer, b')', is_heeded)
                {
                    return true;
                }
            }
            Token::Mark(b'[') if lexer.accept(b'[') => {
                if !all_in_list(&mut lexer, b']', is_harmless) {
                    return true;
                }
            }
            Token::Word(word) if SPACES.contains(&word) => {}
            Token::Word(word) => {
                may_follow_brace = !KEYWORDS.contains(&word) && !is_builtin_type(word)
            }
            Token::Mark(b'#') => is_in_directive = true,
            Token::Newline => {
                may_follow_brace |= is_in_directive;
                is_in_directive = false;
            }
            Token::Mark(mark) => may_follow_brace = !matches!(mark, b';' | b'{' | b']' | b'*'),
            Token::Literal => may_follow_brace = true,
        }
    }
    false
}

fn is_harmless(name: &str) -> bool {
    HARMLESS.split(' ').any(|each| each == name)
}

/// Reads a list of attributes and the two marks that close it. Says whether each name passes `test`.
fn all_in_list(lexer: &mut Lexer<'_>, closing: u8, test: impl Fn(&str) -> bool) -> bool {
    loop {
        match lexer.next() {
            Some(Token::Word(word)) if test(word.trim_matches('_')) => skip_arguments(lexer),
            Some(Token::Mark(b',')) => {}
            Some(Token::Mark(mark)) if mark == closing => return lexer.accept(closing),
            _ => return false,
        }
    }
}

/// Passes the parentheses that come next, as far as they are on this line.
fn skip_arguments(lexer: &mut Lexer<'_>) {
    let mut depth = usize::from(lexer.accept(b'('));
    while depth > 0 {
        match lexer.next_on_line() {
            Some(Token::Mark(b'(')) => depth += 1,
            Some(Token::Mark(b')')) => depth -= 1,
            Some(_) => {}
            None => return,
        }
    }
}
