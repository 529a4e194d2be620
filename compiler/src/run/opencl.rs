//! Building OpenCL C.

use std::path::{Component, Path};

use rtc::opencl::{Context, Program};
use tempfile::TempDir;

use super::scratch::Scratch;
use crate::job::{Artifact, OpenClTask, TextFile};
use crate::resolve::opencl_device;
use crate::setup::option_path;
use crate::{Emit, Error, ErrorKind, Result};

pub(super) fn run(task: &OpenClTask, scratch: &Scratch) -> Result<Artifact> {
    let (_, identity, device) = opencl_device(Some(&task.device.to_string()))?;
    if identity != task.identity {
        return Err(Error::new(
            ErrorKind::Unavailable,
            "the OpenCL devices have changed since this program started. Restart it.",
        ));
    }
    let folder =
        (!task.headers.is_empty()).then(|| write_headers(&task.headers, scratch)).transpose()?;
    let folder_option = folder.as_ref().map(|folder| option_path(folder.path())).transpose()?;
    let options: Vec<_> = folder_option
        .iter()
        .map(|folder| include_option(folder))
        .chain(task.options.iter().cloned())
        .collect();
    let built = Program::from_sources(&Context::new(&[device])?, &[&task.source])?
        .build(&[], &options.join(" "))?;
    let mut kernels = built.kernel_names()?;
    kernels.sort();
    Ok(Artifact {
        emit: Emit::OpenClBinary,
        archs: Vec::new(),
        image: built.binaries()?.swap_remove(0).into_bytes().into(),
        log: built.reports()?.into_iter().map(|report| report.log).collect(),
        symbols: Vec::new(),
        kernels,
    })
}

/// OpenCL's options are one string, which drivers split at spaces.
pub(crate) fn include_option(folder: &str) -> String {
    if folder.contains(char::is_whitespace) {
        format!("-I \"{folder}\"")
    } else {
        format!("-I {folder}")
    }
}

/// `clBuildProgram` takes headers only as files.
fn write_headers(headers: &[TextFile], scratch: &Scratch) -> Result<TempDir> {
    let parent = scratch.folder()?;
    let write = || {
        let folder = tempfile::tempdir_in(parent)?;
        for header in headers {
            let name = Path::new(&*header.name);
            if name.components().all(|part| matches!(part, Component::Normal(_))) {
                let path = folder.path().join(name);
                path.parent().map(std::fs::create_dir_all).transpose()?;
                std::fs::write(path, &*header.text)?;
            }
        }
        Ok(folder)
    };
    write().map_err(|cause| Error::io("write headers to", parent, &cause))
}
