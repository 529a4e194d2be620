//! Rust source for an output's kernels and their types.
//!
//! Users' text enters it only as identifiers that [`names`] has made, as escaped string literals, and escaped in comments.

mod code;
mod kernels;
mod layout;
mod names;
mod pointers;
mod types;

use std::collections::HashMap;

use self::code::{Code, quoted};
use self::layout::Alignment;
use self::names::TopLevel;
use crate::model::signature::{Constant, Scalar, Signatures};
use crate::{Output, Result};

/// Generates Rust for launching an [`Output`]'s kernels, from their [signatures](crate::Cuda::signatures).
///
/// ```
/// use rtc_compiler::{Bindings, Compiler, Cuda};
///
/// let source = "__global__ void scale(float* values, float factor) {}";
/// let request = Cuda::new("scale.cu", source).arch("sm_80").signatures(true);
/// let output = Compiler::builder().no_cache().build()?.compile(request)?;
/// let code = Bindings::new().generate(&output)?;
/// assert!(code.contains("pub struct ScaleArgs {"));
/// assert!(code.contains("pub values: MutPtr<f32>,"));
/// # Ok::<(), rtc_compiler::Error>(())
/// ```
///
/// | For | The code has |
/// | --- | --- |
/// | a class | a `#[repr(C)]` struct or union of its name, whose layout is asserted when the code is compiled |
/// | an enum | a newtype of its name, with a constant for each enumerator |
/// | a kernel such as `layer_norm` | `LayerNormArgs`, with its `SYMBOL` and the `pointers` for `cuLaunchKernel` |
/// | a pointer | `ConstPtr<T>` or `MutPtr<T>`, which holds a device address |
/// | an [evaluated](crate::Cuda::evaluate) expression | a constant, such as `SIZEOF_TILE` for `sizeof(Tile)` |
///
/// By default the code needs no crate. [`Kernels::bindings`](crate::build::Kernels::bindings) generates it in a
/// build script, and so does the command `rtc bindings`.
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct Bindings {
    cudarc: bool,
    half: bool,
}

struct Generator<'a> {
    options: Bindings,
    signatures: &'a Signatures,
    names: TopLevel,
    /// The classes whose alignments in Rust have been worked out.
    alignments: HashMap<String, Alignment>,
    code: Code,
}

impl Bindings {
    /// Bindings that need no crate.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether the code also launches through cudarc 0.19. Each kernel then gets a struct such as `LayerNormLaunch`,
    /// which borrows slices in place of the pointers, and each class can be copied to the device.
    pub fn cudarc(self, on: bool) -> Self {
        Self { cudarc: on, ..self }
    }

    /// Whether `__half` and `__nv_bfloat16` are the `f16` and `bf16` of the crate `half`, and not structs of their bits.
    /// cudarc then needs its feature `f16`.
    pub fn half(self, on: bool) -> Self {
        Self { half: on, ..self }
    }

    /// The code, which is for a module of its own or for `include!`.
    ///
    /// # Errors
    ///
    /// Those of [`Output::signatures`].
    pub fn generate(self, output: &Output) -> Result<String> {
        let signatures = output.signatures()?;
        let mut generator = Generator {
            options: self,
            signatures,
            names: TopLevel::new(output, signatures),
            alignments: HashMap::new(),
            code: Code::new(),
        };
        for (expression, constant) in &signatures.constants {
            generator.add_constant(expression, *constant);
        }
        for (name, definition) in &signatures.enums {
            generator.add_enum(name, definition);
        }
        for (name, class) in &signatures.classes {
            generator.add_class(name, class);
        }
        for kernel in signatures.kernels.values() {
            generator.add_kernel(kernel);
        }
        generator.add_pointer_types();
        Ok(generator.code.finish())
    }
}

impl Generator<'_> {
    fn add_constant(&mut self, expression: &str, constant: Constant) {
        let name = &self.names.constants[expression];
        let ty = constant.ty.rust_name();
        // Bits can spell an infinity and a NaN too.
        let value = match constant.ty {
            Scalar::F32 | Scalar::F64 => format!("{ty}::from_bits({:#x})", constant.bits),
            _ => constant.to_string(),
        };
        let doc = format!("The value of {}, which is {constant}.", quoted(expression));
        self.code
            .item(&doc, &format!("pub const {name}: {ty} = {value};"));
    }
}
