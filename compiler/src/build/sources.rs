//! The `.cu` files of a folder, and choosing among them by name and by glob.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};

use crate::util::files;
use crate::{Error, Result};

/// As in a shell, `*` stays inside one folder.
const MATCH_OPTIONS: MatchOptions = MatchOptions {
    case_sensitive: true,
    require_literal_separator: true,
    require_literal_leading_dot: false,
};

pub(super) struct Source {
    pub(super) path: PathBuf,
    /// The path inside the folder, with `/` between its parts.
    pub(super) name: String,
}

/// Every `.cu` file in a folder and below it, in the order of their paths.
pub(super) struct Sources<'a> {
    folder: &'a Path,
    all: Vec<Source>,
}

impl<'a> Sources<'a> {
    pub(super) fn list(folder: &'a Path) -> Result<Self> {
        let paths = files::all_under(folder).map_err(|cause| Error::io("list", folder, cause))?;
        let mut all = Vec::new();
        for path in paths {
            if is_source(&path) {
                let name = name_inside(folder, &path);
                all.push(Source { path, name });
            }
        }
        if all.is_empty() {
            let message = format!("{} has no .cu file", folder.display());
            return Err(Error::input(message));
        }
        Ok(Self { folder, all })
    }

    /// The files that `wanted` matches, or all if there is no such list, less those that `excluded` does.
    pub(super) fn choose(
        &self,
        wanted: Option<&[String]>,
        excluded: &[String],
    ) -> Result<Vec<&Source>> {
        let mut chosen: Vec<_> = self.all.iter().collect();
        if let Some(patterns) = wanted {
            let names = self.matching("files", patterns)?;
            chosen.retain(|source| names.contains(source.name.as_str()));
        }
        let names = self.matching("exclude", excluded)?;
        chosen.retain(|source| !names.contains(source.name.as_str()));
        if chosen.is_empty() {
            return Err(Error::input(format!(
                "`files` and `exclude` leave no file of {} to compile",
                self.folder.display()
            )));
        }
        Ok(chosen)
    }

    /// The files that `pattern` matches, whether or not they are chosen.
    pub(super) fn named_by(&self, method: &str, pattern: &str) -> Result<Vec<&Source>> {
        let names = self.matching(method, &[pattern.to_owned()])?;
        let all = self.all.iter();
        Ok(all
            .filter(|source| names.contains(source.name.as_str()))
            .collect())
    }

    /// The names that one of `patterns` matches. Each has to match a file, since a misspelt one would
    /// silently change what is built. `method` is the one that was given them.
    fn matching(&self, method: &str, patterns: &[String]) -> Result<BTreeSet<&str>> {
        let mut names = BTreeSet::new();
        for pattern in patterns {
            let matches = self.matches_of(pattern).map_err(|cause| {
                let message = format!("{pattern:?} in `{method}` is not a glob: {}", cause.msg);
                Error::input(message).with_source(cause)
            })?;
            if matches.is_empty() {
                return Err(Error::input(format!(
                    "{pattern:?} in `{method}` matches no .cu file in {}. It is compared with the \
                     whole path inside that folder, such as {:?}. Start it with `**/` to match at \
                     any depth.",
                    self.folder.display(),
                    self.all[0].name
                )));
            }
            names.extend(matches);
        }
        Ok(names)
    }

    fn matches_of(&self, pattern: &str) -> Result<Vec<&str>, glob::PatternError> {
        // A file's own name means that file, even if it has characters such as `[`.
        if let Some(source) = self.all.iter().find(|source| source.name == pattern) {
            return Ok(vec![&source.name]);
        }
        let glob = Pattern::new(pattern)?;
        let mut names = Vec::new();
        for source in &self.all {
            if glob.matches_with(&source.name, MATCH_OPTIONS) {
                names.push(source.name.as_str());
            }
        }
        Ok(names)
    }
}

fn name_inside(folder: &Path, path: &Path) -> String {
    let inside = path.strip_prefix(folder).unwrap_or(path);
    let parts: Vec<_> = inside.iter().map(|part| part.to_string_lossy()).collect();
    parts.join("/")
}

fn is_source(path: &Path) -> bool {
    // Editors and archivers leave hidden files that end in `.cu` too.
    let is_hidden = path
        .file_name()
        .is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    !is_hidden
        && path
            .extension()
            .is_some_and(|extension| extension.eq_ignore_ascii_case("cu"))
}
