//! Resolving OpenCL C.

use rtc::opencl::Device;

use super::options::{RawOptions, definitions};
use super::{Resolved, Resolver, key};
use crate::job::{Job, Libraries, OpenClTask, Task, flags};
use crate::model::request::Source;
use crate::source::{Language, Snapshot};
use crate::toolkit::setup::{distinct_folders, option_path};
use crate::util::seal::{digest_of, hex};
use crate::{Error, ErrorKind, OpenCl, Result};

impl Resolver {
    pub(super) fn opencl(&self, request: &OpenCl) -> Result<Resolved> {
        let raw = RawOptions::read(&request.common.options)?;
        let definitions = definitions(&request.code.defines)?;
        let include_dirs = distinct_folders([&request.code.include_dirs, &raw.include_dirs], &[]);
        let mut snapshot = Snapshot::new(&request.code, &include_dirs, Language::OpenCl)?;
        snapshot.follow(&(definitions.clone() + &raw.definitions))?;
        if !raw.pre_includes.is_empty() || raw.lto {
            return Err(Error::input(
                "OpenCL has no option to pre-include a header, and none for LTO",
            ));
        }

        let mut options = flags([(request.fast_math, "-cl-fast-relaxed-math")]);
        options.extend(raw.passed);
        if snapshot.unsure {
            let beside = match &request.code.source {
                Source::File(path) => Some(path.with_file_name(".")),
                Source::Memory(..) => None,
            };
            for folder in beside.iter().chain(&include_dirs) {
                options.push(crate::backend::include_option(&option_path(folder)?));
            }
        }
        let mut source = definitions + &snapshot.rewritten[0].text;
        let mut headers = snapshot.rewritten;
        headers.extend(snapshot.supplied);
        if headers.len() == 1 {
            headers.clear();
        } else {
            // Drivers keep caches of their own, and NVIDIA's does not look at headers.
            source = format!("// {}\n{source}", hex(&digest_of(&headers)));
        }
        let (device, identity, _) = opencl_device(request.device.as_deref())?;
        let task = Task::OpenCl(OpenClTask {
            device,
            identity,
            source: source.into(),
            headers,
            options,
        });
        let libraries = Libraries::default();
        let surroundings = self.surroundings(&task, &libraries, Vec::new(), false, &mut Vec::new());
        let surroundings =
            surroundings.filter(|_| !snapshot.unsure && !snapshot.uses_clock && !raw.has_effects);
        Ok(Resolved {
            key: surroundings.map(|surroundings| key::key(&task, &surroundings)),
            job: Job {
                task,
                libraries: libraries.into(),
                pch: None,
            },
            sources: snapshot.files,
            read: snapshot.read,
            toolkit_read: Vec::new(),
            inputs: Vec::new(),
            warnings: Vec::new(),
        })
    }
}

/// The device that `wanted` picks: its position, what tells its compiler from another, and itself.
pub(crate) fn opencl_device(wanted: Option<&str>) -> Result<(usize, String, Device)> {
    let mut names = Vec::new();
    for platform in rtc::opencl::OpenCl::new()?.platforms()? {
        // One vendor's broken driver must not hide the others'.
        for device in platform.devices().unwrap_or_default() {
            let name = device.name()?;
            let picks = |wanted: &str| match wanted.parse::<usize>() {
                Ok(position) => position == names.len(),
                Err(_) => name.to_lowercase().contains(&wanted.to_lowercase()),
            };
            if wanted.is_none_or(picks) {
                let identity = [
                    name,
                    device.vendor()?,
                    device.version()?,
                    device.driver_version()?,
                    platform.version()?,
                ];
                return Ok((names.len(), identity.join("\n"), device));
            }
            names.push(name);
        }
    }
    let message = match wanted {
        Some(wanted) if !names.is_empty() => {
            format!("no OpenCL device is {wanted:?}. The devices, from 0, are {names:?}.")
        }
        _ => "there is no OpenCL device. Install your GPU's OpenCL driver or, for the CPU, PoCL."
            .to_owned(),
    };
    Err(Error::new(ErrorKind::Unavailable, message))
}
