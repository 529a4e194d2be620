//! Signs of GCC's dialect in text that has not been preprocessed. NVRTC's errors for these name no cause.

use rtc_slicer::lexer::{Lexer, Token};

/// Whether the text may have a designated initialiser, a statement expression, a compound literal or a lambda
/// with template parameters.
pub(crate) fn may_have_expression(text: &str) -> bool {
    // For each open parenthesis, whether an expression starts with it.
    let mut parentheses = Vec::new();
    let mut is_after_cast = false;
    let mut recent = [Token::Newline; 2];
    for token in Lexer::new(text) {
        if matches!(token, Token::Newline | Token::Mark(b'\\')) {
            continue;
        }
        match (recent, token) {
            ([Token::Mark(b'{'), Token::Mark(b'.')], Token::Word(_))
            | ([_, Token::Mark(b'(')], Token::Mark(b'{'))
            | ([Token::Mark(b'[' | b'&' | b'='), Token::Mark(b']')], Token::Mark(b'<')) => {
                return true;
            }
            (_, Token::Mark(b'{')) if is_after_cast => return true,
            ([_, previous], Token::Mark(b'(')) => parentheses.push(matches!(
                previous,
                Token::Mark(b'=' | b'(' | b',' | b'?' | b':' | b'{') | Token::Word("return")
            )),
            _ => {}
        }
        is_after_cast = token == Token::Mark(b')') && parentheses.pop() == Some(true);
        recent = [recent[1], token];
    }
    false
}

/// Whether a word that may be a macro touches the end of a string, as in `"%"PRIu64`. GCC expands it, where the
/// standard takes it for a suffix.
pub(crate) fn has_macro_after_string(text: &str) -> bool {
    let mut lexer = Lexer::new(text);
    let mut string_end = None;
    while let Some(token) = lexer.next() {
        if let Token::Word(word) = token
            && string_end == Some(lexer.start())
        {
            let is_users_suffix = word.starts_with('_') && !word.starts_with("__");
            if !is_users_suffix && !matches!(word, "s" | "sv") {
                return true;
            }
        }
        // The empty string is that of `operator""`.
        let is_string = lexer.spelling().ends_with('"') && lexer.spelling() != "\"\"";
        string_end = is_string.then_some(lexer.end());
    }
    false
}
