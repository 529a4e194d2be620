//! Rules for Make or Ninja that list what each output was made from.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use crate::build_tool::is_run_by_make;
use crate::roles::{Role, Roles};

pub(crate) struct Depfile {
    path: PathBuf,
    inputs_by_output: BTreeMap<PathBuf, Vec<PathBuf>>,
    headers: BTreeSet<PathBuf>,
}

/// Ninja keeps the escapes that only Make needs, so no one spelling suits both.
#[derive(Clone, Copy, PartialEq)]
enum Spelling {
    /// Ninja reads this. So does Make, unless it takes a path for a pattern or an assignment.
    Gcc,
    Make,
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
        let spelling = if is_run_by_make() {
            Spelling::Make
        } else {
            Spelling::Gcc
        };
        let mut text = Vec::new();
        for (output, inputs) in &self.inputs_by_output {
            text.extend(escape(output, Position::Target, spelling)?);
            text.push(b':');
            for input in inputs {
                text.push(b' ');
                text.extend(escape(input, Position::Prerequisite, spelling)?);
            }
            text.push(b'\n');
        }
        // An empty rule for each header keeps Make going after one is deleted.
        for header in &self.headers {
            text.extend(escape(header, Position::Target, spelling)?);
            text.extend(b":\n");
        }
        Ok(text)
    }
}

fn escape(path: &Path, position: Position, spelling: Spelling) -> Result<Vec<u8>, String> {
    let bytes = path.as_os_str().as_encoded_bytes();
    let is_for_make = spelling == Spelling::Make;
    // Make reads `~name` as a home folder, and `name(member)` as a member of an archive.
    let is_special_to_make = bytes.starts_with(b"~") || bytes.ends_with(b")");
    if bytes.iter().copied().any(has_no_escape) || (is_for_make && is_special_to_make) {
        return Err(format!(
            "Make has no way to spell {path:?}, so no depfile was written. Rename it."
        ));
    }
    let mut escaped = Vec::new();
    for &byte in bytes {
        match byte {
            b'$' => escaped.extend(b"$$"),
            b' ' | b'#' => escaped.extend([b'\\', byte]),
            b':' if cfg!(unix) => escaped.extend(b"\\:"),
            b'*' | b'?' | b'[' if is_for_make => escaped.extend([b'\\', byte]),
            b'%' if is_for_make && position == Position::Target => escaped.extend(b"\\%"),
            // Make looks for an assignment before it expands functions.
            b'=' if is_for_make => escaped.extend(b"$(strip =)"),
            _ => escaped.push(byte),
        }
    }
    Ok(escaped)
}

fn has_no_escape(byte: u8) -> bool {
    match byte {
        b';' | b'|' => true,
        b'\\' => cfg!(unix),
        _ => byte.is_ascii_control(),
    }
}
