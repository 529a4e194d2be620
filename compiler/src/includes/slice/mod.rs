//! The slicer, which cuts preprocessed CUDA C++ down to what its kernels reach.
//!
//! It is text in and text out, in four steps:
//!
//! 1. [`tokens`] splits the text, and matches its brackets.
//! 2. [`outline`] splits it into declarations. It goes into namespaces and classes, but never into the
//!    body of a function.
//! 3. [`treatment`] says what each declaration waits for and what becomes of it, and [`reach`] keeps
//!    those whose names the kept text mentions, in whatever scope.
//! 4. [`edits`] drops the rest, [`respell`] adapts a few words to NVRTC, and [`write`] gives the kept
//!    text on its original lines.
//!
//! Keeping too much costs an error from the compiler. Keeping too little could give another program
//! in silence, for instance by losing an overload. So whatever is not understood is kept.

mod context;
mod declaration;
mod declarator;
mod edits;
mod extent;
mod function;
mod launches;
mod names;
mod outline;
mod parse;
mod places;
mod reach;
mod respell;
mod specifiers;
mod summary;
#[cfg(test)]
mod tests;
mod tokens;
mod treatment;
mod write;

use self::context::Context;
use self::edits::Edits;
use self::outline::Outline;
pub(crate) use self::summary::Summary;
use self::tokens::Tokens;

/// How deeply namespaces, classes and declarators may nest.
pub(crate) const NESTING_LIMIT: usize = 200;

/// The bytes of text that can be sliced. Each token takes 16 bytes of memory.
pub(crate) const SIZE_LIMIT: usize = 64 << 20;

/// What the slicer must know besides the text.
pub(crate) struct Settings<'a> {
    /// The expressions to instantiate, preprocessed.
    pub(crate) expressions: &'a [String],
    /// Whether another input of a link may call the device functions.
    pub(crate) is_relocatable: bool,
    /// Whether code with no annotation is device code.
    pub(crate) default_device: bool,
    /// Whether all of the user's own declarations are kept, so that their mistakes are reported.
    pub(crate) keeps_users_code: bool,
    /// Whether `int64_t` is `long`, as it is under nvcc everywhere but on Windows.
    pub(crate) has_long_int64: bool,
    /// Whether a file that a `#line` names is the toolkit's or a supplied one.
    pub(crate) is_system_file: &'a dyn Fn(&str) -> bool,
}

#[derive(Debug)]
pub(crate) struct Slice {
    pub(crate) text: String,
    pub(crate) summary: Summary,
}

/// Why a text cannot be sliced safely.
#[derive(Debug, PartialEq)]
pub(crate) struct Refusal {
    pub(crate) cause: Cause,
    pub(crate) file: String,
    pub(crate) line: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Cause {
    TooLarge,
    TooDeep,
    UnbalancedBracket,
    NamespaceInDeclaration,
    MisplacedKernelAttribute,
}

pub(crate) fn slice(text: &str, settings: &Settings<'_>) -> Result<Slice, Refusal> {
    let tokens = Tokens::new(text)?;
    let declarations = Outline::read(&tokens, settings.is_system_file)?;
    let context = Context::new(&tokens, &declarations, settings);
    let treatments = treatment::of_all(&tokens, &declarations, &context, settings);
    let is_kept = reach::kept(&tokens, &declarations, &treatments, settings.expressions);

    let mut edits = Edits::new(tokens.len(), &declarations, &treatments, &is_kept);
    if settings.has_long_int64 {
        respell::make_int64_long(&tokens, &declarations, &mut edits);
    }
    respell::fix_annotations(&tokens, &mut edits);

    let mut summary = Summary {
        launches: launches::in_users_files(&tokens, settings),
        ..Summary::default()
    };
    for (declaration, treatment) in declarations.iter().zip(&treatments) {
        summary.add(declaration, treatment, &tokens, &context, &declarations);
    }
    Ok(Slice {
        text: write::text(&tokens, &edits),
        summary,
    })
}
