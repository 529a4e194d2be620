//! NVIDIA's wheels of the toolkit, which pip installs with no root.

use std::fs;
use std::path::{Path, PathBuf};

use super::{add, quoted};
use crate::host::{Host, Os};
use crate::parts::Part;
use crate::{Toolkit, Version, places};

/// The oldest GPU that CUDA 13 compiles for.
const TURING: Version = Version::new(7, 5);
/// Drivers for later releases no longer support the GPUs before Turing.
const LAST_DRIVER_FOR_VOLTA: Version = Version::new(13, 0);
/// CCCL's wheels of earlier releases lack the headers whose names have no extension.
const FIRST_COMPLETE_CCCL: Version = Version::new(12, 3);
/// From this release on, CCCL's wheel has version numbers of its own.
const CCCL_RENUMBERED: Version = Version::new(13, 3);

/// Which release's wheels to install.
#[derive(Clone, Copy)]
pub(super) enum Release {
    Exactly(Version),
    /// The newest up to this one. Some drivers name a release that no toolkit had, such as 12.7.
    UpTo(Version),
    /// The newest of a major release.
    NewestOf(u32),
}

impl Release {
    /// The newest release that compiles for the GPUs, and whose PTX the driver can load.
    pub(super) fn best_for(host: &Host) -> Self {
        let Some(driver) = (host.driver_release)() else {
            return Self::NewestOf(13);
        };
        if driver.major <= 11 {
            return Self::NewestOf(11);
        }
        // The wheels before 12.4 are not a complete toolkit. The driver loads a later 12's cubins.
        if driver < Part::NvFatbin.first_release() {
            return Self::NewestOf(12);
        }
        if driver == LAST_DRIVER_FOR_VOLTA && (host.oldest_gpu)().is_none_or(|gpu| gpu < TURING) {
            return Self::NewestOf(12);
        }
        Self::UpTo(driver)
    }

    pub(super) fn of(toolkit: &Toolkit) -> Self {
        match toolkit.version {
            Some(release) => Self::Exactly(release),
            None => Self::NewestOf(12),
        }
    }

    /// The name of the wheel that has `part`.
    pub(super) fn wheel(self, part: Part) -> String {
        let major = self.newest().major;
        let name = match part {
            Part::Nvrtc => "cuda-nvrtc",
            Part::RuntimeHeaders => "cuda-runtime",
            Part::CrtHeaders | Part::Nvvm if major <= 12 => "cuda-nvcc",
            Part::CrtHeaders => "cuda-crt",
            Part::Nvvm => "nvvm",
            Part::Cccl => "cuda-cccl",
            Part::NvJitLink => "nvjitlink",
            Part::NvFatbin => "nvfatbin",
            Part::Curand => "curand",
        };
        if major <= 12 {
            format!("nvidia-{name}-cu{major}")
        } else {
            format!("nvidia-{name}")
        }
    }

    pub(super) fn has_complete_cccl(self) -> bool {
        self.newest() >= FIRST_COMPLETE_CCCL
    }

    /// The newest release that this allows.
    fn newest(self) -> Version {
        match self {
            Self::Exactly(release) | Self::UpTo(release) => release,
            Self::NewestOf(major) => Version::new(major, u32::MAX),
        }
    }

    /// pip's arguments for `parts`.
    fn requirements(self, parts: &[Part]) -> String {
        let mut requirements = Vec::new();
        for &part in parts {
            let wheel = self.wheel(part);
            let has_own_versions =
                part == Part::Curand || (part == Part::Cccl && self.newest() >= CCCL_RENUMBERED);
            let requirement = match self {
                _ if has_own_versions => wheel,
                Self::NewestOf(_) => wheel,
                Self::Exactly(release) => format!("\"{wheel}=={release}.*\""),
                Self::UpTo(Version { major, minor }) => {
                    format!("\"{wheel}<{major}.{}\"", minor + 1)
                }
            };
            add(&mut requirements, requirement);
        }
        requirements.join(" ")
    }
}

/// The command that puts a complete toolkit into a folder that the search knows.
pub(super) fn install_toolkit(host: &Host, release: Release) -> String {
    install_parts(host, release, &all_parts(release, &[]))
}

