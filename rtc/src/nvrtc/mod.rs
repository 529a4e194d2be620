//! NVRTC: CUDA C++ to PTX, cubins and IR. It needs no GPU and no driver.
//!
//! ```
//! use rtc::nvrtc::{Nvrtc, Program};
//!
//! let source = "template <int N> __global__ void fill(int* v) { v[threadIdx.x] = N; }";
//! let mut program = Program::new(&Nvrtc::new()?, source, Some("fill.cu"), &[])?;
//! program.add_name_expression("fill<3>")?;
//! let compiled = program.compile(&["-arch=compute_80"])?;
//! assert!(compiled.ptx()?.contains(compiled.lowered_name("fill<3>")?));
//! # Ok::<(), rtc::Error>(())
//! ```

mod bundled;
mod compiled;
mod program;

use std::sync::{Arc, PoisonError, RwLock};

pub use bundled::{BundledHeaders, InstallOptions};
pub use compiled::{Compiled, PchStatus};
/// The raw bindings.
pub use nvrtc_sys as sys;
pub use program::{Header, Program};

use crate::call::{call, call_raw, refuse_in_flow_callback, version};
use crate::library::library_methods;
use crate::strings::{UNKNOWN_ERROR, text_at};
use crate::{Result, Version};

/// Resizing the heap for precompiled headers frees it, so that takes this lock to write, while
/// compiles take it to read.
static PCH_HEAP: RwLock<()> = RwLock::new(());

/// The NVRTC library. It is cheap to clone, and any thread may use it.
#[derive(Clone, Debug)]
pub struct Nvrtc(Arc<sys::Library>);

impl Nvrtc {
    library_methods!();

    /// The CUDA release. NVRTC does not tell its patch number.
    ///
    /// # Errors
    ///
    /// Only those that [every call](crate#errors) has.
    #[doc(alias = "nvrtcVersion")]
    pub fn version(&self) -> Result<Version> {
        let mut major = 0;
        let mut minor = 0;
        // SAFETY: both pointers are valid for writes.
        unsafe { call!(self, nvrtcVersion(&mut major, &mut minor)) }?;
        Ok(version(major, minor))
    }

    /// The name of a result code.
    #[doc(alias = "nvrtcGetErrorString")]
    pub fn error_string(&self, code: i32) -> String {
        self.error_name(sys::nvrtcResult(code as _))
    }

    /// The archs that it can compile for, in rising order: 80 stands for `sm_80` and `compute_80`.
    ///
    /// # Errors
    ///
    /// Only those that [every call](crate#errors) has.
    #[doc(alias = "nvrtcGetNumSupportedArchs", alias = "nvrtcGetSupportedArchs")]
    pub fn supported_archs(&self) -> Result<Vec<u32>> {
        let mut count = 0;
        // SAFETY: the pointer is valid for writes.
        unsafe { call!(self, nvrtcGetNumSupportedArchs(&mut count)) }?;
        let mut archs = vec![0u32; count.unsigned_abs() as usize];
        // SAFETY: the buffer has room for `count` ints.
        unsafe { call!(self, nvrtcGetSupportedArchs(archs.as_mut_ptr().cast())) }?;
        Ok(archs)
    }

    /// The size in bytes of the heap for precompiled headers.
    ///
    /// # Errors
    ///
    /// [`Error::Unsupported`](crate::Error::Unsupported) before CUDA 12.8.
    #[doc(alias = "nvrtcGetPCHHeapSize")]
    pub fn pch_heap_size(&self) -> Result<usize> {
        refuse_in_flow_callback()?;
        let _heap = PCH_HEAP.read().unwrap_or_else(PoisonError::into_inner);
        let mut size = 0;
        // SAFETY: the pointer is valid for writes, and no resize is under way.
        unsafe { call!(self, nvrtcGetPCHHeapSize(&mut size)) }?;
        Ok(size)
    }

    /// Resizes the heap for precompiled headers, once this crate's running compiles have ended.
    ///
    /// # Errors
    ///
    /// [`Error::Unsupported`](crate::Error::Unsupported) before CUDA 12.8.
    ///
    /// # Limits
    ///
    /// It cannot wait for a compile that another crate runs through the same library.
    #[doc(alias = "nvrtcSetPCHHeapSize")]
    pub fn set_pch_heap_size(&self, bytes: usize) -> Result<()> {
        refuse_in_flow_callback()?;
        let _heap = PCH_HEAP.write().unwrap_or_else(PoisonError::into_inner);
        // SAFETY: the lock keeps compiles out while the heap is replaced.
        unsafe { call!(self, nvrtcSetPCHHeapSize(bytes)) }
    }

    fn error_name(&self, status: sys::nvrtcResult) -> String {
        // SAFETY: any code may be asked for, and the answer is a static string.
        let name =
            unsafe { text_at(call_raw!(self, nvrtcGetErrorString(status)).unwrap_or_default()) };
        name.unwrap_or_else(|| UNKNOWN_ERROR.to_owned())
    }
}
