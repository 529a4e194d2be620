//! Make rules that list what each output was made from.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

#[derive(Default)]
pub(crate) struct Depfile {
    inputs_by_output: BTreeMap<PathBuf, Vec<PathBuf>>,
}

/// Where a path stands in a rule. Make reads `%` as a pattern only in a target.
#[derive(Clone, Copy, PartialEq)]
enum Position {
    Target,
    Prerequisite,
}

impl Depfile {
    pub(crate) fn add_rule(&mut self, output: PathBuf, inputs: &[PathBuf]) {
        self.inputs_by_output.insert(output, inputs.to_vec());
    }

    pub(crate) fn write(&self, path: &Path) -> Result<(), String> {
        let text = self.render()?;
        write_atomically(path, &text)
            .map_err(|cause| format!("cannot write {}: {cause}", path.display()))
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
        for header in self.headers() {
            text.extend(escape(header, Position::Target)?);
            text.extend(b":\n");
        }
        Ok(text)
    }

    /// Every input but the first of each rule, which is taken to be the source.
    fn headers(&self) -> BTreeSet<&PathBuf> {
        let mut headers = BTreeSet::new();
        for inputs in self.inputs_by_output.values() {
            headers.extend(inputs.iter().skip(1));
        }
        headers
    }
}

fn write_atomically(path: &Path, contents: &[u8]) -> std::io::Result<()> {
    let absolute = std::path::absolute(path)?;
    let folder = absolute.parent().unwrap_or(&absolute);
    let mut file = NamedTempFile::new_in(folder)?;
    file.write_all(contents)?;
    file.persist(path)?;
    Ok(())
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
            b'%' if position == Position::Target => escaped.push(b'\\'),
            _ => {}
        }
        escaped.push(byte);
    }
    Ok(escaped)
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
