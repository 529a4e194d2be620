//! The device runtime, an archive that a kernel needs in order to launch another.
//!
//! Most inputs show that they need it. LTO-IR and compressed fatbins do not, so for those it is added
//! after a link has failed for want of it.

use rtc::InputKind;

use crate::backends::Input;
use crate::formats::log::lacks_device_runtime;
use crate::includes::text::names::printable;
use crate::model::target::Target;
use crate::toolkit::setup::Setup;
use crate::util::contains;
use crate::{Emit, Error, Link, Request, Result, limits};

/// How the names of the functions behind `<<<…>>>` start, from CUDA 12 on and before that.
const LAUNCH_FUNCTIONS: [&str; 2] = ["__cudaCDP2LaunchDevice", "cudaLaunchDevice"];

/// Whether `symbol` is that of a kernel which the device runtime has for its own use.
pub(super) fn is_own_kernel(symbol: &str) -> bool {
    symbol.contains("_cuda_device_runtime_cu_")
}

/// The request to try next, if `request` is a link that failed for want of the device runtime.
pub(crate) fn second_try(request: &Request, error: &Error) -> Option<Request> {
    let Request::Link(link) = request else {
        return None;
    };
    let mut diagnostics = error.diagnostics.iter();
    if !diagnostics.any(|diagnostic| lacks_device_runtime(&diagnostic.message)) {
        return None;
    }
    let mut link = link.clone();
    link.needs_device_runtime = true;
    Some(link.into())
}

/// The archive, if the link needs it besides its `inputs`.
pub(super) fn input_if_needed(
    link: &Link,
    inputs: &[Input],
    target: &Target,
    setup: &Setup,
) -> Result<Option<Input>> {
    // nvJitLink makes PTX from LTO-IR alone, and leaves the runtime's functions for a later link.
    if target.emit == Emit::Ptx || !(link.needs_device_runtime || is_seen_to_need_it(inputs)) {
        return Ok(None);
    }
    if target.has_piece(Emit::Ptx) {
        return Err(Error::input(
            "the code needs the device runtime, which cannot be linked into PTX. Name only real \
             archs, such as sm_90.",
        ));
    }
    let path = setup.device_runtime()?;
    Ok(Some(Input {
        name: printable(&path.display().to_string()),
        bytes: limits::read_file(&path, limits::LINK_INPUT_BYTES)?.into(),
    }))
}

fn is_seen_to_need_it(inputs: &[Input]) -> bool {
    let mut launches = false;
    for input in inputs {
        // The caller may have given the runtime, under any name.
        if let Some(InputKind::Library | InputKind::Object) = InputKind::detect(&input.bytes) {
            return false;
        }
        launches |= LAUNCH_FUNCTIONS
            .iter()
            .any(|name| contains(&*input.bytes, name));
    }
    launches
}
