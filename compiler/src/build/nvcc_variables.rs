//! The variables whose flags nvcc adds to its command line, and which therefore reach a build's kernels.

use std::env;

use super::file::codegen_of;
use crate::{Cuda, Dialect, Error, Result};

const PREPEND: &str = "NVCC_PREPEND_FLAGS";
const APPEND: &str = "NVCC_APPEND_FLAGS";
pub(super) const NAMES: [&str; 2] = [PREPEND, APPEND];

/// `request`, with the variables' flags before and after its own options.
pub(super) fn apply(mut request: Cuda) -> Result<Cuda> {
    let mut before = words_of(PREPEND)?;
    let after = words_of(APPEND)?;
    if before.is_empty() && after.is_empty() {
        return Ok(request);
    }
    // The script's own mistakes are left for the compile to report.
    let was_sound = codegen_of(&request).is_ok();

    // A raw option would win over a typed setting, although that stands for a later flag.
    if request.dialect != Dialect::Cpp17 {
        remove_flag(&mut before, "std");
    }
    if request.codegen.tuning.max_registers.is_some() {
        remove_flag(&mut before, "maxrregcount");
    }
    for typed in &mut request.code.typed_options {
        typed.raw_before += before.len();
    }
    request.common.options.splice(..0, before);
    request.common.options.extend(after);

    if was_sound && let Err(error) = codegen_of(&request) {
        let message = format!(
            "with the flags in {PREPEND} and {APPEND}: {}",
            error.message
        );
        let kind = error.kind;
        return Err(error.reworded(kind, message));
    }
    Ok(request)
}

/// nvcc divides a variable at white space.
fn words_of(name: &str) -> Result<Vec<String>> {
    let Ok(value) = env::var_os(name).unwrap_or_default().into_string() else {
        return Err(Error::input(format!("{name} is not UTF-8")));
    };
    Ok(value.split_whitespace().map(str::to_owned).collect())
}

/// Takes the flag `name` and its value out of `words`.
fn remove_flag(words: &mut Vec<String>, name: &str) {
    let mut all = std::mem::take(words).into_iter();
    while let Some(word) = all.next() {
        match word.trim_start_matches('-').strip_prefix(name) {
            Some("") => _ = all.next(),
            Some(rest) if rest.starts_with('=') => {}
            _ => words.push(word),
        }
    }
}
