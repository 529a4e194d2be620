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

mod handle;
mod linker;

use std::sync::Arc;

/// The raw bindings.
pub use cuda_link_sys::nvjitlink as sys;
pub use linker::{Linked, Linker};

use crate::call::{call, library_methods};
use crate::{Result, Version};

/// nvJitLink has no function that names its codes. These are in their order, from 1.
const ERRORS: &str = "UNRECOGNIZED_OPTION MISSING_ARCH INVALID_INPUT PTX_COMPILE NVVM_COMPILE \
    INTERNAL THREADPOOL UNRECOGNIZED_INPUT FINALIZE NULL_INPUT INCOMPATIBLE_OPTIONS \
    INCORRECT_INPUT_TYPE ARCH_MISMATCH OUTDATED_LIBRARY MISSING_FATBIN UNRECOGNIZED_ARCH \
    UNSUPPORTED_ARCH LTO_NOT_ENABLED";

/// The nvJitLink library. It is cheap to clone, and any thread may use it.
#[derive(Clone, Debug)]
pub struct NvJitLink(Arc<sys::Library>);

impl NvJitLink {
    library_methods!(sys);

    /// The CUDA release.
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

    fn error_name(&self, status: sys::nvJitLinkResult) -> String {
        let name = (1..)
            .zip(ERRORS.split(' '))
            .find(|&(code, _)| code == status.0);
        name.map_or("an unknown error".to_owned(), |(_, name)| {
            format!("NVJITLINK_ERROR_{name}")
        })
    }
}
