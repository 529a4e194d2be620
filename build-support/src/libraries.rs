//! The native libraries. The build scripts and `cargo xtask codegen` both read these.

use std::path::PathBuf;

use rtc_loader::Component;

/// One native library of a `-sys` crate.
#[derive(Clone, Copy, Debug)]
pub struct NativeLibrary {
    /// The library.
    pub component: Component,
    /// The generated module, in the crate's `src`.
    pub module: &'static str,
    /// The header that bindgen reads.
    pub header: &'static str,
    /// The enum that the library's functions return.
    pub status: &'static str,
    /// How to link it statically, or `None` if NVIDIA ships no archive of it.
    pub archives: Option<Archives>,
}

/// A library's static archives, and what else they need.
#[derive(Clone, Copy, Debug)]
pub struct Archives {
    /// The archives, in link order, without `lib` and `.a`.
    pub names: &'static [&'static str],
    /// Whether `nvptxcompiler_static` is linked after them.
    pub need_ptx_compiler: bool,
    /// Whether `RTC_LINK=static` fails without them.
    pub are_required: bool,
}

impl NativeLibrary {
    /// The folder of the generated module, from the crate's root.
    pub fn generated_folder(&self) -> PathBuf {
        PathBuf::from("src").join(self.module)
    }
}

/// NVRTC.
pub const NVRTC: NativeLibrary = NativeLibrary {
    component: Component::Nvrtc,
    module: "nvrtc",
    header: "nvrtc.h",
    status: "nvrtcResult",
    archives: Some(Archives {
        names: &["nvrtc_static", "nvrtc-builtins_static"],
        need_ptx_compiler: true,
        are_required: true,
    }),
};

/// libNVVM.
pub const NVVM: NativeLibrary = NativeLibrary {
    component: Component::Nvvm,
    module: "nvvm",
    header: "nvvm.h",
    status: "nvvmResult",
    archives: None,
};

/// The driver.
pub const DRIVER: NativeLibrary = NativeLibrary {
    component: Component::Driver,
    module: "driver",
    header: "cuda.h",
    status: "cudaError_enum",
    archives: None,
};

/// nvJitLink.
pub const NVJITLINK: NativeLibrary = NativeLibrary {
    component: Component::NvJitLink,
    module: "nvjitlink",
    header: "nvJitLink.h",
    status: "nvJitLinkResult",
    archives: Some(Archives {
        names: &["nvJitLink_static"],
        need_ptx_compiler: true,
        are_required: true,
    }),
};

/// nvFatbin.
pub const NVFATBIN: NativeLibrary = NativeLibrary {
    component: Component::NvFatbin,
    module: "nvfatbin",
    header: "nvFatbin.h",
    status: "nvFatbinResult",
    archives: Some(Archives {
        names: &["nvfatbin_static"],
        need_ptx_compiler: false,
        // Many toolkits that have the other archives lack this one.
        are_required: false,
    }),
};

/// nvPTXCompiler.
pub const NVPTXCOMPILER: NativeLibrary = NativeLibrary {
    component: Component::NvPtxCompiler,
    module: "nvptxcompiler",
    header: "nvPTXCompiler.h",
    status: "nvPTXCompileResult",
    archives: Some(Archives {
        // Its one archive is the one that NVRTC and nvJitLink share.
        names: &[],
        need_ptx_compiler: true,
        are_required: false,
    }),
};
