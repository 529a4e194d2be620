//! The names of files, as compilers are given them.

/// `name` made safe to stand in a directive, an option or a line of a log.
pub(crate) fn printable(name: &str) -> String {
    let mut safe = String::with_capacity(name.len());
    if name.starts_with(['-', ' ']) {
        safe += "./";
    }
    for character in name.chars() {
        safe.push(match character {
            '\\' => '/',
            '"' | '?' => '_',
            _ if character.is_control() => '_',
            _ => character,
        });
    }
    if safe.is_empty() {
        safe += "unnamed";
    }
    safe
}

/// `text` after a directive that makes the compiler call it `name`, wherever it is stored.
pub(crate) fn under_name(name: &str, text: &str) -> String {
    format!("#line 1 \"{}\"\n{text}", printable(name))
}

/// `a/./b/../c` as `a/c`, for headers in memory, which have no links to get in the way.
pub(crate) fn normalised(path: &str) -> String {
    let mut parts = Vec::new();
    for part in path.split(['/', '\\']) {
        match (part, parts.last()) {
            (".", _) | ("", Some(_)) => {}
            ("..", Some(&last)) if last != ".." => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

/// `a/b/` for `a/b/c.h`, and nothing for `c.h`.
pub(crate) fn folder_of(path: &str) -> &str {
    match path.rfind('/') {
        Some(slash) => &path[..=slash],
        None => "",
    }
}
