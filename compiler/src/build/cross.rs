//! Builds whose target is another kind of machine than the one that runs the script.

use std::env;
use std::ffi::{c_char, c_long};

use crate::backends::options::{SIGNED_CHAR, UNSIGNED_CHAR};
use crate::{Error, ErrorKind, Result};

/// NVRTC gives `long` the width that it has on the machine that NVRTC runs on. A kernel's parameters and
/// structs would then not be the ones that the target's host code passes.
pub(super) fn check_long() -> Result<()> {
    let (Ok(system), Ok(pointer_bits)) = (
        env::var("CARGO_CFG_TARGET_OS"),
        env::var("CARGO_CFG_TARGET_POINTER_WIDTH"),
    ) else {
        return Ok(());
    };
    let target_bits = if pointer_bits == "64" && system != "windows" {
        64
    } else {
        32
    };
    if target_bits == c_long::BITS {
        return Ok(());
    }
    let target = env::var("TARGET").unwrap_or(system);
    let message = format!(
        "`long` has {target_bits} bits on the target {target}, but NVRTC gives it {} as on this \
         machine, so kernels and host code could disagree on sizes and layouts. Build on a machine \
         like the target. Or, if no kernel depends on the width of `long`, \
         call `allow_other_long(true)` in the build script.",
        c_long::BITS
    );
    Err(Error::new(ErrorKind::Unavailable, message))
}

/// The target's processor, if it is not this machine's.
pub(super) fn other_processor() -> Option<String> {
    let processor = env::var("CARGO_CFG_TARGET_ARCH").ok()?;
    (processor != env::consts::ARCH).then_some(processor)
}

/// The option that gives a plain `char` the target's sign, if NVRTC would give it the other one.
pub(super) fn char_option() -> Option<&'static str> {
    let processor = env::var("CARGO_CFG_TARGET_ARCH").ok()?;
    let system = env::var("CARGO_CFG_TARGET_OS").ok()?;
    let is_unsigned = matches!(processor.as_str(), "aarch64" | "powerpc64" | "riscv64")
        && !matches!(system.as_str(), "windows" | "macos");
    if is_unsigned == (c_char::MIN == 0) {
        None
    } else if is_unsigned {
        Some(UNSIGNED_CHAR)
    } else {
        Some(SIGNED_CHAR)
    }
}
