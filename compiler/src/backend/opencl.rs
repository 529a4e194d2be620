//! Building OpenCL C.

use std::path::{Component, Path};

use rtc::opencl::{Context, Program};
use tempfile::TempDir;

use super::scratch::Scratch;
use crate::job::{Artifact, OpenClTask, TextFile};
use crate::resolve::opencl_device;
use crate::toolkit::setup::option_path;
use crate::{Emit, Error, ErrorKind, Result};

pub(super) fn run(task: &OpenClTask, scratch: &Scratch) -> Result<Artifact> {
    let (_, identity, device) = opencl_device(Some(&task.device.to_string()))?;
    if identity != task.identity {
        return Err(Error::new(
            ErrorKind::Unavailable,
            "the OpenCL devices have changed since this program started. Restart it.",
        ));
    }
    let folder = (!task.headers.is_empty())
        .then(|| write_headers(&task.headers, scratch))
        .transpose()?;
    let folder_option = folder
        .as_ref()
        .map(|folder| option_path(folder.path()))
        .transpose()?;
    let options: Vec<_> = folder_option
        .iter()
        .map(|folder| include_option(folder))
        .chain(task.options.iter().cloned())
        .collect();
    let program = Program::from_sources(&Context::new(&[device])?, &[&task.source])?;
    let built = program.build(&[], &options.join(" ")).map_err(|error| {
        let error = Error::from(error);
        Error {
            log: with_users_lines(&error.log, task),
            ..error
        }
    })?;
    let mut kernels = built.kernel_names()?;
    kernels.sort();
    Ok(Artifact {
        emit: Emit::OpenClBinary,
        archs: Vec::new(),
        image: built.binaries()?.swap_remove(0).into_bytes().into(),
        log: built
            .reports()?
            .into_iter()
            .map(|report| with_users_lines(&report.log, task))
            .collect(),
        symbols: Vec::new(),
        kernels,
    })
}

/// NVIDIA's compiler ignores `#line` in its log, so that is applied here.
fn with_users_lines(log: &str, task: &OpenClTask) -> String {
    let translate = |line: &str| {
        let (file, rest) = line.split_once(">:").or_else(|| line.split_once(".h:"))?;
        let is_file = |header: &&TextFile| {
            header
                .name
                .strip_suffix(".h")
                .is_some_and(|stem| stem.starts_with("rtc-") && file.ends_with(stem))
        };
        let text = if file == "<kernel" {
            &task.source
        } else {
            &task.headers.iter().find(is_file)?.text
        };
        let (number, rest) = rest.split_once(':')?;
        let (before, name) = text
            .lines()
            .enumerate()
            .find_map(|(index, line)| Some((index, line.strip_prefix("#line 1 ")?)))?;
        Some(format!(
            "{}:{}:{rest}",
            name.trim_matches('"'),
            number.parse::<usize>().ok()?.checked_sub(before + 1)?
        ))
    };
    log.split_inclusive('\n')
        .map(|line| translate(line).unwrap_or_else(|| line.to_owned()))
        .collect()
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
            if name
                .components()
                .all(|part| matches!(part, Component::Normal(_)))
            {
                let path = folder.path().join(name);
                path.parent().map(std::fs::create_dir_all).transpose()?;
                std::fs::write(path, &*header.text)?;
            }
        }
        Ok(folder)
    };
    write().map_err(|cause| Error::io("write headers to", parent, &cause))
}
