//! libNVVM: NVVM IR, as text or bitcode, to PTX. It needs no GPU and no driver.
//!
//! ```no_run
//! use rtc::nvvm::{Nvvm, Program};
//!
//! let nvvm = Nvvm::new()?;
//! let mut program = Program::new(&nvvm)?;
//! program.add_module(std::fs::read("sine.ll")?, "sine.ll")?;
//! program.add_libdevice(nvvm.libdevice()?)?;
//! let ptx = program.compile(&["-arch=compute_80"])?.ptx()?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod program;

use std::path::PathBuf;
use std::sync::Arc;

/// The raw bindings.
pub use nvvm_sys as sys;
pub use program::{Compiled, Program};
use rtc_loader::{Component, Search, Toolkit};

use crate::call::{call, call_raw, library_methods, version};
use crate::strings::{c_string, text_at};
use crate::{Error, Result, Version};

/// The libNVVM library. It is cheap to clone, and any thread may use it.
#[derive(Clone, Debug)]
pub struct Nvvm(Arc<sys::Library>);

/// The versions of NVVM IR that a library reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct IrVersion {
    /// The IR's: 1.9 in CUDA 11.8, and 2.0 later.
    pub ir: Version,
    /// The debug metadata's.
    pub debug: Version,
}

impl Nvvm {
    library_methods!(sys);

    /// The path of libdevice in the toolkit that this library is from.
    pub fn libdevice(&self) -> Result<PathBuf> {
        let Some(path) = self.path() else {
            return Ok(Search::new()
                .built_with(&Self::BUILD_INFO)
                .find()?
                .libdevice()?
                .to_owned());
        };
        let same_file =
            |other: &std::path::Path| other.canonicalize().is_ok_and(|other| other == path);
        let around = path.ancestors().skip(1).take(5).map(Toolkit::at);
        // A symlink farm's libraries are far from its libdevice, so try the default toolkit too.
        let default = std::iter::once_with(|| Search::new().built_with(&Self::BUILD_INFO).find());
        let mut own = around
            .chain(default)
            .flatten()
            .filter(|toolkit| toolkit.library(Component::Nvvm).is_ok_and(same_file));
        own.find_map(|toolkit| Some(toolkit.libdevice().ok()?.to_owned()))
            .ok_or_else(|| {
                Error::invalid(
                    path.display().to_string(),
                    "has no libdevice near it. Give libdevice's path yourself.",
                )
            })
    }

    /// The library's version, which is 1.9 in CUDA 11.8 and 2.0 in every later release.
    #[doc(alias = "nvvmVersion")]
    pub fn version(&self) -> Result<Version> {
        let (mut major, mut minor) = (0, 0);
        // SAFETY: both pointers are valid for writes.
        unsafe { call!(self, nvvmVersion(&mut major, &mut minor)) }?;
        Ok(version(major, minor))
    }

    /// The versions of IR that it reads.
    #[doc(alias = "nvvmIRVersion")]
    pub fn ir_version(&self) -> Result<IrVersion> {
        let [mut a, mut b, mut c, mut d] = [0; 4];
        // SAFETY: all four pointers are valid for writes.
        unsafe { call!(self, nvvmIRVersion(&mut a, &mut b, &mut c, &mut d)) }?;
        Ok(IrVersion {
            ir: version(a, b),
            debug: version(c, d),
        })
    }

    /// The major version of LLVM whose IR it reads for `arch`, such as `compute_100`.
    #[doc(alias = "nvvmLLVMVersion")]
    pub fn llvm_version(&self, arch: &str) -> Result<u32> {
        let (arch, mut major) = (c_string("the arch", arch)?, 0);
        // SAFETY: the string ends in NUL, and the pointer is valid for writes.
        unsafe { call!(self, nvvmLLVMVersion(arch.as_ptr(), &mut major)) }?;
        Ok(major.unsigned_abs())
    }

    /// The name of a result code.
    #[doc(alias = "nvvmGetErrorString")]
    pub fn error_string(&self, code: i32) -> String {
        self.error_name(sys::nvvmResult(code as _))
    }

    fn error_name(&self, status: sys::nvvmResult) -> String {
        // SAFETY: any code may be asked for, and the answer is null or a static string.
        let name = unsafe {
            call_raw!(self, nvvmGetErrorString(status))
                .ok()
                .and_then(|name| text_at(name))
        };
        name.unwrap_or_else(|| "an unknown error".to_owned())
    }
}
