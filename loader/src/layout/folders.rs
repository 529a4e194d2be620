//! Where each kind of install keeps its parts.

use std::path::{Path, PathBuf};

use crate::Version;
use crate::host::{Host, Os};

/// The wheels of CUDA 11 and 12, which have a folder each.
pub(super) const SPLIT_WHEELS: [&str; 7] = [
    "cuda_runtime",
    "cuda_cccl",
    "cuda_nvcc",
    "cuda_nvrtc",
    "nvjitlink",
    "nvfatbin",
    "curand",
];

/// The folders of one install. All of them exist.
pub(super) struct Layout {
    pub(super) root: PathBuf,
    pub(super) libraries: Vec<PathBuf>,
    pub(super) includes: Vec<PathBuf>,
    /// Each may hold libNVVM, `include/nvvm.h` and `libdevice`.
    pub(super) nvvm: Vec<PathBuf>,
}

impl Layout {
    /// NVIDIA's installer, conda, a distribution's `/usr`, and wheels from CUDA 13 on.
    pub(super) fn unified(root: &Path, host: &Host) -> Self {
        let mut libraries = Vec::new();
        let mut includes = Vec::new();
        let mut nvvm = Vec::new();
        for prefix in prefixes(root, host) {
            libraries.extend(library_folders(&prefix, host));
            let include = prefix.join("include");
            if includes.is_empty() && holds_cuda_headers(&include) {
                includes.push(include);
            }
            nvvm.push(prefix.join("nvvm"));
        }
        libraries.push(root.to_owned());
        // Debian keeps libdevice in these.
        nvvm.push(root.join("lib/nvidia-cuda-toolkit"));
        nvvm.push(root.join("lib/cuda/nvvm"));
        Self {
            root: root.to_owned(),
            libraries: existing(libraries),
            includes,
            nvvm: existing(nvvm),
        }
    }

    pub(super) fn split_wheels(nvidia: &Path, host: &Host) -> Self {
        let mut libraries = Vec::new();
        let mut includes = Vec::new();
        for name in SPLIT_WHEELS {
            let wheel = nvidia.join(name);
            libraries.extend(library_folders(&wheel, host));
            includes.push(wheel.join("include"));
        }
        Self {
            root: nvidia.to_owned(),
            libraries: existing(libraries),
            includes: existing(includes),
            nvvm: existing(vec![nvidia.join("cuda_nvcc/nvvm")]),
        }
    }

    pub(super) fn nvvm_libraries(&self, host: &Host) -> Vec<PathBuf> {
        let mut folders = Vec::new();
        for nvvm in &self.nvvm {
            folders.extend(library_folders(nvvm, host));
        }
        existing(folders)
    }

    /// The include folders that lie inside the main ones, or beside the install.
    pub(super) fn further_includes(&self, release: Option<Version>) -> Vec<PathBuf> {
        // From CUDA 13 on, CUB, Thrust and libcu++ are under `cccl`.
        let mut folders: Vec<_> = self.includes.iter().map(|main| main.join("cccl")).collect();
        // The HPC SDK keeps cuRAND in `<sdk>/math_libs`. The root is `<sdk>/cuda/<X.Y>`, or
        // `<sdk>/cuda`, which has symlinks into the default release.
        if let Some(release) = release {
            for sdk in self.root.ancestors().skip(1).take(2) {
                folders.push(sdk.join(format!("math_libs/{release}/include")));
            }
        }
        existing(folders)
    }
}

/// The folders under `root` that have a `lib` and an `include` for this machine.
fn prefixes(root: &Path, host: &Host) -> Vec<PathBuf> {
    let targets = root.join("targets");
    if !targets.is_dir() {
        // conda on Windows keeps native files in `Library`.
        return existing(vec![root.to_owned(), root.join("Library")]);
    }
    let own_targets = host.targets().iter().map(|target| targets.join(target));
    let mut prefixes = existing(own_targets.collect());
    // The root's own folders link into the target of the machine that installed it. If that is
    // not this machine's, they hold libraries for another processor.
    if !prefixes.is_empty() {
        prefixes.push(root.to_owned());
    }
    prefixes
}

fn library_folders(prefix: &Path, host: &Host) -> Vec<PathBuf> {
    let multiarch = format!("lib/{}-linux-gnu", host.arch);
    let names: &[&str] = match host.os {
        Os::Windows if host.arch == "aarch64" => &["bin/arm64", "bin", "lib/arm64", "lib"],
        Os::Windows => &["bin/x64", "bin/x86_64", "bin", "lib/x64", "lib"],
        _ => &["lib64", &multiarch, "lib"],
    };
    names.iter().map(|name| prefix.join(name)).collect()
}

fn holds_cuda_headers(folder: &Path) -> bool {
    let headers = ["cuda.h", "nvrtc.h", "nvvm.h"];
    headers.iter().any(|header| folder.join(header).is_file())
}

fn existing(mut folders: Vec<PathBuf>) -> Vec<PathBuf> {
    folders.retain(|folder| folder.is_dir());
    folders
}
