//! The commands that errors suggest.

use std::path::{Path, PathBuf};

use crate::host::{Host, Os};
use crate::version::numbers;
use crate::{Toolkit, Version};

/// The first driver branch that runs code from CUDA 13.
const FIRST_CUDA_13_DRIVER: u32 = 580;

/// One shell command that installs NVIDIA's wheels where the search finds them, with no root and
/// no variable to set. It picks CUDA 12 if the installed driver is too old for a later one.
pub fn install_command() -> String {
    command(&Host::current(), None)
}

/// The folder that [`install_command`] fills.
pub(crate) fn managed_folder(host: &Host) -> Option<PathBuf> {
    let data = match host.os {
        Os::Windows => host.path("LOCALAPPDATA"),
        _ => host
            .path("XDG_DATA_HOME")
            .or_else(|| Some(host.path("HOME")?.join(".local/share"))),
    };
    Some(data?.join("gpu-rtc").join("cuda"))
}

pub(crate) fn installing(host: &Host, release: Option<Version>) -> String {
    format!("To install one, run:\n  {}", command(host, release))
}

/// What to do about a toolkit that lacks `part`.
pub(crate) fn completing(toolkit: &Toolkit, part: &str) -> String {
    let host = Host::current();
    if part.contains("_static") || part.ends_with(".lib") || part.contains("stubs") {
        return "NVIDIA's installer has it; the wheels do not. In a conda environment, run:\n  \
                conda install -c conda-forge cuda-nvrtc-static libnvjitlink-static \
                cuda-nvcc-dev_linux-64 cuda-driver-dev"
            .to_owned();
    }
    let since = match part {
        "nvJitLink" | "nvJitLink.h" => Some(Version::new(12, 0)),
        "nvFatbin" | "nvFatbin.h" => Some(Version::new(12, 4)),
        _ => None,
    };
    let too_old = since.filter(|&since| toolkit.version.is_some_and(|version| version < since));
    let since = too_old
        .map(|since| format!("It first came with CUDA {since}. "))
        .unwrap_or_default();
    let folder = managed_folder(&host).unwrap_or_else(|| "cuda".into());
    format!(
        "{since}For a complete toolkit, set CUDA_HOME to {} and run:\n  {}",
        folder.display(),
        command(&host, None)
    )
}

fn command(host: &Host, release: Option<Version>) -> String {
    let old_driver = driver_branch(host).is_some_and(|branch| branch < FIRST_CUDA_13_DRIVER);
    let (wheels, suffix) = match release.map_or(if old_driver { 12 } else { 13 }, |r| r.major) {
        ..=11 => ("cuda-nvrtc cuda-runtime cuda-nvcc", "-cu11"),
        12 => (
            "cuda-nvrtc cuda-runtime cuda-nvcc cuda-cccl nvjitlink nvfatbin",
            "-cu12",
        ),
        _ => (
            "cuda-nvrtc cuda-runtime cuda-crt cuda-cccl nvvm nvjitlink nvfatbin",
            "",
        ),
    };
    let wheels = wheels.split(' ').map(|wheel| match release {
        // From 13.3 on, CCCL's wheel has version numbers of its own.
        Some(release) if wheel != "cuda-cccl" || release < Version::new(13, 3) => {
            format!("\"nvidia-{wheel}{suffix}=={release}.*\"")
        }
        _ => format!("nvidia-{wheel}{suffix}"),
    });
    let python = if host.os == Os::Windows {
        "py"
    } else {
        "python3"
    };
    let folder = managed_folder(host).unwrap_or_else(|| "/usr/local/cuda".into());
    let wheels = wheels.collect::<Vec<_>>().join(" ");
    format!(
        "{python} -m pip install --upgrade --target {} {wheels}",
        quoted(&folder, host.os)
    )
}

fn driver_branch(host: &Host) -> Option<u32> {
    let text = std::fs::read_to_string(host.system_root.join("sys/module/nvidia/version")).ok()?;
    numbers(&text).first().copied()
}

fn quoted(path: &Path, os: Os) -> String {
    let path = path.display().to_string();
    match os {
        Os::Windows => format!("\"{path}\""),
        _ => format!("'{}'", path.replace('\'', r"'\''")),
    }
}
