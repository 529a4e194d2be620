//! Where each kind of install keeps its parts, and reading a toolkit out of one.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::component::Component;
use crate::folders::{self, LibraryFile};
use crate::host::{Host, Os};
use crate::toolkit::Toolkit;
use crate::version::{Version, numbers};

/// The wheels of CUDA 11 and 12, which have a folder each.
const SPLIT_WHEELS: [&str; 6] = [
    "cuda_runtime",
    "cuda_cccl",
    "cuda_nvcc",
    "cuda_nvrtc",
    "nvjitlink",
    "nvfatbin",
];

/// Every toolkit under `root`, best first.
pub(crate) fn toolkits_under(root: &Path, host: &Host) -> impl Iterator<Item = Toolkit> {
    let enclosing = enclosing_root(root);
    let mut layouts = Vec::new();
    if enclosing.file_name().is_none_or(|name| name != "nvidia") {
        layouts.push(Layout::unified(&enclosing, host));
    }
    for nvidia in wheel_folders(&enclosing) {
        let releases = folders::newest_first(&nvidia, "cu").into_iter();
        let releases = releases.filter(|folder| is_release_folder(folder));
        layouts.extend(releases.map(|folder| Layout::unified(&folder, host)));
        layouts.push(Layout::split(&nvidia, host));
    }
    layouts
        .into_iter()
        .filter_map(|layout| layout.read(host.os))
}

/// `cu13`, as opposed to `cublas`.
fn is_release_folder(folder: &Path) -> bool {
    let name = folder.file_name().and_then(|name| name.to_str());
    name.and_then(|name| name.strip_prefix("cu"))
        .is_some_and(|tail| tail.parse::<u32>().is_ok())
}

/// People and dynamic loaders name a toolkit by one of its inner folders too.
fn enclosing_root(folder: &Path) -> PathBuf {
    let name = |path: &Path| {
        path.file_name()
            .and_then(|name| name.to_str())
            .map(str::to_owned)
    };
    let parent = |path: &Path| path.parent().unwrap_or(path).to_owned();
    let mut root = folder.to_owned();
    let inner = name(&root).unwrap_or_default();
    if inner == "x64" || inner == "x86_64" || inner.ends_with("-linux-gnu") {
        root = parent(&root);
    }
    if !name(&root).is_some_and(|name| ["lib", "lib64", "bin"].contains(&name.as_str())) {
        root = folder.to_owned();
    } else {
        root = parent(&root);
    }
    match name(&parent(&root)).as_deref() {
        Some("targets") => parent(&parent(&root)),
        Some("nvidia") if name(&root).is_some_and(|name| SPLIT_WHEELS.contains(&&*name)) => {
            parent(&root)
        }
        _ => root,
    }
}

/// The `nvidia` folders of a Python prefix or of a site-packages folder.
fn wheel_folders(root: &Path) -> Vec<PathBuf> {
    if root.file_name().is_some_and(|name| name == "nvidia") {
        return vec![root.to_owned()];
    }
    let mut sites = vec![root.to_owned(), root.join("Lib/site-packages")];
    for lib in ["lib", "lib64"] {
        for python in folders::newest_first(&root.join(lib), "python") {
            sites.extend(["site-packages", "dist-packages"].map(|site| python.join(site)));
        }
    }
    sites
        .into_iter()
        .map(|site| site.join("nvidia"))
        .filter(|folder| folder.is_dir())
        .collect()
}

/// The folders in which one install could keep its parts.
struct Layout {
    root: PathBuf,
    libraries: Vec<PathBuf>,
    includes: Vec<PathBuf>,
    nvvm: Vec<PathBuf>,
}

impl Layout {
    /// NVIDIA's installer, conda, a distribution's `/usr`, and wheels from CUDA 13 on.
    fn unified(root: &Path, host: &Host) -> Self {
        let mut prefixes: Vec<_> = host
            .targets()
            .iter()
            .map(|target| root.join("targets").join(target))
            .collect();
        // With `targets/`, the plain folders are links into the one for the installing machine.
        if !root.join("targets").is_dir() {
            prefixes.extend([root.to_owned(), root.join("Library")]);
        } else if prefixes.iter().any(|prefix| prefix.is_dir()) {
            prefixes.push(root.to_owned());
        }
        prefixes.retain(|prefix| prefix.is_dir());
        let mut libraries: Vec<_> = prefixes
            .iter()
            .flat_map(|prefix| library_folders(prefix, host))
            .collect();
        libraries.push(root.to_owned());
        let headers = prefixes.iter().map(|prefix| prefix.join("include"));
        let debian = ["lib/nvidia-cuda-toolkit", "lib/cuda/nvvm"].map(|tail| root.join(tail));
        Self {
            root: root.to_owned(),
            libraries,
            includes: headers
                .filter(|folder| holds_cuda_headers(folder))
                .take(1)
                .collect(),
            nvvm: prefixes
                .iter()
                .map(|prefix| prefix.join("nvvm"))
                .chain(debian)
                .collect(),
        }
    }

