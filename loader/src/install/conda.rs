//! conda-forge's packages of the toolkit.

use super::quoted;
use crate::Toolkit;
use crate::host::{Host, Os};
use crate::parts::Part;

const INSTALL: &str = "conda install -c conda-forge";

/// Whether `toolkit` is a conda environment's own. conda-forge has a package for each part only
/// from CUDA 12 on.
pub(super) fn owns(toolkit: &Toolkit) -> bool {
    toolkit.root.join("conda-meta").is_dir() && !toolkit.predates(Part::NvJitLink)
}

pub(super) fn packages(part: Part, host: &Host) -> Vec<String> {
    let names: &[&str] = match part {
        Part::Nvrtc => &["cuda-nvrtc-dev"],
        Part::RuntimeHeaders => &["cuda-cudart-dev"],
        Part::CrtHeaders => &["cuda-crt-dev_"],
        Part::Cccl => &["cuda-cccl"],
        Part::Nvvm => &["cuda-nvvm-impl", "cuda-nvvm-tools", "cuda-nvvm-dev_"],
        Part::NvJitLink => &["libnvjitlink-dev"],
        Part::NvFatbin => &["libnvfatbin-dev"],
        Part::Curand => &["libcurand-dev"],
    };
    names.iter().map(|name| for_platform(name, host)).collect()
}

/// The command that adds `parts` to the environment that is `toolkit`.
pub(super) fn install(parts: &[Part], toolkit: &Toolkit) -> String {
    let mut names = Vec::new();
    for &part in parts {
        names.extend(packages(part, &toolkit.host));
    }
    let prefix = quoted(&toolkit.root, toolkit.host.os);
    format!("{INSTALL} -p {prefix} {}", pinned(names, toolkit))
}

/// The command that gives the active environment `file`, and the files that are linked with it.
pub(super) fn install_link_files(file: &str, toolkit: &Toolkit) -> String {
    let names: &[&str] = if file.contains("nvfatbin_static") {
        &["libnvfatbin-static"]
    } else if file.contains("_static") {
        &["cuda-nvrtc-static", "libnvjitlink-static", "cuda-nvcc-dev_"]
    } else if toolkit.host.os == Os::Windows {
        &[
            "cuda-nvrtc-dev",
            "cuda-nvvm-impl",
            "cuda-cudart-dev",
            "libnvjitlink-dev",
        ]
    } else {
        &["cuda-driver-dev"]
    };
    let names = names.iter().map(|name| for_platform(name, &toolkit.host));
    format!("{INSTALL} {}", pinned(names.collect(), toolkit))
}

/// A name that ends in `_` goes on with the platform.
fn for_platform(name: &str, host: &Host) -> String {
    if name.ends_with('_') {
        format!("{name}{}", host.conda_platform())
    } else {
        name.to_owned()
    }
}

/// The names as arguments, held to the toolkit's release if conda-forge has that.
fn pinned(mut names: Vec<String>, toolkit: &Toolkit) -> String {
    if let Some(release) = toolkit.version
        && release.major >= 12
    {
        names.push(format!("cuda-version={release}"));
    }
    names.join(" ")
}
