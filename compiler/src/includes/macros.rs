//! The macros that a request defines and undefines.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::scan::Scan;
use crate::{Error, Result};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Macro {
    /// From `define`. The name may end in a list of parameters.
    Typed { name: String, value: String },
    /// What follows a raw `-D`.
    Raw(String),
    /// What follows a raw `-U`.
    Undefined(String),
}

impl Macro {
    /// The name, without parameters or a value.
    pub(crate) fn name(&self) -> &str {
        let (Self::Typed { name: text, .. } | Self::Raw(text) | Self::Undefined(text)) = self;
        text.split(['(', '=']).next().unwrap_or(text).trim()
    }

    pub(crate) fn as_option(&self) -> String {
        match self {
            Self::Typed { name, value } => format!("-D{name}={value}"),
            Self::Raw(definition) => format!("-D{definition}"),
            Self::Undefined(name) => format!("-U{name}"),
        }
    }

    pub(crate) fn as_directive(&self) -> String {
        match self {
            Self::Typed { name, value } => format!("#define {name} {value}\n"),
            Self::Raw(definition) => {
                let (name, value) = definition.split_once('=').unwrap_or((definition, "1"));
                format!("#define {name} {value}\n")
            }
            Self::Undefined(name) => format!("#undef {name}\n"),
        }
    }

    /// Refuses text that would become anything but one definition.
    pub(crate) fn check(&self) -> Result<()> {
        let Self::Typed { name, value } = self else {
            return Ok(());
        };
        if !is_macro_name(name) {
            return Err(Error::input(format!(
                "{name:?} is not a macro's name. Use letters, digits and underscores."
            )));
        }
        check_one_line(&format!("the value of {name}"), value)
    }
}

/// The last that was said of each macro, by its name. Compilers apply every `-U` after every `-D`, so
/// only this makes options act in the order given.
#[derive(Debug, Default)]
pub(crate) struct Macros(BTreeMap<String, Macro>);

impl Macros {
    pub(crate) fn set(&mut self, new: Macro) {
        self.0.insert(new.name().to_owned(), new);
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// They are sorted by name, since the order of different macros' definitions has no effect.
    pub(crate) fn into_list(self) -> Vec<Macro> {
        self.0.into_values().collect()
    }
}

fn is_macro_name(text: &str) -> bool {
    let is_in_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
    let (name, parameters) = text.split_once('(').unwrap_or((text, ")"));
    let Some(parameters) = parameters.strip_suffix(')') else {
        return false;
    };
    name.starts_with(|c: char| !c.is_ascii_digit())
        && name.chars().all(is_in_word)
        && parameters
            .chars()
            .all(|c| is_in_word(c) || ", .".contains(c))
}

/// Text that is put into a directive must not end it early, or run on into the next line.
pub(crate) fn check_one_line(what: &str, text: &str) -> Result<()> {
    if text.contains(['\n', '\r', '\0']) || hides_next_line(text.trim_end()) {
        return Err(Error::input(format!(
            "{what}, {text:?}, would not stay on its line. It must be one line, with no NUL, open \
             comment or closing backslash."
        )));
    }
    Ok(())
}

fn hides_next_line(text: &str) -> bool {
    if !text.contains(['\\', '/', '"']) {
        return false;
    }
    let scan = Scan::new(&format!("#pragma {text}\n#include <next>\n"));
    scan.includes.is_empty() || text.ends_with("??/")
}
