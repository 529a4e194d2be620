//! Builds for another target than the build machine.

use std::process::Command;

use rtc_compiler::Compiler;

use super::{assert_has_once, build_script, folder_with, kernels};
use crate::support::*;

const OTHER_SYSTEM: &str = if cfg!(windows) { "linux" } else { "windows" };

fn build_script_for(folder: &Folder, system: &str, pointer_bits: &str) -> Command {
    let mut command = build_script(folder);
    command.env("TARGET", format!("some-{system}"));
    command.env("CARGO_CFG_TARGET_OS", system);
    command.env("CARGO_CFG_TARGET_POINTER_WIDTH", pointer_bits);
    command
}

#[test]
fn a_target_with_another_long_is_refused() {
    if is_child() {
        kernels(&uncached()).build().unwrap();
        return;
    }
    let folder = folder_with(&["a.cu", "b.cu"]);
    let mut other = build_script_for(&folder, OTHER_SYSTEM, "64");
    let error = run(&mut other, 101).stderr;
    assert_has_once(&error, &format!("some-{OTHER_SYSTEM}"));
    assert_has(&error, &["`long`", "allow_other_long"]);
    assert!(!folder.path("out/kernels.rs").exists());

    // docs.rs builds the pages of every target on Linux.
    let printed = run(other.env("DOCS_RS", "1"), 0).stdout;
    assert_has(printed, &["cargo::warning=DOCS_RS is set", "`long`"]);

    let own_system = std::env::consts::OS;
    run(&mut build_script_for(&folder, own_system, "64"), 0);
    if cfg!(unix) {
        let error = run(&mut build_script_for(&folder, own_system, "32"), 101).stderr;
        assert_has(error, &["`long` has 32 bits"]);
    }
}

#[test]
fn a_script_can_allow_another_long() {
    if is_child() {
        kernels(&uncached()).allow_other_long(true).build().unwrap();
        return;
    }
    let folder = folder_with(&["a.cu"]);
    run(&mut build_script_for(&folder, OTHER_SYSTEM, "64"), 0);
    assert_has(folder.read("out/kernels.rs.a.ptx"), &[".entry k"]);
}

#[test]
fn char_has_the_sign_that_it_has_on_the_target() {
    if is_child() {
        let compiler = Compiler::builder().cache_dir("cache").build().unwrap();
        kernels(&compiler).build().unwrap();
        return;
    }
    let folder = Folder::new();
    folder.write("kernels/plain.cu", storing_source("", "char(200)"));
    let limits = "#include <climits>\n#include <limits>";
    let sum = "CHAR_MAX + std::numeric_limits<char>::max()";
    folder.write("kernels/limits.cu", storing_source(limits, sum));
    let tested =
        "#include <stddef.h>\n#ifdef __CHAR_UNSIGNED__\n#define V 1\n#else\n#define V 0\n#endif";
    folder.write("kernels/tested.cu", storing_source(tested, "V"));

    for (processor, is_unsigned_on_linux) in [("aarch64", true), ("x86_64", false)] {
        let mut script = build_script_for(&folder, std::env::consts::OS, "64");
        run(script.env("CARGO_CFG_TARGET_ARCH", processor), 0);
        let value = |name| stored_in(&folder.read(&format!("out/kernels.rs.{name}.ptx")));
        let values = [value("plain"), value("limits"), value("tested")];
        if is_unsigned_on_linux && cfg!(target_os = "linux") {
            assert_eq!(values, [200, 510, 1], "{processor}");
        } else {
            assert_eq!(values, [-56, 254, 0], "{processor}");
        }
    }
}

#[test]
fn what_differs_on_the_targets_processor_is_refused_unless_the_script_defines_it() {
    if is_child() {
        let compiler = Compiler::builder().cache_dir("cache").build().unwrap();
        let options = std::env::var("OPTIONS").unwrap_or_default();
        kernels(&compiler)
            .options(options.split_whitespace())
            .build()
            .unwrap();
        return;
    }
    let own = std::env::consts::ARCH;
    let other = if own == "x86_64" { "aarch64" } else { "x86_64" };
    let folder = Folder::new();
    let build = |processor, options: &str, status| {
        let mut script = build_script_for(&folder, std::env::consts::OS, "64");
        script.env("CARGO_CFG_TARGET_ARCH", processor);
        run(script.env("OPTIONS", options), status).stderr
    };
    let stored = || stored_in(&folder.read("out/kernels.rs.a.ptx"));

    for (processor, option, value) in [(own, "-U", 0), (other, "-D", 1)] {
        let name = format!("__{processor}__");
        let tested =
            format!("#include <stddef.h>\n#ifdef {name}\n#define V 1\n#else\n#define V 0\n#endif");
        folder.write("kernels/a.cu", storing_source(&tested, "V"));
        build(own, "", 0);
        assert_has(
            build(other, "", 101),
            &["a.cu:2", &name, "the target's processor"],
        );
        build(other, &format!("{option}{name}"), 0);
        assert_eq!(stored(), value, "{name}");
    }

    // A header derives `LDBL_DIG` from GCC's macro, so only that one can be replaced.
    let several = "#include <float.h>\n#if defined __SSE2__ || defined __riscv\n#endif";
    folder.write("kernels/a.cu", storing_source(several, "LDBL_DIG"));
    let error = build(other, "-DLDBL_DIG=5", 101);
    assert_has(&error, &["__SSE2__", "__LDBL_DIG__"]);
    assert!(!error.contains("__riscv"), "{error}");
    if cfg!(target_os = "linux") {
        build(other, "-D__LDBL_DIG__=5 -U__SSE2__", 0);
        assert_eq!(stored(), 5);
    }

    folder.write("kernels/a.cu", storing_source("", "wchar_t(7)"));
    build(own, "", 0);
    assert_has(
        build(other, "", 101),
        &["wchar_t", "char32_t", "-Dwchar_t=wchar_t"],
    );
    build(other, "-Dwchar_t=wchar_t", 0);
    assert_eq!(stored(), 7);
}
