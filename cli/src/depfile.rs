//! Make rules that list what each output was made from.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

#[derive(Default)]
pub(crate) struct Depfile {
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

    pub(crate) fn write(&self, path: &Path) -> Result<(), String> {
        let depfile = resolved(path);
        // An output that is named after its input has no full name until it has been compiled.
        for (output, inputs) in &self.inputs_by_output {
            let role = if resolved(output) == depfile {
                "outputs"
            } else if inputs.iter().any(|input| resolved(input) == depfile) {
                "inputs"
            } else {
                continue;
            };
            return Err(format!(
                "{} is one of the {role}. Give --depfile another path.",
                path.display()
            ));
        }
        let text = self.render()?;
        rtc_compiler::write_whole(path, text).map_err(|error| error.to_string())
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

/// Whether writing a depfile to `depfile` would replace `file`. Neither has to exist yet.
pub(crate) fn would_replace(depfile: &Path, file: &Path) -> bool {
    resolved(depfile) == resolved(file)
}

/// `path` with no link in it, as far as it exists.
fn resolved(path: &Path) -> PathBuf {
    if let Ok(target) = path.canonicalize() {
        return target;
    }
    if let Ok(absolute) = std::path::absolute(path)
        && let Some(name) = absolute.file_name()
        && let Some(folder) = absolute.parent()
        && let Ok(canonical_folder) = folder.canonicalize()
    {
        return canonical_folder.join(name);
    }
    path.to_owned()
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
