//! The hints for a program that declares what the standard headers do. nvcc includes those unasked.

use super::headers::{Program, Provider};
use super::places;
use super::words::{Word, has_word, words};
use crate::Diagnostic;

/// The standard macros that a program is likely to take for free names.
const MACROS: &str = "\
    M_E M_LOG2E M_LOG10E M_LN2 M_LN10 M_PI M_PI_2 M_PI_4 M_1_PI M_2_PI M_2_SQRTPI M_SQRT2 \
    M_SQRT1_2 INFINITY NAN HUGE_VAL HUGE_VALF MAXFLOAT FP_NAN FP_INFINITE FP_ZERO FP_SUBNORMAL \
    FP_NORMAL EOF BUFSIZ RAND_MAX EXIT_SUCCESS EXIT_FAILURE CLOCKS_PER_SEC CHAR_BIT WORD_BIT \
    LONG_BIT SIZE_MAX";

/// Each has a macro that ends in `_MAX`, and most have one that ends in `_MIN`.
const TYPES_WITH_LIMITS: &str = "\
    CHAR SCHAR UCHAR SHRT USHRT INT UINT LONG ULONG LLONG ULLONG INT8 UINT8 INT16 UINT16 INT32 \
    UINT32 INT64 UINT64";

const REDECLARATIONS: [&str; 3] = [
    "has already been defined",
    "invalid redeclaration of",
    "declaration is incompatible with",
];

pub(super) fn hint(error: &Diagnostic, program: &Program<'_>) -> Option<String> {
    if let Some(name) = macro_that_is_declared(error) {
        return Some(format!(
            "`{name}` is a macro of the standard headers, which nvcc's mode includes. Remove this \
             declaration and use the macro, or choose another name"
        ));
    }
    let name = error.message.split('"').nth(1)?;
    if !clashes_with_standard_header(error, name, program) {
        return None;
    }
    Some(format!(
        "nvcc's mode includes the standard headers. Remove the program's own `{name}`, or give it \
         another name or namespace"
    ))
}

fn macro_that_is_declared(error: &Diagnostic) -> Option<&str> {
    if error.message != "expected an identifier" {
        return None;
    }
    let line = error.source_line.as_deref()?;
    let is_enumerator_line = has_word(line, "enum");
    let mut previous: Option<Word<'_>> = None;
    for word in words(line) {
        if is_standard_macro(word.text) {
            let gap = line[previous.as_ref().map_or(0, Word::end)..word.start].trim();
            let after = line[word.end()..].trim_start();
            let follows_type = gap.is_empty() && previous.is_some_and(|it| it.text != "return");
            let is_given_value = after.starts_with('=') && !after.starts_with("==");
            let is_in_list = line[..word.start].trim().is_empty() || is_enumerator_line;
            let is_enumerator = is_in_list && gap != "=" && !after.starts_with([';', ')']);
            if follows_type || is_given_value || is_enumerator {
                return Some(word.text);
            }
        }
        previous = Some(word);
    }
    None
}

fn is_standard_macro(word: &str) -> bool {
    if let Some(start) = word.strip_suffix("_MAX").or(word.strip_suffix("_MIN"))
        && TYPES_WITH_LIMITS.split(' ').any(|each| each == start)
    {
        return word.ends_with("_MAX") || !start.starts_with('U');
    }
    MACROS.split(' ').any(|each| each == word)
}

fn clashes_with_standard_header(error: &Diagnostic, name: &str, program: &Program<'_>) -> bool {
    let places = places::declarations(error);
    let mut has_standard = false;
    let mut has_users = false;
    for place in &places {
        match place.file.and_then(|file| program.provider_of(file)) {
            Some(Provider::ThisCrate) => has_standard = true,
            Some(Provider::Toolkit) => {}
            None => has_users = true,
        }
    }
    if error.message.starts_with("more than one instance of") {
        return name.starts_with("std::") && has_standard && has_users;
    }
    if !REDECLARATIONS
        .iter()
        .any(|part| error.message.contains(part))
    {
        return false;
    }
    // CUDA 11 does not say where the first definition is.
    if places.is_empty()
        && let Some(member) = name.strip_prefix("std::")
    {
        let mut earlier = program.lines_before(error);
        return !member.contains('<') && !earlier.any(|line| has_word(line, member));
    }
    has_standard
}
