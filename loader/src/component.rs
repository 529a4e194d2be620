//! The libraries, and their file names on each system.

use std::fmt;

use crate::host::Os;
use crate::version::numbers;

/// A native library.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Component {
    /// NVRTC, the CUDA C++ compiler.
    Nvrtc,
    /// The companion that NVRTC opens by name.
    NvrtcBuiltins,
    /// libNVVM, the NVVM IR compiler.
    Nvvm,
    /// nvJitLink, the linker that needs no GPU.
    NvJitLink,
    /// nvFatbin, which packs several images into one.
    NvFatbin,
    /// The CUDA driver. It comes with the GPU's driver, not with a toolkit.
    Driver,
    /// The OpenCL ICD loader. It comes with the system, not with a toolkit.
    OpenCl,
    /// nvPTXCompiler, which is ptxas as a library. NVIDIA ships it only as a static archive.
    NvPtxCompiler,
}

impl Component {
    /// The library's name as a linker spells it.
    #[doc(hidden)]
    pub const fn link_name(self) -> &'static str {
        match self {
            Self::Nvrtc => "nvrtc",
            Self::NvrtcBuiltins => "nvrtc-builtins",
            Self::Nvvm => "nvvm",
            Self::NvJitLink => "nvJitLink",
            Self::NvFatbin => "nvfatbin",
            Self::Driver => "cuda",
            Self::OpenCl => "OpenCL",
            Self::NvPtxCompiler => "nvptxcompiler",
        }
    }

    /// Whether NVIDIA ships no shared library of it.
    #[doc(hidden)]
    pub const fn is_only_an_archive(self) -> bool {
        matches!(self, Self::NvPtxCompiler)
    }

    /// If `file` is this library, the version in its name, which may be empty.
    pub(crate) fn version_in_name(self, file: &str, os: Os) -> Option<Vec<u32>> {
        match os {
            Os::Windows => self.version_in_dll_name(&file.to_ascii_lowercase()),
            _ => self.version_in_so_name(file),
        }
    }

    /// `libnvrtc.so.12.8.93` is 12.8.93.
    fn version_in_so_name(self, file: &str) -> Option<Vec<u32>> {
        let version = file
            .strip_prefix("lib")?
            .strip_prefix(self.link_name())?
            .strip_prefix(".so")?;
        if !version.chars().all(|c| c == '.' || c.is_ascii_digit()) {
            return None;
        }
        Some(numbers(version))
    }

    /// `nvrtc-builtins64_128.dll` is 12.8: two digits of the major version, then the minor.
    fn version_in_dll_name(self, file: &str) -> Option<Vec<u32>> {
        let tail = file
            .strip_prefix(&self.link_name().to_ascii_lowercase())?
            .strip_suffix(".dll")?;
        let tail = tail.strip_prefix("64").unwrap_or(tail);
        if !tail.chars().all(|c| c == '_' || c.is_ascii_digit()) {
            return None;
        }
        let digits = tail.split('_').find(|part| !part.is_empty()).unwrap_or("");
        let (major, minor) = digits.split_at(digits.len().min(2));
        Some(numbers(&format!("{major}.{minor}")))
    }

    /// The names to give the dynamic loader for a library that comes with the system, in order.
    pub(crate) fn system_names(self, os: Os) -> &'static [&'static str] {
        match (self, os) {
            (Self::Driver, Os::Windows) => &["nvcuda.dll"],
            (Self::Driver, Os::Linux) => &[
                "libcuda.so.1",
                "/usr/lib/wsl/lib/libcuda.so.1",
                "/run/opengl-driver/lib/libcuda.so.1",
                "/usr/local/nvidia/lib64/libcuda.so.1",
                "/usr/lib/aarch64-linux-gnu/tegra/libcuda.so.1",
            ],
            (Self::OpenCl, Os::Windows) => &["OpenCL.dll"],
            (Self::OpenCl, Os::Mac) => &["/System/Library/Frameworks/OpenCL.framework/OpenCL"],
            (Self::OpenCl, Os::Linux) => &["libOpenCL.so.1", "libOpenCL.so"],
            _ => &[],
        }
    }
}

impl fmt::Display for Component {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Nvrtc => "NVRTC",
            Self::NvrtcBuiltins => "nvrtc-builtins",
            Self::Nvvm => "libNVVM",
            Self::NvJitLink => "nvJitLink",
            Self::NvFatbin => "nvFatbin",
            Self::Driver => "the CUDA driver",
            Self::OpenCl => "the OpenCL ICD loader",
            Self::NvPtxCompiler => "nvPTXCompiler",
        })
    }
}
