//! Cuts preprocessed CUDA C++ down to what its kernels reach, and respells it, so that NVRTC can
//! compile a file that is meant for nvcc, and needs less time for the toolkit's headers.
//! It is text in and text out, and needs no toolkit.
//!
//! This crate serves `gpu-rtc-compiler`, which pins its exact version. It has no stable interface.
//!
//! Call [`slice()`] to cut a text, and [`search`] to find what its launchers instantiate. Whatever else reads C++ does so with the same [`lexer`], after
//! taking out the [`splices`].
//!
//! Slicing has four steps, and each takes time in proportion to the text:
//!
//! 1. `tokens` lists the lexer's tokens, and matches their brackets.
//! 2. `outline` splits them into declarations. It goes into namespaces and classes, but never into the
//!    body of a function.
//! 3. `treatment` says what each declaration waits for and what becomes of it, and `reach` keeps
//!    those that the kept text may mean. `lookup` rules a meaning out where the scopes make that certain.
//! 4. `edits` drops the rest, `respell` makes NVRTC read it as nvcc does, and `write` gives the kept
//!    text on its original lines.
//!
//! Keeping too much costs an error from the compiler. Keeping too little could give another program
//! in silence, for instance by losing an overload. So whatever is not understood is kept.

#![forbid(unsafe_code)]

mod assertions;
mod blame;
mod canonical;
mod context;
mod cut;
mod declaration;
mod declarator;
mod detections;
pub mod dialect;
mod dynamic_shared;
mod early_constants;
mod edits;
mod enums;
mod extent;
mod function;
mod gnu_expressions;
mod gnu_members;
mod hidden_names;
mod hollow;
mod host_statements;
mod host_variables;
mod implicit_calls;
mod kernels;
mod launches;
mod layouts;
mod left_out;
pub mod lexer;
mod literals;
mod locals;
mod lookup;
mod maths;
mod measures;
mod mentions;
mod names;
mod namespaces;
mod outline;
mod own_types;
mod parse;
mod places;
mod reach;
mod respell;
mod scopes;
pub mod search;
mod specifiers;
pub mod splices;
mod stand_ins;
mod streams;
mod summary;
#[cfg(test)]
mod tests;
mod tokens;
mod treatment;
mod write;

use std::fmt;

pub use self::blame::{KeptDeclaration, KeptHostCode, Purpose};
pub use self::canonical::{UNCERTAIN_STRING, canonical};
use self::context::Context;
pub use self::cut::Cut;
use self::edits::Edits;
pub use self::kernels::{Kernel, KernelHeads, Kernels, kernel_heads, kernels};
pub use self::launches::Launch;
pub use self::layouts::may_ignore_attribute;
pub use self::left_out::LEFT_OUT_MARK;
use self::outline::Outline;
pub use self::summary::Summary;
use self::tokens::Tokens;

/// How deeply namespaces, classes and declarators may nest.
pub const NESTING_LIMIT: usize = 200;

/// The bytes of text that can be sliced. Each token takes 16 bytes of memory.
pub const SIZE_LIMIT: usize = 64 << 20;

/// Whose program the text is to give.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reference {
    /// Bare NVRTC's, but with the layout attributes that it would ignore.
    Nvrtc,
    /// nvcc's with GCC.
    Nvcc,
    /// nvcc's on Windows, where nothing is GCC's.
    NvccOnWindows,
}

/// What the slicer must know besides the text.
pub struct Settings<'a> {
    /// Whose program the text is to give.
    pub reference: Reference,
    /// The expressions to instantiate, preprocessed.
    pub expressions: &'a [String],
    /// Whether another input of a link may call the device functions.
    pub is_relocatable: bool,
    /// Whether code with no annotation is device code.
    pub default_device: bool,
    /// Whether the user's files test for NVRTC. Their own `int64_t` is then taken to be for NVRTC alone.
    pub knows_nvrtc: bool,
    /// Which files lose the declarations that no kernel reaches.
    pub cut: Cut,
    /// The offset of a part that the caller has as it was written, and would rather compile in that form.
    pub verbatim_from: Option<usize>,
    /// Whether the dialect is C++20 or a later one.
    pub has_cpp20: bool,
    /// Whether a file that a `#line` names is the toolkit's or a supplied one.
    pub is_system_file: &'a dyn Fn(&str) -> bool,
}

impl fmt::Debug for Settings<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Settings").finish_non_exhaustive()
    }
}

