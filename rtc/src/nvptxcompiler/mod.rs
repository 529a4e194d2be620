//! nvPTXCompiler: compiles PTX to a cubin as ptxas does, with no GPU and no driver.
//!
//! NVIDIA ships it only as a static archive, so it needs a build that links that: see
//! [`NvPtxCompiler::new`].
//!
//! ```no_run
//! use rtc::nvptxcompiler::{NvPtxCompiler, Program};
//!
//! let program = Program::new(&NvPtxCompiler::new()?, std::fs::read("saxpy.ptx")?)?;
//! let cubin = program.compile(&["--gpu-name=sm_80"])?.cubin()?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod compiled;
mod program;

pub use compiled::Compiled;
/// The raw bindings.
pub use cuda_link_sys::nvptxcompiler as sys;
pub use program::Program;
use rtc_loader::{BuildInfo, Table};

use crate::call::{call, version};
use crate::strings::UNKNOWN_ERROR;
use crate::{Error, Result, Version};

/// The nvPTXCompiler library. It is cheap to clone, and any thread may use it.
#[derive(Clone, Debug)]
pub struct NvPtxCompiler(&'static sys::Library);

impl NvPtxCompiler {
    /// What the build script found and decided, and why it did not link the archive.
    pub const BUILD_INFO: BuildInfo = sys::BUILD_INFO;

    /// The library that is linked into the program.
    ///
    /// # Errors
    ///
    /// [`Error::Unsupported`], with the reason, if the build's toolkit had no archive of it, or if
    /// the build linked nothing, as with `RTC_LINK=load`.
    // Inline, so that only a program that calls this holds the library.
    #[inline]
    pub fn new() -> Result<Self> {
        let function = "nvPTXCompilerCreate";
        match sys::library() {
            Ok(library) => Ok(Self(library)),
            Err(cause) => Err(Error::Unsupported {
                function,
                available: sys::Functions::releases_with(function),
                not_linked: Some(Box::new(cause)),
            }),
        }
    }

    /// This library's C functions, for use with the raw handles that came from it.
    pub fn functions(&self) -> &sys::Functions {
        self.0.functions()
    }

    /// The CUDA release.
    ///
    /// # Errors
    ///
    /// Only those that [every call](crate#errors) has.
    #[doc(alias = "nvPTXCompilerGetVersion")]
    pub fn version(&self) -> Result<Version> {
        let mut version = Version::new(0, 0);
        // SAFETY: both pointers are valid for writes.
        unsafe {
            call!(
                self,
                nvPTXCompilerGetVersion(&mut version.major, &mut version.minor)
            )
        }?;
        Ok(version)
    }

    /// The PTX versions that it reads, in rising order.
    ///
    /// # Errors
    ///
    /// [`Error::Unsupported`] before CUDA 13.0.
    #[doc(
        alias = "nvPTXCompilerGetNumSupportedVersions",
        alias = "nvPTXCompilerGetSupportedVersions"
    )]
    pub fn supported_versions(&self) -> Result<Vec<Version>> {
        let mut count = 0;
        // SAFETY: the pointer is valid for writes.
        unsafe { call!(self, nvPTXCompilerGetNumSupportedVersions(&mut count)) }?;
        let mut pairs = vec![[0; 2]; count.unsigned_abs() as usize];
        // SAFETY: the buffer has room for `count` pairs.
        unsafe { call!(self, nvPTXCompilerGetSupportedVersions(pairs.as_mut_ptr())) }?;
        let versions = pairs.iter().map(|&[major, minor]| version(major, minor));
        Ok(versions.collect())
    }

    /// The archs that it can compile for, in rising order: 80 stands for `sm_80`.
    ///
    /// # Errors
    ///
    /// [`Error::Unsupported`] before CUDA 13.1.
    #[doc(
        alias = "nvPTXCompilerGetNumSupportedArchs",
        alias = "nvPTXCompilerGetSupportedArchs"
    )]
    pub fn supported_archs(&self) -> Result<Vec<u32>> {
        let mut count = 0;
        // SAFETY: the pointer is valid for writes.
        unsafe { call!(self, nvPTXCompilerGetNumSupportedArchs(&mut count)) }?;
        let mut archs = vec![0u32; count.unsigned_abs() as usize];
        let buffer = archs.as_mut_ptr().cast();
        // SAFETY: the buffer has room for `count` ints.
        unsafe { call!(self, nvPTXCompilerGetSupportedArchs(buffer)) }?;
        Ok(archs)
    }

    /// nvPTXCompiler has no function that names its codes.
    fn error_name(&self, status: sys::nvPTXCompileResult) -> String {
        status.name().unwrap_or(UNKNOWN_ERROR).to_owned()
    }
}
