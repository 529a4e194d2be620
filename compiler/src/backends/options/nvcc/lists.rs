//! The values of nvcc's flags that are lists.

use crate::{Error, Result};

/// The entries of a list with commas. As under nvcc, `\,` is a comma within an entry.
pub(super) fn entries(list: &str) -> Vec<String> {
    let mut entries = Vec::new();
    // No option has a line break, so one can stand for the commas that are kept.
    for entry in list.replace("\\,", "\n").split(',') {
        if !entry.is_empty() {
            entries.push(entry.replace('\n', ","));
        }
    }
    entries
}

/// ptxas's options, one by one, since the libraries divide no list. A value is joined to its option with
/// `=`, and keeps its own commas, as that of `-e=a,b` does.
pub(super) fn assembler_options(list: &str) -> Vec<String> {
    let mut options: Vec<String> = Vec::new();
    for word in list.split([',', ' ', '\t']) {
        match options.last_mut() {
            _ if word.is_empty() => {}
            Some(option) if !word.starts_with(['-', '@']) => {
                option.push(if option.contains('=') { ',' } else { '=' });
                option.push_str(word);
            }
            _ => options.push(word.to_owned()),
        }
    }
    options
}

/// The one definition that follows a `-D`. nvcc divides `A=1,B=2` at its comma and NVRTC does not, so
/// either reading would be wrong for somebody. A value such as `1,2` can mean only one macro.
pub(super) fn one_definition(text: &str) -> Result<String> {
    let mut definition = String::new();
    let mut has_value = false;
    let mut depth = 0;
    let mut open_quote = None;
    let mut characters = text.char_indices();
    while let Some((at, character)) = characters.next() {
        match character {
            '\\' => {
                let escaped = characters.next().map(|(_, escaped)| escaped);
                if escaped != Some(',') {
                    definition.push('\\');
                }
                definition.extend(escaped);
                continue;
            }
            _ if open_quote == Some(character) => open_quote = None,
            _ if open_quote.is_some() => {}
            '"' => open_quote = Some(character),
            // After a digit it separates thousands.
            '\'' if !text[..at].ends_with(|c: char| c.is_ascii_hexdigit()) => {
                open_quote = Some(character);
            }
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth -= 1,
            '=' => has_value = true,
            ',' if depth == 0 && (!has_value || starts_with_definition(&text[at + 1..])) => {
                return Err(Error::input(format!(
                    "-D{text} is several macros to nvcc, and one to NVRTC. Give each macro a -D of \
                     its own. For one macro, use `define`, or write its commas as `\\,`."
                )));
            }
            _ => {}
        }
        definition.push(character);
    }
    Ok(definition)
}

/// Whether `text` starts like `B=` or `F(x)=`.
fn starts_with_definition(text: &str) -> bool {
    let is_in_name = |c: char| c.is_ascii_alphanumeric() || c == '_';
    if !text.starts_with(|c: char| is_in_name(c) && !c.is_ascii_digit()) {
        return false;
    }
    let mut rest = text.trim_start_matches(is_in_name);
    if let Some(parameters) = rest.strip_prefix('(') {
        let end = parameters.trim_start_matches(|c| is_in_name(c) || ", .".contains(c));
        rest = end.strip_prefix(')').unwrap_or_default();
    }
    rest.starts_with('=') && !rest.starts_with("==")
}
