//! Make rules that list what each output was made from.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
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
        // An output that is named after its input has no full name until it has been compiled.
        for output in self.inputs_by_output.keys() {
            if would_replace(path, output) {
                return Err(format!(
                    "{} is one of the outputs. Give --depfile another path.",
                    path.display()
                ));
            }
        }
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
        for header in &self.headers {
            text.extend(escape(header, Position::Target)?);
            text.extend(b":\n");
        }
        Ok(text)
    }
}

/// Whether writing a depfile to `depfile` would replace `output`. Neither has to exist yet.
pub(crate) fn would_replace(depfile: &Path, output: &Path) -> bool {
    let depfile = with_canonical_folder(depfile);
    // An output is written through a symbolic link, so the link's target counts too.
    if let Ok(target) = output.canonicalize()
        && target == depfile
    {
        return true;
    }
    with_canonical_folder(output) == depfile
}

/// Resolves the folder that holds `path`, if that folder exists.
fn with_canonical_folder(path: &Path) -> PathBuf {
    if let Ok(absolute) = std::path::absolute(path)
        && let Some(name) = absolute.file_name()
        && let Some(folder) = absolute.parent()
        && let Ok(canonical_folder) = folder.canonicalize()
    {
        return canonical_folder.join(name);
    }
    path.to_owned()
}

fn write_atomically(path: &Path, contents: &[u8]) -> std::io::Result<()> {
    // A device or a pipe is written to, not replaced, and a link keeps pointing where it did.
    if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
        return std::fs::write(path, contents);
    }
    let absolute = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let folder = absolute.parent().unwrap_or(&absolute);
    let mut builder = tempfile::Builder::new();
    builder.prefix(".rtc-");
    // A temporary file is private by default. With this mode the umask decides, as for any file.
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    let mut file = builder.tempfile_in(folder)?;
    file.write_all(contents)?;
    file.persist(&absolute)?;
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
