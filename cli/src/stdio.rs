//! The standard streams, which the command line names as `-`.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use crate::failure::Failure;

/// What diagnostics and reports call a source that came from standard input.
pub(crate) const STDIN_NAME: &str = "<stdin>";

/// This label is always coloured, because `anstream` removes colour unless it writes to a terminal.
pub(crate) const ERROR_LABEL: &str = "\x1b[1;91merror\x1b[0m:";

pub(crate) fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Reads standard input if one of `paths` is `-`, and otherwise returns no bytes.
pub(crate) fn read_stdin_if_named(paths: &[PathBuf], limit: u64) -> Result<Vec<u8>, Failure> {
    let times_named = paths.iter().filter(|path| is_standard_stream(path)).count();
    match times_named {
        0 => Ok(Vec::new()),
        1 => read_stdin(limit),
        _ => Err(Failure::Usage("`-` can be an input only once".into())),
    }
}

/// Reads one byte past `limit`, so that the compiler refuses an input that is too long.
fn read_stdin(limit: u64) -> Result<Vec<u8>, Failure> {
    let mut bytes = Vec::new();
    match std::io::stdin().take(limit + 1).read_to_end(&mut bytes) {
        Ok(_) => Ok(bytes),
        Err(cause) => Err(Failure::Runtime(format!(
            "cannot read standard input: {cause}"
        ))),
    }
}

pub(crate) fn print(text: &str) -> Result<(), Failure> {
    write_stdout(text.as_bytes())
        .map_err(|cause| Failure::Runtime(format!("cannot write to standard output: {cause}")))
}

pub(crate) fn write_stdout(bytes: &[u8]) -> std::io::Result<()> {
    let mut stdout = std::io::stdout().lock();
    stdout.write_all(bytes)?;
    stdout.flush()
}
