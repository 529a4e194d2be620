//! Writing an output where it belongs.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use rtc_compiler::{Emit, Output};

use crate::existing::Existing;
use crate::roles::{Role, Roles};
use crate::stdio::{self, is_standard_stream};

const HOST_CODE_EXTENSIONS: [&str; 6] = ["o", "obj", "a", "lib", "so", "dll"];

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

    /// Whether `output` has to wait until every job has ended, and their headers are known. Only text
    /// can be a header, so a rebuild over earlier outputs keeps none of them in memory.
    pub(crate) fn may_replace_header(&self, output: &Output) -> bool {
        let Some(path) = self.path(output) else {
            return false;
        };
        let holds_text = |path: &Path| Existing::at(path) == Existing::Text;
        holds_text(&path) || kept_ptx_path(&path, output).is_some_and(|ptx| holds_text(&ptx))
    }

    /// Returns the path that was written, which is `-` for standard output.
    pub(crate) fn write(
        &self,
        job: &str,
        output: &Output,
        roles: &mut Roles,
    ) -> Result<PathBuf, String> {
        let Some(path) = self.path(output) else {
            write_to_stdout(output)?;
            return Ok(PathBuf::from("-"));
        };
        roles.claim(&path, &Role::Output(job.to_owned()))?;
        if let Some(ptx_path) = kept_ptx_path(&path, output) {
            roles.claim(&ptx_path, &Role::KeptPtx(job.to_owned()))?;
            rtc_compiler::write_whole(&ptx_path, output.ptx().unwrap_or_default())
                .map_err(|error| error.to_string())?;
        }
        output.write_to(&path).map_err(|error| error.to_string())?;
        Ok(path)
    }

    /// Like [`write`](Self::write), for generated Rust.
    pub(crate) fn write_rust(
        &self,
        job: &str,
        code: &str,
        roles: &mut Roles,
    ) -> Result<PathBuf, String> {
        let Self::File(path) = self else {
            stdio::write_stdout(code.as_bytes()).map_err(cannot_write_to_stdout)?;
            return Ok(PathBuf::from("-"));
        };
        roles.claim(path, &Role::Output(job.to_owned()))?;
        if is_written_by_hand(path, code) {
            return Err(format!(
                "{} has code that `rtc bindings` did not write. Delete it, or give the bindings a file of their own.",
                path.display()
            ));
        }
        rtc_compiler::write_whole(path, code).map_err(|error| error.to_string())?;
        Ok(path.clone())
    }

    /// The file for `output`.
    fn path(&self, output: &Output) -> Option<PathBuf> {
        match self {
            Self::Stdout => None,
            Self::File(path) => Some(path.clone()),
            Self::WithoutExtension(stem) => Some(append_extension(stem, output.emit().extension())),
        }
    }
}

/// Fails if `path` is named as host code is. The host's linker would refuse the image later, and not say why.
pub(crate) fn check_is_not_host_code(path: &Path) -> Result<(), String> {
    let own = path.extension().unwrap_or_default();
    let mut extensions = HOST_CODE_EXTENSIONS.iter();
    if !extensions.any(|extension| own.eq_ignore_ascii_case(extension)) {
        return Ok(());
    }
    Err(format!(
        "{} is named like a file for the host's linker, but only device code is compiled. Name the \
         output .cubin, .fatbin or .ptx and load it at run time, or build launchers with nvcc. To \
         write an image under this name anyway, give its kind with --emit.",
        path.display()
    ))
}

fn write_to_stdout(output: &Output) -> Result<(), String> {
    let is_binary = output.emit() != Emit::Ptx;
    if is_binary && std::io::stdout().is_terminal() {
        return Err(format!(
            "a {} is not for a terminal. Redirect it, or use -o.",
            output.emit()
        ));
    }
    stdio::write_stdout(output.file_contents()).map_err(cannot_write_to_stdout)
}

fn cannot_write_to_stdout(cause: std::io::Error) -> String {
    format!("cannot write to standard output: {cause}")
}

/// Whether the file has text that lacks the first line of the generated `code`. A slip such as `-o src/main.rs` must lose nothing.
fn is_written_by_hand(path: &Path, code: &str) -> bool {
    if Existing::at(path) != Existing::Text {
        return false;
    }
    let mark = code.lines().next().unwrap_or_default();
    let old = std::fs::read(path).unwrap_or_default();
    let old = String::from_utf8_lossy(&old);
    !old.trim().is_empty() && !old.contains(mark)
}

/// Where the PTX goes that an output keeps beside its `image`, if it keeps any.
pub(crate) fn kept_ptx_path(image: &Path, output: &Output) -> Option<PathBuf> {
    let keeps_ptx = output.emit() != Emit::Ptx && output.ptx().is_some();
    keeps_ptx.then(|| image.with_extension("ptx"))
}

/// `Path::with_extension` would replace the `v2` of a stem such as `kernel.v2`.
fn append_extension(stem: &Path, extension: &str) -> PathBuf {
    let mut path = stem.as_os_str().to_owned();
    path.push(".");
    path.push(extension);
    PathBuf::from(path)
}