    fn split(nvidia: &Path, host: &Host) -> Self {
        let wheels = SPLIT_WHEELS.map(|wheel| nvidia.join(wheel));
        Self {
            root: nvidia.to_owned(),
            libraries: wheels
                .iter()
                .flat_map(|wheel| library_folders(wheel, host))
                .collect(),
            includes: wheels.iter().map(|wheel| wheel.join("include")).collect(),
            nvvm: vec![nvidia.join("cuda_nvcc/nvvm")],
        }
    }

    fn read(mut self, os: Os) -> Option<Toolkit> {
        for folders in [&mut self.libraries, &mut self.includes, &mut self.nvvm] {
            folders.retain(|folder| folder.is_dir());
        }
        let nvvm_folders: Vec<_> = (self.nvvm.iter())
            .flat_map(|nvvm| ["lib64", "bin/x64", "bin", "lib/x64"].map(|tail| nvvm.join(tail)))
            .filter(|folder| folder.is_dir())
            .collect();
        let find = |folders: &[PathBuf], component, release: &[u32]| {
            folders
                .iter()
                .find_map(|folder| folders::library(folder, component, os, release))
        };

        let nvrtc = find(&self.libraries, Component::Nvrtc, &[]);
        let builtins = nvrtc.as_ref().and_then(|nvrtc| {
            let beside = nvrtc.path.parent().into_iter();
            let mut folders = beside.chain(self.libraries.iter().map(PathBuf::as_path));
            folders.find_map(|folder| folders::builtins(folder, nvrtc, os))
        });
        let headers = self
            .includes
            .iter()
            .find_map(|folder| header_version(folder));
        let version = release_of(builtins.as_ref())
            .or(headers)
            .or(release_of(nvrtc.as_ref()));
        let major: Vec<u32> = version.iter().map(|version| version.major).collect();

        let nvvm = find(&nvvm_folders, Component::Nvvm, &[])
            .or_else(|| find(&self.libraries, Component::Nvvm, &[]));
        let found = [
            (Component::Nvrtc, nvrtc),
            (Component::NvrtcBuiltins, builtins),
            (Component::Nvvm, nvvm),
            (
                Component::NvJitLink,
                find(&self.libraries, Component::NvJitLink, &major),
            ),
            (
                Component::NvFatbin,
                find(&self.libraries, Component::NvFatbin, &major),
            ),
        ];
        let libraries: BTreeMap<_, _> = found
            .into_iter()
            .filter_map(|(name, file)| Some((name, file?.path)))
            .collect();
        if libraries.is_empty() && headers.is_none() {
            return None;
        }

        let mut mismatches = Vec::new();
        if let (Some(version), Some(headers)) = (version, headers)
            && version != headers
        {
            let mut text = format!("NVRTC is {version} but the headers are {headers}");
            if version.major != headers.major {
                self.includes.clear();
                text += ", so they are not used";
            }
            mismatches.push(text);
        }
        let cccl = self.includes.iter().map(|folder| folder.join("cccl"));
        let cccl: Vec<_> = cccl.filter(|folder| folder.is_dir()).collect();
        let libdevice = self.nvvm.iter().find_map(|nvvm| {
            folders::newest_first(&nvvm.join("libdevice"), "libdevice.")
                .into_iter()
                .next()
        });
        Some(Toolkit {
            root: self.root,
            version,
            libraries,
            include_dirs: [self.includes, cccl].concat(),
            nvvm_include_dirs: self.nvvm.iter().map(|nvvm| nvvm.join("include")).collect(),
            library_dirs: [self.libraries, nvvm_folders].concat(),
            libdevice,
            mismatches,
            reason: String::new(),
            passed_over: Vec::new(),
        })
    }
}

fn library_folders(prefix: &Path, host: &Host) -> Vec<PathBuf> {
    let multiarch = format!("lib/{}-linux-gnu", host.arch);
    let tails: &[&str] = match host.os {
        Os::Windows => &["bin/x64", "bin/x86_64", "bin", "lib/x64", "lib"],
        _ => &["lib64", &multiarch, "lib"],
    };
    tails.iter().map(|tail| prefix.join(tail)).collect()
}

fn holds_cuda_headers(folder: &Path) -> bool {
    ["cuda.h", "nvrtc.h", "nvvm.h"]
        .iter()
        .any(|header| folder.join(header).is_file())
}

fn release_of(file: Option<&LibraryFile>) -> Option<Version> {
    let version = &file?.version;
    Some(Version::new(
        *version.first()?,
        version.get(1).copied().unwrap_or(0),
    ))
}

fn header_version(include: &Path) -> Option<Version> {
    // The definition is near the top of a file of over a megabyte.
    let mut top = Vec::new();
    std::fs::File::open(include.join("cuda.h"))
        .ok()?
        .take(32 << 10)
        .read_to_end(&mut top)
        .ok()?;
    let top = String::from_utf8_lossy(&top);
    let (_, tail) = top.split_once("#define CUDA_VERSION ")?;
    numbers(tail.lines().next()?)
        .first()
        .copied()
        .map(Version::from_packed)
}
