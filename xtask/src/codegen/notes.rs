//! What a header does not say about its functions. Each library has a file in `xtask/notes`.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use rtc_build_support::libraries::NativeLibrary;
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Notes {
    /// The first supported release that has the library.
    pub(super) since: String,
    /// A function that every release has. A file that lacks it is some other library.
    pub(super) probe: String,
    /// A regular expression for what to bind besides the functions below and the types that they need.
    items: String,
    /// C declarations of the functions that the newest header no longer has.
    #[serde(default)]
    pub(super) dropped_declarations: String,
    /// The functions that have a safe method in `rtc`.
    pub(super) functions: BTreeMap<String, FunctionNotes>,
    /// The functions that only the `-sys` crate has.
    #[serde(default)]
    raw_functions: BTreeMap<String, FunctionNotes>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct FunctionNotes {
    /// One sentence, for the function's doc.
    pub(super) does: String,
    /// The first release that has the function, if the library is older.
    pub(super) since: Option<String>,
    /// The releases that have a function which was dropped.
    pub(super) only_in: Option<String>,
    /// The symbol, if the header defines the function's name as a macro for another one.
    symbol: Option<String>,
    /// The symbol to look for in a library that lacks the newest header's.
    pub(super) older_symbol: Option<String>,
    /// A pointer parameter that older headers declare without `const`. It stays `*mut`, which every
    /// release accepts.
    pub(super) once_mutable: Option<String>,
}

impl Notes {
    pub(super) fn read(repository: &Path, library: &NativeLibrary) -> Result<Self> {
        let file = format!("xtask/notes/{}.toml", library.module);
        let text = fs::read_to_string(repository.join(&file))
            .with_context(|| format!("cannot read {file}"))?;
        toml::from_str(&text).with_context(|| format!("{file} is malformed"))
    }

    pub(super) fn all_functions(&self) -> impl Iterator<Item = (&String, &FunctionNotes)> {
        self.functions.iter().chain(&self.raw_functions)
    }

    /// A regular expression for the names of all that is bound.
    pub(super) fn names_to_bind(&self) -> String {
        let mut names = vec![self.items.as_str()];
        for (name, function) in self.all_functions() {
            names.push(function.symbol.as_ref().unwrap_or(name));
        }
        names.join("|")
    }
}
