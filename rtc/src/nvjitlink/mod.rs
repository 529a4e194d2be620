//! nvJitLink: links PTX, cubins, LTO-IR, fatbins and libraries, with link-time optimisation. It
//! needs CUDA 12.0 or later, but no GPU and no driver.
//!
//! ```no_run
//! use rtc::InputKind;
//! use rtc::nvjitlink::{Linker, NvJitLink};
//!
//! let mut linker = Linker::new(&NvJitLink::new()?, &["-arch=sm_80"])?;
//! linker.add_file(InputKind::Ptx, "caller.ptx")?;
//! linker.add_file(InputKind::Cubin, "callee.cubin")?;
//! let cubin = linker.complete()?.cubin()?;
//! # Ok::<(), rtc::Error>(())
//! ```

mod linked;
mod linker;

use std::sync::Arc;

/// The raw bindings.
pub use cuda_link_sys::nvjitlink as sys;
pub use linked::Linked;
pub use linker::Linker;

use crate::call::call;
use crate::library::library_methods;
use crate::strings::UNKNOWN_ERROR;
use crate::{Result, Version};

/// The nvJitLink library. It is cheap to clone, and any thread may use it.
#[derive(Clone, Debug)]
pub struct NvJitLink(Arc<sys::Library>);

impl NvJitLink {
    library_methods!();

    /// The CUDA release.
    ///
    /// # Errors
    ///
    /// [`Error::Unsupported`](crate::Error::Unsupported) before CUDA 12.3.
    #[doc(alias = "nvJitLinkVersion")]
    pub fn version(&self) -> Result<Version> {
        let mut version = Version::new(0, 0);
        // SAFETY: both pointers are valid for writes.
        unsafe {
            call!(
                self,
                nvJitLinkVersion(&mut version.major, &mut version.minor)
            )
        }?;
        Ok(version)
    }

    /// nvJitLink has no function that names its codes.
    fn error_name(&self, status: sys::nvJitLinkResult) -> String {
        status.name().unwrap_or(UNKNOWN_ERROR).to_owned()
    }
}
