//! The names of files, as compilers are given them.

use std::path::{MAIN_SEPARATOR, Path};

use crate::util::ascii_paths;

/// What to do about a folder for which [`prefix_for_nvrtc`] has no answer.
pub(crate) const FOLDER_NAME_REMEDY: &str = if cfg!(windows) {
    "Its volume has no short names, so its path has to be ASCII. Move it, or give it a drive letter with `subst`."
} else {
    "Rename it, so that its path is UTF-8 and has no quote or line break."
};

/// What NVRTC is to put before a file's name to find it in `folder`, if any text will do.
pub(crate) fn prefix_for_nvrtc(folder: &Path) -> Option<String> {
    let name = folder.to_str()?;
    if name.contains(['\n', '"']) || !ascii_paths::can_be_opened(name) {
        return None;
    }
    Some(name.replace(MAIN_SEPARATOR, "/") + "/")
}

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
