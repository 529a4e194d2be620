//! Refusing a program in which NVRTC passes over an attribute that nvcc may heed.

use crate::formats::log::diagnostics;
use crate::includes::tracker::Tracker;
use crate::model::finding::{Finding, Place};
use crate::{Error, ErrorKind, Result};

/// The attributes that change neither a layout nor what device code does. They are hints to the
/// optimiser, or steer only diagnostics or the host's code. Any other is taken to matter.
const HARMLESS: &str = "\
    access alloc_align alloc_size artificial assume assume_aligned carries_dependency cdecl cold const \
    constructor deprecated designated_init destructor dllexport dllimport error externally_visible \
    fallthrough flatten format format_arg hot init_priority leaf likely malloc maybe_unused \
    no_instrument_function no_sanitize no_sanitize_address no_sanitize_thread no_sanitize_undefined \
    no_stack_protector noclone nodebug nodiscard noipa nonnull nonstring noplt noreturn nothrow \
    optimize pure returns_nonnull sentinel target target_clones tls_model unlikely unused visibility \
    warn_unused warn_unused_result warning";

/// Fails if `log`, which is that of the sliced text, warns of an unknown attribute that matters.
pub(super) fn check(log: &str, tracker: &mut Tracker<'_>) -> Result<()> {
    let mut result = Ok(());
    for diagnostic in diagnostics(log, &[]) {
        let Some(quoted) = diagnostic.message.strip_prefix("unknown attribute ") else {
            continue;
        };
        if is_harmless(quoted.trim_matches('"')) {
            continue;
        }
        let place = Place {
            file: diagnostic.file.unwrap_or_default(),
            line: diagnostic.line.unwrap_or_default(),
        };
        let cause = format!(
            "NVRTC passes over the attribute {quoted}, which may change a layout or the code under nvcc"
        );
        tracker.add_finding(Finding::CannotSlice { place, cause });
        result = Err(Error::new(
            ErrorKind::Compile,
            "it needs an attribute that NVRTC lacks",
        ));
    }
    result
}

fn is_harmless(spelling: &str) -> bool {
    let (namespace, name) = spelling.split_once("::").unwrap_or(("gnu", spelling));
    // nvcc passes over the attributes of other compilers too.
    let is_foreign = !matches!(namespace.trim_matches('_'), "gnu" | "nv");
    is_foreign
        || HARMLESS
            .split(' ')
            .any(|each| each == name.trim_matches('_'))
}
