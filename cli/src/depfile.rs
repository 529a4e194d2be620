//! Make rules that list what each output was made from.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Write;
use std::path::{Path, PathBuf};

#[derive(Default)]
pub(crate) struct Depfile(BTreeMap<PathBuf, Vec<PathBuf>>);

impl Depfile {
    pub(crate) fn add(&mut self, output: PathBuf, inputs: &[PathBuf]) {
        self.0.insert(output, inputs.to_vec());
    }

    pub(crate) fn write(&self, path: &Path) -> Result<(), String> {
        let mut text = Vec::new();
        for (output, inputs) in &self.0 {
            text.extend(escaped(output, true)?);
            text.push(b':');
            for input in inputs {
                text.push(b' ');
                text.extend(escaped(input, false)?);
            }
            text.push(b'\n');
        }
        // An empty rule for each header keeps Make going after one is deleted.
        for header in self
            .0
            .values()
            .flat_map(|inputs| inputs.iter().skip(1))
            .collect::<BTreeSet<_>>()
        {
            text.extend(escaped(header, true)?);
            text.extend(b":\n");
        }
        let write = || {
            let absolute = std::path::absolute(path)?;
            let mut file = tempfile::NamedTempFile::new_in(absolute.parent().unwrap_or(&absolute))?;
            file.write_all(&text)?;
            file.persist(path).map(drop).map_err(|error| error.error)
        };
        write().map_err(|cause| format!("cannot write {}: {cause}", path.display()))
    }
}

fn escaped(path: &Path, is_target: bool) -> Result<Vec<u8>, String> {
    let bytes = path.as_os_str().as_encoded_bytes();
    let has_no_escape = |byte: &u8| {
        byte.is_ascii_control() || b";=|".contains(byte) || (*byte == b'\\' && cfg!(unix))
    };
    if bytes.iter().any(has_no_escape) || bytes.ends_with(b")") || bytes.starts_with(b"~") {
        return Err(format!(
            "Make has no way to spell {path:?}, so no depfile was written. Rename it."
        ));
    }
    let escape = |&byte: &u8| match byte {
        b'$' => b"$$".to_vec(),
        b' ' | b'#' | b'*' | b'?' | b'[' => vec![b'\\', byte],
        b':' if cfg!(unix) => vec![b'\\', byte],
        b'%' if is_target => vec![b'\\', byte],
        _ => vec![byte],
    };
    Ok(bytes.iter().flat_map(escape).collect())
}
