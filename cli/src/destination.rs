//! Writing an output where it belongs.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use rtc_compiler::{Emit, Output};

use crate::stdio::{self, is_standard_stream};

#[derive(PartialEq)]
pub(crate) enum Destination {
    Stdout,
    File(PathBuf),
    /// The extension depends on the output's kind, which is known only after the compile.
    WithoutExtension(PathBuf),
}

impl Destination {
    pub(crate) fn from_argument(path: &Path) -> Self {
        if is_standard_stream(path) {
            Self::Stdout
        } else {
            Self::File(path.to_owned())
        }
    }

    /// Returns the path that was written, which is `-` for standard output.
    pub(crate) fn write(&self, output: &Output) -> Result<PathBuf, String> {
        match self {
            Self::Stdout => {
                write_to_stdout(output)?;
                Ok(PathBuf::from("-"))
            }
            Self::File(path) => {
                write_to_file(path, output)?;
                Ok(path.clone())
            }
            Self::WithoutExtension(stem) => {
                if let Some(folder) = stem.parent() {
                    // If the folder cannot be created, the write fails with a better message.
                    let _ = std::fs::create_dir_all(folder);
                }
                let path = append_extension(stem, output.emit().extension());
                write_to_file(&path, output)?;
                Ok(path)
            }
        }
    }
}

fn write_to_stdout(output: &Output) -> Result<(), String> {
    let is_binary = output.emit() != Emit::Ptx;
    if is_binary && std::io::stdout().is_terminal() {
        return Err(format!(
            "a {} is not for a terminal. Redirect it, or use -o.",
            output.emit()
        ));
    }
    stdio::write_stdout(output.file_contents())
        .map_err(|cause| format!("cannot write to standard output: {cause}"))
}

fn write_to_file(path: &Path, output: &Output) -> Result<(), String> {
    check_is_not_an_input(path, output)?;
    if let Some(ptx_path) = kept_ptx_path(path, output) {
        write_kept_ptx(&ptx_path, path, output)?;
    }
    output.write_to(path).map_err(|error| error.to_string())
}

/// Where the PTX goes that an output keeps beside its `image`, if it keeps any.
pub(crate) fn kept_ptx_path(image: &Path, output: &Output) -> Option<PathBuf> {
    let keeps_ptx = output.emit() != Emit::Ptx && output.ptx().is_some();
    keeps_ptx.then(|| image.with_extension("ptx"))
}

fn write_kept_ptx(path: &Path, image: &Path, output: &Output) -> Result<(), String> {
    if path == image {
        return Err(format!(
            "{} would hold both the {} and its PTX. Give it another extension.",
            path.display(),
            output.emit()
        ));
    }
    check_is_not_an_input(path, output)?;
    rtc_compiler::write_whole(path, output.ptx().unwrap_or_default())
        .map_err(|error| error.to_string())
}

/// `Path::with_extension` would replace the `v2` of a stem such as `kernel.v2`.
fn append_extension(stem: &Path, extension: &str) -> PathBuf {
    let mut path = stem.as_os_str().to_owned();
    path.push(".");
    path.push(extension);
    PathBuf::from(path)
}

/// Fails if writing to `path` would overwrite a file that `output` was made from.
pub(crate) fn check_is_not_an_input(path: &Path, output: &Output) -> Result<(), String> {
    let Ok(canonical_path) = path.canonicalize() else {
        return Ok(());
    };
    for input in output.dependencies() {
        if let Ok(canonical_input) = input.canonicalize()
            && canonical_input == canonical_path
        {
            return Err(format!(
                "{} is one of the inputs. Write to another file.",
                path.display()
            ));
        }
    }
    Ok(())
}