pub(super) fn install_parts(host: &Host, release: Release, parts: &[Part]) -> String {
    install_into(&folder_for(host, release), host, release, parts)
}

/// A sentence that replaces `toolkit` with a complete one, which also has `further_parts`.
pub(super) fn switch_toolkit(
    toolkit: &Toolkit,
    release: Release,
    further_parts: &[Part],
) -> String {
    let host = &toolkit.host;
    for folder in places::installed(host) {
        if toolkit.root.starts_with(&folder) {
            let command = install_into(&folder, host, release, &all_parts(release, further_parts));
            let driver = driver_advice(host, release);
            return format!("For a complete toolkit, {driver}run:\n  {command}");
        }
    }
    switch_to(host, release, further_parts)
}

/// A sentence that installs a complete toolkit, and makes it the one that is used.
pub(super) fn switch_to(host: &Host, release: Release, further_parts: &[Part]) -> String {
    format!(
        "For a complete toolkit, {}set CUDA_HOME to {} and run:\n  {}",
        driver_advice(host, release),
        folder_for(host, release).display(),
        install_parts(host, release, &all_parts(release, further_parts))
    )
}

fn driver_advice(host: &Host, release: Release) -> &'static str {
    match (host.driver_release)() {
        Some(driver) if driver.major < release.newest().major => "update the driver, ",
        _ => "",
    }
}

fn all_parts(release: Release, further_parts: &[Part]) -> Vec<Part> {
    let mut parts = Part::all_of(Some(release.newest()));
    for &part in further_parts {
        add(&mut parts, part);
    }
    parts
}

/// pip cannot add to a `--target` folder: all the wheels share `nvidia`, which it replaces whole.
fn install_into(folder: &Path, host: &Host, release: Release, parts: &[Part]) -> String {
    let python = match host.os {
        Os::Windows => "py",
        _ => "python3",
    };
    format!(
        "{python} -m pip install --upgrade --target {} {}",
        quoted(folder, host.os),
        release.requirements(parts)
    )
}

/// The command that adds `parts` to the environment of `python`.
pub(super) fn install_with(python: &Path, host: &Host, release: Release, parts: &[Part]) -> String {
    let is_from_uv = was_made_by_uv(python);
    let python = quoted(python, host.os);
    let requirements = release.requirements(parts);
    match host.os {
        _ if is_from_uv => format!("uv pip install --python {python} {requirements}"),
        // PowerShell does not run a quoted path.
        Os::Windows => format!("py -m pip --python {python} install {requirements}"),
        _ => format!("{python} -m pip install {requirements}"),
    }
}

/// uv's virtualenvs have no pip.
fn was_made_by_uv(python: &Path) -> bool {
    let Some(prefix) = python.ancestors().nth(2) else {
        return false;
    };
    let settings = fs::read_to_string(prefix.join("pyvenv.cfg")).unwrap_or_default();
    settings.lines().any(|line| line.starts_with("uv ="))
}

/// The Python of the virtualenv or conda environment whose site-packages hold `toolkit`.
pub(super) fn python_that_owns(toolkit: &Toolkit) -> Option<PathBuf> {
    let mut folders = toolkit.root.ancestors();
    folders.find(|folder| folder.ends_with("site-packages"))?;
    // The prefix is above `lib/python3.X`, or on Windows above `Lib`.
    let prefix = folders
        .take(3)
        .find(|folder| folder.join("pyvenv.cfg").is_file() || folder.join("conda-meta").is_dir())?;
    let programs = ["bin/python", "Scripts/python.exe", "python.exe"].map(|name| prefix.join(name));
    programs.into_iter().find(|program| program.is_file())
}

/// An exact release gets a folder of its own, so that installing it removes no other toolkit. With
/// no home folder, the toolkit goes where NVIDIA's installer would put it.
fn folder_for(host: &Host, release: Release) -> PathBuf {
    let folder = places::install_folder(host).unwrap_or_else(|| "/usr/local/cuda".into());
    match release {
        Release::Exactly(release) => folder.with_file_name(format!("cuda-{release}")),
        Release::UpTo(_) | Release::NewestOf(_) => folder,
    }
}
