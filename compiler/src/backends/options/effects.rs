//! Which raw options leave a result fit for the cache.
//!
//! The lists hold the documented options that read and write no file, by their names without dashes.
//! An option that is on none of them may do anything.

use super::{Parts, split};

const NVRTC: &str = "\
    std rdc relocatable-device-code dc device-c dw device-w ewp extensible-whole-program G \
    device-debug lineinfo generate-line-info dopt Ofc Ofast-compile maxrregcount ftz prec-sqrt \
    prec-div fmad fno-signed-zeros ffinite-math-only use_fast_math extra-device-vectorization \
    modify-stack-limit gen-opt-lto jtd jump-table-density device-stack-protector no-cache \
    frandom-seed builtin-move-forward builtin-initializer-list w disable-warnings Wreorder \
    Wconversion Werror warning-as-error fmax-errors restrict default-device \
    device-as-default-execution-space device-int128 device-float128 opt-info optimization-info \
    err-no display-error-number no-err-no no-display-error-number diag-error diag-suppress \
    diag-warn brief-diag brief-diagnostics split-compile minimal utf-8 no-source-include \
    fdevice-syntax-only instantiate-templates-in-pch pch-messages pch-verbose default-tile \
    enable-tile tile-only simt-only tile-preview diagnose-implicit-tile-var";

const PTXAS: &str = "\
    O opt-level m machine v verbose g c compile-only allow-expensive-optimizations \
    compile-as-tools-patch astoolspatch compiler-annotations annotate def-load-cache dlcm \
    def-store-cache dscm force-load-cache flcm force-store-cache fscm device-function-maxrregcount \
    func-maxrregcount disable-optimizer-constants disable-optimizer-consts dont-merge-basicblocks \
    no-bb-merge entry e g-tensor-memory-access-check g-tmem-access-check \
    gno-tensor-memory-access-check gno-tmem-access-check gpu-name arch \
    legacy-bar-warp-wide-behavior make-errors-visible-at-exit maxntid minnctapersm \
    optimize-float-atomics opt-fp-atomics override-directive-values position-independent-code pic \
    preserve-relocs register-usage-level regUsageLevel return-at-end ret-end sanitize \
    sp-bounds-check suppress-async-bulk-multicast-advisory-warning suppress-debug-info \
    suppress-double-demote-warning suppress-sparse-mma-advisory-info suppress-stack-size-warning \
    warn-on-double-precision-use warn-double-usage warn-on-local-memory-usage warn-lmem-usage \
    warn-on-spills warn-spills";

const NVVM_AND_NVJITLINK: &str = "\
    opt fma r kernels-used variables-used optimize-unused-variables nvvm-latest \
    split-compile-extended";

/// The front end's, which follow `-Xcudafe`.
const FRONT_END: &str = "\
    diag_suppress diag_remark diag_warning diag_error diag_once display_error_number \
    promote_warnings pending_instantiations extended-lambda signed_chars unsigned_chars";

pub(super) fn may_have_effects(option: &str) -> bool {
    !option.split([' ', ',']).all(is_pure)
}

fn is_pure(word: &str) -> bool {
    let Parts { name, value } = split(word);
    match name {
        // A word such as `@file` makes a tool read more options from that file.
        "" => !word.starts_with('@'),
        "Xptxas" | "Xnvvm" => value.is_none_or(is_pure),
        "Xcudafe" => value.is_some_and(|option| {
            let name = split(option).name;
            FRONT_END.split(' ').any(|listed| listed == name)
        }),
        // nvJitLink's `-time` writes to the log, and NVRTC's `-time=FILE` to a file.
        "time" => value.is_none(),
        // OpenCL's own options all start like this.
        _ if name.starts_with("cl-") => true,
        // `-O3` and `-m64` have their values attached.
        _ => is_listed(name) || is_listed(name.trim_end_matches(|c: char| c.is_ascii_digit())),
    }
}

pub(super) fn is_listed(name: &str) -> bool {
    let lists = [NVRTC, PTXAS, NVVM_AND_NVJITLINK];
    lists
        .iter()
        .any(|list| list.split(' ').any(|listed| listed == name))
}

#[cfg(test)]
mod tests {
    use super::may_have_effects;

    #[test]
    fn only_options_that_touch_files_have_effects() {
        for option in [
            "-Xptxas=-O3,-v",
            "-Xptxas=--opt-level 2",
            "--diag-suppress=1,2",
            "-m64",
            "-Xcudafe=--diag_suppress=1,2",
        ] {
            assert!(!may_have_effects(option), "{option}");
        }
        for option in [
            "-Xptxas=-v,-o=f",
            "-Xptxas=@f",
            "-time=f",
            "-pch",
            "-Xcudafe=-E",
        ] {
            assert!(may_have_effects(option), "{option}");
        }
    }
}
