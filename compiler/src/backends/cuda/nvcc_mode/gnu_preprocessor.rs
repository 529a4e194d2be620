//! What nvcc leaves to GCC's preprocessor, and what NVRTC's does otherwise.
//!
//! NVRTC can preprocess as GCC does. The toolkit's headers are not written for that, so it is done only for
//! files that would notice.

use std::collections::BTreeSet;

use rtc_slicer::Summary;
use rtc_slicer::lexer::{Lexer, Token};

use crate::backends::cuda::evidence::knows_nvrtc;
use crate::includes::scan::directives::Directives;
use crate::includes::scan::gnu_forms::has_macro_after_string;
use crate::includes::scan::words::mentions;
use crate::includes::tracker::Tracker;
use crate::model::finding::Finding;
use crate::util::contains;
use crate::{Error, ErrorKind, Result};

/// This is an option of NVRTC's front end, which NVIDIA does not document.
pub(super) const OPTION: &str = "-Xcudafe=--gnu_version=120200";

const FEATURE_TESTS: [&str; 6] = [
    "__has_attribute",
    "__has_builtin",
    "__has_cpp_attribute",
    "__has_extension",
    "__has_feature",
    "__is_identifier",
];

/// The option defines these at once, but libcu++ must not see them before it has seen that this is NVRTC.
/// GCC 12 lacks the last three.
const HIDDEN_MACROS: [&str; 11] = [
    "__GNUC__",
    "__GNUC_MINOR__",
    "__GNUC_PATCHLEVEL__",
    "__GNUC_STDC_INLINE__",
    "__GNUG__",
    "__GXX_RTTI",
    "__VERSION__",
    "__has_builtin",
    "__has_extension",
    "__has_feature",
    "__is_identifier",
];

/// What GCC 12 answers `__has_attribute` with a yes for. NVRTC knows half of them, even with the option.
const ATTRIBUTES: &str = "\
    abi_tag access alias aligned alloc_align alloc_size always_inline artificial callee_pop_aggregate_return \
    cdecl cf_check cleanup cold common const constructor copy deprecated designated_init destructor error \
    externally_visible fallthrough fastcall fentry_name fentry_section flatten force_align_arg_pointer \
    format gcc_struct gnu_inline hot ifunc indirect_branch indirect_return init_priority interrupt leaf \
    likely malloc may_alias maybe_unused mode ms_abi ms_hook_prologue ms_struct naked \
    no_address_safety_analysis no_caller_saved_registers no_icf no_instrument_function \
    no_profile_instrument_function no_reorder no_sanitize no_sanitize_address no_sanitize_coverage \
    no_sanitize_thread no_sanitize_undefined no_split_stack no_stack_limit no_stack_protector \
    no_unique_address nocf_check noclone nocommon nodirect_extern_access nodiscard noinit noinline noipa \
    nonnull nonstring noplt noreturn nothrow objc_nullability objc_root_class optimize packed persistent \
    pure regparm retain returns_nonnull returns_twice scalar_storage_order section sentinel \
    signed_bool_precision simd sseregparm stack_protect stdcall symver sysv_abi tainted_args target \
    target_clones thiscall tls_model transaction_callable transaction_may_cancel_outer transaction_pure \
    transaction_safe transaction_safe_dynamic transaction_unsafe transaction_wrap transparent_union \
    unavailable uninitialized unlikely unused used vector_mask vector_size visibility volatile \
    warn_if_not_aligned warn_unused warn_unused_result warning weak weakref";

pub(super) fn is_needed(tracker: &Tracker<'_>) -> bool {
    if cfg!(windows) {
        return false;
    }
    let mut words = vec!["__COUNTER__", "__VA_OPT__"];
    // Code that is written for NVRTC too asks what NVRTC has.
    if !knows_nvrtc(tracker) {
        words.extend(FEATURE_TESTS);
    }
    tracker.users_texts().any(|text| {
        words.iter().any(|word| mentions(text, word))
            // `_Pragma` has its pragma in a string.
            || contains(text, "pop_macro")
            || has_blanks_after_backslash(text)
            || has_macro_after_string(text)
            // A condition may compare this character, which the slicer respells only in code.
            || contains(text, r"'\e'")
            || contains(text, r"'\E'")
    })
}

/// GCC joins such a line to the next one.
fn has_blanks_after_backslash(text: &str) -> bool {
    let mut rests = text.split('\\').skip(1);
    rests.any(|rest| {
        rest.starts_with([' ', '\t']) && rest.trim_start_matches([' ', '\t']).starts_with('\n')
    })
}

/// What goes before the prelude. The toolkit's headers would use every built-in function that GCC has, so
/// `__has_builtin` is left with only those that the user's files name.
pub(super) fn preamble(tracker: &Tracker<'_>) -> String {
    let mut text = String::new();
    for name in built_ins_that_users_ask_about(tracker) {
        text += &format!("#if __has_builtin({name})\n#define __rtc_has_{name} 1\n#endif\n");
    }
    if !knows_nvrtc(tracker) {
        for name in ATTRIBUTES.split(' ') {
            text += &format!(
                "#define __rtc_attribute_{name} 1\n#define __rtc_attribute___{name}__ 1\n"
            );
        }
        text += "#undef __has_attribute\n#define __has_attribute(name) __rtc_attribute_##name\n";
    }
    for name in HIDDEN_MACROS {
        text += &format!("#undef {name}\n");
    }
    text + "#define __has_builtin(name) __rtc_has_##name\n"
}

fn built_ins_that_users_ask_about<'a>(tracker: &'a Tracker<'_>) -> BTreeSet<&'a str> {
    let mut names = BTreeSet::new();
    if knows_nvrtc(tracker) {
        return names;
    }
    for text in tracker.users_texts() {
        for token in Lexer::new(text) {
            if let Token::Word(word) = token
                && ["__builtin_", "__is_", "__atomic_", "__sync_"]
                    .iter()
                    .any(|start| word.starts_with(start))
            {
                names.insert(word);
            }
        }
    }
    names
}

/// Refuses a `#pragma pack` with a macro. GCC does not expand that, and so does not pack as the author means.
pub(super) fn check_packings(summary: &Summary, tracker: &mut Tracker<'_>) -> Result<()> {
    if cfg!(windows) || summary.packings.is_empty() {
        return Ok(());
    }
    let all: Vec<_> = tracker.users_texts().map(Directives::of).collect();
    let mut findings = Vec::new();
    for file in tracker.users_files() {
        for (word, offset) in Directives::of(file.text).packings {
            let place = file.place_at(offset);
            let mut packings = summary.packings.iter();
            if all.iter().any(|directives| directives.defines(&word))
                && packings.any(|at| at.file == place.file && at.line == place.line)
            {
                let cause = format!(
                    "nvcc does not expand the macro `{word}` in `#pragma pack`, and NVRTC does. Write its number."
                );
                findings.push(Finding::CannotSlice { place, cause });
            }
        }
    }
    if findings.is_empty() {
        return Ok(());
    }
    for finding in findings {
        tracker.add_finding(finding);
    }
    Err(Error::new(ErrorKind::Compile, "its packing is ambiguous"))
}
