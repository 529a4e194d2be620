//! Values that would not mean what they say once they are pasted into a sweep's expression.

use crate::includes::macros::check_one_line;
use crate::{Error, Result};

const OPERATORS: [char; 12] = ['+', '-', '*', '/', '%', '&', '|', '^', '?', '=', '!', '~'];

/// `before` and `after` are the expression's text on each side of the parameter `name`.
pub(super) fn check_value(name: &str, value: &str, before: &str, after: &str) -> Result<()> {
    check_one_line(&format!("the value of {name}"), value)?;
    // A comment would hide the rest of the expression, and an empty value would leave a default in its place.
    if value.trim().is_empty() || value.contains("//") || value.contains("/*") {
        return Err(Error::input(format!(
            "the value of {name}, {value:?}, is empty or has a comment. Give one template argument."
        )));
    }
    if is_arithmetic(value) && (ends_in_operator(before) || starts_with_operator(after)) {
        return Err(Error::input(format!(
            "the value of {name}, {value:?}, would be pasted beside an operator, which could then take only \
             a part of it. Add parentheses, as in ({{{name}}})."
        )));
    }
    Ok(())
}

/// Whether `value` has an operator between two operands, outside any brackets.
fn is_arithmetic(value: &str) -> bool {
    // In a type, only a qualifier can follow a `*` or a `&`.
    let last_word = value.trim_end().rsplit([' ', '*', '&']).next();
    if matches!(
        last_word,
        Some("const" | "volatile" | "__restrict" | "__restrict__")
    ) {
        return false;
    }
    let mut depth = 0_i32;
    let mut has_operand = false;
    let mut has_operator = false;
    // `<` and `>` alone are taken for a template's brackets.
    for character in value.replace("<<", "|").chars() {
        match character {
            _ if character.is_whitespace() => {}
            ')' | ']' | '}' | '>' if depth > 0 => depth -= 1,
            _ if depth == 0 && (OPERATORS.contains(&character) || character == '>') => {
                has_operator |= has_operand;
            }
            _ if depth == 0 && has_operator => return true,
            '(' | '[' | '{' | '<' => {
                depth += 1;
                has_operand = true;
            }
            _ => has_operand = true,
        }
    }
    // No template's bracket stays open, so this was a comparison.
    depth > 0
}

fn ends_in_operator(text: &str) -> bool {
    let text = text.trim_end();
    // A cast, `sizeof` and `>` take an operand too, and nothing else puts one right after a closing bracket.
    text.ends_with(OPERATORS)
        || text.ends_with([')', '>'])
        || text.ends_with("<<")
        || text.ends_with("sizeof")
}

fn starts_with_operator(text: &str) -> bool {
    let text = text.trim_start();
    if text.starts_with(OPERATORS) || text.starts_with('<') {
        return true;
    }
    // `>` and `>>` are operators only if an operand follows.
    let rest = text.trim_start_matches('>').trim_start();
    text.starts_with('>')
        && rest.starts_with(|c: char| c.is_ascii_alphanumeric() || "(=".contains(c))
}

#[cfg(test)]
mod tests {
    use super::check_value;

    #[test]
    fn arithmetic_beside_an_operator_is_refused() {
        for (before, value, after) in [
            ("k<", "1 + 1", " * 2>"),
            ("k<8 / ", "2 * 2", ">"),
            ("k<-", "1 + 1", ">"),
            ("k<(", "1 << 2", " >> 1)>"),
            ("k<(int)", "0.5 + 0.5", ">"),
            ("k<2 * ", "N ? 1 : 2", ">"),
            ("k<", "sizeof(int) + 1", " * 2>"),
        ] {
            assert!(
                check_value("N", value, before, after).is_err(),
                "{before}{value}{after}"
            );
        }
    }

    #[test]
    fn other_values_are_pasted() {
        for (before, value, after) in [
            ("k<", "1 + 1", ", 2>"),
            ("k<A<", "1 + 1", ">>"),
            ("k<(", "1 + 1", ") * 2>"),
            ("k<", "(1 + 1)", " * 2>"),
            ("k<2 * ", "-1", ">"),
            ("k<", "float*", "*>"),
            ("k<", "float* const", "*>"),
            ("k<", "pair<int*, A<1 + 1>>", "*>"),
            ("k<", "unsigned int", "&>"),
        ] {
            assert!(
                check_value("N", value, before, after).is_ok(),
                "{before}{value}{after}"
            );
        }
    }
}
