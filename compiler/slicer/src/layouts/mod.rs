//! Making NVRTC heed the attributes that it would ignore, and lay classes out as nvcc does with GCC.
//!
//! | NVRTC | nvcc | the cure |
//! | --- | --- | --- |
//! | ignores `[[gnu::…]]` | heeds it | it becomes an `__attribute__` |
//! | ignores an attribute after a type's `}` | heeds it | it moves to the type's head |
//! | lets `aligned` lower an alignment | lets it only raise one | the member gets the larger one |
//! | lets `#pragma pack` limit a member's `aligned` | does not | it becomes `alignas` |
//! | keeps a bit-field within its unit under `#pragma pack` | does not | the bit-field is packed |
//! | may keep a bit-field within as many bytes as its type has | does not, if it is packed | the same, with the pragma lifted at the `}` |
//! | packs every member of a packed class | leaves a non-POD aligned | the member is aligned again |
//!
//! Only the user's kept tokens are read, and a type that NVRTC is sure to get right is not edited.

mod alignment;
mod attributes;
mod class;
mod definition;
mod members;
mod packing;
mod screening;
mod standard_classes;
#[cfg(test)]
mod tests;

use std::ops::Range;

pub(super) use self::alignment::built_in_alignment;
use self::attributes::Attributes;
use self::class::Classes;
use self::packing::Packings;
pub use self::screening::may_ignore_attribute;
use super::declaration::Declaration;
use super::edits::Edits;
use super::tokens::Tokens;
use super::{Reference, Refusal, Settings};

/// Edits the tokens in `users`, or refuses a layout that NVRTC cannot be made to give.
pub(super) fn cure(
    tokens: &Tokens<'_>,
    users: &[Range<usize>],
    declarations: &[Declaration<'_>],
    settings: &Settings<'_>,
    edits: &mut Edits,
) -> Result<(), Refusal> {
    let follows_gcc = settings.reference == Reference::Nvcc;
    let mut attributes = Attributes::read(tokens, users, settings, edits)?;
    let definitions = definition::all(tokens, users, edits, &mut attributes);
    let packings = Packings::read(tokens, declarations);
    if follows_gcc {
        standard_classes::check(tokens, users, declarations, &packings, edits)?;
    }
    let mut classes = Classes::new(tokens, declarations, &attributes, packings, follows_gcc);
    for definition in &definitions {
        if !definition.is_enum {
            classes.cure(definition, edits)?;
        }
        definition.move_trailing_attributes(tokens, &attributes, edits);
    }
    classes.finish(edits);
    if follows_gcc {
        attributes.check_for_two_alignments(tokens, edits)?;
    }
    attributes.respell_standard_syntax(tokens, edits);
    Ok(())
}
