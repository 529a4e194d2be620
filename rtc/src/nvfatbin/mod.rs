//! nvFatbin: packs images for several archs into one, from which the driver picks. It needs CUDA
//! 12.4 or later, but no GPU and no driver.
//!
//! ```no_run
//! use rtc::nvfatbin::{Fatbin, NvFatbin};
//!
//! let mut fatbin = Fatbin::new(&NvFatbin::new()?, &[])?;
//! fatbin.add_cubin(std::fs::read("k.sm_80.cubin")?, "80", "k")?;
//! fatbin.add_ptx(std::fs::read("k.compute_90.ptx")?, "90", "k", "")?;
//! let image = fatbin.finish()?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod fatbin;

use std::sync::Arc;

/// The raw bindings.
pub use cuda_link_sys::nvfatbin as sys;
pub use fatbin::Fatbin;

use crate::call::{call, call_raw};
use crate::library::library_methods;
use crate::strings::{UNKNOWN_ERROR, text_at};
use crate::{Result, Version};

/// The nvFatbin library. It is cheap to clone, and any thread may use it.
#[derive(Clone, Debug)]
pub struct NvFatbin(Arc<sys::Library>);

impl NvFatbin {
    library_methods!();

    /// The CUDA release.
    ///
    /// # Errors
    ///
    /// Only those that [every call](crate#errors) has.
    #[doc(alias = "nvFatbinVersion")]
    pub fn version(&self) -> Result<Version> {
        let mut version = Version::new(0, 0);
        // SAFETY: both pointers are valid for writes.
        unsafe {
            call!(
                self,
                nvFatbinVersion(&mut version.major, &mut version.minor)
            )
        }?;
        Ok(version)
    }

    /// Describes a result code.
    #[doc(alias = "nvFatbinGetErrorString")]
    pub fn error_string(&self, code: i32) -> String {
        self.error_name(sys::nvFatbinResult(code as _))
    }

    fn error_name(&self, status: sys::nvFatbinResult) -> String {
        // nvFatbin has no text for this one.
        if status == sys::nvFatbinResult::NVFATBIN_SUCCESS {
            return "success".to_owned();
        }
        // SAFETY: any code may be asked for, and the answer is null or a static string.
        let name =
            unsafe { text_at(call_raw!(self, nvFatbinGetErrorString(status)).unwrap_or_default()) };
        name.unwrap_or_else(|| UNKNOWN_ERROR.to_owned())
    }
}
