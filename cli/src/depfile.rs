//! Make rules that list what each output was made from.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::roles::{Role, Roles};

pub(crate) struct Depfile {
    path: PathBuf,
    inputs_by_output: BTreeMap<PathBuf, Vec<PathBuf>>,
    headers: BTreeSet<PathBuf>,
}

/// Where a path stands in a rule. Make reads `%` as a pattern only in a target.
#[derive(Clone, Copy, PartialEq)]
enum Position {
    Target,
    Prerequisite,
}

impl Depfile {
    pub(crate) fn new(path: &Path) -> Self {
        Self {
            path: path.to_owned(),
            inputs_by_output: BTreeMap::new(),
            headers: BTreeSet::new(),
        }
    }

    /// Each of `inputs` that the command line did not name is taken to be a header.
    pub(crate) fn add_rule(
        &mut self,
        output: PathBuf,
        inputs: &[PathBuf],
        named_inputs: &[PathBuf],
    ) {
        for input in inputs {
            if !named_inputs.contains(input) {
                self.headers.insert(input.clone());
            }
        }
        self.inputs_by_output.insert(output, inputs.to_vec());
    }

    pub(crate) fn write(&self, roles: &mut Roles) -> Result<(), String> {
        roles.claim(&self.path, &Role::Depfile)?;
        let text = self.render()?;
        rtc_compiler::write_whole(&self.path, text).map_err(|error| error.to_string())
    }

    fn render(&self) -> Result<Vec<u8>, String> {
        let mut text = Vec::new();
        for (output, inputs) in &self.inputs_by_output {
            text.extend(escape(output, Position::Target)?);
            text.push(b':');
            for input in inputs {
                text.push(b' ');
                text.extend(escape(input, Position::Prerequisite)?);
            }
            text.push(b'\n');
        }
        // An empty rule for each header keeps Make going after one is deleted.
        for header in &self.headers {
            text.extend(escape(header, Position::Target)?);
            text.extend(b":\n");
        }
        Ok(text)
    }
}

fn escape(path: &Path, position: Position) -> Result<Vec<u8>, String> {
    let bytes = path.as_os_str().as_encoded_bytes();
    if !can_be_escaped(bytes) {
        return Err(format!(
            "Make has no way to spell {path:?}, so no depfile was written. Rename it."
        ));
    }
    let mut escaped = Vec::new();
    for &byte in bytes {
        match byte {
            b'$' => escaped.push(b'$'),
            b' ' | b'#' | b'*' | b'?' | b'[' => escaped.push(b'\\'),
            b':' if cfg!(unix) => escaped.push(b'\\'),
            b'%' if position == Position::Target && is_run_by_make() => escaped.push(b'\\'),
            _ => {}
        }
        escaped.push(byte);
    }
    Ok(escaped)
}

/// No spelling of `%` in a target suits both tools: Make needs `\%`, and Ninja keeps the backslash.
fn is_run_by_make() -> bool {
    std::env::var_os("MAKELEVEL").is_some()
}

fn can_be_escaped(path: &[u8]) -> bool {
    // Make reads `~name` as a home folder, and `name(member)` as a member of an archive.
    if path.starts_with(b"~") || path.ends_with(b")") {
        return false;
    }
    !path.iter().copied().any(has_no_escape)
}

fn has_no_escape(byte: u8) -> bool {
    match byte {
        b';' | b'=' | b'|' => true,
        b'\\' => cfg!(unix),
        _ => byte.is_ascii_control(),
    }
}
