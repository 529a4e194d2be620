//! The parts that NVIDIA packages a toolkit in, and which of them a toolkit lacks.

use std::fmt;

use crate::{Component, Toolkit, Version};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Part {
    Nvrtc,
    RuntimeHeaders,
    CrtHeaders,
    Cccl,
    Nvvm,
    NvJitLink,
    NvFatbin,
    /// Few kernels use cuRAND, so a toolkit is complete without it.
    Curand,
}

/// How the names of the runtime's headers start.
const RUNTIME_HEADERS: [&str; 9] = [
    "cuda",
    "cuComplex.h",
    "cooperative_groups",
    "mma.h",
    "builtin_types.h",
    "device_launch_parameters.h",
    "math_constants.h",
    "vector_functions.h",
    "vector_types.h",
];

impl Part {
    /// The parts of a complete toolkit of `release`, or of the newest if that is not known.
    pub(crate) fn all_of(release: Option<Version>) -> Vec<Self> {
        let mut parts = vec![
            Self::Nvrtc,
            Self::RuntimeHeaders,
            Self::CrtHeaders,
            Self::Cccl,
            Self::Nvvm,
            Self::NvJitLink,
            Self::NvFatbin,
        ];
        if let Some(release) = release {
            parts.retain(|part| part.first_release() <= release);
        }
        parts
    }

    pub(crate) fn missing_from(toolkit: &Toolkit) -> Vec<Self> {
        let mut parts = Self::all_of(toolkit.version);
        parts.retain(|part| !part.is_in(toolkit));
        parts
    }

    /// The part that has a shared library, if any does.
    pub(crate) fn with_library(component: Component) -> Option<Self> {
        match component {
            Component::Nvrtc | Component::NvrtcBuiltins => Some(Self::Nvrtc),
            Component::Nvvm => Some(Self::Nvvm),
            Component::NvJitLink => Some(Self::NvJitLink),
            Component::NvFatbin => Some(Self::NvFatbin),
            Component::Driver | Component::OpenCl | Component::NvPtxCompiler => None,
        }
    }

    /// The part that has a header, going by its name.
    pub(crate) fn with_header(name: &str) -> Option<Self> {
        let first_folder = name.split_once('/').map(|(folder, _)| folder);
        match (name, first_folder) {
            ("nvrtc.h", _) => Some(Self::Nvrtc),
            ("nvvm.h", _) => Some(Self::Nvvm),
            ("nvJitLink.h", _) => Some(Self::NvJitLink),
            ("nvFatbin.h", _) => Some(Self::NvFatbin),
            (_, Some("cub" | "cuda" | "nv" | "thrust")) => Some(Self::Cccl),
            (_, Some("crt")) => Some(Self::CrtHeaders),
            _ if name.starts_with("curand") => Some(Self::Curand),
            _ if RUNTIME_HEADERS.iter().any(|start| name.starts_with(start)) => {
                Some(Self::RuntimeHeaders)
            }
            _ => None,
        }
    }

    pub(crate) fn first_release(self) -> Version {
        match self {
            Self::NvJitLink => Version::new(12, 0),
            Self::NvFatbin => Version::new(12, 4),
            _ => Version::new(0, 0),
        }
    }

    /// Whether compiling needs only the part's headers.
    pub(crate) fn is_headers(self) -> bool {
        matches!(
            self,
            Self::RuntimeHeaders | Self::CrtHeaders | Self::Cccl | Self::Curand
        )
    }

    pub(crate) fn is_in(self, toolkit: &Toolkit) -> bool {
        let has_library = |component| toolkit.libraries.contains_key(&component);
        let has_header = |name| toolkit.find_header(name).is_some();
        match self {
            // The builtins are looked for only once NVRTC has been found.
            Self::Nvrtc => toolkit.is_nvrtc_linked || has_library(Component::NvrtcBuiltins),
            Self::RuntimeHeaders => has_header("cuda_fp16.h"),
            Self::CrtHeaders => has_header("crt/host_defines.h"),
            Self::Cccl => has_header("cub/version.cuh") && has_header("cuda/std/type_traits"),
            Self::Nvvm => has_library(Component::Nvvm) && toolkit.libdevice.is_some(),
            Self::NvJitLink => has_library(Component::NvJitLink),
            Self::NvFatbin => has_library(Component::NvFatbin),
            Self::Curand => has_header("curand_kernel.h"),
        }
    }
}

impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Nvrtc => "NVRTC with its builtins",
            Self::RuntimeHeaders => "the runtime's headers",
            Self::CrtHeaders => "the crt headers",
            Self::Cccl => "the headers of CUB and libcu++",
            Self::Nvvm => "libNVVM with libdevice",
            Self::NvJitLink => "nvJitLink",
            Self::NvFatbin => "nvFatbin",
            Self::Curand => "cuRAND's headers",
        })
    }
}

/// The parts in words, with commas between them.
pub(crate) fn list(parts: &[Part]) -> String {
    let names: Vec<_> = parts.iter().map(Part::to_string).collect();
    names.join(", ")
}
