//! What a text launches, to tell the user which instantiations to ask for.

use std::collections::BTreeSet;

use super::Settings;
use super::tokens::Tokens;

/// How many tokens the name of a kernel may have, with its template arguments.
const LONGEST_NAME: usize = 100;

/// The text before each `<<<`, such as `fill<float>`.
pub(super) fn in_users_files(tokens: &Tokens<'_>, settings: &Settings<'_>) -> BTreeSet<String> {
    let mut launches = BTreeSet::new();
    for index in 0..tokens.len() {
        if tokens.text(index) == "<<<"
            && let Some(start) = start_of_name(tokens, index)
            && tokens.text(start) != "operator"
            && !(settings.is_system_file)(tokens.place(index).file)
        {
            let name = &tokens.source[tokens.span(start).start..tokens.span(index - 1).end];
            launches.extend(name.lines().next().map(str::to_owned));
        }
    }
    launches
}

fn start_of_name(tokens: &Tokens<'_>, launch: usize) -> Option<usize> {
    let mut depth = 0;
    for index in (launch.saturating_sub(LONGEST_NAME)..launch).rev() {
        match tokens.text(index) {
            ">" => depth += 1,
            "<" => depth -= 1,
            "::" => {}
            _ if depth != 0 => {}
            _ if !tokens.is_word(index) => return None,
            _ if tokens.previous(index) != "::" => return Some(index),
            _ => {}
        }
    }
    None
}
