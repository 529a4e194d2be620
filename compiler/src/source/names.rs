//! The names under which the compiler knows the user's files.

use std::collections::HashSet;
use std::sync::Arc;

/// One of the user's files, for turning a log back into the user's terms.
#[derive(Clone, Debug)]
pub(crate) struct SourceFile {
    /// As the log spells it.
    pub(crate) name: Arc<str>,
    /// As the user does.
    pub(crate) shown: String,
    /// Decoded, but with its includes as they were written.
    pub(crate) text: Arc<str>,
}

/// `name` made safe to stand in a directive, an option or a line of a log.
pub(crate) fn printable(name: &str) -> String {
    let safe = |c: char| match c {
        '\\' => '/',
        '"' | '?' => '_',
        _ if c.is_control() => '_',
        _ => c,
    };
    let name: String = name.chars().map(safe).collect();
    match name.chars().next() {
        None => "unnamed".to_owned(),
        Some('-' | ' ') => format!("./{name}"),
        Some(_) => name,
    }
}

#[derive(Default)]
pub(super) struct Names(HashSet<Arc<str>>);

impl Names {
    /// `wanted`, or a path to the same place if that is taken.
    pub(super) fn claim(&mut self, wanted: &str) -> Arc<str> {
        let mut name = printable(wanted);
        while self.0.contains(&*name) {
            name.insert_str(name.rfind('/').map_or(0, |slash| slash + 1), "./");
        }
        let name = Arc::<str>::from(name);
        self.0.insert(name.clone());
        name
    }

    /// Claims exactly `name`, if it is free.
    pub(super) fn claim_exactly(&mut self, name: &str) -> bool {
        self.0.insert(name.into())
    }
}

/// `a/./b/../c` as `a/c`, for headers in memory, which have no links to get in the way.
pub(super) fn normal(path: &str) -> String {
    let mut parts = Vec::new();
    for part in path.split(['/', '\\']) {
        match (part, parts.last()) {
            (".", _) | ("", Some(_)) => {}
            ("..", Some(&last)) if last != ".." => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}
