//! Requests to build OpenCL C.

use super::{Code, Common, Source};

/// A request to build OpenCL C into one device's program binary.
///
/// In opencl3, load the output with `Program::create_and_build_from_binary(&context,
/// &[output.image()], "")`.
#[derive(Clone, Debug)]
#[must_use]
pub struct OpenCl {
    pub(crate) code: Code,
    pub(crate) common: Common,
    pub(crate) device: Option<String>,
    pub(crate) fast_math: bool,
}

impl OpenCl {
    code_methods!();

    /// Picks the device: by its position among all the platforms' devices, from 0, or by a part of
    /// its name in any letter case. The default is the first.
    pub fn device(self, device: impl ToString) -> Self {
        Self {
            device: Some(device.to_string()),
            ..self
        }
    }

    /// Whether to trade accuracy for speed in floating-point arithmetic.
    pub fn fast_math(self, on: bool) -> Self {
        Self {
            fast_math: on,
            ..self
        }
    }

    common_methods!("the OpenCL compiler's");

    fn with_source(source: Source) -> Self {
        Self {
            code: Code::new(source),
            common: Common::default(),
            device: None,
            fast_math: false,
        }
    }
}
