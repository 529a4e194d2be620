//! A preprocessed text without its layout.

use crate::lexer::{Lexer, Token};

/// It stands for a raw string whose text the preprocessor has garbled, so that only code that uses one fails.
pub const UNCERTAIN_STRING: &str = "__rtc_raw_string_with_uncertain_line_breaks";

/// These words give the place where they stand.
const PLACE_WORDS: [&str; 4] = [
    "__builtin_LINE",
    "__builtin_COLUMN",
    "__builtin_FILE",
    "__builtin_source_location",
];

/// The text without its `#line`s, and with only that white space which could part two tokens.
/// It is `None` if the text's meaning may depend on more than its tokens.
pub fn canonical(text: &str) -> Option<String> {
    let mut canonical = String::with_capacity(text.len());
    let mut lexer = Lexer::new(text);
    let mut previous = Token::Newline;
    let mut previous_end = 0;
    let mut is_in_directive = false;
    while let Some(token) = lexer.next() {
        match token {
            Token::Newline if is_in_directive => {
                is_in_directive = false;
                canonical.push('\n');
            }
            Token::Newline => {}
            Token::Mark(b'#') if previous == Token::Newline => {
                let rest = text[lexer.end()..].trim_start_matches(' ');
                if rest.starts_with("line") || rest.starts_with(|c: char| c.is_ascii_digit()) {
                    lexer.finish_line();
                } else {
                    is_in_directive = true;
                    canonical += "\n#";
                }
            }
            Token::Word(word) if PLACE_WORDS.contains(&word) || word == UNCERTAIN_STRING => {
                return None;
            }
            Token::Word("_Pragma") if may_hold_macro(lexer.clone()) => return None,
            _ => {
                // `+ +` is not `++`, and `"a" _b` is not `"a"_b`.
                let is_operator =
                    |token| matches!(token, Token::Mark(mark) if !b"()[]{};,".contains(&mark));
                let is_mark = |token| matches!(token, Token::Mark(_));
                let could_merge = (is_operator(token) && is_operator(previous))
                    || !(is_mark(token) || is_mark(previous));
                let is_adjacent = previous != Token::Newline && lexer.start() == previous_end;
                if !(could_merge && is_adjacent) {
                    canonical.push(' ');
                }
                canonical += lexer.spelling();
            }
        }
        previous = token;
        previous_end = lexer.end();
    }
    Some(canonical)
}

/// The preprocessor leaves the macros in `_Pragma("unroll N")` for the compiler to expand.
fn may_hold_macro(mut lexer: Lexer<'_>) -> bool {
    lexer.accept(b'(');
    lexer.next();
    let Some((_, count)) = lexer.spelling().split_once("unroll") else {
        return false;
    };
    count.contains(|c: char| c.is_alphabetic() || c == '_')
}

#[cfg(test)]
mod tests {
    use super::canonical;

    #[test]
    fn only_the_layout_is_lost() {
        let text = "int a = b+ +c;\n#pragma unroll 2\nf(\"x y\");";
        let same =
            "#line 7 \"k.cu\"\nint  a\n=b + + c ;\n\n#pragma  unroll 2\n# 9\n f( \"x y\" ) ;";
        assert_eq!(canonical(text), canonical(same));
        for (old, new) in [
            ("+ +", "++"),
            ("x y", "x  y"),
            ("2\n", "2 "),
            ("int a", "inta"),
        ] {
            assert_ne!(canonical(text), canonical(&text.replace(old, new)), "{new}");
        }
    }

    #[test]
    fn a_text_that_needs_more_than_its_tokens_has_none() {
        assert_eq!(canonical("int a = __builtin_LINE();"), None);
        assert_eq!(canonical("_Pragma(\"unroll N\")"), None);
        assert!(canonical("_Pragma(\"unroll 4\")").is_some());
    }
}
