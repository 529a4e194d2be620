//! What can be read from source text without preprocessing it.
//!
//! The scanner evaluates no condition but `#if 0`, so it finds all that a compile could do, and
//! perhaps more.

pub(crate) mod directives;
pub(crate) mod gnu_forms;
pub(crate) mod pasting;
mod scanner;
pub(crate) mod shape;
#[cfg(test)]
mod tests;
pub(crate) mod words;

use std::collections::{BTreeSet, HashSet};
use std::ops::Range;
use std::sync::OnceLock;

use self::pasting::Fragments;
pub(crate) use self::scanner::CLOCK_MACROS;
use self::scanner::Scanner;
use rtc_slicer::lexer::HeaderName;
use rtc_slicer::splices::Joined;

#[derive(Debug, Default)]
pub(crate) struct Scan {
    pub(crate) includes: Vec<Include>,
    /// An include names its file through a macro, or may be hidden from the scanner.
    pub(crate) has_computed_include: bool,
    /// `NAME`, for each `#include NAME`.
    pub(crate) included_macros: Vec<String>,
    /// The uses of `__has_include` that name their file.
    pub(crate) probes: Vec<Include>,
    /// `NAME`, for each `__has_include(NAME)`.
    pub(crate) probed_macros: Vec<String>,
    /// The macros that it defines to pass their argument on to `__has_include`.
    pub(crate) probe_wrappers: Vec<String>,
    pub(crate) uncacheable: Option<UncacheableUse>,
    /// The macros without parameters that it defines.
    pub(crate) defined_macros: HashSet<String>,
    /// Only the user's texts are asked for these.
    fragments: OnceLock<Fragments>,
}

/// An `#include`, or a `__has_include`.
#[derive(Debug)]
pub(crate) struct Include {
    pub(crate) header: HeaderName,
    /// `#include_next` or `__has_include_next`.
    pub(crate) is_next: bool,
    /// A probe in a macro looks beside whichever file expands the macro.
    pub(crate) is_in_macro: bool,
    /// The probe is a macro that is only taken to stand for `__has_include`, so it must not be rewritten.
    pub(crate) is_wrapped: bool,
    /// From the keyword to the end of the name or, for a probe, of the closing parenthesis.
    pub(crate) span: Range<usize>,
}

impl Include {
    /// An `#include` of `header` that stands in no text.
    pub(crate) fn plain(header: HeaderName) -> Self {
        Self {
            header,
            is_next: false,
            is_in_macro: false,
            is_wrapped: false,
            span: 0..0,
        }
    }
}

/// What makes a result depend on more than can be recorded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum UncacheableUse {
    Clock,
    ComputedProbe,
    Embed,
}

impl Scan {
    pub(crate) fn new(text: &str) -> Self {
        Self::with_wrappers(text, &BTreeSet::new())
    }

    /// Also takes each of the macros `wrappers` for a `__has_include`. A macro with `has_include`
    /// in its name, in any letter case, is always taken for one.
    pub(crate) fn with_wrappers(text: &str, wrappers: &BTreeSet<String>) -> Self {
        let joined = Joined::new(text);
        let mut scan = Scanner::new(joined.text(), wrappers).run();
        for include in scan.includes.iter_mut().chain(&mut scan.probes) {
            let Range { start, end } = include.span;
            include.span = joined.original_offset(start)..joined.original_offset(end);
        }
        scan
    }

    /// `text` must be the one that was scanned.
    pub(crate) fn fragments(&self, text: &str) -> &Fragments {
        self.fragments.get_or_init(|| Fragments::of(text))
    }

    /// Whether the preprocessor may look for any file.
    pub(crate) fn names_files(&self) -> bool {
        !self.includes.is_empty()
            || self.has_computed_include
            || !self.probes.is_empty()
            || self.has_computed_probe()
    }

    /// Whether a probe may get its name from a macro.
    pub(crate) fn has_computed_probe(&self) -> bool {
        !self.probed_macros.is_empty()
            || !self.probe_wrappers.is_empty()
            || self.uncacheable == Some(UncacheableUse::ComputedProbe)
    }
}

/// `text` with each of `includes` that `replacement` has one for replaced by it. Lines keep their
/// numbers.
pub(crate) fn replace_includes<'a>(
    text: &str,
    includes: impl IntoIterator<Item = &'a Include>,
    mut replacement: impl FnMut(&Include) -> Option<String>,
) -> String {
    let mut includes: Vec<_> = includes.into_iter().collect();
    includes.sort_by_key(|include| include.span.start);
    let mut replaced = String::with_capacity(text.len());
    let mut copied = 0;
    for include in includes {
        if let Some(new) = replacement(include) {
            let line_breaks = text[include.span.clone()].matches('\n').count();
            replaced += &text[copied..include.span.start];
            replaced += &new;
            replaced += &"\\\n".repeat(line_breaks);
            copied = include.span.end;
        }
    }
    replaced + &text[copied..]
}
