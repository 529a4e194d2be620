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

mod libdevice;
mod program;

use std::sync::Arc;

/// The raw bindings.
pub use nvvm_sys as sys;
pub use program::{Compiled, Program};

use crate::call::{call, call_raw, version};
use crate::library::library_methods;
use crate::strings::{UNKNOWN_ERROR, c_string, text_at};
use crate::{Result, Version};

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
    library_methods!();

    /// The library's version, which is 1.9 in CUDA 11.8 and 2.0 in every later release.
    ///
    /// # Errors
    ///
    /// Only those that [every call](crate#errors) has.
    #[doc(alias = "nvvmVersion")]
    pub fn version(&self) -> Result<Version> {
        let mut major = 0;
        let mut minor = 0;
        // SAFETY: both pointers are valid for writes.
        unsafe { call!(self, nvvmVersion(&mut major, &mut minor)) }?;
        Ok(version(major, minor))
    }

    /// The versions of IR that it reads.
    ///
    /// # Errors
    ///
    /// Only those that [every call](crate#errors) has.
    #[doc(alias = "nvvmIRVersion")]
    pub fn ir_version(&self) -> Result<IrVersion> {
        let mut major = 0;
        let mut minor = 0;
        let mut debug_major = 0;
        let mut debug_minor = 0;
        // SAFETY: all four pointers are valid for writes.
        unsafe {
            call!(
                self,
                nvvmIRVersion(&mut major, &mut minor, &mut debug_major, &mut debug_minor)
            )
        }?;
        Ok(IrVersion {
            ir: version(major, minor),
            debug: version(debug_major, debug_minor),
        })
    }

    /// The major version of LLVM whose IR it reads for `arch`, such as `compute_100`.
    ///
    /// # Errors
    ///
    /// [`Error::Native`](crate::Error::Native) for an arch that it does not know, and
    /// [`Error::Unsupported`](crate::Error::Unsupported) before CUDA 13.1.
    #[doc(alias = "nvvmLLVMVersion")]
    pub fn llvm_version(&self, arch: &str) -> Result<u32> {
        let arch = c_string("the arch", arch)?;
        let mut major = 0;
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
        let name =
            unsafe { text_at(call_raw!(self, nvvmGetErrorString(status)).unwrap_or_default()) };
        name.unwrap_or_else(|| UNKNOWN_ERROR.to_owned())
    }
}
