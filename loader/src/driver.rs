//! What can be learnt about the GPU's driver without initialising it. `cuInit` takes 100 ms or
//! more, and a process that has called it cannot use CUDA in a forked child.

use std::ffi::{c_int, c_uint};
use std::process::{Command, Stdio};
use std::sync::OnceLock;

use crate::shared_object::SharedObject;
use crate::version::numbers;
use crate::{Component, Symbols, Version};

/// The newest CUDA release that the driver supports, or `None` if there is no driver.
pub(crate) fn release() -> Option<Version> {
    // `cuda-link-sys` has the generated declaration, but it depends on this crate.
    type GetVersion = unsafe extern "C" fn(*mut c_int) -> c_uint;

    let driver = Symbols::opened(SharedObject::open_system(Component::Driver).ok()?);
    let mut packed = 0;
    // SAFETY: this is the function's signature, and it may be called before `cuInit`. The pointer
    // is valid for writes.
    let status = unsafe { driver.first_of::<GetVersion>(&["cuDriverGetVersion"])?(&mut packed) };
    // The toolkit's stub of the driver fails here.
    if status != 0 {
        return None;
    }
    Some(Version::from_packed(packed.unsigned_abs()))
}

/// The lowest compute capability among the GPUs, or `None` if nvidia-smi cannot tell.
pub(crate) fn oldest_gpu() -> Option<Version> {
    static OLDEST: OnceLock<Option<Version>> = OnceLock::new();
    *OLDEST.get_or_init(|| {
        let output = Command::new("nvidia-smi")
            .args(["--query-gpu=compute_cap", "--format=csv,noheader"])
            .stdin(Stdio::null())
            .output()
            .ok()?;
        if !output.status.success() {
            return None;
        }
        let mut capabilities = Vec::new();
        for line in String::from_utf8_lossy(&output.stdout).lines() {
            if let [major, minor] = numbers(line)[..] {
                capabilities.push(Version::new(major, minor));
            }
        }
        capabilities.into_iter().min()
    })
}
