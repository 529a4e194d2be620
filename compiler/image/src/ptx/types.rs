//! The types of PTX's parameters and variables.

use super::tokens::misplaced;
use crate::error::Refusal;

/// Whether it is the type of a texture, a sampler or a surface, which has no size.
pub(super) fn is_opaque(name: &str) -> bool {
    matches!(name, ".texref" | ".samplerref" | ".surfref")
}

pub(super) fn size_of_type(name: &str) -> Result<usize, Refusal> {
    match name {
        ".b8" | ".s8" | ".u8" => Ok(1),
        ".b16" | ".s16" | ".u16" | ".f16" => Ok(2),
        ".b32" | ".s32" | ".u32" | ".f32" | ".f16x2" => Ok(4),
        ".b64" | ".s64" | ".u64" | ".f64" => Ok(8),
        ".b128" => Ok(16),
        _ => Err(misplaced(name, "a type")),
    }
}