/// What is left of a text.
#[derive(Debug)]
pub struct Slice {
    /// The kept code, with `#line` directives that lead to the original files.
    pub text: String,
    /// Whether `text` ends where the verbatim part starts, because that part needs no change.
    pub ends_before_verbatim: bool,
    /// Whether anything was written that the original text lacks.
    pub is_respelled: bool,
    /// Whether two instantiations may give dynamic shared memory different alignments.
    pub may_vary_shared_alignment: bool,
    /// What the original text held.
    pub summary: Summary,
}

/// Why a text cannot be sliced safely.
#[derive(Debug, PartialEq)]
pub struct Refusal {
    /// What is wrong.
    pub cause: Cause,
    /// Where it is wrong.
    pub at: SourceLine,
}

/// A line of one of the files that were preprocessed.
#[derive(Clone, Debug, PartialEq)]
pub struct SourceLine {
    /// The file, as a `#line` spells it.
    pub file: String,
    /// The first line is 1.
    pub line: u32,
}

/// The kinds of [`Refusal`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Cause {
    /// The text is past [`SIZE_LIMIT`].
    TooLarge,
    /// A scope is past [`NESTING_LIMIT`].
    TooDeep,
    /// A bracket has no match.
    UnbalancedBracket,
    /// A `namespace` is inside a declaration, which may lack its `;`.
    NamespaceInDeclaration,
    /// Something that is no function has `__global__`.
    MisplacedKernelAttribute,
    /// NVRTC ignores the attribute with this name, which may change a layout or the code.
    LackingAttribute(&'static str),
    /// NVRTC ignores `[[no_unique_address]]` before C++20.
    NoUniqueAddress,
    /// A variable, a typedef or an enum has two alignments.
    TwoAlignments,
    /// A class's definition lacks an `aligned` or a `packed` that an earlier declaration has.
    EarlierAttribute,
    /// A class's layout depends on a `#pragma pack` whose value is not certain.
    UnknownPacking,
    /// A class is used whose standard header, which has this name, is included under a `#pragma pack`.
    HeaderUnderPacking(&'static str),
    /// A packed bit-field is aligned, is packed in two ways, may have no width, or has a type that cannot be named.
    BitFieldUnderPacking,
    /// An anonymous struct or union has an `aligned` or a `packed` that is not its type's.
    AnonymousMember,
    /// A class with bit-fields or attributes is defined inside a packed template.
    InPackedTemplate,
    /// A member whose layout may need a cure was not understood.
    UnreadableMember,
}

/// Keeps what the kernels of the preprocessed `text` reach, or refuses a text in which one might be lost.
pub fn slice(text: &str, settings: &Settings<'_>) -> Result<Slice, Refusal> {
    let tokens = Tokens::new(text)?;
    let declarations = Outline::read(&tokens, settings.is_system_file)?;
    let context = Context::new(&tokens, &declarations, settings);
    let mut treatments = treatment::of_all(&tokens, &declarations, &context, settings);
    early_constants::keep_with_their_classes(&tokens, &declarations, &mut treatments);
    cut::spare(settings.cut, &declarations, &mut treatments);
    left_out::set_aside(&tokens, &declarations, &mut treatments);
    let kept = reach::kept(&tokens, &declarations, &treatments, settings.expressions);

    let mut edits = Edits::new(tokens.len(), &declarations, &treatments, &kept.is_kept);

    let may_vary_shared_alignment = dynamic_shared::may_vary_alignment(&tokens, &edits);
    let mut summary = Summary {
        uses_kernel_template: summary::uses_kernel_template(&tokens, &declarations),
        library_launches: launches::of_libraries(&tokens, &declarations),
        packings: summary::packings(&tokens),
        kept_host_code: KeptHostCode::new(&tokens, &declarations, &treatments, &context, &kept),
        ..Summary::default()
    };
    for (declaration, treatment) in declarations.iter().zip(&treatments) {
        summary.add(declaration, treatment, &tokens, &context, &declarations);
    }
    host_variables::forbid_statements(
        &tokens,
        &declarations,
        &treatments,
        &mut edits,
        &mut summary,
    );
    respell::for_reference(
        &tokens,
        &declarations,
        &context,
        settings,
        &mut edits,
        &mut summary,
    )?;
    let verbatim_from = settings
        .verbatim_from
        .filter(|&offset| !edits.has_any_from(tokens.count_before(offset)));
    Ok(Slice {
        text: write::text(&tokens, &edits, verbatim_from.unwrap_or(text.len())),
        ends_before_verbatim: verbatim_from.is_some(),
        is_respelled: !edits.insertions.is_empty(),
        may_vary_shared_alignment,
        summary,
    })
}
