//! The remedies that errors end with. Each has a command that can be run as it is printed.

mod conda;
mod wheels;

use std::path::{Path, PathBuf};

use self::wheels::Release;
use crate::host::{Host, Os};
use crate::parts::Part;
use crate::{Toolkit, Version};

/// One shell command that installs NVIDIA's wheels where the search finds them, with no root and
/// no variable to set. It picks the newest release that suits this machine's driver and GPUs.
pub fn install_command() -> String {
    let host = Host::current();
    wheels::install_toolkit(&host, Release::best_for(&host))
}

/// Why the toolkit's header `name` is missing, with the remedy. `None` if it is not a toolkit's
/// header, or is there. Without a `toolkit`, `linked` is the release of the NVRTC that is linked in.
pub fn header_remedy(
    name: &str,
    toolkit: Option<&Toolkit>,
    linked: Option<Version>,
) -> Option<String> {
    let part = Part::with_header(name)?;
    if let Some(toolkit) = toolkit {
        return Some(toolkit.header(name).err()?.to_string());
    }
    let release = Release::Exactly(linked?);
    let mut parts = vec![Part::RuntimeHeaders, Part::CrtHeaders, Part::Cccl];
    add(&mut parts, part);
    Some(format!(
        "NVRTC is linked into this program, so only headers are missing. This one is in the \
         package {}. To install it, with the headers that it includes, run:\n  {}",
        release.wheel(part),
        wheels::install_parts(&Host::current(), release, &parts)
    ))
}

/// What a driver for the release `driver` cannot load of a toolkit's code, if anything. The remedy
/// follows on the next line.
pub fn driver_mismatch(toolkit: Version, driver: Version) -> Option<String> {
    if toolkit.major > driver.major {
        return Some(format!(
            "the driver, for CUDA {driver}, loads nothing that CUDA {toolkit} makes.\n\
             Update the driver, or use an older toolkit. {}",
            other_release_remedy()
        ));
    }
    if toolkit > driver {
        return Some(format!(
            "the driver, for CUDA {driver}, cannot load PTX from CUDA {toolkit}.\n\
             Emit cubins, as is the default, or update the driver."
        ));
    }
    None
}

/// How to replace a toolkit whose release does not suit this machine.
pub fn other_release_remedy() -> String {
    for_other_release(&Host::current())
}

pub(crate) fn for_other_release(host: &Host) -> String {
    wheels::switch_to(host, Release::best_for(host), &[])
}

pub(crate) fn for_no_toolkit(host: &Host, linked: Option<Version>) -> String {
    let release = match linked {
        Some(release) => Release::Exactly(release),
        None => Release::best_for(host),
    };
    format!(
        "To install one, run:\n  {}",
        wheels::install_toolkit(host, release)
    )
}

/// What to do about a toolkit that lacks a file of `part`, or of no part that is known.
pub(crate) fn for_part(toolkit: &Toolkit, part: Option<Part>) -> String {
    let Some(part) = part else {
        return "No package of the CUDA toolkit has a file of that name.".to_owned();
    };
    if toolkit.is_unsupported() {
        return for_other_release(&toolkit.host);
    }
    if toolkit.predates(part) {
        // CUDA 12 has every part, and supports every GPU that a driver for it does.
        return format!(
            "It first came with CUDA {}. {}",
            part.first_release(),
            wheels::switch_toolkit(toolkit, Release::NewestOf(12), &[])
        );
    }
    if part.is_headers() && part.is_in(toolkit) {
        return format!(
            "The toolkit has {part}, and the file is not among them. Check its name, or use a \
             newer toolkit."
        );
    }

    let mut parts = Part::missing_from(toolkit);
    add(&mut parts, part);
    let manager = PackageManager::of(toolkit);
    if !matches!(manager, PackageManager::Conda) && !Release::of(toolkit).has_complete_cccl() {
        if part == Part::Cccl {
            return format!(
                "The wheels of this release do not have all of CUB and libcu++. {}",
                wheels::switch_toolkit(toolkit, Release::NewestOf(12), &parts)
            );
        }
        parts.retain(|&missing| missing != Part::Cccl);
    }
    let mut packages = Vec::new();
    for &part in &parts {
        add(&mut packages, manager.package(part, toolkit));
    }
    let missing = match &packages[..] {
        [package] => format!("The missing package is {package}."),
        _ => format!("The missing packages are {}.", packages.join(", ")),
    };
    let command = manager.install(&parts, toolkit);
    if parts.iter().all(|part| part.is_headers()) {
        format!("Only headers are missing. {missing} {command}")
    } else {
        format!("{missing} {command}")
    }
}

/// What to do about a toolkit whose `part` is of another release than its NVRTC.
pub(crate) fn for_mismatch(toolkit: &Toolkit, part: Part) -> String {
    let command = PackageManager::of(toolkit).install(&[part], toolkit);
    format!("The parts should be of one release. {command}")
}

pub(crate) fn for_link_file(toolkit: &Toolkit, file: &str) -> String {
    format!(
        "NVIDIA's installer has it; the wheels do not. In a conda environment, run:\n  {}",
        conda::install_link_files(file, toolkit)
    )
}

/// What installed a toolkit, and so can add to it.
enum PackageManager {
    Conda,
    /// The Python of the virtualenv or conda environment that holds the wheels.
    Pip(PathBuf),
    /// Adding to it takes root, or a tool that is not known.
    Other,
}

impl PackageManager {
    fn of(toolkit: &Toolkit) -> Self {
        if conda::owns(toolkit) {
            return Self::Conda;
        }
        match wheels::python_that_owns(toolkit) {
            Some(python) => Self::Pip(python),
            None => Self::Other,
        }
    }

    fn package(&self, part: Part, toolkit: &Toolkit) -> String {
        match self {
            Self::Conda => conda::packages(part, &toolkit.host).join(", "),
            Self::Pip(_) | Self::Other => Release::of(toolkit).wheel(part),
        }
    }

    /// A sentence that ends with the command.
    fn install(&self, parts: &[Part], toolkit: &Toolkit) -> String {
        let release = Release::of(toolkit);
        let command = match self {
            Self::Conda => conda::install(parts, toolkit),
            Self::Pip(python) => wheels::install_with(python, &toolkit.host, release, parts),
            Self::Other => return wheels::switch_toolkit(toolkit, release, parts),
        };
        format!("Run:\n  {command}")
    }
}

/// Adds `item` to a list that has each item once.
fn add<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}

/// The path as one word of the system's shell.
fn quoted(path: &Path, os: Os) -> String {
    let path = path.display().to_string();
    match os {
        Os::Windows => format!("\"{path}\""),
        _ => format!("'{}'", path.replace('\'', r"'\''")),
    }
}
